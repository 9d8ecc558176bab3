// Package clone copies a checkout's files into another checkout, so that no copy shares
// anything writable with its original or points back at it.
package clone

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/words"
)

// ErrUnsupported says that the file system cannot share blocks between the two places.
var ErrUnsupported = errors.New("the file system cannot clone files")

// Checkouts are the absolute, real paths of the checkout that is copied from, and of the one that is copied to.
type Checkouts struct{ From, To string }

// Folder clones a folder, given with slashes from the top, block for block. It must not exist in To.
// After an error it does not exist there.
func (c Checkouts) Folder(ctx context.Context, name string) error {
	from, to := filepath.Join(c.From, name), filepath.Join(c.To, name)
	if paths.Real(from) != from || paths.Real(to) != to {
		return ErrUnsupported // a link could lead anywhere
	}
	if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fs.ErrExist, err)
	}
	if err := os.MkdirAll(filepath.Dir(to), fs.ModePerm); err != nil {
		return err
	}
	err := cloneFolder(ctx, from, to)
	if err == nil {
		err = c.mendFolder(name)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(to))
	}
	return nil
}

func (c Checkouts) mendFolder(name string) error {
	root, err := os.OpenRoot(c.To)
	if err != nil {
		return err
	}
	defer root.Close()
	return filepath.WalkDir(filepath.Join(c.To, name), func(abs string, entry fs.DirEntry, err error) error {
		inner := filepath.ToSlash(abs[len(c.To)+1:])
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			return c.Mend(root, inner, entry.Type())
		case words.OneOf(entry.Name(), ".cache", ".vite", ".vite-temp", ".vitest") && path.Base(path.Dir(inner)) == "node_modules":
			// These caches are keyed by absolute paths.
			return cmp.Or(root.RemoveAll(inner), fs.SkipDir)
		}
		return nil
	})
}

// Mend makes a file or link that was copied to root, which is To, refer to To where it referred to From.
func (c Checkouts) Mend(root *os.Root, name string, kind fs.FileMode) error {
	if kind&fs.ModeSymlink != 0 {
		return c.mendLink(root, name)
	}
	if !kind.IsRegular() || !isGenerated(name) {
		return nil
	}
	const largest = 1 << 20
	if info, err := root.Lstat(name); err != nil || info.Size() > largest {
		return err
	}
	content, err := root.ReadFile(name)
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return err
	}
	mended := c.rewrite(content)
	if bytes.Equal(mended, content) {
		return nil
	}
	return root.WriteFile(name, mended, 0) // it exists, and keeps its permissions
}

// rewrite returns text with To in place of each mention of From.
func (c Checkouts) rewrite(text []byte) (mended []byte) {
	done := 0
	for _, at := range c.mentions(text) {
		mended = append(append(mended, text[done:at]...), c.To...)
		done = at + len(c.From)
	}
	return append(mended, text[done:]...)
}

// mentions returns where text has From, but not as the start of another name, nor as the end of another path.
func (c Checkouts) mentions(text []byte) (offsets []int) {
	for at := 0; at < len(text); {
		found := bytes.Index(text[at:], []byte(c.From))
		if found < 0 {
			break
		}
		start := at + found
		end := start + len(c.From)
		endsThere := end == len(text) || strings.IndexByte("/\\\"' \t\r\n\f:;)", text[end]) >= 0
		at = start + 1
		if endsThere && !continuesPath(text[:start]) {
			offsets = append(offsets, start)
			at = end
		}
	}
	return offsets
}

// pathEnd matches the end of a name, as in @firebase/app for a checkout at /app. optionEnd matches
// that of an option such as -I, or of an escape.
var (
	pathEnd   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.]$`) })
	optionEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s"'=])-[A-Za-z]$|\\[nt]$`) })
)

func continuesPath(before []byte) bool {
	before = before[max(len(before)-3, 0):]
	return pathEnd().Match(before) && !optionEnd().Match(before)
}

// NamesSource reports whether text has a path in From.
func (c Checkouts) NamesSource(text []byte) bool { return len(c.mentions(text)) > 0 }

// IsPythonEnvironment reports whether a folder is a Python environment. A copy of one would run its original's code.
func IsPythonEnvironment(dir string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// isGenerated reports whether a package manager or a generator wrote a file, and may have put absolute paths in it.
// Those lie under a name with a dot, as node_modules/.bin and node_modules/.prisma do, or are a Go workspace.
func isGenerated(name string) bool {
	const folder = "node_modules/"
	at := strings.LastIndex(name, folder)
	return at >= 0 && name[at+len(folder)] == '.' || path.Base(name) == "go.work"
}

// mendLink keeps a link that led into From within To, and one that led out of From on its target.
func (c Checkouts) mendLink(root *os.Root, name string) error {
	target, err := root.Readlink(name)
	if err != nil || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(path.Dir(name), target)) {
		return err
	}
	mended := target
	if !filepath.IsAbs(target) {
		mended = filepath.Join(c.From, path.Dir(name), target)
	}
	for _, spelling := range [...]string{filepath.Clean(mended), paths.Real(mended)} {
		if inner, within := paths.Relative(c.From, spelling); within {
			mended = filepath.Join(c.To, inner)
			break
		}
	}
	if mended == target {
		return nil
	}
	if err := root.Remove(name); err != nil {
		return err
	}
	return root.Symlink(mended, name)
}
