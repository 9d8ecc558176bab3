package checkpoints

import (
	"context"
	"slices"

	"github.com/agentic/agentic/internal/state"
)

// Command watches a folder while a command runs in it. It holds no lock meanwhile.
// Its methods are for one goroutine at a time.
type Command struct {
	folder *Folder
	actor  Actor
	record state.Checkpoint
	status state.Status // what the changes found next will count as
	off    string
}

// Begin takes the snapshot before a command. If it fails, the command must not run.
func (f *Folder) Begin(ctx context.Context, actor Actor) (*Command, error) {
	c := &Command{folder: f, actor: actor, status: state.Done}
	c.actor.Progress = nil // the command may outlive the call
	return c, f.locked(ctx, actor, func(t *txn) error {
		before, err := t.snapshot(false)
		if err != nil {
			return err
		}
		return c.watch(t, before)
	})
}

func (c *Command) watch(t *txn, before snapshot) error {
	c.record, c.off = t.record(before, state.Running), before.off
	t.engine.setRunning(c.record.ID, true)
	return t.db.PutCheckpoint(c.record)
}

func (e *Engine) setRunning(id string, running bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if running {
		e.running[id] = true
	} else {
		delete(e.running, id)
	}
}

// Off says why the command's changes cannot be seen, or is "".
func (c *Command) Off() string { return c.off }

// Collect returns what has changed since Begin or the last Collect. While the
// command is still running the watch goes on, and what later calls find is
// uncertain, because the person may be working beside it.
func (c *Command) Collect(ctx context.Context, running bool) (step Step, err error) {
	record, status := c.record, c.status
	if record.ID == "" {
		return Step{}, nil
	}
	c.record, c.status = state.Checkpoint{}, state.Uncertain
	// After a failure, the next operation finds the record abandoned and finishes it.
	defer c.folder.engine.setRunning(record.ID, false)
	err = c.folder.locked(ctx, c.actor, func(t *txn) error {
		if step, err = t.endCommand(record, status); err != nil || !running {
			return err
		}
		return c.watch(t, t.last)
	})
	return step, err
}

func (t *txn) endCommand(record state.Checkpoint, status state.Status) (Step, error) {
	before, err := t.load(record.Snapshot)
	if err != nil {
		return Step{}, err
	}
	now, err := t.snapshot(false)
	if err != nil {
		return Step{}, err
	}
	found, err := t.compare(before, now, false)
	changes := found.changes
	if err == nil && len(changes) > 0 {
		changes, err = t.withoutOthers(changes, record, status)
	}
	if err != nil {
		return Step{}, err
	}
	if len(changes) == 0 {
		return Step{}, t.db.RemoveCheckpoint(record.ID)
	}
	return t.finish(record, status, changes)
}

// withoutOthers leaves out what other steps wrote while the command ran. Where
// both changed a path, the command's change starts from the other's result.
func (t *txn) withoutOthers(changes []change, record state.Checkpoint, status state.Status) ([]change, error) {
	others, err := t.db.Checkpoints(t.path, record.Created, -1)
	if err != nil {
		return nil, err
	}
	left := map[string]entry{}
	for _, other := range slices.Backward(others) {
		// A poll of a server may have seen this command's changes first.
		if other.Status == state.Uncertain && status != state.Uncertain {
			continue
		}
		theirs, err := decodeChanges(other.Changes)
		if err != nil {
			return nil, err
		}
		for _, c := range theirs {
			left[c.path] = c.to
		}
	}
	own := changes[:0]
	for _, c := range changes {
		if e, ok := left[c.path]; ok {
			c.from = e
		}
		if !c.from.same(c.to) {
			own = append(own, c)
		}
	}
	return own, nil
}
