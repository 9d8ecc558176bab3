package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/objects"
)

func (f *fixture) age(id string, by time.Duration) {
	record, err := f.db.Checkpoint(id)
	f.must(err)
	record.Created, record.Ended = record.Created.Add(-by), record.Ended.Add(-by)
	f.must(f.db.PutCheckpoint(*record))
}

func (f *fixture) stores(content string) bool {
	store := f.folder().project.store
	f.must(store.Lock(f.Context()))
	has, err := store.Has(objects.Sum(objects.Blob, []byte(content)))
	f.must(errors.Join(err, store.Unlock()))
	return has
}

func TestOnlyAutomaticCheckpointsAgeOut(t *testing.T) {
	f := setUp(t, "printf open > a")
	f.must(f.folder().Start(t.Context(), f.actor))
	f.sh("printf named > a")
	named := f.save()
	f.sh("printf old > a")
	old := f.write("a", "review").Checkpoint
	f.review("")
	f.sh("printf running > a")
	command := f.begin()
	f.sh("printf young > a")
	young := f.write("a", "now").Checkpoint
	f.age(named, 10*keepFor)
	f.age(old, keepFor+time.Hour)

	f.equal(f.rival().collect()[0].Expired, "1")
	f.equal([]bool{f.stores("open"), f.stores("named"), f.stores("old"), f.stores("review"), f.stores("running")}, "[true true false true true]")
	f.poll(command, false)
	_, err := f.tryRestore(old)
	f.fails(err, fault.NotFound, young)
	f.restore(young)
	f.holds("a=young")
	f.restore(named)
	f.holds("a=named")
	f.fsck()
}

func TestASnapshotDoesNotBuildOnWhatAnotherProcessCollected(t *testing.T) {
	f := setUp(t, "")
	id := f.save()
	f.sh("mkdir d; echo 1 > d/a")
	f.run("true")
	f.rival().collect()
	f.equal(f.stores("1\n"), "false")
	second := f.save()
	f.restore(id)
	f.restore(second)
	f.holds("d/a=1")
	f.fsck()
}

func TestUpkeepRunsUnasked(t *testing.T) {
	f := setUp(t, "")
	f.age(f.write("a", "1").Checkpoint, 2*keepFor)
	f.folder().project.upkeep.steps = upkeepOverdue
	f.write("a", "2")
	for len(f.list()) > 1 {
		f.must(f.folder().locked(t.Context(), f.actor, func(*txn) error { return nil }))
	}
	f.undo(UndoOptions{})
	f.holds("a=1")
}

// idle makes the project look as if nothing had been stored in it for long, and lets another server tidy.
func (f *fixture) idle() {
	f.must(os.Chtimes(filepath.Join(f.folder().project.store.Dir(), "incoming"), time.Time{}, time.Now().Add(-2*keepFor)))
	f.must(f.rival().engine.tidyIdle(f.Context()))
}

func TestAProjectThatIsNeverOpenedAgainIsTidied(t *testing.T) {
	f := setUp(t, "printf start > a")
	_, err := f.engine.Follow(t.Context(), f.project, true)
	f.must(err)
	f.age(f.write("a", "old").Checkpoint, 2*keepFor)
	f.must(f.db.RemoveWorkspace(f.actor.Workspace))
	f.must(f.engine.tidyIdle(t.Context()))
	f.equal(f.stores("start"), "true")

	f.idle()
	f.equal([]bool{f.stores("start"), f.stores("old"), f.folder().project.isIdle()}, "[false false false]")
	f.fsck()

	f.must(os.RemoveAll(f.dir))
	f.idle()
	_, err = os.Stat(f.folder().project.store.Dir())
	f.equal(isGone(err), "true")
	f.equal(fmt.Sprint(f.db.Projects()), "[] <nil>")
}

func TestANamedCheckpointKeepsTheStoreOfAFolderThatIsGone(t *testing.T) {
	f := setUp(t, "printf named > a")
	named := f.save()
	f.must(errors.Join(f.db.RemoveWorkspace(f.actor.Workspace), os.RemoveAll(f.dir)))
	f.idle()
	f.must(os.Mkdir(f.dir, 0o755))
	f.restore(named)
	f.holds("a=named")
}

func TestACommandThatNobodyCameBackForExpires(t *testing.T) {
	f := setUp(t, "printf before > a")
	f.begin()
	records, err := f.db.Unfinished(f.dir)
	f.must(err)
	f.age(records[0].ID, 2*keepFor)
	f.equal(f.collect()[0].Expired, "0")
	f.equal(f.rival().collect()[0].Expired, "1")
}

func TestCollectBesideWriters(t *testing.T) {
	f := setUp(t, "echo '*.ig' > .gitignore")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var collector, writers errgroup.Group
	other := f.rival()
	collector.Go(func() (err error) {
		for err == nil && ctx.Err() == nil {
			_, err = other.engine.Collect(t.Context())
		}
		return err
	})
	const rounds = 12
	for name, writer := range map[string]*fixture{"a": f, "b.ig": f.rival()} {
		writers.Go(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				_, err = writer.tryWrite(name, fmt.Sprint(i%5))
			}
			return err
		})
	}
	err := writers.Wait()
	stop()
	f.must(errors.Join(err, collector.Wait()))
	for range 2 * rounds {
		f.equal(len(f.undo(UndoOptions{}).Changes), "1")
	}
	f.holds("")
	f.fsck()
}
