package checkpoints

import (
	"context"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
)

// Checkpoint is a moment that can be restored.
type Checkpoint struct {
	ID        string
	Workspace string
	Created   time.Time
	Status    state.Status
	// Tool and Description tell of the call that followed, or that saved it.
	Tool        string
	Description string
	Changes     []Change
}

func checkpointOf(record state.Checkpoint) (Checkpoint, error) {
	changes, err := decodeChanges(record.Changes)
	return Checkpoint{
		ID: record.ID, Workspace: record.Workspace, Created: record.Created, Status: record.Status,
		Tool: record.Tool, Description: record.Description, Changes: describe(changes),
	}, err
}

// List returns up to limit checkpoints, the newest first.
func (f *Folder) List(limit int) ([]Checkpoint, error) {
	records, err := f.engine.db.Checkpoints(f.path, time.Time{}, limit)
	if err != nil {
		return nil, err
	}
	list := make([]Checkpoint, len(records))
	for i, record := range records {
		if list[i], err = checkpointOf(record); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Saved describes a new named checkpoint.
type Saved struct {
	ID    string
	Files int
	// NotCovered are the files and folders that are too large or cannot be read.
	NotCovered []string
}

// Save makes a checkpoint that never expires and survives a power cut.
func (f *Folder) Save(ctx context.Context, actor Actor) (saved Saved, err error) {
	err = f.locked(ctx, actor, func(t *txn) error {
		now, err := t.snapshot(false)
		if err != nil {
			return err
		}
		if err := now.errOff(); err != nil {
			return err
		}
		if err := t.sync(); err != nil {
			return err
		}
		step, err := t.finish(t.record(now, state.Named), state.Named, nil)
		saved = Saved{ID: step.Checkpoint, Files: t.shadow.source.Count, NotCovered: t.shadow.uncovered("", nil)}
		return err
	})
	return saved, err
}

// uncovered appends the paths below n that the snapshot does not hold.
func (n *node) uncovered(prefix string, found []string) []string {
	if n.source.Unreadable {
		return append(found, prefix)
	}
	if !n.gaps {
		return found
	}
	for i, e := range n.files {
		if !e.covered() {
			found = append(found, prefix+n.source.Files[i].Name)
		}
	}
	for _, child := range n.dirs {
		found = child.uncovered(prefix+child.source.Name+"/", found)
	}
	return found
}

// checkpoint returns one of the folder's records with its snapshot.
func (t *txn) checkpoint(id string) (*state.Checkpoint, snapshot, error) {
	record, err := t.db.Checkpoint(id)
	if err != nil {
		return nil, snapshot{}, err
	}
	if record != nil && record.Folder != t.path {
		return nil, snapshot{}, fault.New(fault.NotFound, "checkpoint %s belongs to another folder, %s", id, record.Folder).
			Hint("Use it in a workspace of that folder.")
	}
	if record == nil {
		failure := fault.New(fault.NotFound, "there is no checkpoint %q", id)
		newest, err := t.db.Checkpoints(t.path, time.Time{}, 5)
		if err != nil {
			return nil, snapshot{}, err
		}
		if len(newest) == 0 {
			return nil, snapshot{}, failure.Hint("This folder has none yet.")
		}
		ids := make([]string, len(newest))
		for i, other := range newest {
			ids[i] = other.ID
		}
		return nil, snapshot{}, failure.Hint("The newest here: %s.", some(ids))
	}
	s, err := t.load(record.Snapshot)
	return record, s, err
}
