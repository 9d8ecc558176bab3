package checkpoints

import (
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

const repository = "git init -q -b main; echo 1 >a; git add .; git commit -qm first"

// traced runs a command whose gits note themselves. The person runs theirs meanwhile.
func (f *fixture) traced(command, person string) Step {
	trace := filepath.Join(f.home, "trace")
	actor := f.actor
	actor.Summary, actor.GitTrace = command, trace
	watch, err := f.folder().Begin(f.Context(), actor)
	f.must(err)
	f.sh("(export GIT_TRACE2_BRIEF=1 GIT_TRACE2='" + trace + "'; " + command + "); " + person)
	return f.poll(watch, false)
}

func TestWhatMovesInGitIsACommandsOnlyIfItRanGit(t *testing.T) {
	f := setUp(t, repository)
	f.equal(f.traced("git status; git log", "git branch theirs").Checkpoint, "")
	f.equal(f.traced("git init -q ../other; git -C ../other commit -q --allow-empty -m x", "git tag theirs").Checkpoint, "")
	f.equal(f.traced("git branch -m theirs mine", ":").Git[:19], "branch mine created")
	f.equal(f.traced("echo true >.git/hooks/pre-commit", ":").Git, ".git/hooks/pre-commit added")

	step := f.traced(":", "echo 2 >a; git commit --no-verify -qam pulled")
	f.equal([]any{told(step.Changes), step.Uncertain, step.Git}, "[M a true ]")
	f.undoFails("someone else moved HEAD")
}

func TestACommandThatTouchesNoGitStateStartsNoGit(t *testing.T) {
	f := setUp(t, repository+"; touch -t 202001010000 $(find .git)")
	var started atomic.Int32
	f.options.Git.Start = func(cmd *exec.Cmd) error {
		started.Add(1)
		return cmd.Start()
	}
	f.restart()
	// The repository is read again while it is too young for a stat to show every change.
	for range 1000 {
		started.Store(0)
		if f.run("echo $$ >a"); started.Load() == 0 {
			return
		}
	}
	t.Error("every command started git")
}

func TestUndoStopsWhereGitHasGoneAnotherWay(t *testing.T) {
	f := setUp(t, repository)
	f.run("echo 2 >a; git commit -qam agent")
	f.sh("git commit -q --allow-empty -m person")
	want := f.gitImage()
	f.undoFails("branch main")
	f.equal(f.gitImage(), want)
	f.holds("a=2")
}

func TestUndoKeepsLaterStashesAndSettings(t *testing.T) {
	f := setUp(t, repository+"; git config first.key 1; git config middle.a 1; git config middle.b 1; echo old >a; git stash push -qm old")
	f.run("git stash drop -q; git config first.key 2")
	f.sh("echo new >a; git stash push -qm new; git config last.key 1")
	f.undo(UndoOptions{})
	f.equal(f.sh("git stash list --format=%gs; git config first.key; git config last.key"), "On main: new\nOn main: old\n1\n1\n")
}

func TestAPushedCommitNeedsForce(t *testing.T) {
	f := setUp(t, repository+"; git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main")
	f.run("echo 2 >a; git commit -qam agent; git push -q origin main")
	pushed := f.sh("git rev-parse origin/main")
	f.undoFails("pushed")
	f.undo(UndoOptions{Force: true})
	f.equal(f.sh("git log --format=%s; git rev-parse origin/main"), "first\n"+pushed)

	f.run("git merge -q --ff-only origin/main; git reflog expire --expire=now --all")
	f.undo(UndoOptions{})
	f.holds("a=1")
}

func TestObjectsThatACommandPrunedAreNamedAsLost(t *testing.T) {
	f := setUp(t, repository+"; git checkout -qb side; git commit -q --allow-empty -m side; git checkout -q main")
	f.equal(f.run("git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now").GitLost, "[branch side]")
	undone := f.undo(UndoOptions{})
	f.equal([]any{undone.Checkpoint, undone.GitLost, f.steps()}, "[ [branch side] [lost]]")
}

func TestAWorktreesCommandOnSharedRefsIsUndone(t *testing.T) {
	f := setUp(t, repository+"; git branch side; git worktree add -q --detach ../linked")
	want := f.gitImage()
	w := *f
	w.dir = filepath.Join(f.home, "linked")
	w.register(f.dir)
	w.run("git branch -qD side; echo 2 >a; git stash -q")
	w.undo(UndoOptions{})
	f.equal(f.gitImage(), want)
}

func TestABrokenConfigurationIsPutBack(t *testing.T) {
	f := setUp(t, repository)
	want := f.gitImage()
	f.equal(f.traced("echo '[' >.git/config", ":").Git, ".git/config changed")
	f.undo(UndoOptions{})
	f.equal(f.gitImage(), want)
}

func TestALockedIndexLeavesTheFilesToo(t *testing.T) {
	f := setUp(t, repository)
	f.run("git rm -q a")
	f.sh("touch .git/index.lock")
	_, err := f.folder().Undo(f.Context(), UndoOptions{})
	f.equal([]any{fault.CodeOf(err), f.image().has("a")}, "[git_failed false]")
	f.sh("rm .git/index.lock")
	f.undo(UndoOptions{})
	f.equal(f.sh("git status --short"), "")
}

func TestAStepIsNotPassedOverWhileGitCannotBeRead(t *testing.T) {
	f := setUp(t, repository)
	f.write("edit", "good")
	f.run("git tag v1")
	f.sh("cp .git/config ../config; touch .git/HEAD; echo '[' >.git/config")
	_, err := f.folder().Undo(f.Context(), UndoOptions{})
	f.fails(err, fault.GitFailed, "cannot read tag v1")
	f.sh("cp ../config .git/config")
	f.equal(f.undo(UndoOptions{}).Git[:14], "tag v1 deleted")
}

func TestWhatABrokenRepositoryHidesIsNamedAsLost(t *testing.T) {
	f := setUp(t, repository+"; git branch side")
	const hidden = "[any change of refs any change of the index]"
	f.equal(f.traced("git branch -qD side; touch .git/index; echo '[' >>.git/config", ":").GitLost, hidden)
	f.equal(f.undo(UndoOptions{}).GitLost, hidden)
	f.equal(f.traced("echo broken >.git/index", ":").GitLost, "[any change of the index]")
	f.equal(f.undo(UndoOptions{}).GitLost, "[any change of the index]")
}

func TestADeletionWithoutATraceIsInDoubt(t *testing.T) {
	f := setUp(t, repository+"; git branch side; echo staged >a; git add a")
	want := f.gitImage()
	for _, command := range []string{"rm .git/index", "GIT_TRACE2= git branch -qD side"} {
		f.equal(f.traced(command, ":").Uncertain, "true")
		f.undoFails("no git of its own")
		f.undo(UndoOptions{Uncertain: true})
		f.equal(f.gitImage(), want)
	}
	f.equal(f.traced(":", "git branch -qD side").Checkpoint, "")
}

func TestUndoLeavesWhatIsCheckedOutNow(t *testing.T) {
	for _, c := range [][3]string{
		{"git branch feat", "git checkout -q feat", "checked out now"},
		{"echo 2 >a; git add a", "git commit -qm x; git checkout -qb mine", "checked out now"},
		{"git branch feat", "git worktree add -q ../linked feat", "checked out in"},
		{"git checkout -q old; echo 2 >a; git commit -qam x; git checkout -q main", "git checkout -q old", "checked out now"},
		{"git checkout -q old; echo 2 >a; git commit -qam x; git checkout -q main", "git worktree add -q ../linked old", "checked out in"},
	} {
		f := setUp(t, repository+"; git branch old")
		f.run(c[0])
		f.sh(c[1])
		want := f.gitImage()
		f.undoFails(c[2])
		f.equal(f.gitImage(), want)
	}
}

func TestTheSmallestStagedFileOutlastsGitsCollection(t *testing.T) {
	f := setUp(t, repository+"; printf x >b; git add b")
	f.run("git reset -q --hard")
	f.sh("git gc -q --prune=now")
	f.undo(UndoOptions{})
	f.equal(f.sh("git show :b"), "x")
}

func TestMovedRefsOfANestedRepositoryAreNamedAsLost(t *testing.T) {
	for _, outer := range []string{":", repository, repository + "; echo site >.gitignore"} {
		f := setUp(t, outer+"; mkdir site; cd site; "+repository+"; git branch side; touch -t 202001010000 $(find .git)")
		f.write("edit", "good")
		f.equal(f.traced("git -C site branch; git init -q new", ":").GitLost, "[]")
		f.equal(f.traced("git -C site branch -qD side", ":").GitLost, "[the refs of site]")
		f.equal(f.undo(UndoOptions{}).GitLost, "[the refs of site]")
		f.equal(f.sh("cat edit"), "good")
	}
}

func TestAStashDropThatWasKilledIsUndone(t *testing.T) {
	for _, stashes := range []string{"1", "1 2"} {
		f := setUp(t, repository+"; for i in "+stashes+"; do echo stash $i >a; git stash push -qm $i; done")
		want := f.gitImage()
		f.run("git reflog delete stash@{0}")
		f.undo(UndoOptions{})
		f.equal(f.gitImage(), want)
	}
}
