package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func TestOnlyOldAndUnusedLeftoversAreRemoved(t *testing.T) {
	r := &Registry{stateDir: t.TempDir()}
	stays := map[string]bool{
		"output/ws_old/1.log": false, "gateway/definitions/old.json": false, "gateway/daemon-old/log": false,
		"run-old.json": false, "console/1.html": false, "runs/host_old": false,
		"run-new.json": true, "runs/host_live": true, "gateway/daemon-live/alive": true, "gateway/logins/a.json": true, "owner-password": true,
	}
	for name := range stays {
		path, old := filepath.Join(r.stateDir, name), time.Now().Add(-2*leftoverLife)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600))
		if name != "run-new.json" {
			err = errors.Join(err, os.Chtimes(path, old, old), os.Chtimes(filepath.Dir(path), old, old))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"runs/host_live", "gateway/daemon-live/alive"} {
		lock := flock.New(filepath.Join(r.stateDir, name))
		if err := lock.Lock(); err != nil {
			t.Fatal(err)
		}
		defer lock.Close()
	}
	if err := r.removeLeftovers(); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(r.stateDir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
