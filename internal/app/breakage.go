package app

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/lsp"
)

const (
	// editPatience is how long a change waits for a warm server, which keeps its whole cost under a second.
	editPatience = 800 * time.Millisecond
	// refactorPatience is that of a rename or a move, which have waited for their server already.
	refactorPatience = 10 * time.Second
	// A step of more source files than maxChecked, such as a checkout, is not checked.
	maxChecked      = 200
	maxPendingSteps = 50
	// absenceLife is how long edits do not look again for a server that was missing, unless a command runs.
	absenceLife = time.Minute
)

// ChangeKind says how much a call's step is worth to check.
type ChangeKind int

// The kinds of change.
const (
	ByCommand  ChangeKind = iota // it is checked only by servers that already run
	ByEdit                       // it starts the servers that are cheap
	ByRefactor                   // it is also waited for
)

// Breakage is what language servers have found, and no result has told yet.
type Breakage struct {
	// Errors were introduced by the call's own change or, if Late, perhaps by one before it.
	Errors []lsp.Error
	Late   bool
	// Complete says that a server has checked all changes so far. Unchecked are files that it left out.
	Complete  bool
	Unchecked []string
	// Awaited names the servers whose answers will come later, and Problems say why others give none.
	// Each is told once in a workspace.
	Awaited  []string
	Problems []error
	// TooMany counts the source files of the call's own change, if they are too many to check.
	TooMany int
	// Abandoned says that the check of earlier changes was given up before all that it found was told.
	Abandoned bool
}

// breakageWatch follows a workspace's changes until what they broke has been told.
type breakageWatch struct {
	mu      sync.Mutex
	pending pendingSteps
	check   *breakageCheck     // of pending; nil if there is nothing to check
	told    map[lsp.Error]bool // the errors of pending that a result has had, without their line numbers
	// abandoned says that a check was given up, which no result has told yet.
	abandoned bool
	// problems are those of checks that were replaced before a result had them.
	problems []serverProblem

	mentioned map[string]bool
	absent    map[string]time.Time // when an extension was found to have no server
}

// pendingSteps are checked together, against the state before the first.
type pendingSteps struct {
	ids   []string
	files []string
	start bool // one of them may start a server
}

// breakageWatches holds the watches by workspace, and counts their running checks.
type breakageWatches struct {
	byWorkspace sync.Map
	running     sync.WaitGroup
}

// Breakage starts the check of a call's step, if it has one, and returns what is known by the time the result must go.
func (a *Action) Breakage(ctx context.Context, step checkpoints.Step, kind ChangeKind, mayRun bool) Breakage {
	if a.App.Config.LSP == config.LSPOff || a.App.Config.ShortLived {
		return Breakage{}
	}
	found, ok := a.App.breakage.byWorkspace.Load(a.Workspace.ID)
	if !ok && len(step.Changes) == 0 {
		return Breakage{}
	} else if !ok {
		found, _ = a.App.breakage.byWorkspace.LoadOrStore(a.Workspace.ID, &breakageWatch{mentioned: map[string]bool{}, absent: map[string]time.Time{}})
	}
	w := found.(*breakageWatch)
	own, tooMany := w.add(a, step, kind, mayRun)
	if own != nil {
		patience := editPatience
		if kind == ByRefactor {
			patience = refactorPatience
		}
		select {
		case <-own.prompt:
		case <-time.After(patience):
		case <-ctx.Done():
			return Breakage{} // nobody would get it
		}
	}
	b := w.take(own, own != nil && kind == ByRefactor)
	b.TooMany = tooMany
	return b
}

// LookForServersAgain is for after a command, which may have installed one.
func (a *Action) LookForServersAgain() {
	if found, ok := a.App.breakage.byWorkspace.Load(a.Workspace.ID); ok {
		w := found.(*breakageWatch)
		w.mu.Lock()
		defer w.mu.Unlock()
		clear(w.absent)
	}
}

