// Package checkpoints takes snapshots of a folder, and restores, compares and merges them.
//
// A checkpoint is a snapshot and, unless someone asked for it by name, the step
// that followed: each path that one call changed, with its entry before and after.
// Every operation holds the project's lock, and first finishes whatever a killed
// process left half done.
package checkpoints

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

// Engine holds the checkpoints of every project. It is safe for concurrent use.
type Engine struct {
	db      *state.DB
	dir     string
	options tree.Options
	log     *slog.Logger
	budget  int64

	aheadPause time.Duration

	life       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	storing    sync.Mutex // held while a large file is stored in the background
	tidying    sync.Mutex // held while idle projects are tidied

	projects shared[project]
	folders  shared[Folder]

	mu      sync.Mutex
	recent  []*Folder       // the last used first
	running map[string]bool // the records of this process's commands
}

// New returns an engine that keeps its stores under stateDir. It touches nothing yet.
//
// Deprecated: it takes internal types. Use the Checkpoints of a workspace.
func New(db *state.DB, stateDir string, options tree.Options, log *slog.Logger) *Engine {
	options.Kept.On = true
	e := &Engine{
		db: db, dir: filepath.Join(stateDir, "stores"), options: options, log: log,
		budget: defaultBudget, aheadPause: defaultAheadPause, running: map[string]bool{},
	}
	e.life, e.stop = context.WithCancel(context.Background())
	return e
}

// Close ends background work and releases the watchers.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.stop()
	e.mu.Unlock()
	e.background.Wait()
	var err error
	for _, f := range e.folders.all() {
		f.finishDueWalk()
		err = errors.Join(err, f.tree.Close())
	}
	return err
}

// Folder returns the checkpoints of the folder at path. A checkout is its own
// project; a worktree shares the store and the lock of the one it came from.
func (e *Engine) Folder(path, project string) *Folder {
	return e.folders.get(path+"\x00"+project, func() *Folder {
		return &Folder{
			engine: e, project: e.project(project), path: path, tree: tree.New(path, e.options), marked: map[string]bool{},
		}
	})
}

// Release frees what the engine holds in memory for a folder that is gone.
func (e *Engine) Release(f *Folder) error {
	e.folders.drop(f.path+"\x00"+f.project.source, weak.Make(f))
	e.mu.Lock()
	e.recent = slices.DeleteFunc(e.recent, func(other *Folder) bool { return other == f })
	e.mu.Unlock()
	return f.tree.Close()
}

// spawn runs work in the background, unless the engine is closing.
func (e *Engine) spawn(work func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() == nil {
		e.background.Go(work)
	}
}

// spawnAfter runs work in the background after a pause, and returns the timer for that.
// Given that timer again, it only starts the pause anew.
func (e *Engine) spawnAfter(timer *time.Timer, pause time.Duration, work func()) *time.Timer {
	if timer == nil {
		return time.AfterFunc(pause, func() { e.spawn(work) })
	}
	timer.Reset(pause)
	return timer
}

// project is a store with what is remembered of it. Its lock guards all of that.
type project struct {
	source   string
	store    *objects.Store
	listings map[objects.Hash]*listing
	upkeep   upkeep
	mended   bool

	collecting sync.Mutex // held, without the lock, for a whole collection
}

func (e *Engine) project(source string) *project {
	return e.projects.get(source, func() *project {
		return &project{source: source, store: objects.At(e.storeDir(source)), listings: map[objects.Hash]*listing{}}
	})
}

func (e *Engine) storeDir(source string) string {
	name := []rune(filepath.Base(source))
	return filepath.Join(e.dir, string(name[:min(len(name), 40)])+"-"+shortName(source)+".git")
}

// turn runs one part of some long work under the project's lock, and then lets those who wait go first.
func (p *project) turn(ctx context.Context, work func() error) error {
	if err := p.store.Lock(ctx); err != nil {
		return err
	}
	err := errors.Join(work(), p.store.Unlock())
	time.Sleep(2 * time.Millisecond) // another process needs a moment to wake
	return err
}

func shortName(path string) string { return objects.Sum(objects.Blob, []byte(path)).String()[:12] }

// listing returns a stored folder. Anything but a folder has an empty one.
func (p *project) listing(e entry) (*listing, error) {
	if e.kind != directory {
		return &listing{}, nil
	}
	if l := p.listings[e.hash]; l != nil {
		return l, nil
	}
	l, err := readListing(p.store, e.hash)
	if err == nil {
		p.remember(e.hash, l)
	}
	return l, err
}

func (p *project) remember(hash objects.Hash, l *listing) {
	const most = 512
	if len(p.listings) >= most {
		clear(p.listings)
	}
	p.listings[hash] = l
}
