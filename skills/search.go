package skills

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/agentic/agentic/internal/paths"
)

// The bounds of one source's search.
const (
	maxDepth   = 6
	maxFolders = 2000
	maxEntries = 20000
)

const skillFile = "SKILL.md"

// A resolvedPath is a file or folder, by the path that led to it and by its real path.
type resolvedPath struct {
	path, real string
	depth      int
}

type search struct {
	*catalogue
	within  string
	queue   []resolvedPath
	queued  map[string]bool // by real path, which ends loops
	entries int
}

// search goes breadth first, so that the skills nearest the top win a name and
// are found before a bound is reached.
func (c *catalogue) search(source Source) {
	if source.Dir == "" {
		return
	}
	s := search{catalogue: c, queued: map[string]bool{}}
	root, err := s.start(source)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return
	}
	if err != nil {
		c.skip(source.Dir, err)
		return
	}
	s.enqueue(root)
	for i := 0; i < len(s.queue) && i < maxFolders && s.entries <= maxEntries; i++ {
		s.visit(s.queue[i])
	}
	if len(s.queue) > maxFolders || s.entries > maxEntries {
		c.skip(root.path, fmt.Errorf("the list is incomplete: the search stops after %d folders or %d entries", maxFolders, maxEntries))
	}
}

func (s *search) start(source Source) (root resolvedPath, err error) {
	if root.path, err = filepath.Abs(source.Dir); err != nil {
		return root, err
	}
	root.real, err = filepath.EvalSymlinks(root.path)
	if err != nil || source.Within == "" {
		return root, err
	}
	if s.within, err = filepath.Abs(source.Within); err != nil {
		return root, err
	}
	s.within, err = filepath.EvalSymlinks(s.within)
	return root, err
}

func (s *search) enqueue(dir resolvedPath) {
	switch {
	case s.queued[dir.real] || !s.admit(dir):
	case dir.depth > maxDepth:
		s.skip(dir.path, fmt.Errorf("not searched: more than %d folders deep", maxDepth))
	default:
		s.queued[dir.real] = true
		s.queue = append(s.queue, dir)
	}
}

// admit reports whether p lies where its source may lead, and records it if not.
func (s *search) admit(p resolvedPath) bool {
	if s.within == "" || paths.Contains(s.within, p.real) {
		return true
	}
	s.skip(p.path, fmt.Errorf("its real path is outside %s", s.within))
	return false
}

func (s *search) visit(dir resolvedPath) {
	entries, err := s.list(dir)
	if err != nil {
		s.skip(dir.path, err)
		return
	}
	// The list is sorted, so the upper-case spelling comes first.
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), skillFile) }); i >= 0 {
		if file, ok := s.resolve(dir, entries[i]); ok && s.admit(file) {
			s.add(dir, file)
		}
		// Below a skill, a SKILL.md is a template or an example. But one that
		// strayed into the source itself must not hide the skills beside it.
		if dir.depth > 0 {
			return
		}
		entries = slices.Delete(entries, i, i+1)
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		if child, ok := s.resolve(dir, entry); ok && (entry.IsDir() || paths.IsDir(child.real)) {
			s.enqueue(child)
		}
	}
}

func (s *search) list(dir resolvedPath) ([]fs.DirEntry, error) {
	f, err := open(dir.real, fs.ModeDir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(maxEntries + 1 - s.entries)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s.entries += len(entries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// resolve follows an entry that is a link, and records it if that leads nowhere.
func (s *search) resolve(dir resolvedPath, entry fs.DirEntry) (resolvedPath, bool) {
	child := resolvedPath{filepath.Join(dir.path, entry.Name()), filepath.Join(dir.real, entry.Name()), dir.depth + 1}
	if entry.Type()&fs.ModeSymlink == 0 {
		return child, true
	}
	var err error
	if child.real, err = filepath.EvalSymlinks(child.real); err != nil {
		s.skip(child.path, errors.New("a link whose target is missing, out of reach or a loop"))
	}
	return child, err == nil
}
