package checkpoints

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/agentic/agentic/internal/state"
)

// Resolve brings what the source, from, has changed into a worktree as one step, so that the next merge has no conflict.
// The result's step is the worktree's. Each of its conflicts with regions now has markers in its file, and of any other the
// worktree holds one side. Undoing the step also takes back what it settled. The files in withheld are left alone.
func (f *Folder) Resolve(ctx context.Context, actor Actor, from string, withheld []string, dryRun bool) (result Merged, err error) {
	source := f.engine.Folder(from, f.project.source)
	err = f.locked(ctx, actor, func(t *txn) error {
		_, base, err := t.bases(actor.Workspace)
		if err != nil {
			return err
		}
		work, now, err := t.ownWorkSince(&base, from, &Merged{})
		if err != nil {
			return err
		}
		if result.Marked, err = t.requireNoMarkers(base, work); err != nil {
			return err
		}
		var incoming []change
		err = source.enter(ctx, actor, func(s *txn) (err error) {
			incoming, _, err = s.workSince(base.worktreeState)
			return err
		})
		if err != nil {
			return err
		}
		if incoming, err = t.withinCheckout(incoming, from); err != nil {
			return err
		}
		incoming, result.Withheld = withoutFiles(incoming, withheld)

		a := t.adapter(from, t.path, func() ([]change, error) { return work, nil })
		changes, err := a.resolve(incoming, &result)
		if err != nil || dryRun {
			result.Changes = describe(changes)
			return err
		}
		settled := map[string]entry{}
		for _, c := range incoming {
			if !a.unchanged[c.path] && !slices.Contains(result.Left, c.path) {
				settled[c.path] = c.to
			}
		}
		if len(settled) == 0 {
			return nil
		}
		record, err := t.resolveRecord(base, settled, a.marked, unmarkedWork(work, result.Conflicts))
		if err != nil {
			return err
		}
		if result.Step, err = t.perform(now.snapshot, changes, true, state.Done); err != nil {
			return err
		}
		record.At, record.Checkpoint = t.now(), result.Checkpoint
		record.Paths = encodeTransferred(slices.Collect(maps.Keys(settled)), changes, a.followed)
		return t.db.AddTransfer(record)
	})
	return result, err
}

// withoutFiles drops the changes to the named files and to the folders above them, and returns the files among those.
func withoutFiles(changes []change, names []string) (rest []change, dropped []string) {
	isNamed := map[string]bool{}
	for _, name := range names {
		for ; name != "."; name = parentOf(name) {
			isNamed[name] = true
		}
	}
	for _, c := range changes {
		if !isNamed[c.path] {
			rest = append(rest, c)
		} else if c.involvesFile() {
			dropped = append(dropped, c.path)
		}
	}
	return rest, dropped
}

// unmarkedWork returns the worktree's side of each conflict that has no markers.
func unmarkedWork(work []change, conflicts []Conflict) []change {
	unmarked := map[string]bool{}
	for _, conflict := range conflicts {
		unmarked[conflict.Path] = len(conflict.Regions) == 0
	}
	return slices.DeleteFunc(slices.Clone(work), func(c change) bool { return !unmarked[c.path] })
}

// withinCheckout drops the source's changes to what the worktree has not checked out, and its hard links.
func (t *txn) withinCheckout(changes []change, source string) ([]change, error) {
	missing, err := t.omittedNow(pathsOf(changes))
	if err != nil {
		return nil, err
	}
	theirs, ours := repositoriesIn(source), repositoriesIn(t.path)
	changes = slices.DeleteFunc(changes, func(c change) bool {
		// The dot lets a repository's own folder count as within it.
		_, there := theirs.of(c.path + "/.")
		_, here := ours.of(c.path + "/.")
		onlyNestedInSource := len(there) < len(here) && c.from.kind == absent && !t.exists(c.path)
		return missing.covers(c.path) || onlyNestedInSource
	})
	for i := range changes {
		changes[i].from.inode, changes[i].to.inode = 0, 0
	}
	return changes, nil
}

// resolve returns the changes that a worktree needs to take in its source's, and tells the rest in result.
func (a *adapter) resolve(incoming []change, result *Merged) ([]change, error) {
	a.markers = true
	if err := a.adapt(incoming); err != nil {
		return nil, err
	}
	c := a.txn.carrier(false)
	if _, err := c.add(a.adapted); err != nil {
		return nil, err
	}
	// As in Git, a file that one side deleted and the other changed is there afterwards.
	for _, conflict := range c.conflicts {
		here, err := c.current(conflict.Path)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(a.adapted, func(one change) bool { return one.path == conflict.Path }); here.kind == absent {
			c.plan(change{path: conflict.Path, to: a.adapted[i].to})
		}
	}
	for _, conflict := range slices.Concat(a.conflicts, c.conflicts) {
		conflict.Ours, conflict.Theirs = conflict.Theirs, conflict.Ours
		if _, hasMarkers := a.marked[conflict.Path]; !hasMarkers {
			conflict.Regions = nil
		}
		result.Conflicts = append(result.Conflicts, conflict)
	}
	c.conflicts = nil
	in, err := c.finish()
	result.Combined, result.Left = a.combined, in.left
	return in.changes, err
}

// resolveRecord stores the base that has the source's settled entries, and notes the files in conflict.
func (t *txn) resolveRecord(base mergeBase, settled, marked map[string]entry, unmarked []change) (record state.Transfer, err error) {
	next := base.worktreeState
	next.omitted = maps.Clone(next.omitted)
	maps.DeleteFunc(next.omitted, func(name string, _ omission) bool {
		_, isSettled := settled[name]
		return isSettled
	})
	if next.snapshot, err = t.amend(base.snapshot, settled); err != nil {
		return record, err
	}
	if record, err = t.newTransfer(base.worktreeState, next); err != nil {
		return record, err
	}
	own := map[string]markerCount{}
	for name, e := range marked {
		count, _, err := t.countMarkers(e)
		if err != nil {
			return record, err
		}
		added := count.Written
		own[name] = markerCount{Starts: count.Starts - added, Middles: count.Middles - added, Ends: count.Ends - added}
	}
	for _, c := range unmarked {
		own[c.path] = markerCount{Kept: string(c.to.append(nil))}
	}
	encoded, err := json.Marshal(own)
	record.Resolve, record.Marked = true, string(encoded)
	return record, err
}
