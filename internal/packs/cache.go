package packs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/inuse"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/userfile"
)

// commitFile names the commit of a cached pack, and marks it as whole.
const commitFile = ".agentic-commit"

// cache holds the files of one commit for each source and ref, without a .git.
//
// A clone is made in ".NAME.new-*" and renamed to NAME, under the lock
// ".NAME.lock". An update first renames NAME to ".NAME.old", which is put back
// if a crash came between the two renames. Readers take no lock.
type cache struct {
	dir string
	git gitcli.Git
}

// folder has a short name, since every skill's path in a listing repeats it.
func (c cache) folder(e *entry) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, tail(e.origin.shown, 1))
	sum := sha256.Sum256([]byte(e.origin.shown + "\x00" + e.Ref))
	return filepath.Join(c.dir, fmt.Sprintf("%.30s-%x", name, sum[:4]))
}

// commit returns "" for a pack that is not cached.
func (c cache) commit(e *entry) string {
	raw, _ := userfile.ReadSmall(filepath.Join(c.folder(e), commitFile), maxFileMiB) // what cannot be read is fetched again
	return strings.TrimSpace(string(raw))
}

// fetch clones a pack unless it is cached or, with anew, in any case.
func (c cache) fetch(ctx context.Context, e *entry, anew bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, FetchLimit)
	defer cancel()
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	target := c.folder(e)
	stem := "." + filepath.Base(target)
	lock, old := flock.New(filepath.Join(c.dir, stem+".lock")), filepath.Join(c.dir, stem+".old")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if err := c.tidy(target, old, stem+".new-"); err != nil || !anew && c.commit(e) != "" {
		return err
	}
	if e.origin.local && !paths.IsDir(e.origin.address) {
		return fmt.Errorf("there is no folder %s", e.origin.address)
	}
	fresh, err := os.MkdirTemp(c.dir, stem+".new-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(fresh)) }()
	commit, err := c.clone(ctx, e, fresh)
	if err != nil {
		return errors.New(e.origin.scrub(err.Error()))
	}
	// The pack may have a link by the marker's name.
	marker := filepath.Join(fresh, commitFile)
	if err := errors.Join(os.RemoveAll(filepath.Join(fresh, ".git")), os.RemoveAll(marker)); err != nil {
		return err
	}
	if err := os.WriteFile(marker, []byte(commit+"\n"), 0o600); err != nil {
		return err
	}
	if err := inuse.Rename(target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(inuse.Rename(fresh, target), c.tidy(target, old, stem+".new-"))
}

// tidy finishes what an update left behind.
func (c cache) tidy(target, old, unfinished string) error {
	if !paths.IsDir(target) && paths.IsDir(old) {
		if err := inuse.Rename(old, target); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), unfinished) {
			// The git of a server that was killed may still be writing there; the next fetch tries again.
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name()))
		}
	}
	return errors.Join(err, os.RemoveAll(old))
}
