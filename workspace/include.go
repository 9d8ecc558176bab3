package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agentic/agentic/internal/textfile"
)

// includeFile lists, in ignore syntax, the ignored files that a worktree needs to run.
const includeFile = ".worktreeinclude"

// copyIncluded copies the files that Git ignores in source and that includeFile lists.
func (r *Registry) copyIncluded(ctx context.Context, source, worktree string) (copied int, err error) {
	if info, err := os.Stat(filepath.Join(source, includeFile)); err != nil || !info.Mode().IsRegular() {
		return 0, nil
	}
	listed, err := r.git.Run(ctx, source, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
	if err != nil || len(listed) == 0 {
		return 0, err
	}
	// The rest of the untracked files are uncommitted work, which a worktree does not get.
	work, err := r.git.Run(ctx, source, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return 0, err
	}
	skip := map[string]bool{"": true}
	for name := range strings.SplitSeq(string(work), "\x00") {
		skip[name] = true
	}
	from, err := os.OpenRoot(source)
	if err != nil {
		return 0, err
	}
	defer from.Close()
	to, err := os.OpenRoot(worktree)
	if err != nil {
		return 0, err
	}
	defer to.Close()
	for name := range strings.SplitSeq(string(listed), "\x00") {
		// A name that ends in a slash is a nested repository.
		if _, err := to.Lstat(name); skip[name] || strings.HasSuffix(name, "/") || err == nil {
			continue
		}
		if err := errors.Join(ctx.Err(), copyFile(from, to, name)); err != nil {
			return copied, fmt.Errorf("cannot copy %s, which %s lists: %w", name, includeFile, err)
		}
		copied++
	}
	return copied, nil
}

func copyFile(from, to *os.Root, name string) error {
	if err := to.MkdirAll(path.Dir(name), fs.ModePerm); err != nil {
		return err
	}
	if target, err := from.Readlink(name); err == nil {
		return to.Symlink(target, name)
	}
	in, info, err := textfile.Open(from, name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close())
}
