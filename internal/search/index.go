package search

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentic/agentic/internal/tree"
)

const (
	// maxIndex is the most bytes of signatures, enough for about 1.6 GB of source.
	// Files that find no room are read by every search.
	maxIndex = 64 << 20
	// A group holds at most groupFiles files, and at most groupBytes unless it is one file.
	// That bounds what the search after an edit must sign again.
	groupFiles = 64
	groupBytes = 512 << 10
)

// Index holds the signatures of one folder's files. Searches fill it as they read, or right after.
// The zero Index is empty and safe for concurrent use.
type Index struct {
	mu   sync.Mutex
	top  *folder
	used atomic.Int64

	background background
}

// folder mirrors a tree.Dir.
type folder struct {
	*tree.Dir
	path   string    // from the top, ending in a slash unless empty
	groups []group   // Files, cut into runs
	subs   []*folder // one for each of Dirs
}

// group is some neighbouring files of a folder, which are signed and searched together.
type group struct {
	path      string // the folder's
	files     []tree.File
	regular   fileSet
	signature atomic.Pointer[signature]
}

// size is how many bytes those files have.
func (g *group) size(files fileSet) (total int) {
	for ; files != 0; files &= files - 1 {
		total += int(g.files[files.first()].Stat.Size)
	}
	return total
}

// retired is the signature of a group that is no longer in the view. A search that still has
// the old view reads the group's files, and stores nothing that would go uncounted.
var retired = &signature{tried: ^fileSet(0)}

// follow returns the mirror of view, at the cost of what has changed since the last.
func (x *Index) follow(view *tree.Dir) *folder {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.top = x.mirror(x.top, view, "")
	return x.top
}

func (x *Index) mirror(old *folder, dir *tree.Dir, path string) *folder {
	if old == nil {
		old = &folder{Dir: &tree.Dir{}}
	} else if old.Dir == dir {
		return old
	}
	f := &folder{Dir: dir, path: path, groups: x.regroup(old.groups, path, dir.Files), subs: make([]*folder, len(dir.Dirs))}
	rest := old.subs
	for i, sub := range dir.Dirs {
		for ; len(rest) > 0 && rest[0].Name < sub.Name; rest = rest[1:] {
			x.drop(rest[0])
		}
		var was *folder
		if len(rest) > 0 && rest[0].Name == sub.Name {
			was, rest = rest[0], rest[1:]
		}
		f.subs[i] = x.mirror(was, sub, path+sub.Name+"/")
	}
	for _, gone := range rest {
		x.drop(gone)
	}
	return f
}

// regroup cuts files into groups. An old group whose files are unchanged stays one, with its signature.
func (x *Index) regroup(old []group, path string, files []tree.File) (groups []group) {
	add := func(files []tree.File, s *signature) {
		groups = append(groups, group{path: path, files: files, regular: regularOf(files)})
		groups[len(groups)-1].signature.Store(s)
	}
	addNew := func(files []tree.File) {
		for len(files) > 0 {
			n := groupLength(files)
			add(files[:n], nil)
			files = files[n:]
		}
	}
	for i := range old {
		was, kept := old[i].files, old[i].signature.Swap(retired)
		start, _ := slices.BinarySearchFunc(files, was[0], byName)
		end := min(start+len(was), len(files))
		if kept == nil || !slices.EqualFunc(was, files[start:end], isUnchanged) {
			x.used.Add(-kept.size())
			continue
		}
		addNew(files[:start])
		add(files[start:end], kept)
		files = files[end:]
	}
	addNew(files)
	return groups
}

func byName(a, b tree.File) int { return strings.Compare(a.Name, b.Name) }

func isUnchanged(was, now tree.File) bool { return was == now && !was.Racy }

// groupLength is how many of the files make the next group.
func groupLength(files []tree.File) int {
	n, size := 1, files[0].Stat.Size
	for n < min(len(files), groupFiles) && size+files[n].Stat.Size <= groupBytes {
		size += files[n].Stat.Size
		n++
	}
	return n
}

func regularOf(files []tree.File) (regular fileSet) {
	for i := range files {
		if files[i].Mode.IsRegular() {
			regular |= 1 << i
		}
	}
	return regular
}

func (x *Index) drop(f *folder) {
	x.regroup(f.groups, f.path, nil)
	for _, sub := range f.subs {
		x.drop(sub)
	}
}

func (x *Index) hasRoom() bool { return x != nil && x.used.Load() < maxIndex }

// store adds s to the group's signature, unless that is no longer older, which the search started from.
func (x *Index) store(g *group, older, s *signature) {
	if s == nil {
		return
	}
	size := s.size()
	s.older = older
	if g.signature.CompareAndSwap(older, s) {
		x.used.Add(size)
	}
}
