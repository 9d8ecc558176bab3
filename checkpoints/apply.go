package checkpoints

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/textfile"
)

// applier makes sorted changes on disk. A file that no longer holds a change's
// from is left alone, and fails the whole with stale.
type applier struct {
	*txn
	// exact is for putting an earlier state back: it overrides read-only files and
	// folders, and splits hard links that were not there then.
	exact bool
	// perms are what folders get at the end, once nothing more is written in them.
	perms   map[string]fs.FileMode
	written map[uint64]entry // hard-linked files, by inode
}

func (t *txn) apply(changes []change, exact bool) error {
	a := applier{txn: t, exact: exact, perms: map[string]fs.FileMode{}, written: map[uint64]entry{}}
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.path
	}
	defer t.tree.Touch(names...)
	return errors.Join(a.run(changes), a.closeFolders())
}

func (a *applier) run(changes []change) error {
	if a.exact {
		if err := a.openFolders(changes); err != nil {
			return err
		}
	}
	for _, c := range slices.Backward(changes) {
		if c.from.kind != absent && (c.to.kind == absent || (c.from.kind == directory) != (c.to.kind == directory)) {
			if err := a.remove(c); err != nil {
				return textfile.Classify(err, c.path)
			}
		}
	}
	for _, c := range changes {
		if err := a.put(c); err != nil {
			return textfile.Classify(err, c.path)
		}
	}
	return nil
}

// openFolders makes the folders that are written in writable for a while.
func (a *applier) openFolders(changes []change) error {
	disk := a.prober()
	for _, c := range changes {
		dir := path.Dir(c.path)
		e, _, err := disk.stat(dir)
		if _, done := a.perms[dir]; err == nil && !done && dir != "." && e.kind == directory && e.perm&0o700 != 0o700 {
			// Someone else's folder cannot be opened, but may be writable all the same.
			if a.root.Chmod(dir, e.perm|0o700) == nil {
				a.perms[dir] = e.perm
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) closeFolders() (err error) {
	dirs := make([]string, 0, len(a.perms))
	for dir := range a.perms {
		dirs = append(dirs, dir)
	}
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		err = errors.Join(err, textfile.Classify(a.root.Chmod(dir, a.perms[dir]), dir))
	}
	return err
}

func (a *applier) remove(c change) error {
	if c.from.kind != directory {
		if err := a.expect(c); err != nil {
			return err
		}
	}
	if err := a.root.Remove(c.path); err != nil {
		return err
	}
	delete(a.perms, c.path)
	return nil
}

func (a *applier) expect(c change) error {
	now, err := a.prober().look(c.path, false)
	if err == nil && !now.sameContent(c.from) {
		err = fault.New(fault.Stale, "%s was changed by someone else in the meantime", c.path).Hint("Look at it again, then repeat the call.")
	}
	return err
}

func (a *applier) put(c change) error {
	if c.to.kind == absent {
		return nil
	}
	if c.to.kind == directory {
		return a.putFolder(c)
	}
	if c.from.kind == directory {
		c.from = entry{}
	}
	content, err := a.content(c.to)
	if err != nil {
		return err
	}
	if c.to.kind == symlink {
		if err := a.expect(c); err != nil {
			return err
		}
		return textfile.Symlink(a.root, string(content), c.path)
	}
	if twin, ok := a.written[c.from.inode]; ok && twin == c.to {
		return nil
	} else if ok {
		c.from = twin
	}
	split := c.from.inode != c.to.inode
	if c.from.sameContent(c.to) && !split {
		return a.root.Chmod(c.path, c.to.perm)
	}
	put := textfile.Put{Content: content, Perm: c.to.perm, Check: true, Detach: split || c.from.kind == symlink}
	put.SetPerm = c.to.perm != anyPerm && (a.exact || c.from.perm != c.to.perm)
	if put.Expect, err = a.content(c.from); err != nil {
		return err
	}
	if put.Expect == nil && c.from.kind != absent {
		put.Expect = []byte{}
	}
	if err := textfile.Replace(a.root, c.path, put); err != nil {
		return err
	}
	if !split && c.to.inode != 0 {
		a.written[c.to.inode] = c.to
	}
	return nil
}

func (a *applier) putFolder(c change) error {
	perm := fs.ModePerm
	if c.to.perm != anyPerm {
		perm = 0o700
	}
	if c.from.kind != directory {
		if err := a.root.Mkdir(c.path, perm); errors.Is(err, fs.ErrExist) {
			return fault.New(fault.Stale, "%s was created by someone else in the meantime", c.path).Hint("Repeat the call.")
		} else if err != nil {
			return err
		}
	}
	if c.to.perm != anyPerm {
		a.perms[c.path] = c.to.perm
	}
	return nil
}
