package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/textfile"
)

// Draft is changes to files that have not been written. Each sees those before it.
type Draft struct {
	w     *Workspace
	root  *os.Root
	files []*File
	named map[string]*File // by the name that the disk lists
	// respelled maps listed names to the new spellings of their last parts.
	respelled map[string]string
	notes     func() []string // waits for the inspection
}

// File is one path of a Draft.
type File struct {
	// Path is relative to the root, and Name to Top. Links on the way are resolved.
	Path, Name string

	draft    *Draft
	listed   string // Name, until the draft changes its spelling
	asked    string // the absolute path, spelled as it was last given
	old, new *checkpoints.File
	info     fs.FileInfo
	whole    bool // the model gave all of the new content
	masked   bool // it is an env file with a secret; see envfiles.go
	quoted   string
	detached bool // the name no longer stands for the old file, which may have other names

	found    location
	origin   *File // the file whose old content the new one builds on: itself, another that was moved here, or nil
	movedOut bool  // the old content has gone to another path
}

// Change writes what plan drafts as one step, all or nothing. Plan may run more than once.
func (w *Workspace) Change(ctx context.Context, actor checkpoints.Actor, plan func(*Draft) error) (checkpoints.Step, error) {
	var draft *Draft
	step, err := w.Checkpoints.Write(ctx, actor, func() (writes []checkpoints.Write, err error) {
		if draft, err = w.draft(plan); err != nil {
			return nil, err
		}
		for _, f := range draft.files {
			writes = append(writes, f.writes()...)
		}
		return writes, draft.inspect()
	})
	if err != nil {
		return step, err
	}
	draft.seeWritten()
	for _, f := range draft.files {
		f.followLines()
	}
	return step, nil
}

// Preview runs plan and writes nothing.
func (w *Workspace) Preview(plan func(*Draft) error) error {
	draft, err := w.draft(plan)
	if err != nil {
		return err
	}
	return draft.inspect()
}

func (w *Workspace) draft(plan func(*Draft) error) (*Draft, error) {
	root, err := w.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	d := &Draft{w: w, root: root, named: map[string]*File{}, respelled: map[string]string{}}
	return d, plan(d)
}

// File returns the file that a path stands for, which need not exist.
func (d *Draft) File(given string) (*File, error) { return d.load(given, false) }

// Entry is File without following a link at the end, for deleting or moving it.
func (d *Draft) Entry(given string) (*File, error) { return d.load(given, true) }

func (d *Draft) load(given string, keepLast bool) (*File, error) {
	if strings.HasSuffix(given, "/") {
		return nil, fault.New(fault.InvalidArgument, "%s names a folder", given).Hint("Give the path of a file.")
	}
	var name string
	var found location
	// A link that this draft has removed is no longer followed.
	for _, keep := range [...]bool{true, keepLast} {
		var err error
		if found, err = d.w.find(given, keep); err != nil {
			return nil, err
		}
		name, err = d.w.writable(given, found.abs)
		if err != nil && keep == keepLast {
			return nil, err
		}
		if f := d.named[name]; f != nil && (keepLast || !f.IsLink()) {
			if keepLast && f.masked {
				return nil, secretFile(f.Path, "changed")
			}
			return f, f.askedAgain(given)
		}
	}
	f := &File{Path: d.w.Show(name), Name: name, draft: d, listed: name, found: found}
	f.origin = f
	if err := f.askedAgain(given); err != nil {
		return nil, err
	}
	if err := f.read(); err != nil {
		return nil, err
	}
	if err := f.admit(given, keepLast); err != nil {
		return nil, err
	}
	// Two names of one file would each overwrite the other's change.
	for _, other := range d.files {
		if !keepLast && f.info != nil && other.info != nil && !other.detached && os.SameFile(f.info, other.info) && paths.HasNumber(found.abs) {
			if f.masked && !other.masked {
				return nil, secretFile(f.Path, "changed under two names at once")
			}
			return other, nil
		}
	}
	d.files, d.named[name] = append(d.files, f), f
	return f, nil
}

