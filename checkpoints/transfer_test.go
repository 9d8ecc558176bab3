package checkpoints

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
)

func (f *fixture) resolve() Merged {
	f.Helper()
	resolved, err := f.folder().Resolve(f.Context(), f.actor, f.project, nil, false)
	f.must(err)
	return resolved
}

func (f *fixture) handOver() {
	f.Helper()
	_, err := f.folder().HandOver(f.Context(), f.actor.Workspace, f.project)
	f.must(errors.Join(err, f.db.RemoveWorkspace(f.actor.Workspace)))
}

func TestGoingBackPastAResolveKeepsTheSourcesWork(t *testing.T) {
	for name, goBack := range map[string]func(w *fixture, saved, resolve string){
		"undo":            func(w *fixture, _, resolve string) { w.undo(UndoOptions{ID: resolve}) },
		"undo since":      func(w *fixture, saved, _ string) { w.undo(UndoOptions{Since: saved}) },
		"restore":         func(w *fixture, saved, _ string) { w.restore(saved) },
		"restore by path": func(w *fixture, saved, _ string) { w.restore(saved, "both", "dir") },
		"revert":          func(w *fixture, _, resolve string) { w.revert(resolve, AllFiles) },
		"revert by file": func(w *fixture, _, resolve string) {
			for file := range 4 {
				w.revert(resolve, file)
			}
		},
		"undo, redo, undo": func(w *fixture, _, _ string) {
			w.undo(UndoOptions{})
			_, err := w.folder().Redo(w.Context(), UndoOptions{})
			w.must(err)
			w.merge()
			w.undo(UndoOptions{})
		},
	} {
		for _, merges := range []int{0, 1} {
			t.Run(fmt.Sprint(name, " after merges ", merges), func(t *testing.T) {
				f := setUp(t, "seq 5 > both; seq 5 > old; echo 1 > gone")
				w := f.worktree()
				w.run("printf '1\n2\n3\n4\nw\n' > both; mv old renamed")
				saved := w.save()
				f.sh("printf 's\n2\n3\n4\n5\n' > both; mkdir dir; echo mine > dir/new; rm gone; echo s >> old")
				resolve := w.resolve().Checkpoint
				for range merges {
					w.merge()
				}
				goBack(w, saved, resolve)
				f.equal(w.image().has("dir/new"), "false")
				f.restart()
				f.collect()
				w.merge()
				const all = "both=s\n2\n3\n4\nw dir/new=mine renamed=1\n2\n3\n4\n5\ns"
				f.holds(all)
				w.resolve()
				w.holds(all)
				w.fsck()
			})
		}
	}
}

func TestAForcedUndoOverAResolveKeepsTheSourcesWork(t *testing.T) {
	f := setUp(t, "seq 5 > a")
	w := f.worktree()
	first := w.write("a", "1\n2\n3\n4\nw\n")
	f.sh("printf 's\n2\n3\n4\n5\n' > a")
	w.resolve()
	w.write("a", "s\n2\n3\n4\nW\n")
	w.merge()
	w.undo(UndoOptions{ID: first.Checkpoint, Force: true})
	w.merge()
	f.holds("a=s\n2\n3\n4\nW")
}

func TestARestoreKeepsTheSourcesWorkThatWasMovedSince(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	w := f.worktree()
	saved := w.save()
	f.sh("echo mine >> a")
	w.resolve()
	w.write("a", "1\n", "b", "mine\n")
	w.merge()
	w.restore(saved)
	w.merge()
	f.holds("a=1 b=mine")
}

func TestASettledConflictFollowsItsFiles(t *testing.T) {
	f := setUp(t, "echo 1 > a; echo 1 > b")
	w := f.worktree()
	w.write("a", "w\n")
	before := w.save()
	f.sh("echo s > a")
	w.resolve()
	w.write("a", "both\n", "b", "2\n")
	settled := w.save()

	// Restoring another file leaves it settled.
	w.restore(before, "b")
	_, err := w.tryMerge(true)
	f.must(err)
	w.restore(before)
	merged, err := w.tryMerge(false)
	f.must(err)
	f.equal(len(merged.Conflicts), "1")
	w.restore(settled)
	w.merge()
	f.holds("a=both b=2")
}

func TestMarkersThatComeBackStopAMerge(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	w := f.worktree()
	w.write("a", "w\n")
	f.sh("echo s > a")
	w.resolve()
	w.write("a", "both\n")
	w.merge()
	w.undo(UndoOptions{})
	_, err := w.tryMerge(false)
	f.fails(err, fault.Conflict, "markers are left")
}

func TestAnUndoneMergeLeavesALaterResolve(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	w := f.worktree()
	w.sh("echo 2 > a")
	w.merge()
	f.sh("echo mine > b")
	w.resolve()
	f.undo(UndoOptions{})
	f.equal(told(w.merge().Changes), "M a")
	w.undo(UndoOptions{})
	w.merge()
	f.holds("a=2 b=mine")
}

func TestAMergeOfAnEarlierReleaseCanBeUndone(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	w := f.worktree()
	for _, content := range []string{"2", "3"} {
		w.write("a", content)
		step := f.write("a", content)
		saved, err := f.db.Checkpoint(w.save())
		f.must(err)
		f.must(f.db.AddMerge(state.Merge{Workspace: w.actor.Workspace, At: saved.Ended, Checkpoint: step.Checkpoint, Snapshot: saved.Snapshot}))
	}
	f.undo(UndoOptions{})
	f.equal(told(w.merge().Changes), "M a")
	f.holds("a=3")
}

