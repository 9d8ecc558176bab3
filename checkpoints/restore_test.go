package checkpoints

import (
	"os"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/tree"
)

const commitAll = "git init -qb main --template=; git add -A; git commit -qm start"

func TestRestoreSparesFilesIgnoredThenOrNow(t *testing.T) {
	f := setUp(t, "echo then > .gitignore; echo 1 > then; echo 1 > hidden")
	id := f.save()
	f.sh("printf 'now\nhidden\n*.o\n' > .gitignore; echo 2 > then; echo 2 > now; echo 2 > hidden; echo 2 > new; mkdir out; echo 2 > out/a.o")
	before := f.image()
	restored := f.restore(id)
	f.holds("hidden=1 now=2 out/a.o=2 then=2")
	f.equal(restored.Left, "[out/ then]")
	f.collect()
	f.restore(restored.Checkpoint)
	f.is(before)
}

func TestARestoreTouchesOnlyIgnoredFilesThatAStepChanged(t *testing.T) {
	f := setUp(t, "echo '*.ig' > .gitignore; echo 1 > a.ig; echo 1 > b.ig")
	id := f.save()
	f.sh("echo 2 > b.ig")
	f.write("a.ig", "2")
	created := f.write("c.ig", "2")
	f.restart()
	f.collect()
	f.equal(f.restore(id).Left, "[c.ig]")
	f.holds("a.ig=1 b.ig=2 c.ig=2")
	f.restore(created.Checkpoint)
	f.holds("a.ig=2 b.ig=2")
}

func TestAFileThatItsOwnStepIgnoresIsTakenBack(t *testing.T) {
	f := setUp(t, "")
	f.restore(f.write(".gitignore", ".env", ".env", "1").Checkpoint)
	f.is(image{})
}

func TestAnIgnoredFileOfLaterDaysYieldsToTheCheckpoint(t *testing.T) {
	f := setUp(t, "echo '*.ig' > .gitignore; echo 1 > out")
	want, id := f.image(), f.save()
	f.sh("rm out; mkdir out new; echo 2 > out/a.ig; echo 2 > new/a.ig")
	f.write("out/a.ig", gone, "new/a.ig", gone)
	f.restore(id)
	f.is(want)
}

func TestAFolderWithIgnoredFilesDoesNotBecomeAFile(t *testing.T) {
	f := setUp(t, "echo '*.ig' > .gitignore; echo 1 > out; echo 1 > z")
	id := f.save()
	f.sh("rm out; mkdir out; echo 2 > out/key.ig; echo 2 > z")
	_, err := f.tryRestore(id)
	f.fails(err, fault.Conflict, "out/key.ig")
	f.holds("out/key.ig=2 z=2")
}

func (f *fixture) grow(name string, size int64) {
	f.sh("touch " + name)
	f.must(os.Truncate(f.path(name), size))
}

func TestUnreadableFiles(t *testing.T) {
	f := setUp(t, "mkdir shut dir; echo 1 > shut/a; echo 1 > secret; echo 1 > dir/a; chmod 0 shut secret")
	f.needsOrdinaryUser()
	saved, err := f.folder().Save(t.Context(), f.actor)
	f.must(err)
	f.equal(saved.NotCovered, "[secret shut/]")

	f.sh("chmod 755 shut secret; echo 2 > dir/a; echo 2 > new; chmod 0 dir new")
	f.equal(f.restore(saved.ID).Left, "[dir/ new secret shut]")
	f.restore(saved.ID)
	f.sh("chmod 600 new")
	f.holds("dir/a=1 new=2 secret=1 shut/a=1")

	want := f.image()
	f.run("chmod 0 dir")
	f.undo(UndoOptions{})
	f.is(want)
}

func TestSpecialFilesStay(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	id := f.save()
	f.sh("rm a; mkfifo a pipe")
	want := f.image()
	f.equal(f.restore(id).Left, "[a]")
	f.is(want)
}

func TestRestoreWritesInAReadOnlyTop(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	id := f.save()
	f.sh("rm a; chmod 555 .")
	f.restore(id)
	f.holds("a=1")
	f.equal(f.sh("ls -ld .")[:10], "dr-xr-xr-x")
}

func TestTooManyFiles(t *testing.T) {
	f := newFixture(t, tree.Options{MaxFiles: 3})
	f.sh("touch a b c d")
	_, err := f.folder().Save(t.Context(), f.actor)
	f.fails(err, fault.TooLarge, "more than 3 files")

	command := f.begin()
	f.sh("echo 1 > b")
	if step := f.poll(command, false); step.Checkpoint != "" || !strings.Contains(command.Off(), "more than 3 files") {
		t.Fatalf("got %v, and off is %q", step, command.Off())
	}
	step := f.write("a", "2", "e", "2")
	if f.restore(step.Checkpoint).Off == "" {
		t.Error("the restore passes for a whole one")
	}
	f.holds("a= b=1 c= d=")
	_, err = f.tryRestore(step.Checkpoint)
	f.fails(err, fault.TooLarge, "off here")
}

