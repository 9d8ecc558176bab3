package checkpoints

import (
	"context"
	"io/fs"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
)

// Write takes one file from Old to New. Nil stands for no file.
type Write struct {
	Path     string // with slashes, relative to the folder, and through no link
	Old, New *File
	// Detach leaves Old's other hard links as they are.
	Detach bool
}

// File is a file's content or, with fs.ModeSymlink, a link's target. With fs.ModeDir it is
// a folder, which is removed only if nothing is left in it.
type File struct {
	Data []byte
	// Mode is the file's own. In a new file, fs.ModeIrregular leaves it to the umask.
	Mode fs.FileMode
}

// writeAttempts bounds how often a change is planned again because another program wrote first.
const writeAttempts = 20

// Write makes the writes that plan returns as one step, all or nothing, and
// creates the folders that they need. It calls plan under the lock, and again if
// a file changes before it is replaced. If the snapshot fails, nothing is written.
func (f *Folder) Write(ctx context.Context, actor Actor, plan func() ([]Write, error)) (step Step, err error) {
	err = f.lockedAsIs(ctx, actor, func(t *txn) error {
		for attempt := 1; ; attempt++ {
			writes, err := plan()
			if err != nil {
				return err
			}
			if step, err = t.write(writes); fault.CodeOf(err) != fault.Stale || attempt == writeAttempts {
				return err
			}
		}
	})
	return step, err
}

func (t *txn) write(writes []Write) (Step, error) {
	var changes []change
	disk := t.prober()
	for _, w := range writes {
		c := change{path: w.Path}
		var err error
		if c.from, err = t.entryFor(w.Old); err != nil {
			return Step{}, err
		}
		if c.to, err = t.entryFor(w.New); err != nil {
			return Step{}, err
		}
		if c.from.kind == regular && c.to.kind == regular {
			there, _, err := disk.stat(w.Path)
			if err != nil {
				return Step{}, err
			}
			c.from.inode = there.inode
			if !w.Detach {
				c.to.inode = there.inode
			}
			if c.to.perm == anyPerm {
				c.to.perm = c.from.perm
			}
		}
		if !c.idle() {
			changes = append(changes, c)
		}
	}
	changes, err := t.withRespelledParents(changes)
	if err != nil {
		return Step{}, err
	}
	changes, _, err = t.fit(changes)
	if err != nil || len(changes) == 0 {
		return Step{}, err
	}
	before, err := t.snapshotBeforeWrite(changes)
	if err != nil {
		return Step{}, err
	}
	step, err := t.perform(before, changes, false, state.Done)
	if err == nil {
		t.scheduleSnapshotAhead()
	}
	return step, err
}

func (t *txn) entryFor(file *File) (entry, error) {
	if file == nil {
		return entry{}, nil
	}
	if file.Mode.IsDir() {
		return entry{kind: directory, perm: file.Mode & permBits}, nil
	}
	hash, err := t.hold(file.Data)
	if file.Mode&fs.ModeSymlink != 0 {
		return entry{kind: symlink, hash: hash}, err
	}
	return entry{kind: regular, perm: file.Mode & (permBits | anyPerm), hash: hash}, err
}
