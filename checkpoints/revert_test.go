package checkpoints

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

func (f *fixture) keepReview() string {
	f.Helper()
	id, _, err := f.folder().KeepReview(f.Context(), f.actor, "", func(FileDiff) error { return nil })
	f.must(err)
	return id
}

func (f *fixture) revisit(id string) string {
	f.Helper()
	var files []string
	_, err := f.folder().Revisit(f.Context(), f.actor, id, 0, func(p PastFile) bool {
		mark := map[bool]string{true: " reverted"}[p.Reverted] + map[bool]string{true: " altered"}[p.Altered]
		files = append(files, fmt.Sprintf("%c %s %s>%s%s", p.Status, p.Path, p.Old.Data, p.New.Data, mark))
		return true
	})
	f.must(err)
	return strings.Join(files, ", ")
}

func (f *fixture) revert(id string, file int) Reverted {
	f.Helper()
	reverted, err := f.folder().Revert(f.Context(), f.actor, id, file)
	f.must(err)
	return reverted
}

func (f *fixture) revertFails(id string, file int, code fault.Code, words string) {
	f.Helper()
	want := f.image()
	_, err := f.folder().Revert(f.Context(), f.actor, id, file)
	f.fails(err, code, words)
	f.is(want)
}

func TestRevertingEachFileInAnyOrderGivesTheStartBack(t *testing.T) {
	f := setUp(t, "mkdir -p old/deep; printf 1 >a; printf m >old/deep/moved; printf g >old/gone; chmod 700 old; printf h >h1; ln h1 h2; printf x >run")
	start := f.image()
	f.run("printf 2 >a; mkdir -p new/deep empty; mv old/deep/moved new/deep/; rm -r old; printf n >new/n; printf i >h1; chmod +x run")
	end, id := f.image(), f.keepReview()
	f.equal(f.revisit(id), "M a 1>2, A empty/ >, M h1 h>i, M h2 h>i, R new/deep/moved m>m, A new/n >n, D old/gone g>, M run x>x")
	for _, order := range [][]int{{0, 1, 2, 3, 4, 5, 6, 7}, {7, 6, 5, 4, 3, 2, 1, 0}} {
		var steps []string
		for _, file := range order {
			if step := f.revert(id, file).Checkpoint; step != "" {
				steps = append(steps, step)
			}
		}
		f.is(start)
		f.equal(strings.Count(f.revisit(id), "reverted"), "8")
		for range steps {
			f.undo(UndoOptions{})
		}
		f.is(end)
	}
	f.revert(id, AllFiles)
	f.is(start)
}

func TestRevertKeepsLaterWorkOrRefuses(t *testing.T) {
	f := setUp(t, "seq 9 >a; echo 1 >b")
	id := f.run("sed 1s/1/one/ a >t; mv t a; echo 2 >b; echo new >c").Checkpoint
	f.sh("echo mine >>a; echo mine >b; echo mine >>c")
	f.revertFails(id, AllFiles, fault.Conflict, "b (line 1), c")
	f.revertFails(id, 2, fault.Conflict, "later work on c")
	f.equal(f.revert(id, 0).Combined, "[a]")
	f.equal(f.sh("echo $(cat a)"), "1 2 3 4 5 6 7 8 9 mine\n")
	f.equal(f.revert(id, 0).Checkpoint, "")
	f.revertFails("cp_unknown", AllFiles, fault.NotFound, "14 days")
	f.worktree().revertFails(id, AllFiles, fault.NotFound, id)
}

func TestRevertRefusesAnotherBranch(t *testing.T) {
	f := setUp(t, "git init -q -b main; echo 1 >a; git add .; git commit -qm start")
	id := f.write("a", "2").Checkpoint
	f.sh("git checkout -qb other; git commit -q --allow-empty -m other")
	f.revertFails(id, AllFiles, fault.Conflict, "another branch")
}

func TestUndoPassesOverAStepThatWasTakenBack(t *testing.T) {
	f := setUp(t, "")
	first := f.write("a", "1").Checkpoint
	second := f.write("b", "2").Checkpoint
	f.keepReview()
	redone := f.revert(f.revert(second, AllFiles).Checkpoint, AllFiles).Checkpoint
	f.holds("a=1 b=2")
	f.revert(redone, AllFiles)
	f.holds("a=1")
	f.equal(f.undo(UndoOptions{}).Of.ID, first)
	f.holds("")
}

func TestAReviewIsKeptAsLongAsAStep(t *testing.T) {
	f := setUp(t, "printf 1 >a")
	f.equal(f.keepReview(), "")
	f.sh("printf 2 >a")
	f.keepReview()
	f.sh("printf 3 >a")
	id := f.keepReview()
	f.sh("printf 4 >a")
	f.review("")
	f.equal(len(f.list()), "0")
	f.rival().collect()
	f.restart()
	f.equal(f.revisit(id), "M a 2>3 altered")
	f.age(id, keepFor+time.Hour)
	f.collect()
	f.revertFails(id, AllFiles, fault.NotFound, id)
	f.equal(f.stores("3"), "false")
}

func TestUndoOnACardPutsTheIndexBack(t *testing.T) {
	f := setUp(t, repository)
	f.revert(f.run("git rm -q a").Checkpoint, -1)
	f.equal(f.sh("git status --short"), "")
}
