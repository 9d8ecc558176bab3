package gitcli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentic/agentic/internal/paths"
)

// Repo locates a work tree and its Git directories. All paths are absolute.
type Repo struct {
	// Top is the work tree's top folder, spelled as At or Find was given it.
	Top string
	// GitDir holds this work tree's HEAD and index.
	GitDir string
	// CommonDir holds the objects, refs and configuration. It differs from
	// GitDir in a linked worktree.
	CommonDir string

	packed packedRefs
}

// At returns the repository whose work tree begins at dir, or nil.
func At(dir string) *Repo {
	top, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	gitDir := filepath.Join(top, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		line, _ := readLine(gitDir)
		target, ok := strings.CutPrefix(line, "gitdir: ")
		if !ok {
			return nil
		}
		gitDir = resolve(top, target)
	}
	common := gitDir
	if target, err := readLine(filepath.Join(gitDir, "commondir")); err == nil {
		common = resolve(gitDir, target)
	}
	// Git asks for the same three before it calls a folder a repository.
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil ||
		!paths.IsDir(filepath.Join(common, "objects")) || !paths.IsDir(filepath.Join(common, "refs")) {
		return nil
	}
	return &Repo{Top: top, GitDir: gitDir, CommonDir: common}
}

// Find returns the nearest repository at or above dir, or nil.
func Find(dir string) *Repo {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	for {
		if repo := At(dir); repo != nil {
			return repo
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
}

// resolve follows a path that Git wrote in base. Its ".." starts from where
// base really is, so base's links are resolved first.
func resolve(base, target string) string {
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(paths.Real(base), target)
}

// readLine reads one of Git's one-line files. Anything else of that name, such
// as a folder or a FIFO, counts as absent.
func readLine(path string) (string, error) {
	const longest = 64 << 10
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > longest {
		return "", &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	data, err := os.ReadFile(path)
	return strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), " \t\r\n"), err
}
