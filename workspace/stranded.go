package workspace

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/tree"
)

// requireNoneStranded fails while the worktree holds commits that no merge brings over.
func (w *Workspace) requireNoneStranded(ctx context.Context) error {
	if err := w.requireNestedPushed(ctx); err != nil {
		return fault.New(fault.CodeOf(err), "the worktree was not closed: %w", err).
			Hint("Push them first, or use force to close the workspace and leave the folder where it is.")
	}
	left, err := w.leftBehind(ctx)
	if len(left) > 0 {
		return fault.New(fault.Conflict, "a checkout in the worktree left the commit %.7s on no branch, so it was not closed", left[0]).
			Hint("Use force to save it on a branch and close.")
	}
	return err
}

// requireNestedPushed looks into submodules and nested repositories, whose history goes with the folder.
func (w *Workspace) requireNestedPushed(ctx context.Context) error {
	view, err := w.Checkpoints.View(ctx)
	if err != nil {
		return err
	}
	for _, name := range nestedRepositories(w.Top, "", view) {
		commits, err := w.countCommits(ctx, filepath.Join(w.Top, name), "HEAD", "--branches", "--not", "--tags", "--remotes")
		if err != nil {
			return err
		}
		if commits > 0 {
			return fault.New(fault.Conflict, "its nested repository %s has commits (%d) that no remote has", w.Show(name), commits)
		}
	}
	return nil
}

func nestedRepositories(top, name string, dir *tree.Dir) (found []string) {
	for _, child := range dir.Dirs {
		inner := path.Join(name, child.Name)
		if gitcli.At(filepath.Join(top, inner)) != nil {
			found = append(found, inner)
		}
		found = append(found, nestedRepositories(top, inner, child)...)
	}
	return found
}

// leftBehind returns the detached commits that a checkout moved away from, and
// that only the worktree's reflog still knows. What a reset or an amend dropped was meant to go.
func (w *Workspace) leftBehind(ctx context.Context) ([]string, error) {
	out, err := w.registry.git.Run(ctx, w.Top, "log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	var left, tried []string
	entries := strings.Split(string(out), "\n")
	for i, entry := range entries[:len(entries)-1] {
		commit, _, _ := strings.Cut(entries[i+1], " ")
		if commit == "" || !strings.Contains(entry, " checkout: moving from "+commit) || slices.Contains(tried, commit) {
			continue
		}
		tried = append(tried, commit)
		only, err := w.countCommits(ctx, w.Top, append([]string{commit, "--not", "HEAD", "--branches", "--tags", "--remotes", w.record.Base}, left...)...)
		if err != nil {
			return nil, err
		}
		if only > 0 {
			left = append(left, commit)
		}
	}
	return left, nil
}

func (w *Workspace) countCommits(ctx context.Context, dir string, revisions ...string) (int, error) {
	out, err := w.registry.git.Run(ctx, dir, slices.Concat([]string{"rev-list", "--count", "--ignore-missing"}, revisions, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(out)))
}