func TestGoingBackInPartOfAMergeLeavesTheRestMerged(t *testing.T) {
	for name, goBack := range map[string]func(f *fixture, merge string){
		"restore": func(f *fixture, merge string) { f.restore(merge, "a") },
		"revert":  func(f *fixture, merge string) { f.revert(merge, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "echo 1 > a")
			w := f.worktree()
			w.sh("echo 2 > a; echo 2 > b")
			merge := w.merge().Checkpoint
			f.sh("echo mine > b")
			goBack(f, merge)
			f.equal(told(w.resolve().Changes), "M b")
			f.equal(told(w.merge().Changes), "M a")
			f.holds("a=2 b=mine")
		})
	}
}

func TestAHandedOverCheckpointRestoresOnlyItsOwnWork(t *testing.T) {
	for _, named := range [][]string{nil, {"."}, {"d"}} {
		f := setUp(t, "mkdir d; echo 1 > d/a; echo 1 > d/edited; echo 1 > d/gone")
		w := f.worktree()
		w.write("d/a", "first\n")
		before := w.save()
		f.sh("echo mine > d/new; echo mine > d/edited; rm d/gone")
		w.resolve()
		after := w.save()
		w.write("d/a", "second\n", "d/later", "2\n")
		w.merge()
		w.handOver()
		f.sh("echo more > d/new")
		for _, id := range []string{before, after} {
			f.restore(id, named...)
			f.holds("d/a=first d/edited=mine d/new=more")
			f.undo(UndoOptions{})
		}
	}
}

func TestAHandedOverCheckpointKeepsOtherWorktreesMerges(t *testing.T) {
	f := setUp(t, "seq 5 > shared")
	w, other := f.worktree(), f.worktree()
	w.write("shared", "w\n2\n3\n4\n5\n")
	other.write("shared", "1\n2\n3\n4\no\n")
	other.merge()
	saved := w.save()
	w.merge()
	w.handOver()
	other.write("b", "2\n", "c", "2\n")
	other.merge()
	f.sh("echo mine > b; rm c")
	f.restore(saved)

	f.equal(told(other.merge().Changes), "")
	f.holds("b=mine shared=w\n2\n3\n4\no")
}

func TestUndoingWorkThatWasMergedTwiceLeavesItInTheWorktree(t *testing.T) {
	f := setUp(t, "seq 9 > a")
	w := f.worktree()
	w.sh("echo w >> a")
	w.merge()
	f.undo(UndoOptions{})
	second := w.merge().Checkpoint
	_, err := f.folder().Redo(t.Context(), UndoOptions{})
	f.must(err)
	f.sh("{ echo s; cat a; } > b; mv b a")
	w.resolve()
	f.undo(UndoOptions{ID: second})
	w.resolve()
	f.equal(w.sh("tail -n1 a"), "w\n")
}

func TestUndoingAMergeThatALaterOneRepeatedLeavesItInTheWorktree(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	w := f.worktree()
	w.sh("echo 2 > b")
	first := w.merge().Checkpoint
	f.restore(first)
	w.merge()
	f.undo(UndoOptions{ID: first})
	w.resolve()
	w.holds("a=1 b=2")
}

func TestAFailedUndoLeavesTheBase(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	w := f.worktree()
	f.sh("echo s > a")
	resolve := w.resolve()
	w.must(w.folder().locked(t.Context(), w.actor, func(tx *txn) error {
		step, err := tx.wholeStep(resolve.Checkpoint)
		w.must(err)
		plan := tx.newTakeBack(false)
		_, err = plan.addStep(step)
		w.must(err)
		in, err := plan.intent()
		w.must(err)
		w.sh("echo raced > a")
		_, err = plan.perform(in)
		w.equal(fault.CodeOf(err), string(fault.Stale))
		return nil
	}))
	w.merge()
	f.holds("a=raced")
}

// TestNoTransferRemovesWhatOnlyTheOtherSideTookBack lets each side add lines and files of its own, and go back at random.
func TestNoTransferRemovesWhatOnlyTheOtherSideTookBack(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("AGENTIC_TEST_MERGES"))
	if err != nil {
		seeds = 6
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 20))
			f := setUp(t, "seq -f '%g.' 100 299 > shared")
			w := f.worktree()
			sides, points := [...]*fixture{f, w}, [...][]string{{f.save()}, {w.save()}}
			for turn := range 40 {
				at := random.IntN(2)
				here, own := sides[at], fmt.Sprint("side", at)
				var step Step
				var undone Undone
				var point string
				var err error
				action := random.IntN(8)
				switch action {
				case 0, 1:
					line := fmt.Sprint(100+4*turn, ".")
					step = here.write("shared", strings.Replace(here.image()["shared"].content, line, own+line, 1), fmt.Sprint(own, "-", turn), own+line+"\n")
				case 2, 3, 4:
					before := here.sh("cat *")
					if here == f {
						step = w.merge().Step
					} else {
						step = w.resolve().Step
					}
					after := here.sh("cat *")
					for line := range strings.Lines(before) {
						if strings.Contains(line, own) && strings.Count(after, line) < strings.Count(before, line) {
							t.Fatalf("turn %d removed %q", turn, line)
						}
					}
				case 5:
					point = oneOf(random, points[at]...)
					undone, err = here.folder().Undo(t.Context(), UndoOptions{ID: point})
				case 6:
					undone, err = here.folder().Redo(t.Context(), UndoOptions{})
				default:
					point = oneOf(random, points[at]...)
					step = here.restore(point, oneOf(random, nil, []string{"shared"})...).Step
				}
				if code := fault.CodeOf(err); code != fault.Conflict && code != fault.InvalidArgument {
					f.must(err)
				}
				t.Log(turn, own, action, point, step.Checkpoint, undone.Checkpoint, told(step.Changes), told(undone.Changes), err)
				if made := cmp.Or(step.Checkpoint, undone.Checkpoint); made != "" {
					points[at] = append(points[at], made)
				}
			}
		})
	}
}
