package checkpoints

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

// A file that was moved in from an ignored or outside place looks new, but no
// earlier snapshot holds it. To take it "back" would remove its last copy, so such
// a change is marked, and undo, revert and restore all leave it and say so.

// start is what is known of the moment before a command.
type start struct {
	clock time.Time // as files are stamped
	view  *tree.Dir // nil if the process that saw it is gone
	// stored stands in for a missing view. It returns the inodes of the files that the snapshot holds, or nil if they are not known.
	stored func() map[uint64]bool
	// approved, if not zero, is a later moment before which the command surely had not begun.
	approved time.Time
}

// stampLag is how far the stamp of a new file can lie before the time of day.
const stampLag = 25 * time.Millisecond

// startOf is the start of a command that another process began.
func (t *txn) startOf(record state.Checkpoint) start {
	return start{clock: record.Created.Add(-stampLag), stored: t.storedInodes(record)}
}

// bringsContent reports whether a change puts other content at its path.
func (c change) bringsContent() bool { return c.to.isBlob() && !c.to.sameContent(c.from) }

// replacedContent returns the content that changes take from their paths, which going back writes again.
func replacedContent(changes []change) map[objects.Hash]bool {
	replaced := map[objects.Hash]bool{}
	for _, c := range changes {
		if c.from.isBlob() && !c.from.sameContent(c.to) {
			replaced[c.from.hash] = true
		}
	}
	return replaced
}

// age returns the age of the file at name, and the file as the view would hold it.
func (t *txn) age(name string) (tree.Age, tree.File, bool) {
	info, err := t.folders.lstat(name)
	if err != nil {
		return tree.Age{}, tree.File{}, false
	}
	abs := t.absolute(name)
	return tree.AgeOf(abs, info), tree.FileOf(abs, info), true
}

// noteAges fills in fromSince.
func (t *txn) noteAges(changes []change) {
	for i, c := range changes {
		if c.from.kind != regular || c.from.sameContent(c.to) {
			continue
		}
		if age, _, found := t.age(c.path); found {
			changes[i].fromSince = age.Written.UnixNano()
			if age.Born.After(age.Written) {
				changes[i].fromSince = age.Born.UnixNano()
			}
		}
	}
}

// heldBefore reports whether a change found its file unchanged since before a moment.
func (c change) heldBefore(moment time.Time) bool {
	return c.fromSince != 0 && tree.Age{Written: time.Unix(0, c.fromSince)}.Predates(moment)
}

// contentFromBefore returns the content that steps found in files older than a moment.
func contentFromBefore(moment time.Time, steps []recordedStep) map[objects.Hash]bool {
	old := map[objects.Hash]bool{}
	for _, step := range steps {
		for _, c := range step.changes {
			if c.heldBefore(moment) {
				old[c.from.hash] = true
			}
		}
	}
	return old
}

// survivingContent returns the content that the folder still has once changes are taken back.
func (t *txn) survivingContent(changes []change) map[objects.Hash]bool {
	surviving, changing := map[objects.Hash]bool{}, map[string]bool{}
	for _, c := range changes {
		surviving[c.from.hash], changing[c.path] = true, true
	}
	t.shadow.eachFile(".", func(name string, e entry) {
		if !changing[name] {
			surviving[e.hash] = true
		}
	})
	return surviving
}

// markMovedIn marks those of a command's changes whose file is older than the command, and was not in view before it.
func (t *txn) markMovedIn(changes []change, began start) {
	replaced := replacedContent(changes)
	moved := listedMoves(changes)
	var inView map[uint64]bool // made on first use, since few files get that far
	for i, c := range changes {
		if !c.bringsContent() && c.to.kind != oversized || replaced[c.to.hash] || moved.has(c) {
			continue
		}
		age, file, found := t.age(c.path)
		if !found || !age.Predates(began.clock) {
			continue
		}
		if began.view == nil && file.Stat.HasIdentity() && began.stored() != nil {
			changes[i].movedIn = !began.stored()[file.Stat.Inode]
			continue
		}
		if began.view == nil || !file.Stat.HasIdentity() {
			// Without identities, an old file that was written since is taken to be the one that was there.
			changes[i].movedIn = !c.from.isBlob() || age.UnchangedSince(began.clock)
			continue
		}
		if was := cmp.Or(began.view.File(c.path), began.view.Kept.File(c.path)); was != nil && was.Stat.Inode == file.Stat.Inode {
			continue
		}
		if inView == nil {
			inView = heldInodes(began.view, changes)
		}
		changes[i].movedIn = !inView[file.Stat.Inode]
	}
	spreadMovedIn(changes)
}

// heldInodes returns the files of a view whose content is stored: its source files, unless changes show otherwise, and the kept files that changed.
func heldInodes(view *tree.Dir, changes []change) map[uint64]bool {
	inodes := make(map[uint64]bool, view.Count)
	for _, file := range view.All() {
		inodes[file.Stat.Inode] = true
	}
	for _, c := range changes {
		if file := view.File(c.path); file != nil && !c.from.covered() {
			delete(inodes, file.Stat.Inode)
		}
		if file := view.Kept.File(c.path); file != nil && c.from.isBlob() {
			inodes[file.Stat.Inode] = true
		}
	}
	return inodes
}

