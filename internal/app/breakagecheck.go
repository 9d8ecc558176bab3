package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/lsp"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/policy"
)

// checkLimit is how long a check may go on in the background.
const checkLimit = 3 * time.Minute

// breakageCheck asks the servers, in the background, what some steps broke.
type breakageCheck struct {
	cancel context.CancelFunc
	// prompt is closed once the servers that were warm have answered.
	prompt chan struct{}

	mu    sync.Mutex
	found findings
}

type findings struct {
	errors     []lsp.Error
	awaited    []string
	problems   []serverProblem
	serverless []string // files that have no server
	unchecked  []string
	// answered says that a server has finished, and done that nothing more will be found.
	answered, done bool
}

type serverProblem struct {
	about string // the same for every problem of one server
	err   error
}

func (c *breakageCheck) update(change func(*findings)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.found)
}

func (c *breakageCheck) findingsSoFar() findings {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.found
	found.errors, found.awaited = slices.Clone(found.errors), slices.Clone(found.awaited)
	return found
}

// startCheck hands l over to the check.
func (l *Languages) startCheck(steps pendingSteps) *breakageCheck {
	ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
	c := &breakageCheck{cancel: cancel, prompt: make(chan struct{})}
	l.action.App.breakage.running.Go(func() {
		defer cancel()
		groups := c.chooseServers(l, steps)
		left := len(groups)
		c.update(func(f *findings) { f.done = left == 0 })
		before := sync.OnceValues(func() (map[string]*lsp.Text, error) { return l.textsBefore(ctx, steps.ids) })
		var warm, cold sync.WaitGroup
		for _, group := range groups {
			running := &cold
			if l.pool.Warm(group.server) {
				running = &warm
			}
			running.Go(func() {
				unchecked, err := c.run(ctx, l, group, before)
				c.update(func(f *findings) {
					left--
					f.finish(group.server.Name(), unchecked, err)
					f.done = left == 0
				})
			})
		}
		warm.Wait()
		close(c.prompt)
		cold.Wait()
	})
	return c
}

// chooseServers returns those that will be asked, and notes the files that have none.
func (c *breakageCheck) chooseServers(l *Languages, steps pendingSteps) (chosen []serverFiles) {
	groups := l.byServer(steps.files)
	c.update(func(f *findings) {
		for _, group := range groups {
			switch {
			case group.err != nil:
				f.serverless = append(f.serverless, group.files...)
				if steps.start && l.pool.ServesOnEdit(group.files[0]) {
					f.problems = append(f.problems, serverProblem{group.err.Error(), group.err})
				}
			case !l.pool.Runs(group.server) && (!steps.start || group.server.OnDemand()):
				// These changes do not start it.
			case !l.pool.Runs(group.server) && l.pool.KeepsFailing(group.server):
				// It may have failed when no check was waiting for it, or for another workspace.
				name := group.server.Name()
				failing := fault.New(fault.IO, "%s keeps failing", name).Hint("Tell the user, and go on without it.")
				f.problems = append(f.problems, serverProblem{name, failing})
			default:
				chosen, f.awaited = append(chosen, group), append(f.awaited, group.server.Name())
			}
		}
	})
	return chosen
}

func (c *breakageCheck) run(ctx context.Context, l *Languages, group serverFiles, textsBefore func() (map[string]*lsp.Text, error)) (unchecked []string, err error) {
	all, err := textsBefore()
	if err != nil {
		return nil, err
	}
	before := map[string]*lsp.Text{}
	for _, path := range group.files {
		if text, known := all[path]; known {
			before[path] = text
		}
	}
	var reported []lsp.Error
	err = l.pool.UseInBackground(ctx, l.project, group.server, func(ctx context.Context, client *lsp.Client) (err error) {
		// A check that gave way to a tool's call starts anew.
		c.update(func(f *findings) {
			f.errors = slices.DeleteFunc(f.errors, func(e lsp.Error) bool { return slices.Contains(reported, e) })
		})
		reported = nil
		unchecked, err = client.Check(ctx, before, func(found []lsp.Error) {
			reported = append(reported, found...)
			c.update(func(f *findings) { f.errors = append(f.errors, found...) })
		})
		return err
	})
	return unchecked, err
}

func (f *findings) finish(server string, unchecked []string, err error) {
	i := slices.Index(f.awaited, server)
	f.awaited, f.unchecked = slices.Delete(f.awaited, i, i+1), append(f.unchecked, unchecked...)
	if err == nil {
		f.answered = true
	} else if !errors.Is(err, context.Canceled) {
		f.problems = append(f.problems, serverProblem{server, err})
	}
}

// textsBefore returns what files held before the first of the steps that changed them.
func (l *Languages) textsBefore(ctx context.Context, steps []string) (map[string]*lsp.Text, error) {
	before := map[string]*lsp.Text{}
	for _, id := range steps {
		_, err := l.ws.Checkpoints.Revisit(ctx, checkpoints.Actor{Workspace: l.ws.ID}, id, 0, func(file checkpoints.PastFile) bool {
			l.addOldText(before, file.FileDiff)
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return before, nil
}

// addOldText adds the old side of a change to a source file, unless before has that file. Nil stands for no file.
func (l *Languages) addOldText(before map[string]*lsp.Text, file checkpoints.FileDiff) {
	add := func(name string, old checkpoints.Version) {
		if _, known := before[l.abs(name)]; known || !l.isSource(name) {
			return
		}
		text, isText := textfile.Plain(old.Data)
		if old.Mode == 0 {
			before[l.abs(name)] = nil
		} else if isText && l.ws.Secrecy(name, old.Data) == policy.NotSecret {
			before[l.abs(name)] = lsp.NewText(text)
		}
	}
	switch {
	case file.Large || file.Ignored || file.NotCovered:
	case file.OldPath != "":
		add(file.OldPath, file.Old)
		add(file.Path, checkpoints.Version{})
	default:
		add(file.Path, file.Old)
	}
}
