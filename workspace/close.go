package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/policy"
)

// Merge brings a worktree's work into its source. A conflict changes nothing,
// and is both in the result and the error.
func (w *Workspace) Merge(ctx context.Context, actor checkpoints.Actor, dryRun bool) (checkpoints.Merged, error) {
	if err := w.requireSource(); err != nil {
		return checkpoints.Merged{}, err
	}
	merged, err := w.Checkpoints.Merge(ctx, actor, w.Source, dryRun)
	for i, conflict := range merged.Conflicts {
		secret := func(r diff.Conflict) bool {
			// The name is asked alone too, since a plain region says nothing of the rest of an env file.
			return max(w.Secrecy(conflict.Path, nil), w.Secrecy(conflict.Path, []byte(r.Ours)), w.Secrecy(conflict.Path, []byte(r.Theirs))) != policy.NotSecret ||
				w.Secrets(nil).Values.Count([]byte(r.Ours+r.Theirs)) > 0
		}
		if slices.ContainsFunc(conflict.Regions, secret) {
			merged.Conflicts[i].Regions = nil
		}
	}
	if err == nil && len(merged.Conflicts) > 0 {
		err = fault.New(fault.Conflict, "the work conflicts with %s, so nothing was merged", w.Source).
			Hint("Merge with resolve to bring the source's changes into the worktree, with conflict markers. Edit and test there, then merge again.")
	}
	return merged, err
}

// Resolve brings the source's changes into a worktree, with markers where they conflict, as one step there.
// The regions of its conflicts only say that a file has markers, and hold no text.
func (w *Workspace) Resolve(ctx context.Context, actor checkpoints.Actor, dryRun bool) (checkpoints.Merged, error) {
	if err := w.requireSource(); err != nil {
		return checkpoints.Merged{}, err
	}
	withheld, err := w.branchFiles(ctx, actor)
	if err != nil {
		return checkpoints.Merged{}, err
	}
	resolved, err := w.Checkpoints.Resolve(ctx, actor, w.Source, withheld, dryRun)
	for _, conflict := range resolved.Conflicts {
		clear(conflict.Regions)
	}
	return resolved, err
}

// branchFiles returns the files that the worktree's first commit changes and the source's branch lacks, less those in conflict.
// The source differs in them without having changed them, so a resolve must not bring its versions.
func (w *Workspace) branchFiles(ctx context.Context, actor checkpoints.Actor) ([]string, error) {
	changed := func(commits string) ([]string, error) {
		return w.registry.git.Records(ctx, w.Source, "diff", "--name-only", "--no-renames", "-z", commits, "--")
	}
	names, err := changed("HEAD..." + w.record.Base)
	if gitcli.ExitCode(err) > 0 {
		// They have no commit in common.
		names, err = changed("HEAD.." + w.record.Base)
	}
	if gitcli.ExitCode(err) > 0 {
		return nil, nil // The source's branch has no commit yet.
	}
	if err != nil || len(names) == 0 {
		return nil, err
	}
	merged, err := w.Checkpoints.Merge(ctx, actor, w.Source, true)
	if err != nil && fault.CodeOf(err) != fault.Conflict {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(merged.Conflicts, func(c checkpoints.Conflict) bool { return c.Path == name })
	}), nil
}

func (w *Workspace) requireSource() error {
	if w.Mode != Worktree {
		return fault.New(fault.InvalidArgument, "workspace %s is a checkout, so there is nothing to merge", w.ID).
			Hint("Its changes are in %s already. Only a worktree merges.", w.Top)
	}
	return requireUnlinked(w.Source)
}