// spareMovedIn takes the files that were moved in since a time out of what a restore wants, and returns them.
// displaced is the content that kept files had then, and have no more. It needs a snapshot of the present.
func (t *txn) spareMovedIn(wanted map[string]entry, since time.Time, displaced map[objects.Hash]bool) (spared []string, err error) {
	var changes []change
	finder, disk := t.finder(t.last), t.prober()
	for name, want := range wanted {
		now, held, err := finder.find(name, false)
		if err == nil && !held {
			now, err = disk.look(name, false)
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{path: name, from: want, to: now})
	}
	if err := t.markMovedInSince(changes, since); err != nil {
		return nil, err
	}
	surviving := sync.OnceValue(func() map[objects.Hash]bool { return t.survivingContent(changes) })
	for i, c := range changes {
		changes[i].movedIn = c.movedIn || c.bringsContent() && displaced[c.to.hash] && !surviving()[c.to.hash]
	}
	spreadMovedIn(changes)
	stays := map[string]bool{}
	for _, c := range changes {
		if c.movedIn {
			stays[c.path] = true
			spared = append(spared, c.path)
		}
	}
	if len(spared) == 0 {
		return nil, nil
	}
	// A path below a file that stays cannot be restored, as that would make the file a folder.
	maps.DeleteFunc(wanted, func(name string, _ entry) bool {
		for name != "." && !stays[name] {
			name = parentOf(name)
		}
		return stays[name]
	})
	slices.Sort(spared)
	return spared, nil
}

// spreadMovedIn also marks the changes that bring a file whose old path a moved-in file now blocks.
// Such a file cannot go back, so taking its change back would remove it.
func spreadMovedIn(changes []change) {
	for again := slices.ContainsFunc(changes, func(c change) bool { return c.movedIn }); again; {
		again = false
		stays, blocked := map[string]bool{}, map[objects.Hash]bool{}
		for _, c := range changes {
			stays[c.path] = c.movedIn
		}
		for _, c := range changes {
			for name := c.path; name != "." && c.from.isBlob(); name = parentOf(name) {
				blocked[c.from.hash] = blocked[c.from.hash] || stays[name]
			}
		}
		for i, c := range changes {
			if !c.movedIn && c.bringsContent() && blocked[c.to.hash] {
				changes[i].movedIn, again = true, true
			}
		}
	}
}

// withoutFoldersOf drops from names the folders, which end in a slash, that lead to one of files.
func withoutFoldersOf(names, files []string) []string {
	folders := map[string]bool{}
	for _, file := range files {
		for dir := parentOf(file); dir != "."; dir = parentOf(dir) {
			folders[dir+"/"] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return folders[name] })
}

// markMovedInSince marks those of the changes since a time whose file stems from one that was moved in.
func (t *txn) markMovedInSince(changes []change, since time.Time) error {
	steps, err := t.stepsSince(since)
	if err != nil {
		return err
	}
	t.markMovedInBy(steps, changes, since)
	return nil
}

// markMovedInBy is markMovedInSince for a caller that has the steps.
func (t *txn) markMovedInBy(steps []recordedStep, changes []change, since time.Time) {
	origins := traceMovedIn(steps)
	replaced := replacedContent(changes)
	moment := since.Add(-stampLag)
	old := contentFromBefore(moment, steps)
	surviving := sync.OnceValue(func() map[objects.Hash]bool { return t.survivingContent(changes) })
	for i, c := range changes {
		if !c.bringsContent() {
			continue
		}
		if origin, traced := origins[c.path]; traced {
			changes[i].movedIn = !replaced[origin]
			continue
		}
		// No step saw what the person moved in, so only the age of its content can tell.
		predates := old[c.to.hash]
		if !predates && !anyWrote(steps, c) {
			age, _, found := t.age(c.path)
			// One that was written since may as well be a renamed file, unless none has left its path.
			unexplained := len(replaced) == 0 && !age.Born.IsZero() && age.Predates(moment)
			predates = found && (unexplained || age.UnchangedSince(moment))
		}
		// At a path that had a file, it cannot be told from one that was written with its old time kept.
		changes[i].movedIn = predates && !c.from.isBlob() && !surviving()[c.to.hash]
	}
}

// traceMovedIn follows the files that steps moved in through later edits and
// renames. It maps the paths where they ended to the content that they came with.
func traceMovedIn(steps []recordedStep) map[string]objects.Hash {
	origins := map[string]objects.Hash{}
	// A file that was removed can come back, as by an undo, or under another name.
	removed := map[objects.Hash]objects.Hash{}
	for _, step := range slices.Backward(steps) {
		var vanished []change
		for _, c := range step.changes {
			if origin, traced := origins[c.path]; traced && !c.from.sameContent(c.to) {
				removed[c.from.hash] = origin
				if !c.to.isBlob() {
					vanished = append(vanished, c)
					delete(origins, c.path)
				}
			}
		}
		vanished = slices.DeleteFunc(vanished, func(gone change) bool { return step.brings(gone.from.hash) })
		for _, c := range step.changes {
			origin, returned := removed[c.to.hash]
			switch {
			case !c.bringsContent():
			case c.movedIn:
				origins[c.path] = c.to.hash
			case returned:
				origins[c.path] = origin
			case len(vanished) > 0 && c.from.kind == absent && step.Status != state.Reversal:
				// It may have been renamed and edited in one go.
				origins[c.path] = removed[vanished[0].from.hash]
			}
		}
	}
	return origins
}
