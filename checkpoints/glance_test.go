package checkpoints

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/tree"
)

// withoutWatcher returns a server's folder that is walked, and whose glances wait until they are needed.
func withoutWatcher(t *testing.T) *fixture {
	f := setUp(t, glanced)
	f.holdsGlances = true
	folder := f.folder()
	f.must(folder.tree.Close())
	f.save()
	folder.dueWalk.timer = time.AfterFunc(time.Hour, func() {})
	folder.walked = time.Now().Add(time.Hour) // recent, however slow the machine
	return f
}

// afterTick runs a script once the files' clock has passed the last step.
func (f *fixture) afterTick(script string) {
	for now := time.Now(); !tree.FileClock().After(now); {
		f.sh(":")
	}
	f.sh(script)
}

// holdsUnseen reports whether a step's snapshot has the file "unseen".
func (f *fixture) holdsUnseen(id string) bool {
	record, err := f.db.Checkpoint(id)
	f.must(err)
	return strings.Contains(f.sh("git --git-dir='"+f.folder().project.store.Dir()+"' ls-tree -r --name-only "+record.Snapshot), "unseen\n")
}

const glanced = `git init -q; printf '.env\ndata\n' >.gitignore; mkdir -p src/deep old data
	for name in a b src/deep/c old/d .env data/db; do echo 1 >$name; done; seq 750000 >src/large`

func TestAGlanceGainsWhatThePersonDidBeforeIt(t *testing.T) {
	for name, person := range map[string]string{
		"edits":       "echo 2 >b; echo 2 >src/deep/c; chmod +x old/d",
		"new files":   "mkdir -p src/new/empty; echo 2 >src/new/e; ln -s b link",
		"deletions":   "rm -r b old",
		"kept files":  "echo 2 >.env; rm -r data",
		"own file":    "echo 2 >a",
		"other kinds": "rm -r b old; mkdir b; echo 2 >b/e; echo 2 >old",
	} {
		t.Run(name, func(t *testing.T) {
			f := withoutWatcher(t)
			f.sh(person)
			want := f.image()
			step := f.write("a", "agent", "src/fresh/f", "agent")
			f.run("for name in .env src/deep/c; do echo 3 >$name; done")
			f.restore(step.Checkpoint)
			f.is(want)
			f.collect()
			f.fsck()
		})
	}
}

func TestAGlanceLeavesOutWhatCameAfterIt(t *testing.T) {
	f := withoutWatcher(t)
	want := f.image()
	step := f.write("a", "agent")
	f.afterTick("echo 2 >b; mkdir generated; echo 2 >generated/e")
	f.restore(step.Checkpoint)
	f.is(want)
}

func TestAnOldWalkDoesNotStandForAFileThatThePersonIsTypingIn(t *testing.T) {
	f := withoutWatcher(t)
	f.folder().walked = time.Now().Add(-time.Hour)
	f.sh("echo an hour of work >b")
	step := f.write("a", "agent")
	f.afterTick("echo and a moment more >>b")
	f.restore(step.Checkpoint)
	f.equal(f.sh("cat a; head -n1 b"), "1\nan hour of work\n")
}

func TestAWalkThatWasCancelledIsStillDue(t *testing.T) {
	f := withoutWatcher(t)
	f.sh("echo 2 >unseen")
	id := f.write("a", "agent").Checkpoint
	f.must(f.folder().lockedAsIs(f.Context(), Actor{}, func(t *txn) error {
		var cancel context.CancelFunc
		t.ctx, cancel = context.WithCancel(t.ctx)
		cancel()
		f.equal(t.completeGlances(), "context canceled")
		return nil
	}))
	f.restart()
	f.equal(f.holdsUnseen(id), "true")
}

func TestEachGlanceOfABurstIsCompleted(t *testing.T) {
	f := withoutWatcher(t)
	var ids []string
	var images []image
	for _, turn := range [][3]string{
		{"echo 2 >b", "a", "first"}, {"echo 2 >old/d", "b", "second"}, {":", "data/db", gone}, {"echo 2 >src/e", "a", gone},
	} {
		f.afterTick(turn[0])
		images = append(images, f.image())
		ids = append(ids, f.write(turn[1], turn[2]).Checkpoint)
	}
	for i, id := range slices.Backward(ids) {
		f.restore(id)
		f.is(images[i])
	}
}

func TestAGlanceIsCompletedByAnyProcess(t *testing.T) {
	for name, complete := range map[string]func(*fixture){
		"another": func(f *fixture) { f.rival().save() },
		"its end": (*fixture).restart,
	} {
		t.Run(name, func(t *testing.T) {
			f := withoutWatcher(t)
			f.sh("echo 2 >unseen")
			id := f.write("a", "agent").Checkpoint
			f.equal(f.holdsUnseen(id), "false")
			complete(f)
			f.equal(f.holdsUnseen(id), "true")
		})
	}
}
