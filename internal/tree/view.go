package tree

import (
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"
)

// Dir is a folder as one refresh saw it. It is immutable, and a subtree in
// which nothing changed keeps its pointer from one refresh or walk to the next.
type Dir struct {
	// Name is "" for the root.
	Name string
	// Mode is as os.Lstat gives it, fs.ModeDir included.
	Mode fs.FileMode
	// Files and Dirs are each sorted by name. Empty folders are included.
	Files []File
	Dirs  []*Dir
	// Rules holds the ignore rules that begin here, for Matcher.Enter. Like a
	// file name, it need not be valid UTF-8.
	Rules string
	// Unreadable says that the folder may hold more than is listed.
	Unreadable bool
	// Count and Bytes total the files here and below.
	Count int
	Bytes int64
	// Kept is this folder again, with only the ignored files that tools cannot make
	// again. It is nil if there are none, or if Options.Kept is off.
	Kept *Dir
}

// File is a regular file or a symbolic link. In Dir.Kept it may also stand for a folder that
// is not entered: a repository's .git, or one with too many files. Its Stat is then only an identity.
type File struct {
	Name string
	Mode fs.FileMode
	Stat Stat
	// Links is the number of hard links.
	Links int
	// Racy says that the content could change, or has changed, with Stat staying
	// the same. Whoever keeps what it read from the file must read it again in a
	// new Dir if either the File it read or the new one is Racy.
	Racy bool

	kept bool
}

// Stat is what tells one version of a file from another. Times are in
// nanoseconds since the Unix epoch.
type Stat struct {
	Size, Mtime, Ctime int64
	Inode              uint64
}

// HasIdentity reports whether Inode stays with the file through a move. On Windows, FAT and exFAT
// keep no change time, and their number is that of a place in a folder, which the next file may take.
func (s Stat) HasIdentity() bool { return s.Inode != 0 && s.Ctime != 0 }

// IsRacy reports whether a write after now could be given the same timestamps.
func (s Stat) IsRacy(now time.Time) bool {
	tick := 25 * time.Millisecond // kernels stamp files from a clock that moves every 16 ms at worst
	if s.Ctime%int64(time.Second) == 0 && s.Mtime%int64(time.Second) == 0 {
		tick += 2 * time.Second // FAT, the coarsest file system
	}
	since := now.UnixNano() - int64(tick)
	// An mtime that was set far ahead is one that any write will change.
	return s.Ctime >= since || s.Mtime >= since && s.Mtime < since+int64(time.Minute)
}

// File returns the file at a slash path below d, or nil.
func (d *Dir) File(path string) *File {
	cut := strings.LastIndexByte(path, '/')
	d = d.Dir(path[:cut+1])
	if d == nil {
		return nil
	}
	i, ok := slices.BinarySearchFunc(d.Files, path[cut+1:], func(f File, name string) int {
		return strings.Compare(f.Name, name)
	})
	if !ok {
		return nil
	}
	return &d.Files[i]
}

// Dir returns the folder at a slash path below d, or nil. "" and "." are d.
func (d *Dir) Dir(path string) *Dir {
	for name := range strings.SplitSeq(path, "/") {
		if d == nil || name == "" || name == "." {
			continue
		}
		i, ok := slices.BinarySearchFunc(d.Dirs, name, func(sub *Dir, name string) int {
			return strings.Compare(sub.Name, name)
		})
		if !ok {
			return nil
		}
		d = d.Dirs[i]
	}
	return d
}

// All yields every file with its slash path below d: a folder's own files
// first, then those of each subfolder.
func (d *Dir) All() iter.Seq2[string, *File] {
	return func(yield func(string, *File) bool) {
		if d != nil {
			d.each("", yield)
		}
	}
}

func (d *Dir) each(prefix string, yield func(string, *File) bool) bool {
	for i := range d.Files {
		if !yield(prefix+d.Files[i].Name, &d.Files[i]) {
			return false
		}
	}
	for _, sub := range d.Dirs {
		if !sub.each(prefix+sub.Name+"/", yield) {
			return false
		}
	}
	return true
}
