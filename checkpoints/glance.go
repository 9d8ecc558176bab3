package checkpoints

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

// Without a watcher a snapshot needs a walk, which a file tool's reply does not wait for. Its step gets a glance:
// a snapshot that is fresh for the step's own paths, and has all others as the last walk saw them. The walk follows
// after a pause, or before any other operation of any process, and completes the glances.

const (
	// walkPause lets one walk serve a burst of edits, and longestWalkDelay bounds the burst.
	walkPause        = 200 * time.Millisecond
	longestWalkDelay = 2 * time.Second
	// recentWalk is how old a walk may be for its version of a file to count as that at a step.
	recentWalk = 5 * time.Second
)

// dueWalk is the walk that a folder's glances wait for.
type dueWalk struct {
	timer    *time.Timer
	deadline time.Time
	isDue    atomic.Bool // it may be read without the lock
}

// snapshotBeforeWrite returns the snapshot for a file tool's step, which may be a glance.
func (t *txn) snapshotBeforeWrite(changes []change) (snapshot, error) {
	if t.tree.Watching() || t.isShortLived() || t.shadow == nil || t.last.off != "" || changesIgnoreRules(changes) {
		if err := t.completeGlances(); err != nil {
			return snapshot{}, err
		}
		return t.snapshot(false)
	}
	if err := t.db.AddGlances(t.path, state.Glances{Since: t.clock, Walked: t.walked}); err != nil {
		return snapshot{}, err
	}
	t.scheduleWalk()
	t.tree.Touch(touchedBy(changes)...)
	return t.snapshotOf(t.tree.Glance)
}

func (t *txn) scheduleWalk() {
	f, due := t.Folder, &t.dueWalk
	if !due.isDue.Swap(true) {
		due.deadline = time.Now().Add(longestWalkDelay)
	}
	pause := min(walkPause, time.Until(due.deadline))
	due.timer = f.engine.spawnAfter(due.timer, pause, func() { f.walkForGlances(f.engine.life) })
}

// finishDueWalk is for the end of the process. The sooner the walk is made, the more it can tell.
func (f *Folder) finishDueWalk() {
	ctx, cancel := context.WithTimeout(context.Background(), longestWalkDelay)
	defer cancel()
	f.walkForGlances(ctx)
}

// walkForGlances only logs a failure, since the next operation tries again and reports it.
func (f *Folder) walkForGlances(ctx context.Context) {
	if !f.dueWalk.isDue.Load() {
		return
	}
	err := f.locked(ctx, Actor{}, func(*txn) error { return nil })
	if err != nil && ctx.Err() == nil {
		f.engine.log.Warn("cannot complete the snapshots of the last edits", "folder", f.path, "error", err)
	}
}

// completeGlances walks, if any step waits for that, and gives each the snapshot that it would have had.
func (t *txn) completeGlances() error {
	glances, err := t.db.Glances(t.path)
	if err == nil && glances != nil {
		err = t.complete(*glances)
	}
	if err == nil {
		t.dueWalk.isDue.Store(false)
	}
	return err
}

func (t *txn) complete(glances state.Glances) error {
	steps, err := t.stepsSince(glances.Since)
	if err != nil {
		return err
	}
	// A command that was recovered meanwhile began earlier, with a whole snapshot.
	steps = slices.DeleteFunc(steps, func(step recordedStep) bool { return !step.Created.After(glances.Since) })
	later, err := t.snapshot(false)
	if err != nil {
		return err
	}
	writtenLater := map[string]bool{}
	for _, step := range steps {
		if later.off != "" {
			break
		}
		c := completion{txn: t, step: step, writtenLater: writtenLater, isRecent: step.Created.Sub(glances.Walked) < recentWalk}
		later, err = c.snapshot(later)
		if err != nil {
			return err
		}
		for _, c := range step.changes {
			writtenLater[c.path] = true
		}
	}
	return t.db.RemoveGlances(t.path)
}