// add replaces the running check with one that covers the step too. It returns nil if the step gets none,
// and then the number of its source files if that is the reason.
func (w *breakageWatch) add(a *Action, step checkpoints.Step, kind ChangeKind, mayRun bool) (own *breakageCheck, tooMany int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	pool := a.App.languageServers
	var files []string
	for _, c := range step.Changes {
		wanted := kind != ByCommand && pool.ServesOnEdit(c.Path) || (w.check != nil || !pool.Empty()) && pool.Serves(c.Path)
		if wanted && !c.Ignored && !c.NotCovered && (w.check != nil || time.Since(w.absent[path.Ext(c.Path)]) > absenceLife || !pool.Empty()) {
			files = append(files, filepath.Join(a.Workspace.Top, c.Path))
		}
	}
	if len(files) == 0 {
		return nil, 0
	}
	if w.check != nil {
		w.problems = append(w.problems, w.check.findingsSoFar().problems...)
		w.check.cancel()
	}
	// After a step that is not checked, what was found so far may no longer hold.
	switch {
	case len(files) > maxChecked:
		w.abandon()
		return nil, len(files)
	case step.Uncertain:
		w.abandon()
		return nil, 0
	case len(w.pending.ids) == maxPendingSteps:
		w.abandon()
	}
	files = append(files, w.pending.files...)
	slices.Sort(files)
	w.pending = pendingSteps{append(slices.Clip(w.pending.ids), step.Checkpoint), slices.Compact(files), w.pending.start || kind != ByCommand}
	w.check = a.Languages(mayRun).startCheck(w.pending)
	return w.check, 0
}

// abandon forgets the pending steps, and notes whether their check had more to tell.
func (w *breakageWatch) abandon() {
	if w.check != nil {
		found := w.check.findingsSoFar()
		untold := slices.ContainsFunc(found.errors, func(e lsp.Error) bool { return !w.told[withoutLine(e)] })
		w.abandoned = w.abandoned || untold || !found.done
	}
	w.forget()
}

func (w *breakageWatch) forget() { w.pending, w.check, w.told = pendingSteps{}, nil, nil }

// take returns what the check has found so far, and has not been told. With insist, it names
// the servers that are still awaited even if it has before.
func (w *breakageWatch) take(own *breakageCheck, insist bool) (b Breakage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b.Abandoned = w.abandoned
	b.Problems = w.unmentioned(w.problems)
	w.abandoned, w.problems = false, nil
	if w.check == nil {
		return b
	}
	found := w.check.findingsSoFar()
	b.Late = own != w.check || len(w.pending.ids) > 1
	b.Errors = slices.DeleteFunc(found.errors, func(e lsp.Error) bool { return w.told[withoutLine(e)] })
	w.markTold(b.Errors)
	for _, name := range found.awaited {
		if w.firstMention("awaited "+name) || insist {
			b.Awaited = append(b.Awaited, name)
		}
	}
	b.Problems = append(b.Problems, w.unmentioned(found.problems)...)
	for _, file := range found.serverless {
		w.absent[filepath.Ext(file)] = time.Now()
	}
	if found.done {
		b.Complete, b.Unchecked = found.answered && len(found.problems) == 0, found.unchecked
		w.forget()
	}
	return b
}

func withoutLine(e lsp.Error) lsp.Error {
	e.Line = 0
	return e
}

// markTold needs w.mu.
func (w *breakageWatch) markTold(errors []lsp.Error) {
	if w.told == nil {
		w.told = map[lsp.Error]bool{}
	}
	for _, e := range errors {
		w.told[withoutLine(e)] = true
	}
}

// markTold keeps a running check from repeating the errors that a tool has listed.
func (all *breakageWatches) markTold(workspaceID string, errors []lsp.Error) {
	if found, ok := all.byWorkspace.Load(workspaceID); ok {
		w := found.(*breakageWatch)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.check != nil {
			w.markTold(errors)
		}
	}
}

// unmentioned returns the problems that no result has had, and counts them as mentioned.
func (w *breakageWatch) unmentioned(problems []serverProblem) (fresh []error) {
	for _, p := range problems {
		if w.firstMention(p.about) {
			fresh = append(fresh, p.err)
		}
	}
	return fresh
}

func (w *breakageWatch) firstMention(about string) bool {
	first := !w.mentioned[about]
	w.mentioned[about] = true
	return first
}

// end stops the check of one workspace's changes.
func (all *breakageWatches) end(workspaceID any) {
	if found, ok := all.byWorkspace.LoadAndDelete(workspaceID); ok {
		w := found.(*breakageWatch)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.check != nil {
			w.check.cancel()
		}
	}
}

// endLanguageServers tells all checks and servers to end, and returns a function that waits until they have.
func (a *App) endLanguageServers() (wait func()) {
	for id := range a.breakage.byWorkspace.Range {
		a.breakage.end(id)
	}
	waitForServers := a.languageServers.Close()
	return func() {
		waitForServers()
		a.breakage.running.Wait()
	}
}