func TestACommandThatMakesTooManyFilesCanBeTakenBack(t *testing.T) {
	for _, how := range []string{"undo", "restore"} {
		t.Run(how, func(t *testing.T) {
			f := newFixture(t, tree.Options{MaxFiles: 3})
			f.sh("echo deps > .gitignore; mkdir src deps; echo 1 > src/a; touch deps/1 deps/2 deps/3 deps/4")
			want, command := f.image(), f.begin()
			f.sh("rm -r .gitignore src")
			step := f.poll(command, false)
			f.equal(told(step.Changes), "D .gitignore, D src/a")
			f.equal(command.Off() != "", "true")
			if how == "undo" {
				f.undo(UndoOptions{})
			} else {
				f.restore(step.Checkpoint)
			}
			f.is(want)
			f.save()
		})
	}
}

func TestRestorePaths(t *testing.T) {
	f := setUp(t, "mkdir -p a/b ab; echo 1 > a/b/f; echo 1 > a/g; echo 1 > ab/f; echo 1 > z; chmod 700 a")
	id := f.save()
	f.sh("rm -r a; echo 2 > ab/f; echo 2 > z; echo 2 > new")
	f.equal(told(f.restore(id, "a/b", "new").Changes), "A a/b/f, D new")
	f.holds("a/b/f=1 ab/f=2 z=2")
	f.equal(f.image()["a"].mode, "drwx------")
	_, err := f.tryRestore(id, "z", "*.go")
	f.fails(err, fault.NotFound, "*.go")
	_, err = f.tryRestore("cp_unknown")
	f.fails(err, fault.NotFound, id)
	_, err = f.worktree().tryRestore(id)
	f.fails(err, fault.NotFound, "another folder")
}

func TestRestoreNeverWritesThroughALink(t *testing.T) {
	f := setUp(t, "mkdir dir ../other; echo 1 > dir/a; echo 1 > b; echo 1 > c; echo out > ../other/a")
	want, id := f.image(), f.save()
	f.sh("rm -r dir b c; ln -s ../other dir; ln -s ../other/a b; ln ../other/a c")
	f.restore(id)
	f.is(want)
	f.equal(f.sh("cat ../other/*"), "out\n")
}

func TestRestoreAndHardLinks(t *testing.T) {
	f := setUp(t, "echo 1 > a; ln a b; echo 2 > c")
	id := f.save()
	f.sh("echo 3 > a")
	f.restore(id)
	f.sh("test a -ef b")
	f.holds("a=1 b=1 c=2")

	f.sh("echo 2 > a; ln -f a c")
	f.restore(id)
	f.holds("a=1 b=1 c=2")
}

func TestRestoreLeavesGitAlone(t *testing.T) {
	const gitState = "files=$(find .git api/.git ! -type d | sort); echo $files; cat $files"
	f := setUp(t, "echo 1 > a; "+commitAll+"; mkdir api; cd api; echo 1 > b; "+commitAll)
	id := f.save()
	f.sh("echo 2 > a; git commit -qam next; echo 2 > api/b; git init -q --template= fresh; echo 2 > fresh/c")
	second, want := f.save(), f.sh(gitState)
	restored := f.restore(id)
	f.holds("a=1 api/b=1")
	f.equal(f.sh(gitState), want)
	f.equal(strings.HasPrefix(restored.HeadNote(), "Commits were made"), "true")

	f.sh("git checkout -qb other")
	_, err := f.tryRestore(second)
	f.fails(err, fault.Conflict, "branch other")
	_, err = f.folder().Restore(t.Context(), f.actor, second, nil, true)
	f.must(err)
	f.holds("a=2 api/b=2 fresh/c=2")

	f.must(os.RemoveAll(f.dir))
	_, err = f.tryRestore(id)
	f.fails(err, fault.NotFound, "make it again")
	f.must(os.Mkdir(f.dir, 0o755))
	f.restore(id)
	f.holds("a=1 api/b=1")
}

func TestRestoringHalfOfAMoveIsRefused(t *testing.T) {
	f := newFixture(t, tree.Options{})
	f.sh("echo only > a; echo twice > c")
	id := f.save()
	f.sh("mv a b; cp c d; mv c e")
	before := f.image()
	_, err := f.tryRestore(id, "b")
	f.fails(err, fault.Conflict, "Add a to the paths")
	f.is(before)
	f.restore(id, "a", "b", "d")
	if got := f.sh("cat a e; echo *"); got != "only\ntwice\na e\n" {
		t.Errorf("the folder has %q", got)
	}
}