// completion adds to one step's glance what had changed unseen before the step.
type completion struct {
	txn          *txn
	batch        *objects.Batch
	step         recordedStep
	writtenLater map[string]bool
	view         *tree.Dir // the files as they are now
	// isRecent says that the glance rests on a recent walk. An older version of a file that changed
	// after the step may lack an hour of the person's work, so the newer one is the better guess.
	isRecent bool
}

// snapshot takes the whole snapshot that follows the step, and returns the one before it.
func (c *completion) snapshot(later snapshot) (snapshot, error) {
	t, step := c.txn, c.step
	glance, err := t.load(step.Snapshot)
	if errors.Is(err, objects.ErrDamaged) {
		return later, nil // a power cut took it
	}
	if err != nil {
		return snapshot{}, err
	}
	c.batch = t.store.NewBatch(0)
	whole := glance
	whole.tree, err = c.top(glance.tree, later.tree, t.shadow.source)
	if err == nil {
		whole.kept, err = c.top(glance.kept, later.kept, t.keptShadow.source)
	}
	if err == nil && whole != glance {
		whole.commit, err = c.batch.Add(objects.Commit, objects.Revision{Tree: whole.tree, Message: whole.message(t.path)}.Encode(step.Created))
	}
	if err := errors.Join(err, c.batch.Finish()); err != nil || whole == glance {
		return whole, storeFailure(err)
	}
	if err := t.store.Keep(whole.commit); err != nil {
		return snapshot{}, storeFailure(err)
	}
	return whole, t.db.SetSnapshot(step.ID, whole.commit.String())
}

func (c *completion) top(glanced, later objects.Hash, view *tree.Dir) (objects.Hash, error) {
	c.view = view
	whole, err := c.entry(".", entry{kind: directory, hash: glanced}, entry{kind: directory, hash: later})
	return whole.hash, err
}

// entry returns what stood at a path when the step began.
func (c *completion) entry(name string, glanced, later entry) (entry, error) {
	_, isOwn := c.step.at(name)
	isFolder := func(e entry) bool { return e.kind == directory || e.kind == absent }
	switch {
	case glanced == later, isOwn && (glanced.kind != directory || later.kind != directory):
		return glanced, nil
	case isFolder(glanced) && isFolder(later):
		return c.folder(name, glanced, later)
	case c.isRecent && c.changedAfterStep(name):
		return glanced, nil
	}
	return later, nil
}

// changedAfterStep is false for a file that is gone, since nothing says when it went.
func (c *completion) changedAfterStep(name string) bool {
	file := c.view.File(name)
	return file != nil && !c.writtenLater[name] && file.Stat.Ctime > c.step.Created.UnixNano()
}

func (c *completion) folder(name string, glanced, later entry) (entry, error) {
	old, err := c.txn.project.listing(glanced)
	if err != nil {
		return entry{}, err
	}
	now, err := c.txn.project.listing(later)
	if err != nil {
		return entry{}, err
	}
	entries := map[string]entry{}
	for _, it := range old.items {
		entries[it.name] = it.entry
	}
	for left, right := range differing(old, now) {
		entries[left.name], err = c.entry(childOf(name, left.name), left.entry, right.entry)
		if err != nil {
			return entry{}, err
		}
	}
	result, whole := later, listingOf(now.rules, entries)
	if later.kind == absent {
		result, whole.rules = glanced, old.rules
	}
	wentOrCameWhole := later.kind == absent || glanced.kind == absent && len(now.items) > 0
	switch {
	case len(whole.items) == 0 && wentOrCameWhole:
		return entry{}, nil
	case glanced.kind == directory && whole.rules == old.rules && slices.Equal(whole.items, old.items):
		result.hash = glanced.hash
		return result, nil
	}
	whole.chunks = map[string]objects.Hash{}
	for _, it := range whole.items {
		if it.kind == regular {
			whole.chunks[it.name] = c.txn.store.Chunks(it.hash)
		}
	}
	result.hash, _, err = whole.write(c.batch)
	return result, err
}

func listingOf(rules string, entries map[string]entry) *listing {
	l := &listing{rules: rules}
	for name, e := range entries {
		if e.kind != absent {
			l.items = append(l.items, item{name, e})
		}
	}
	l.sort()
	return l
}
