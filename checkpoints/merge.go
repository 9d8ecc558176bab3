package checkpoints

import (
	"context"
	"slices"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
)

// Merged describes bringing a worktree's work into its source.
type Merged struct {
	// Step is the change in the source. After a dry run it has no checkpoint.
	Step
	// Conflicts, if there are any, stopped the whole merge. Ours is the source.
	Conflicts []Conflict
	// Combined are files that both sides changed, and that merged cleanly.
	Combined []string
	// Left are files that the worktree changed and that are too large or unreadable.
	Left []string
	// Ignored are files that a file tool wrote in the worktree and that Git ignores.
	Ignored []string
	// Commit is the worktree's HEAD at its last merge, or at its opening.
	Commit string
}

// Merge carries what has changed in a worktree, since it was opened or last
// merged, over to the files of its source, into. The actor's workspace is the worktree's.
func (f *Folder) Merge(ctx context.Context, actor Actor, into string, dryRun bool) (result Merged, err error) {
	source := f.engine.Folder(into, f.project.source)
	err = f.locked(ctx, actor, func(t *txn) error {
		base, taken, err := t.mergeBase()
		if err != nil {
			return err
		}
		now, err := t.snapshot(true)
		if err != nil {
			return err
		}
		for _, s := range [...]snapshot{base, now} {
			if err := s.errOff(); err != nil {
				return err
			}
		}
		work, err := t.compare(base, now, true)
		if err != nil {
			return err
		}
		result.Commit = base.head.Commit
		if result.Ignored, err = t.ignoredWork(base, taken, now); err != nil {
			return err
		}
		if len(work.changes) > 0 {
			err = source.enter(ctx, actor, func(s *txn) error { return s.receive(work.changes, dryRun, &result) })
		}
		if err != nil || dryRun || len(result.Conflicts) > 0 {
			return err
		}
		return t.db.AddMerge(state.Merge{Workspace: actor.Workspace, At: time.Now(), Checkpoint: result.Checkpoint, Snapshot: now.commit.String()})
	})
	return result, err
}

func (t *txn) mergeBase() (snapshot, time.Time, error) {
	mark, err := t.db.Mark(t.actor.Workspace, markOpen)
	if err != nil {
		return snapshot{}, time.Time{}, err
	}
	if mark == nil {
		return snapshot{}, time.Time{}, fault.New(fault.UnknownWorkspace, "workspace %s has been closed", t.actor.Workspace)
	}
	last, err := t.db.LastMerge(t.actor.Workspace)
	if err != nil {
		return snapshot{}, time.Time{}, err
	}
	if last != nil {
		mark = &state.Mark{Snapshot: last.Snapshot, At: last.At}
	}
	base, err := t.load(mark.Snapshot)
	return base, mark.At, err
}

// ignoredWork lists the ignored files that steps have changed since base.
func (t *txn) ignoredWork(base snapshot, taken time.Time, now snapshot) ([]string, error) {
	pins, err := t.pinnedSince(base, taken)
	if err != nil {
		return nil, err
	}
	var names []string
	finder, disk := t.finder(now), t.prober()
	for name, then := range pins {
		_, held, err := finder.find(name, false)
		if err != nil {
			return nil, err
		}
		there, err := disk.look(name, false)
		if err != nil {
			return nil, err
		}
		if !held && there.isBlob() && !there.same(then) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// receive is the source's side of a merge.
func (t *txn) receive(work []change, dryRun bool, result *Merged) error {
	in, err := t.carry(work, false)
	result.Conflicts, result.Combined, result.Left = in.conflicts, in.combined, in.left
	if err != nil || len(in.conflicts) > 0 || len(in.changes) == 0 {
		return err
	}
	if dryRun {
		result.Changes = describe(in.changes)
		return nil
	}
	before, err := t.snapshot(true)
	if err != nil {
		return err
	}
	result.Step, err = t.perform(before, in.changes, true, state.Done)
	return err
}

// Strays returns the files of a worktree that are work, but that no merge brings
// over: ignored ones that a file tool wrote, and changed ones that are not covered.
func (f *Folder) Strays(ctx context.Context, actor Actor) (names []string, err error) {
	err = f.locked(ctx, actor, func(t *txn) error {
		base, taken, err := t.reviewBase(markOpen)
		if err != nil {
			return err
		}
		now, err := t.snapshot(false)
		if err != nil {
			return err
		}
		if names, err = t.ignoredWork(base, taken, now); err != nil {
			return err
		}
		work, err := t.compare(base, now, true)
		for _, c := range work.changes {
			if !c.to.covered() && !slices.Contains(names, c.path) {
				names = append(names, c.path)
			}
		}
		return err
	})
	return names, err
}

// forgetMerges lets worktrees bring again what going back takes out of their
// source: the merges since a time, or only the one that followed a checkpoint.
func (t *txn) forgetMerges(since time.Time, checkpoint string) error {
	merges, err := t.db.MergesSince(t.path, since)
	for _, m := range merges {
		if err == nil && (checkpoint == "" || checkpoint == m.Checkpoint) {
			err = t.db.RemoveMerges(m)
		}
	}
	return err
}
