package checkpoints

import "testing"

func TestASnapshotAheadServesTheNextStep(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	f.write("a", "2")
	if !f.folder().tree.Watching() {
		t.Skip("this system has no watcher")
	}
	f.folder().snapshotAhead()
	var ahead string
	f.must(f.folder().locked(t.Context(), f.actor, func(t *txn) error {
		ahead = t.last.commit.String()
		return nil
	}))

	record, err := f.db.Checkpoint(f.write("a", "3").Checkpoint)
	f.must(err)
	f.equal(record.Snapshot, ahead)
}

func TestAChangeAfterTheSnapshotAheadIsInTheNextStep(t *testing.T) {
	f := setUp(t, "echo 1 > a; echo 1 > b")
	f.write("a", "2")
	f.folder().snapshotAhead()
	f.sh("echo mine > b")
	step := f.write("a", "3")
	f.run("rm b")

	f.restore(step.Checkpoint)
	f.holds("a=2 b=mine")
}