// Close forgets a workspace and removes its worktree, if it has one. Unless
// forced, it refuses while that holds unmerged work; with force it saves the
// work first. Either way it saves what else exists only in the worktree, and the notes
// tell where. It calls stop, to end the workspace's commands, once it will go ahead.
func (w *Workspace) Close(ctx context.Context, actor checkpoints.Actor, force bool, stop func()) (notes []string, err error) {
	_, statErr := os.Lstat(w.Top)
	if w.Mode != Worktree || errors.Is(statErr, fs.ErrNotExist) {
		if err := w.requireIdle(); err != nil && !force && statErr == nil {
			return nil, err
		}
		stop()
		notes, err = w.handOver(ctx)
		if err != nil && !force {
			return nil, err
		}
		if err != nil {
			notes = append(notes, "Its named checkpoints stay with its folder: "+err.Error()+".")
		}
		return notes, w.registry.forget(w)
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
	err = cmp.Or(err, w.requireIdle())
	if err == nil || force {
		handed, handErr := w.handOver(ctx)
		if handErr != nil && force {
			handed = []string{"Its named checkpoints stay with its folder."}
		}
		notes, err = append(notes, handed...), cmp.Or(err, handErr)
	}
	if err == nil {
		err = w.registry.dropWorktree(w.record)
	}
	if err != nil && !force {
		// A removal can fail half way, so the error also tells what has been saved.
		notes = append(notes, "Use force to close the workspace and leave the folder where it is.")
		return nil, fault.New(fault.CodeOf(err), "cannot remove the worktree %s: %w", w.Top, err).Hint("%s", strings.Join(notes, " "))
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

// handOver gives a worktree's named checkpoints to its source, if that is still there.
func (w *Workspace) handOver(ctx context.Context) (notes []string, err error) {
	if _, err := os.Lstat(w.Source); w.Mode != Worktree || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	ids, err := w.Checkpoints.HandOver(ctx, w.ID, w.Source)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("Its named checkpoints now restore its work into %s: %s.", w.Source, snip.List(ids, 10))}, nil
}

// requireIdle fails while a command runs that closing would not end: any in a worktree, or a checkout's own.
func (w *Workspace) requireIdle() error {
	running, err := w.registry.db.Unfinished(w.Top)
	for _, record := range running {
		own := record.Workspace == w.ID
		if own && record.PID != os.Getpid() || !own && w.Mode == Worktree {
			return fault.New(fault.Conflict, "%q is still running in the %s, under the server with process id %d", record.Description, w.Mode, record.PID).
				Hint("End it first, or use force to close the workspace and leave the folder where it is.")
		}
	}
	return err
}

// Unmerged returns what a worktree holds that its source does not: files, relative to Top, and a count of commits.
func (w *Workspace) Unmerged(ctx context.Context, actor checkpoints.Actor) (files []string, commits int, err error) {
	if err := cmp.Or(requireUnlinked(w.Top), requireUnlinked(w.Source)); err != nil {
		return nil, 0, err
	}
	return w.unmerged(ctx, actor)
}

func (w *Workspace) unmerged(ctx context.Context, actor checkpoints.Actor) (files []string, commits int, err error) {
	merged, err := w.Checkpoints.Merge(ctx, actor, w.Source, true)
	files = merged.Marked
	if err != nil && len(files) == 0 {
		return nil, 0, err
	}
	for _, c := range merged.Conflicts {
		files = append(files, c.Path)
	}
	for _, c := range merged.Changes {
		files = append(files, c.Path)
	}
	// Commits count as merged once a branch has them, or a merge has brought their files over.
	args := []string{"HEAD", "--not", "--branches", "--tags", "--remotes", w.record.Base}
	if merged.Commit != "" {
		args = append(args, merged.Commit)
	}
	commits, err = w.countCommits(ctx, args...)
	return slices.Concat(files, merged.NewlyLeft, merged.Overruled), commits, err
}

func (w *Workspace) requireMerged(ctx context.Context, actor checkpoints.Actor) error {
	names, commits, err := w.unmerged(ctx, actor)
	if fault.CodeOf(err) == fault.Cancelled {
		return err
	} else if err != nil {
		return fault.New(fault.CodeOf(err), "cannot tell whether the worktree's work is merged: %w", err).
			Hint("Use force to close the workspace and keep the work.")
	}
	for i, name := range names {
		names[i] = w.Show(name)
	}
	var reasons []string
	if len(names) > 0 {
		reasons = append(reasons, "changes ("+snip.List(names, 10)+")")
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
