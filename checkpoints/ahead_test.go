package checkpoints

import (
	"io/fs"
	"runtime"
	"testing"
)

func (f *fixture) lastSnapshot() (commit string) {
	f.must(f.folder().locked(f.Context(), f.actor, func(t *txn) error {
		commit = t.last.commit.String()
		return nil
	}))
	return commit
}

func (f *fixture) snapshotBefore(step Step) string {
	record, err := f.db.Checkpoint(step.Checkpoint)
	f.must(err)
	return record.Snapshot
}

func TestASnapshotAheadServesTheNextStep(t *testing.T) {
	f := setUp(t, "")
	f.engine.aheadPause = defaultAheadPause
	step, err := f.folder().Write(t.Context(), f.actor, func() ([]Write, error) {
		return []Write{{Path: "a", New: &File{Data: []byte("1"), Mode: fs.ModeIrregular}}}, nil
	})
	f.must(err)
	for f.lastSnapshot() == f.snapshotBefore(step) {
		runtime.Gosched()
	}

	ahead := f.lastSnapshot()
	f.equal(f.snapshotBefore(f.write("a", "2")), ahead)
}

func TestAChangeAfterTheSnapshotAheadIsInTheNextStep(t *testing.T) {
	f := setUp(t, "echo 1 > a; echo 1 > b")
	f.write("a", "2")
	f.sh("echo mine > b")
	step := f.write("a", "3")
	f.run("rm b")

	f.restore(step.Checkpoint)
	f.holds("a=2 b=mine")
}
