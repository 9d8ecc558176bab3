package textfile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/inuse"
)

// TempPrefix starts the name of a file being written. Only a killed process leaves one behind.
const TempPrefix = ".agentic-tmp-"

const permBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Put says what Replace writes, and on what condition.
type Put struct {
	Content []byte
	// Stream, if set, writes the content in place of Content.
	Stream func(io.Writer) error
	// Perm is set exactly if SetPerm. Otherwise a file keeps its mode, and a new
	// one gets 0666 less the umask.
	Perm    fs.FileMode
	SetPerm bool
	// With Check, the file must still hold Expect; nil means it must not exist.
	Check  bool
	Expect []byte
	// Detach replaces the name alone, even if it is a hard or a symbolic link.
	Detach bool
	// Name, if set, is what errors call the file.
	Name string
}

// Replace gives a file new content by renaming a temporary file over it, and keeps
// its mode, owner and extended attributes. It writes in place where a rename is
// impossible, or would split hard links or lose what cannot be copied. It does not sync.
// The caller has resolved name's symbolic links and made its parents.
func Replace(root *os.Root, name string, put Put) error {
	return inFolder(root, name, cmp.Or(put.Name, name), func(t target) error { return t.replace(put) })
}

// Symlink makes name a link to dest, atomically replacing a file or link there.
func Symlink(root *os.Root, dest, name string) error {
	return inFolder(root, name, name, func(t target) error {
		if t.old != nil && t.old.IsDir() {
			return notRegular(name, t.old.Mode())
		}
		temp := TempPrefix + rand.Text()
		if err := t.dir.Symlink(dest, temp); err != nil {
			return err
		}
		return t.discard(temp, t.dir.Rename(temp, t.base))
	})
}

// target is a name in a locked folder.
type target struct {
	dir        *os.Root
	base, name string
	old        fs.FileInfo // nil if nothing is there
}

// inFolder runs write under a lock on file's folder, which even processes that
// share no state agree on. Errors call the file name.
// If another program holds the file, all is tried again, so that write's check is never old.
func inFolder(root *os.Root, file, name string, write func(target) error) error {
	return inuse.Retry(func() error { return onceInFolder(root, file, name, write) })
}

func onceInFolder(root *os.Root, file, name string, write func(target) error) error {
	// Through ".", a FIFO in the folder's place fails instead of blocking.
	parent, base := filepath.Split(file)
	dir, err := root.OpenRoot(parent + ".")
	if err != nil {
		return Classify(err, name)
	}
	defer dir.Close()
	unlock, err := lockFolder(dir, name)
	if err != nil {
		return Classify(err, name)
	}
	defer unlock()
	if base == "" {
		return notRegular(name, fs.ModeDir)
	}
	t := target{dir: dir, base: base, name: name}
	t.old, err = dir.Lstat(base)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Classify(err, name)
	}
	return Classify(write(t), name)
}

func (t target) replace(put Put) error {
	if t.old != nil && !t.old.Mode().IsRegular() && (!put.Detach || t.old.IsDir()) {
		return notRegular(t.name, t.old.Mode())
	}
	if put.Check {
		if err := t.check(put.Expect); err != nil {
			return err
		}
	}
	if t.old == nil || !t.old.Mode().IsRegular() {
		t.old = nil
		return t.swap(put)
	}
	if t.old.Mode()&0o200 == 0 && !put.SetPerm && !put.Detach {
		return fault.New(fault.Forbidden, "%s is read-only", t.name).
			Hint("If it is meant to change, make it writable first (chmod u+w).")
	}
	if !put.SetPerm {
		put.Perm, put.SetPerm = t.old.Mode()&permBits, true
	}
	linked := hardLinked(t)
	if linked && !put.Detach {
		return t.overwrite(put)
	}
	err := t.swap(put)
	// A file that is a mount point, as in a container, gives EBUSY or EROFS. Windows replaces none that is open.
	if !linked && (errors.Is(err, fs.ErrPermission) || inuse.Is(err) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)) {
		return t.overwrite(put)
	}
	return err
}

// check fails with stale unless the target holds expect. A link holds its destination.
func (t target) check(expect []byte) error {
	what := "changed"
	switch {
	case t.old == nil && expect == nil:
		return nil
	case t.old == nil:
		what = "removed"
	case expect == nil:
		what = "created"
	default:
		if same, err := t.holds(expect); same || err != nil {
			return err
		}
	}
	return fault.New(fault.Stale, "%s was %s by someone else in the meantime", t.name, what).
		Hint("Read it again, then repeat the change.")
}

