package checkpoints

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/textfile"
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
	// NewlyLeft are those of them that no merge has named as they are now.
	NewlyLeft []string
	// Marked are files whose conflict markers stopped the merge.
	Marked []string
	// Discarded are files whose changes in the source it takes back, because the worktree took them back.
	Discarded []string
	// Spared are files whose changes in the source stay, though the worktree inherited and then dropped them.
	Spared []string
	// Overruled are files whose merge driver kept the source's version.
	Overruled []string
	// Withheld are files that a resolve left alone, because they differ by the worktree's own branch.
	Withheld []string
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
		opening, base, err := t.bases(actor.Workspace)
		if err != nil {
			return err
		}
		work, now, err := t.ownWorkSince(&base, into, &result)
		if err != nil {
			return err
		}
		result.Commit = base.head.Commit
		if result.Ignored, err = t.ignoredWork(opening.snapshot, opening.at, now.snapshot); err != nil {
			return err
		}
		reverted, err := t.backAtCommit(base.head.Commit, work)
		if err != nil {
			return err
		}
		unsettled, err := unsettledAmong(work, base)
		if err != nil {
			return err
		}
		var written []change
		var followed map[string]string
		if len(work) > 0 {
			if result.Marked, err = t.requireNoMarkers(base, work); err != nil {
				return err
			}
			err = source.enter(ctx, actor, func(s *txn) (err error) {
				written, followed, err = s.receive(work, base, t.path, dryRun, &result)
				return err
			})
		}
		isWritten := among(written)
		reverted = slices.Compact(slices.Sorted(slices.Values(slices.Concat(reverted, unsettled, result.Discarded))))
		result.Discarded = slices.DeleteFunc(reverted, func(name string) bool { return !isWritten(name) })
		unmerged := now.leave(work, base, &result)
		if err != nil || dryRun || len(result.Conflicts) > 0 {
			return err
		}
		// What was left stays a difference from the base, so that each merge tries it again.
		if now.snapshot, err = t.amend(now.snapshot, unmerged); err != nil {
			return err
		}
		record, err := t.newTransfer(base.worktreeState, now)
		if err != nil {
			return err
		}
		merged := slices.DeleteFunc(pathsOf(work), func(name string) bool { return now.left[name] != "" })
		record.At, record.Checkpoint, record.Paths = t.now(), result.Checkpoint, encodeTransferred(merged, written, followed)
		if err := t.db.AddMerge(state.Merge{Workspace: actor.Workspace, At: record.At, Checkpoint: record.Checkpoint, Snapshot: record.NewBase}); err != nil {
			return err
		}
		return t.db.AddTransfer(record)
	})
	return result, err
}

// backAtCommit returns the files of the work that are now as a commit has them, or lacks them, as after git stash or git clean.
func (t *txn) backAtCommit(commit string, work []change) (names []string, err error) {
	repositories := repositoriesIn(t.path)
	for _, c := range work {
		if repo, inner := repositories.of(c.path); c.from.isBlob() && repo != nil && inner == c.path {
			names = append(names, c.path)
		}
	}
	if commit == "" || len(names) == 0 {
		return nil, nil
	}
	differing, err := t.engine.options.Git.DifferingFrom(t.ctx, t.path, commit, names)
	if err != nil {
		return nil, err
	}
	renames, err := t.findRenames(work, func(old string) bool { return !differing[old] })
	return slices.DeleteFunc(names, func(name string) bool { return differing[name] || renames[name].path != "" }), err
}

// leave notes in s and in result what a merge has left of the work, and returns what the base has at those paths.
func (s *worktreeState) leave(work []change, base mergeBase, result *Merged) map[string]entry {
	unmerged := map[string]entry{}
	s.left = map[string]string{}
	for _, c := range work {
		if !slices.Contains(result.Left, c.path) {
			continue
		}
		unmerged[c.path], s.left[c.path] = c.from, string(c.to.append(nil))
		if base.left[c.path] != s.left[c.path] {
			result.NewlyLeft = append(result.NewlyLeft, c.path)
		}
	}
	return unmerged
}

// workSince returns what has changed in the folder since base, and its state now.
func (t *txn) workSince(base worktreeState) (work []change, now worktreeState, err error) {
	t.patient = true
	if now.snapshot, err = t.snapshot(true); err != nil {
		return nil, now, err
	}
	if err := now.errOff(); err != nil {
		return nil, now, err
	}
	found, err := t.compare(base.snapshot, now.snapshot, true)
	if err != nil {
		return nil, now, err
	}
	if base.omitted, err = t.withSubmoduleFiles(base.omitted); err != nil {
		return nil, now, err
	}
	watched := slices.Collect(maps.Keys(base.omitted))
	if now.omitted, err = t.omittedNow(append(watched, pathsOf(found.changes)...)); err != nil {
		return nil, now, err
	}
	if work, err = t.withOmitted(found.changes, base, now); err != nil {
		return nil, now, err
	}
	work, err = t.withoutIgnoredFolders(work)
	return work, now, err
}

// withoutIgnoredFolders drops the new folders that hold only ignored files, as a cache with its own ignore file does.
func (t *txn) withoutIgnoredFolders(sorted []change) (work []change, err error) {
	holdsWork := map[string]bool{}
	for _, c := range slices.Backward(sorted) {
		if c.from.kind == absent && c.to.kind == directory && !holdsWork[c.path] && t.exists(c.path) {
			children, err := t.readDir(c.path)
			if err != nil {
				return nil, textfile.Classify(err, t.show(c.path))
			}
			if len(children) > 0 {
				continue
			}
		}
		holdsWork[parentOf(c.path)] = true
		work = append(work, c)
	}
	slices.Reverse(work)
	return work, nil
}

func pathsOf(changes []change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.path
	}
	return names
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

// receive is the source's side of a merge. It returns its changes, and where the files are that the source had renamed.
func (t *txn) receive(work []change, base mergeBase, worktree string, dryRun bool, result *Merged) ([]change, map[string]string, error) {
	work, err := t.combineOmitted(work, result)
	if err != nil {
		return nil, nil, err
	}
	a := t.adapter(t.path, worktree, func() ([]change, error) {
		changes, _, err := t.workSince(base.worktreeState)
		return changes, err
	})
	if err := a.adapt(work); err != nil {
		return nil, nil, err
	}
	in, err := t.carry(a.adapted, false)
	result.Conflicts = slices.Concat(result.Conflicts, a.conflicts, in.conflicts)
	slices.SortStableFunc(result.Conflicts, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
	result.Combined = slices.Concat(result.Combined, a.combined, in.combined)
	result.Left, result.Overruled = in.left, a.overruled
	if err != nil || len(result.Conflicts) > 0 || len(in.changes) == 0 {
		return nil, nil, err
	}
	if dryRun {
		result.Changes = describe(in.changes)
		return in.changes, a.followed, nil
	}
	if err := t.requirePreviewed(in.changes, ""); err != nil {
		return nil, nil, err
	}
	before, err := t.snapshot(true)
	if err != nil {
		return nil, nil, err
	}
	result.Step, err = t.perform(before, in.changes, true, state.Done)
	return in.changes, a.followed, err
}
