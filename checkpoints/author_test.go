package checkpoints

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

// authorsIn lists the files of a kept review, each with its author.
func (f *fixture) authorsIn(id string) string {
	f.Helper()
	var files []string
	_, err := f.folder().Revisit(f.Context(), f.actor, id, 0, func(p PastFile) bool {
		files = append(files, fmt.Sprintf("%s:%s", p.Path, p.By))
		return true
	})
	f.must(err)
	return strings.Join(files, " ")
}

func TestUndoAllTakesBackOnlyTheAgentsWork(t *testing.T) {
	f := setUp(t, "seq 5 >both; echo 1 >agents; echo 1 >clash")
	f.must(f.folder().Start(f.Context(), f.actor))
	f.write("both", "one\n2\n3\n4\n5\n", "agents", "2", "clash", "2\n")
	f.sh("printf 'one\n2\n3\n4\nfive\n' >both; echo mine >notes; echo 3 >clash")
	f.run("echo new >made")
	id := f.keepReview()
	f.equal(f.authorsIn(id), "agents: both:both clash:both made: notes:user")

	f.revertFails(id, 2, fault.Conflict, "your own changes to clash")
	reverted := f.revert(id, AllFiles)
	f.holds("agents=1 both=1\n2\n3\n4\nfive clash=3 notes=mine")
	f.equal([]any{reverted.Others, reverted.Overlapping}, "[[both notes] [clash]]")
}

func TestARejectedChangeStaysRejected(t *testing.T) {
	f := setUp(t, "echo 1 >a; echo 1 >b")
	f.write("a", "rejected")
	first := f.keepReview()
	f.actor.Tool = "card_revert"
	f.revert(first, 0)
	f.actor.Tool = "write"
	f.write("b", "2")
	second := f.keepReview()
	f.equal(f.authorsIn(second), "a:user b:")
	f.revert(second, AllFiles)
	f.holds("a=1 b=1")
}

func TestWhatChangedBesideARunningCommandHasNoKnownAuthor(t *testing.T) {
	f := setUp(t, "echo 1 >a")
	command := f.begin()
	f.sh("echo 2 >a")
	id := f.keepReview()
	f.poll(command, false)
	f.equal(f.authorsIn(id), "a:unknown")
}

func TestAReviewShowsThePersonsWorkThatAnAgentRemoved(t *testing.T) {
	for _, script := range []string{"mkdir app; mv notes app", "rm notes; echo old >a"} {
		f := setUp(t, "echo old >a")
		f.keepReview()
		f.sh("echo mine >notes; echo mine >a")
		want := f.image()
		f.run(script)
		f.revert(f.keepReview(), AllFiles)
		f.is(want)
	}
}

func TestRevertingARenameKeepsTheHalfThatThePersonWrote(t *testing.T) {
	f := setUp(t, "seq 20 >old")
	f.keepReview()
	f.run("rm old")
	f.sh("seq 24 >new")
	id := f.keepReview()
	f.equal(f.authorsIn(id), "new:both")
	f.equal(f.revert(id, 0).Others, "[new]")
	f.equal(f.sh("cat old; echo; cat new"), f.sh("seq 20; echo; seq 24"))
	f.equal(strings.HasSuffix(f.revisit(id), " reverted"), "true")
}