func (f *File) read() error {
	if target, err := f.draft.root.Readlink(f.Path); err == nil {
		f.old = &checkpoints.File{Data: []byte(target), Mode: fs.ModeSymlink}
	} else if data, info, err := textfile.ReadFile(f.draft.root, f.Path); err == nil {
		f.old, f.info = &checkpoints.File{Data: data, Mode: info.Mode()}, info
	} else if fault.CodeOf(err) != fault.NotFound && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	f.new = f.old
	return nil
}

// Exists reports whether there is a file, as the draft stands.
func (f *File) Exists() bool { return f.new != nil }

// IsLink reports whether an Entry is a symbolic link.
func (f *File) IsLink() bool { return f.new != nil && f.new.Mode&fs.ModeSymlink != 0 }

// Data returns the content, as the draft stands. That of an env file with a secret is masked.
func (f *File) Data() []byte {
	if f.new == nil {
		return nil
	}
	if f.masked {
		return f.maskedData()
	}
	return f.new.Data
}

// Hash names Data, as Content.Hash does.
func (f *File) Hash() string {
	switch {
	case !f.masked:
		return hashOf(f.Data())
	case isWholeAndPlain(f.new.Data):
		return hashOf(f.new.Data)
	}
	return hashOf(f.Shown(f.new.Data)) // the true hash would let a short value be guessed
}

// Set changes the content of a file, or creates it.
func (f *File) Set(data []byte) error {
	data, err := f.unmask(data)
	if err != nil {
		return err
	}
	mode := fs.ModeIrregular
	if f.new != nil {
		mode = f.new.Mode
	} else if f.info != nil {
		mode = f.info.Mode()
	}
	switch {
	case f.new != nil && bytes.Equal(data, f.new.Data):
		return nil
	case len(data) > textfile.MaxSize:
		return fault.New(fault.TooLarge, "%s would be %d bytes, and the limit is %d", f.Path, len(data), textfile.MaxSize).
			Hint("Make such a file with a command.")
	case f.info != nil && f.info.Mode()&0o200 == 0:
		return fault.New(fault.Forbidden, "%s is read-only", f.Path).Hint("If it is meant to change, make it writable first (chmod u+w).")
	}
	f.new = &checkpoints.File{Data: data, Mode: mode}
	return nil
}

// Replace is Set for content that does not build on the old. Unless trusted, it
// fails if someone else has changed the file since the workspace saw it.
func (f *File) Replace(data []byte, trusted bool) error {
	f.whole = true
	if !trusted && f.old != nil {
		if err := f.checkSeen(); err != nil {
			return err
		}
	}
	if err := f.Set(data); err != nil {
		return err
	}
	return f.checkNoValueDroppedUnseen()
}

func (f *File) checkSeen() error {
	seen, err := f.draft.w.registry.db.Seen(f.draft.w.ID, f.listed)
	if err != nil || seen == nil || f.wasNamed(seen.Hash) {
		return err
	}
	return fault.New(fault.Stale, "%s was changed by someone else since this workspace last saw it", f.Path).
		Hint("Read it again, and keep their change in what you write.")
}

// Match fails unless the file has that hash. An empty hash always matches.
func (f *File) Match(hash string) error {
	hash = strings.ToLower(strings.TrimSpace(hash))
	if hash == "" || f.Exists() && (hash == f.Hash() || f.masked && f.wasNamed(hash)) {
		return nil
	}
	if !f.Exists() {
		return fault.New(fault.Stale, "%s does not exist, so it cannot match %s", f.Path, hash).Hint("Leave ifMatch out to create it.")
	}
	return fault.New(fault.Stale, "%s no longer has the hash %s", f.Path, hash).Hint("Read it again, then repeat the change.")
}

// Remove deletes the file.
func (f *File) Remove() { f.new, f.detached = nil, true }

// MoveTo gives the content and the mode to another path, and reports whether that overwrites a file.
func (f *File) MoveTo(to *File) (overwrites bool) {
	if to == f {
		return false
	}
	overwrites = to.Exists()
	to.new, to.detached, to.origin = f.new, true, f.origin
	f.movedOut = f.movedOut || f.origin == f
	f.origin = nil
	f.Remove()
	return overwrites
}
