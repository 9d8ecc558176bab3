package gateway

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/config"
)

// Outdated reports that the file is no longer the one that the running daemon read.
func (d *Daemon) Outdated() bool {
	var loaded string
	if raw, err := os.ReadFile(d.path(loadedFile)); err != nil || json.Unmarshal(raw, &loaded) != nil {
		return false
	}
	raw, err := readLimited(d.file, maxConfigSize)
	return err != nil || digest(raw) != loaded
}

// Abandoned returns a running daemon whose file has left one of the usual places, where Locate no longer finds it; or nil.
func Abandoned(ctx context.Context, cfg config.Config) (*Daemon, *bridge.Client, error) {
	for _, dir := range []string{cfg.WorkDir, cfg.ConfigDir} {
		for _, name := range usualNames() {
			d := NewDaemon(cfg, filepath.Join(dir, name))
			if _, err := os.Stat(d.file); err == nil {
				continue
			}
			if client, _, err := d.Client(ctx, nil); client != nil || err != nil {
				return d, client, err
			}
		}
	}
	return nil, nil, nil
}
