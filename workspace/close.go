package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/policy"
)

// Merge brings a worktree's work into its source. A conflict changes nothing,
// and is both in the result and the error.
func (w *Workspace) Merge(ctx context.Context, actor checkpoints.Actor, dryRun bool) (checkpoints.Merged, error) {
	if w.Mode != Worktree {
		return checkpoints.Merged{}, fault.New(fault.InvalidArgument, "workspace %s is a checkout, so there is nothing to merge", w.ID).
			Hint("Its changes are in %s already. Only a worktree merges.", w.Top)
	}
	if err := requireUnlinked(w.Source); err != nil {
		return checkpoints.Merged{}, err
	}
	merged, err := w.Checkpoints.Merge(ctx, actor, w.Source, dryRun)
	for i, conflict := range merged.Conflicts {
		secret := func(r diff.Conflict) bool {
			return max(w.Secrecy(conflict.Path, []byte(r.Ours)), w.Secrecy(conflict.Path, []byte(r.Theirs))) != policy.NotSecret
		}
		if slices.ContainsFunc(conflict.Regions, secret) {
			merged.Conflicts[i].Regions = nil
		}
	}
	if err == nil && len(merged.Conflicts) > 0 {
		err = fault.New(fault.Conflict, "the work conflicts with %s, so nothing was merged", w.Source).
			Hint("Make each region read the same on both sides (the source opens as a workspace too), or take one side's change back. Then merge again.")
	}
	return merged, err
}

// Close forgets a workspace and removes its worktree, if it has one. Unless
// forced, it refuses while that holds unmerged work; with force it saves the
// work first. It calls stop, to end the workspace's commands, once it will go ahead.
// The notes tell where things went.
func (w *Workspace) Close(ctx context.Context, actor checkpoints.Actor, force bool, stop func()) (notes []string, err error) {
	if _, statErr := os.Lstat(w.Top); w.Mode != Worktree || errors.Is(statErr, fs.ErrNotExist) {
		if err := w.requireIdle(); err != nil && !force && statErr == nil {
			return nil, err
		}
		stop()
		return nil, w.registry.forget(w)
	}
	if !force {
		if err := cmp.Or(w.requireIdle(), w.requireMerged(ctx, actor), w.requireNoneStranded(ctx)); err != nil {
			return nil, err
		}
	}
	stop()
	// A command may have written since the first look.
	unmerged := w.requireMerged(ctx, actor)
	if unmerged != nil && !force || ctx.Err() != nil {
		return nil, errors.Join(unmerged, ctx.Err())
	}
	notes, err = w.preserve(ctx, actor, unmerged != nil)
	if err = cmp.Or(err, w.requireIdle()); err == nil {
		err = w.registry.dropWorktree(w.record)
	}
	if err != nil && !force {
		return nil, fault.New(fault.CodeOf(err), "cannot remove the worktree %s: %w", w.Top, err).
			Hint("Use force to close the workspace and leave the folder where it is.")
	}
	if err != nil {
		notes = append(notes, fmt.Sprintf("The folder stays at %s and may hold work, because %s. Delete it once you have what you need.", w.Top, err))
		return notes, errors.Join(w.registry.forget(w), w.registry.engine.Release(w.Checkpoints))
	}
	// It may have been opened as a checkout too.
	all, err := w.registry.All()
	for _, other := range all {
		if other.Top == w.Top {
			err = errors.Join(err, w.registry.forget(other))
		}
	}
	return notes, errors.Join(err, w.registry.engine.Release(w.Checkpoints))
}

// requireIdle fails while a command runs that closing would not end: any in a worktree, or a checkout's own.
func (w *Workspace) requireIdle() error {
	running, err := w.registry.db.Unfinished(w.Top)
	for _, record := range running {
		if own := record.Workspace == w.ID; own && record.PID != os.Getpid() || !own && w.Mode == Worktree {
			return fault.New(fault.Conflict, "%q is still running in the %s, under the server with process id %d", record.Description, w.Mode, record.PID).
				Hint("End it first, or use force to close the workspace and leave the folder where it is.")
		}
	}
	return err
}

