package checkpoints

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

// Folder is the checkpoints of one checkout or worktree.
type Folder struct {
	engine  *Engine
	project *project
	path    string
	tree    *tree.Tree

	// holdsAll says that the last snapshot had room for every kept and large file.
	holdsAll atomic.Bool

	// The project's lock guards the rest.
	cutoff             cutoff
	large              largeFiles
	git                gitWatch
	memo               *memo
	dueWalk            dueWalk
	ahead              *time.Timer     // see scheduleSnapshotAhead
	walked             time.Time       // when the last snapshot that was no glance began
	shadow, keptShadow *node           // what the last snapshot read
	last               snapshot        // and what it made of it
	repo               *gitcli.Repo    // the repository around the folder, once one was found
	marked             map[string]bool // workspaces that are known to have their marks
	gathered           []gathered      // the last at the end
	lastListed         fileList        // see listFilesOnce
}

// Actor says on whose behalf an operation runs.
type Actor struct {
	Workspace string // "" for the person at the terminal, and for a host
	Host      string // the host whose own tool acts, or ""
	Tool      string
	Summary   string       // the path, command or description to show in lists
	Turn      string       // the same for the calls between two of the person's messages
	Progress  func(string) // may be nil
	// GitTrace is the file that a command's GIT_TRACE2 names, or "". With one, what moves in Git's
	// state is the command's only if it ran git. The file is removed when the command ends.
	GitTrace string
	// Allow, if not nil, can refuse a change before any of it is made.
	Allow func([]Change) error
	// Previewed, if not nil, is the result of a dry run. An undo, a redo, a restore or a merge
	// that would change anything else fails with ErrNotAsPreviewed instead.
	Previewed *Step
	// Show, if not nil, spells a path for an error, as for someone who works in a subfolder.
	Show func(string) string
	// Conceal, if not nil, masks Summary. It is called after the snapshot, under the project's lock.
	Conceal func(string) string
}

// description is what a record keeps of the summary.
func (a Actor) description() string {
	if a.Conceal == nil {
		return a.Summary
	}
	return a.Conceal(a.Summary)
}

// The marks that every workspace has.
const (
	markOpen   = "open"
	markReview = "review"
)

// View returns the live view that snapshots are taken from. If ctx ends first,
// the walk goes on in the background, since the next snapshot needs it.
func (f *Folder) View(ctx context.Context) (*tree.Dir, error) {
	if f.tree.Watching() {
		defer f.engine.used(f)
		return f.tree.Refresh(ctx)
	}
	var view *tree.Dir
	var err error
	done := make(chan struct{})
	f.engine.spawn(func() {
		defer close(done)
		defer f.engine.used(f)
		view, err = f.tree.Refresh(f.engine.life)
	})
	select {
	case <-done:
		return view, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-f.engine.life.Done():
		return nil, f.engine.life.Err()
	}
}

// LastView returns the view as it was last brought up to date, or nil. It does no work.
func (f *Folder) LastView() *tree.Dir { return f.tree.Last() }

// Tracked reports whether Git tracked a path when the view was last brought up to date.
func (f *Folder) Tracked(name string) bool { return f.tree.Tracked(name) }

// txn is one operation on a folder, under its project's lock.
type txn struct {
	*Folder
	ctx     context.Context
	actor   Actor
	root    *os.Root
	folders folderHandles
	db      *state.DB
	store   *objects.Store
	// fresh is content in hand, which need not be read back from the store.
	fresh map[objects.Hash][]byte
	// patient makes a snapshot wait for every large file.
	patient bool
	// filesOnly makes a snapshot empty, as that of a folder with too many files is.
	filesOnly bool
	// clock is the latest time that the folder's records have.
	clock time.Time
}

// now is the time for a record. It is also the record's sequence number: it is later
// than every earlier one's in the folder, even if the clock has been set back.
func (t *txn) now() time.Time {
	t.advanceClock(t.clock.Add(time.Microsecond))
	t.advanceClock(time.Now())
	return t.clock
}

func (t *txn) advanceClock(to time.Time) {
	if to.UnixNano() > t.clock.UnixNano() {
		t.clock = to.Round(0)
	}
}

// locked runs work under the project's lock.
func (f *Folder) locked(ctx context.Context, actor Actor, work func(*txn) error) error {
	return f.lockedAsIs(ctx, actor, afterGlances(work))
}

