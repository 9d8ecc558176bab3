package checkpoints

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
)

// A worktree's checkpoint has these lines in its commit once it belongs to the source.
const (
	worktreeLine = "Worktree: %q\n"
	workLine     = "Work: %q\n"
	versionLine  = "Version: %s\n"
	givenLine    = "Given: %s %s %t\n"
)

// HandOver gives the named checkpoints of a worktree that is being closed to its source, into, and returns their ids.
// There each restores only what the worktree changed, since the rest is the source's own work.
func (f *Folder) HandOver(ctx context.Context, workspace, into string) (ids []string, err error) {
	records, err := f.engine.db.Checkpoints(f.path, time.Time{}, -1)
	records = slices.DeleteFunc(records, func(record state.Checkpoint) bool { return !record.Status.IsNamed() })
	for _, record := range slices.Backward(records) {
		if err != nil {
			break
		}
		err = f.engine.Folder(into, f.project.source).locked(ctx, Actor{}, func(t *txn) error {
			commit, err := t.keepForSource(workspace, record, records)
			if err != nil {
				return err
			}
			// The tree was synced when the checkpoint was saved.
			if err := t.store.Sync(commit, nil); err != nil {
				return storeFailure(err)
			}
			record.Folder, record.Snapshot, record.Doubt = into, commit.String(), ""
			return t.db.PutCheckpoint(record)
		})
		ids = append(ids, record.ID)
	}
	return ids, err
}

// keepForSource returns a commit of a worktree's snapshot that names the files which the worktree had changed by then, or merged at any time.
func (t *txn) keepForSource(workspace string, record state.Checkpoint, named []state.Checkpoint) (objects.Hash, error) {
	if err := t.adoptMerges(); err != nil {
		return objects.Hash{}, err
	}
	saved, err := t.load(record.Snapshot)
	if err != nil {
		return objects.Hash{}, err
	}
	opening, base, err := t.bases(workspace)
	if err != nil {
		return objects.Hash{}, err
	}
	own, err := t.ownWork(opening.snapshot, saved, base.transfers, record.Folder)
	if err != nil {
		return objects.Hash{}, err
	}
	merged, err := t.mergedPaths(base.transfers)
	if err != nil {
		return objects.Hash{}, err
	}
	inherited, err := t.inheritances(workspace, base.transfers)
	if err != nil {
		return objects.Hash{}, err
	}
	if own, err = t.withoutDroppedFiles(own, saved, inherited); err != nil {
		return objects.Hash{}, err
	}
	lines, finder := []string{fmt.Sprintf(worktreeLine, record.Folder)}, t.finder(saved)
	for _, name := range slices.Concat(own, merged) {
		then, _, err := finder.find(name, false)
		if err != nil {
			return objects.Hash{}, err
		}
		notCheckedOut := then.kind == absent && (opening.omitted.covers(name) || base.omitted.covers(name))
		if !notCheckedOut {
			lines = append(lines, fmt.Sprintf(workLine, name))
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)

	for _, e := range slices.Backward(base.transfers) {
		if !e.Resolve {
			lines = append(lines, fmt.Sprintf(versionLine, e.NewBase))
		}
	}
	for _, other := range named {
		lines = append(lines, fmt.Sprintf(versionLine, other.Snapshot))
	}
	lines = append(lines, fmt.Sprintf(versionLine, opening.commit))
	for _, one := range inherited {
		lines = append(lines, fmt.Sprintf(givenLine, one.before.commit, one.after.commit, one.at.After(record.Created)))
	}
	return t.keepWithLines(saved, strings.Join(lines, ""))
}

// changedFiles returns the changes between two snapshots that are not only of folders.
func (t *txn) changedFiles(from, to snapshot) ([]change, error) {
	found, err := t.compare(from, to, true)
	return slices.DeleteFunc(slices.Concat(found.changes, found.hidden), func(c change) bool { return !c.involvesFile() }), err
}

// ownWork returns the files that differ from the opening in a worktree's snapshot, without those that are as a resolve brought them.
func (t *txn) ownWork(opening, saved snapshot, transfers []*transfer, worktree string) ([]string, error) {
	work, err := t.changedFiles(opening, saved)
	if err != nil {
		return nil, err
	}
	files := converter{txn: t, source: t.path, worktree: worktree}
	if err := files.learn(pathsOf(work)); err != nil {
		return nil, err
	}
	for _, e := range transfers {
		if !e.Resolve {
			continue
		}
		source, err := t.load(e.NewBase)
		if err != nil {
			return nil, err
		}
		var own []change
		finder := t.finder(source)
		for _, c := range work {
			theirs, _, err := finder.find(c.path, false)
			if err != nil {
				return nil, err
			}
			_, isBrought := e.paths[c.path]
			if isBrought {
				if isBrought, err = files.equivalent(version{c.path, theirs}, version{c.path, c.to}); err != nil {
					return nil, err
				}
			}
			if !isBrought {
				own = append(own, c)
			}
		}
		work = own
	}
	return pathsOf(work), nil
}

// withoutDroppedFiles leaves out the files that are as they were before the worktree inherited changes to them, as after a stash.
func (t *txn) withoutDroppedFiles(names []string, saved snapshot, inherited []inheritance) (rest []string, err error) {
	finder := t.finder(saved)
	for _, name := range names {
		then, _, err := finder.find(name, false)
		if err != nil {
			return nil, err
		}
		isDropped := false
		for _, one := range inherited {
			given, err := t.changeAt(one, name)
			if err != nil {
				return nil, err
			}
			isDropped = isDropped || given.from.sameContent(then) && !given.to.sameContent(then)
		}
		if !isDropped {
			rest = append(rest, name)
		}
	}
	return rest, nil
}

// mergedPaths returns the files that a worktree's merges wrote in its source.
func (t *txn) mergedPaths(transfers []*transfer) (names []string, err error) {
	for _, e := range transfers {
		if e.Resolve {
			continue
		}
		before, err := t.load(e.OldBase)
		if err != nil {
			return nil, err
		}
		after, err := t.load(e.NewBase)
		if err != nil {
			return nil, err
		}
		changes, err := t.changedFiles(before, after)
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(pathsOf(changes), func(name string) bool { return e.paths[name] != name })...)
	}
	return names, nil
}

// handedOverPaths returns what a restore of target covers. That is named, unless target was a worktree's: then no paths
// stand for all of its work, and a folder for its work in there. Work that is neither in it nor on disk is left out.
func (t *txn) handedOverPaths(target snapshot, named []string) (names []string, handedOver bool, err error) {
	known, err := lineageOf(t.store, target.commit)
	if err != nil || len(known.versions) == 0 {
		return named, false, err
	}
	finder, disk := t.finder(target), t.prober()
	kinds := func(name string) (then, there entry, err error) {
		if then, _, err = finder.find(name, false); err != nil {
			return then, there, err
		}
		there, _, err = disk.stat(name)
		return then, there, err
	}
	for _, name := range named {
		if name == "." {
			continue
		}
		then, there, err := kinds(name)
		if err != nil {
			return nil, false, err
		}
		if then.kind != directory && there.kind != directory {
			names = append(names, name)
		}
	}
	isNamed := within(named)
	for _, name := range slices.Sorted(maps.Keys(known.work)) {
		then, there, err := kinds(name)
		if err != nil {
			return nil, false, err
		}
		if (then.kind != absent || there.kind != absent) && (len(named) == 0 || isNamed(name)) {
			names = append(names, name)
		}
	}
	return names, true, nil
}