func (w *Workspace) requireMerged(ctx context.Context, actor checkpoints.Actor) error {
	merged, err := w.Checkpoints.Merge(ctx, actor, w.Source, true)
	if fault.CodeOf(err) == fault.Cancelled {
		return err
	} else if err != nil {
		return fault.New(fault.CodeOf(err), "cannot tell whether the worktree's work is merged: %w", err).
			Hint("Use force to close the workspace and keep the work.")
	}
	var names, reasons []string
	for _, c := range merged.Conflicts {
		names = append(names, w.Show(c.Path))
	}
	for _, c := range merged.Changes {
		names = append(names, w.Show(c.Path))
	}
	for _, name := range merged.Left {
		names = append(names, w.Show(name))
	}
	if len(names) > 10 {
		names = append(names[:10], fmt.Sprintf("and %d more", len(names)-10))
	}
	if len(names) > 0 {
		reasons = append(reasons, "changes ("+strings.Join(names, ", ")+")")
	}
	// Commits count as merged once a branch has them, or a merge has brought their files over.
	args := []string{"HEAD", "--not", "--branches", "--tags", "--remotes", w.record.Base}
	if merged.Commit != "" {
		args = append(args, merged.Commit)
	}
	commits, err := w.countCommits(ctx, w.Top, args...)
	if err != nil {
		return err
	}
	if commits > 0 {
		reasons = append(reasons, fmt.Sprintf("commits (%d)", commits))
	}
	if len(reasons) == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "the worktree has unmerged %s, so it was not closed", strings.Join(reasons, " and ")).
		Hint("Merge it first, or use force to save the work on a branch and close.")
}

// preserve saves what removing the worktree would lose. After an error the folder must stay.
func (w *Workspace) preserve(ctx context.Context, actor checkpoints.Actor, unmerged bool) (notes []string, err error) {
	strays, err := w.Checkpoints.Strays(ctx, actor)
	if err != nil {
		return nil, err
	}
	if len(strays) > 0 {
		dir := w.Top + ".saved"
		if err := copyAll(w.Top, dir, strays); err != nil {
			return nil, err
		}
		notes = append(notes, fmt.Sprintf("Ignored and oversized files that were changed there (%d) are in %s.", len(strays), dir))
	}
	branch := "agentic/" + w.ID
	left, err := w.leftBehind(ctx)
	if err != nil {
		return notes, err
	}
	for i, commit := range left {
		name := fmt.Sprintf("%s-%d", branch, i+1)
		if _, err := w.registry.git.Run(ctx, w.Top, "update-ref", "refs/heads/"+name, commit); err != nil {
			return notes, err
		}
		notes = append(notes, "Commits that a checkout left behind are on the branch "+name+".")
	}
	if !unmerged {
		return notes, w.requireNestedPushed(ctx)
	}
	if err := w.saveBranch(ctx, branch); err != nil {
		return notes, err
	}
	notes = append(notes, fmt.Sprintf("The unmerged work is on the branch %s. To get it back, open a worktree with that baseRef, or run `git merge %[1]s` in %s.",
		branch, w.Source))
	staged, err := w.registry.git.Run(ctx, w.Top, "ls-files", "-z", "--stage")
	for line := range strings.SplitSeq(string(staged), "\x00") {
		if _, name, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, "160000 ") && gitcli.At(filepath.Join(w.Top, name)) != nil {
			return notes, fmt.Errorf("a branch cannot hold its nested repository %s", name)
		}
	}
	return notes, cmp.Or(err, w.requireNestedPushed(ctx))
}

func (w *Workspace) saveBranch(ctx context.Context, branch string) (err error) {
	git := func(args ...string) string {
		var out []byte
		if err == nil {
			out, err = w.registry.git.Run(ctx, w.Top, args...)
		}
		return strings.TrimSpace(string(out))
	}
	commit, committed := git("rev-parse", "HEAD"), git("rev-parse", "HEAD^{tree}")
	git("add", "--all", "--sparse")
	if tree := git("write-tree"); tree != committed {
		commit = git("-c", "user.name=Agentic", "-c", "user.email=agentic@localhost",
			"commit-tree", "--no-gpg-sign", "-p", commit, "-m", "Save the unmerged work of "+w.ID, tree)
	}
	git("update-ref", "refs/heads/"+branch, commit)
	return err
}
