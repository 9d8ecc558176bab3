package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	outputLife   = 7 * 24 * time.Hour
	leftoverLife = 30 * 24 * time.Hour
)

// A leftover is a kind of file or folder in the state directory that nothing needs once it is old.
type leftover struct {
	pattern string
	life    time.Duration
	// lock, if set, is the path within it of a file that its owner keeps locked.
	lock string
}

func leftovers() []leftover {
	return []leftover{
		{pattern: "output/*", life: outputLife},
		// Each change to another server's address or to MCP_DAEMON_SESSION leaves one of these.
		{pattern: "gateway/definitions/*", life: leftoverLife},
		{pattern: "gateway/daemon-*", life: leftoverLife, lock: "alive"},
		// A process that is killed leaves these.
		{pattern: "run-*.json", life: leftoverLife},
		{pattern: "console/*", life: leftoverLife},
		{pattern: "runs/*", life: leftoverLife, lock: "."},
	}
}

func (r *Registry) removeLeftovers() (err error) {
	for _, kind := range leftovers() {
		names, globErr := fs.Glob(os.DirFS(r.stateDir), kind.pattern)
		err = errors.Join(err, globErr)
		for _, name := range names {
			path := filepath.Join(r.stateDir, name)
			if kind.isUnused(path) {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
	}
	return err
}

func (l leftover) isUnused(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || time.Since(info.ModTime()) <= l.life {
		return false
	}
	if l.lock == "" {
		return true
	}
	lock := flock.New(filepath.Join(path, l.lock))
	defer lock.Close()
	isFree, _ := lock.TryRLock() // What cannot be told stays.
	return isFree
}
