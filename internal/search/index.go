package search

import (
	"sync"
	"sync/atomic"

	"github.com/agentic/agentic/internal/tree"
)

// maxIndex is the most bytes of signatures, enough for about 2 GB of source.
// Files that find no room are read by every search.
const maxIndex = 64 << 20

// Index holds the signatures of one folder's files. Searches fill it as they read.
// The zero Index is empty and safe for concurrent use.
type Index struct {
	mu   sync.Mutex
	top  *folder
	used atomic.Int64
}

// Stand-ins for a signature. Nil means that the file has not been read.
var (
	binaryFile = &signature{start: -1}
	// alwaysRead is for files that are not searched as their bytes lie on disk.
	alwaysRead = &signature{start: -2}
)

// folder mirrors a tree.Dir.
type folder struct {
	*tree.Dir
	path       string                      // from the top, ending in a slash unless empty
	signatures []atomic.Pointer[signature] // one for each of Files
	subs       []*folder                   // one for each of Dirs
}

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
	f := &folder{Dir: dir, path: path, signatures: make([]atomic.Pointer[signature], len(dir.Files)), subs: make([]*folder, len(dir.Dirs))}
	i := 0
	for j, was := range old.Files {
		for i < len(dir.Files) && dir.Files[i].Name < was.Name {
			i++
		}
		// A search that still has the old view then stores nothing that would go uncounted.
		kept := old.signatures[j].Swap(alwaysRead)
		if i < len(dir.Files) && dir.Files[i] == was && !was.Racy {
			f.signatures[i].Store(kept)
		} else {
			x.used.Add(-kept.size())
		}
	}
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

func (x *Index) drop(f *folder) {
	for i := range f.signatures {
		x.used.Add(-f.signatures[i].Swap(alwaysRead).size())
	}
	for _, sub := range f.subs {
		x.drop(sub)
	}
}

func (x *Index) hasRoom() bool { return x != nil && x.used.Load() < maxIndex }

func (x *Index) store(slot *atomic.Pointer[signature], s *signature) {
	if x != nil && slot.CompareAndSwap(nil, s) {
		x.used.Add(s.size())
	}
}