// enter is locked for a caller that holds the lock already.
func (f *Folder) enter(ctx context.Context, actor Actor, work func(*txn) error) error {
	return f.enterAsIs(ctx, actor, afterGlances(work))
}

func afterGlances(work func(*txn) error) func(*txn) error {
	return func(t *txn) error {
		if err := t.completeGlances(); err != nil {
			return err
		}
		return work(t)
	}
}

// lockedAsIs is locked for work that reads no earlier step's snapshot, so that glances can stay as they are.
func (f *Folder) lockedAsIs(ctx context.Context, actor Actor, work func(*txn) error) (err error) {
	defer reportWaiting(actor.Progress)()
	if err := f.project.store.Lock(ctx); err != nil {
		return storeFailure(err)
	}
	defer func() { err = errors.Join(err, f.project.store.Unlock()) }()
	if err := f.engine.mend(f.project, false); err != nil {
		return err
	}
	return f.enterAsIs(ctx, actor, work)
}

func (f *Folder) enterAsIs(ctx context.Context, actor Actor, work func(*txn) error) error {
	defer f.engine.used(f)
	root, err := os.OpenRoot(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Gone(f.path)
	} else if err != nil {
		return err
	}
	defer root.Close()
	t := &txn{Folder: f, ctx: ctx, actor: actor, root: root, db: f.engine.db, store: f.project.store, fresh: map[objects.Hash][]byte{}}
	t.folders.root = root
	defer t.folders.forget()
	if t.clock, err = t.db.LastEnd(t.path); err != nil {
		return err
	}
	if err := t.recover(); err != nil {
		return err
	}
	if err := t.markOpening(); err != nil {
		return err
	}
	defer t.saveMemo()
	return work(t)
}

// Gone is the error for a folder with checkpoints that has been moved or deleted.
func Gone(path string) error {
	return fault.New(fault.NotFound, "the folder %s no longer exists", path).
		Hint("If it was moved, open it there. If it was deleted, the user can make it again, empty, and a checkpoint then restores into it.")
}

// show spells a path for the actor.
func (t *txn) show(name string) string {
	if t.actor.Show == nil {
		return name
	}
	return t.actor.Show(name)
}

// reportWaiting tells progress every second until the returned function is called.
func reportWaiting(progress func(string)) (stop func()) {
	if progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	timer := time.AfterFunc(time.Second, func() {
		for {
			progress("Taking a snapshot of the workspace")
			select {
			case <-done:
				return
			case <-time.After(time.Second):
			}
		}
	})
	return func() {
		timer.Stop()
		close(done)
	}
}

func storeFailure(err error) error {
	code := fault.CodeOf(err)
	if err == nil || code == fault.Cancelled || fault.HintOf(err) != "" {
		return err
	}
	hint := "Free some disk space, then try again."
	if code != fault.DiskFull {
		code, hint = fault.IO, "Ask the user to check the state folder (AGENTIC_STATE_DIR), then try again."
	}
	return fault.New(code, "cannot take a snapshot: %w", err).Hint("%s", hint)
}

// Start takes the first snapshot of the actor's workspace, unless it has one.
func (f *Folder) Start(ctx context.Context, actor Actor) error {
	return f.locked(ctx, actor, func(t *txn) error {
		t.scheduleUpkeep(upkeepEvery)
		t.db.Reserve()
		return nil
	})
}

// Open is Start in the background. Any other operation waits for it, and reports
// its failure by trying again.
func (f *Folder) Open(workspace string) <-chan struct{} {
	done := make(chan struct{})
	f.engine.spawn(func() {
		defer close(done)
		err := f.Start(f.engine.life, Actor{Workspace: workspace})
		if err != nil && f.engine.life.Err() == nil {
			f.engine.log.Warn("the first snapshot failed", "folder", f.path, "error", err)
		}
	})
	return done
}

// markOpening gives the actor's workspace its starting point, if it has none yet.
func (t *txn) markOpening() error {
	id := t.actor.Workspace
	if id == "" || t.marked[id] {
		return nil
	}
	mark, err := t.db.Mark(id, markOpen)
	if err == nil && mark == nil {
		var now snapshot
		if now, err = t.snapshot(false); err == nil {
			err = t.db.SetMark(id, markOpen, state.Mark{Snapshot: now.commit.String(), At: t.now()})
		}
	}
	const most = 1024
	if len(t.marked) >= most {
		clear(t.marked)
	}
	t.marked[id] = err == nil
	return err
}