func (t target) holds(expect []byte) (bool, error) {
	if t.old.Mode()&fs.ModeSymlink != 0 {
		dest, err := t.dir.Readlink(t.base)
		return dest == string(expect), err
	}
	if !t.old.Mode().IsRegular() || t.old.Size() != int64(len(expect)) {
		return false, nil
	}
	f, err := t.dir.OpenFile(t.base, os.O_RDONLY|noBlock, 0)
	if err != nil {
		return false, err
	}
	defer f.Close()
	for buf := make([]byte, min(len(expect)+1, 256<<10)); ; {
		n, err := f.Read(buf)
		if errors.Is(err, io.EOF) {
			return len(expect) == 0, nil
		}
		if err != nil || !bytes.HasPrefix(expect, buf[:n]) {
			return false, err
		}
		expect = expect[n:]
	}
}

// swap writes a temporary file and renames it over the target.
func (t target) swap(put Put) error {
	// Content meant for a private file is never readable by others, even briefly.
	perm := fs.FileMode(0o666)
	if put.SetPerm {
		perm = 0o600
	}
	temp := TempPrefix + rand.Text()
	f, err := t.dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = cmp.Or(t.fill(f, put), f.Close()); err == nil {
		err = t.dir.Rename(temp, t.base)
	}
	return t.discard(temp, err)
}

func (t target) fill(f *os.File, put Put) error {
	if t.old != nil {
		if err := copyOwner(f, t); err != nil && !put.Detach {
			return err
		}
	}
	if _, err := f.Write(put.Content); err != nil {
		return err
	}
	if put.Stream != nil {
		if err := put.Stream(f); err != nil {
			return err
		}
	}
	if t.old != nil {
		copyAttributes(f, t)
	}
	if put.SetPerm {
		// Last, because writing and chown clear the setuid bit.
		return setPerm(f, put.Perm)
	}
	return nil
}

// discard removes the temporary file if err says that it was not used.
func (t target) discard(temp string, err error) error {
	if err != nil {
		_ = inuse.Retry(func() error { return t.dir.Remove(temp) }) // err is the failure to report
	}
	return err
}

// overwrite changes the file in place.
func (t target) overwrite(put Put) error {
	if t.old.Mode()&0o200 != 0 {
		return t.writeInPlace(put)
	}
	if err := t.dir.Chmod(t.base, t.old.Mode()|0o200); err != nil {
		return err
	}
	if err := t.writeInPlace(put); err != nil {
		return cmp.Or(err, t.dir.Chmod(t.base, t.old.Mode()))
	}
	return nil
}

func (t target) writeInPlace(put Put) (err error) {
	f, err := t.dir.OpenFile(t.base, os.O_WRONLY|noBlock, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, f.Close()) }()
	if put.Stream != nil {
		err := put.Stream(f)
		size, seekErr := f.Seek(0, io.SeekCurrent)
		if err := cmp.Or(err, seekErr); err != nil {
			return err
		}
		return cmp.Or(f.Truncate(size), setPerm(f, put.Perm))
	}
	// Growing comes first, so that a full disk leaves the old content whole.
	size := int64(len(put.Content))
	kept := min(size, t.old.Size())
	if _, err := f.WriteAt(put.Content[kept:], kept); err != nil {
		return cmp.Or(err, f.Truncate(t.old.Size()))
	}
	written, err := f.WriteAt(put.Content[:kept], 0)
	if err == nil {
		err = f.Truncate(size)
	}
	if err != nil {
		return errors.Join(err, t.takeBack(f, put, written))
	}
	return setPerm(f, put.Perm)
}

// takeBack undoes a write in place that failed half way, as where Windows finds
// a part of the file locked or mapped. It needs the old content from put.
func (t target) takeBack(f *os.File, put Put, written int) error {
	if !put.Check {
		return nil
	}
	if _, err := f.WriteAt(put.Expect[:written], 0); err != nil || len(put.Content) <= len(put.Expect) {
		return err
	}
	return f.Truncate(t.old.Size())
}

// setPerm skips a chmod that changes nothing, since only a file's owner may ask
// for one. A file system without modes has none to keep.
func setPerm(f *os.File, perm fs.FileMode) error {
	if info, err := f.Stat(); err != nil || info.Mode()&permBits == perm&permBits {
		return err
	}
	if err := f.Chmod(perm); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
