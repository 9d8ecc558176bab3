package checkpoints

import "time"

// defaultAheadPause lets a file tool's reply go out before the snapshot that follows it.
const defaultAheadPause = time.Millisecond

// scheduleSnapshotAhead stores the folder as a file tool has left it, while the model thinks. The next step
// takes its own snapshot all the same, but then has nothing to store unless something else has changed.
func (t *txn) scheduleSnapshotAhead() {
	if !t.tree.Watching() {
		return // the walk for the glances does this
	}
	t.ahead = t.engine.spawnAfter(t.ahead, t.engine.aheadPause, t.snapshotAhead)
}

// snapshotAhead only logs a failure, since the next operation meets it too and reports it.
func (f *Folder) snapshotAhead() {
	if !f.tree.Watching() {
		return // the folder has been closed, or put to rest
	}
	err := f.locked(f.engine.life, Actor{}, func(t *txn) error {
		_, err := t.snapshot(false)
		return err
	})
	if err != nil && f.engine.life.Err() == nil {
		f.engine.log.Debug("cannot take a snapshot ahead of the next step", "folder", f.path, "error", err)
	}
}
