package checkpoints

import (
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/foldfs"
	"github.com/agentic/agentic/internal/tree"
)

var foldingDisks = map[string]func(testing.TB) string{"APFS": foldfs.Mount, "exFAT": foldfs.MountExFAT}

// respell renames by way of another name, which works on every disk.
const respell = `respell() { mv "$1" between; mv between "$2"; }; `

func TestARenameOfTheSpellingAloneSurvives(t *testing.T) {
	for disk, mount := range foldingDisks {
		for _, script := range []string{
			"respell button.tsx Button.tsx",
			"respell button.tsx Button.tsx; echo edit >>Button.tsx",
			"respell src Src",
			"respell src SRC; respell SRC/deep/a SRC/deep/A; echo edit >>SRC/deep/A",
			"respell r\u00e9sum\u00e9 re\u0301sume\u0301",
		} {
			t.Run(disk+" "+script, func(t *testing.T) {
				f := newFixtureOn(t, mount(t), tree.Options{})
				f.sh("echo '*.log' >.gitignore; echo 1 >button.tsx; mkdir -p src/deep; echo 2 >src/deep/a; echo 3 >src/kept.log; echo 4 >r\u00e9sum\u00e9")
				before := f.image()
				for _, takeBack := range takeBacks {
					takeBack(f, f.run(respell+script))
					f.is(before)
				}

				w := f.worktree()
				w.sh(respell + script)
				w.merge()
				f.is(w.image())
				f.undo(UndoOptions{})
				f.is(before)
			})
		}
	}
}

func TestTwoSpellingsOfOneNameAreNotWrittenOverEachOther(t *testing.T) {
	f := newFixtureOn(t, foldfs.Mount(t), tree.Options{})
	f.sh("echo 1 >a")
	w := f.worktree()
	f.sh("echo mine >notes.md")
	w.sh("echo theirs >Notes.md")
	_, err := w.tryMerge(false)
	f.fails(err, fault.Conflict, "notes.md")
	f.holds("a=1 notes.md=mine")
}

func TestARestoreKeepsAMovedFileWhoseOldNameIsTaken(t *testing.T) {
	f := newFixtureOn(t, foldfs.Mount(t), tree.Options{})
	f.sh("echo only >NOTES.LOG")
	start, id := f.image(), f.save()
	f.sh("mv NOTES.LOG moved; echo '*.log' >.gitignore; echo other >notes.log")
	before := f.image()
	_, err := f.tryRestore(id)
	f.fails(err, fault.Conflict, "Rename notes.log")
	f.is(before)
	f.sh("rm notes.log")
	f.restore(id)
	f.is(start)
}

func TestKeptFilesComeBackFromAnotherSpelling(t *testing.T) {
	for _, script := range []string{
		"respell .env .ENV",
		"respell .env .ENV; echo more >>.ENV",
		"respell data DATA",
		"rm data/a/b/rows; respell data DATA",
		"echo 3 >data/a/other; respell data DATA",
		"respell data/a data/A; rm -r data/A/b",
	} {
		for how, takeBack := range takeBacks {
			t.Run(how+" "+script, func(t *testing.T) {
				f := newFixtureOn(t, foldfs.Mount(t), tree.Options{})
				f.sh("git init -q; printf 'data\n.env\n' >.gitignore; echo key >.env; mkdir -p data/a/b; echo 1 >data/a/b/rows; echo 2 >data/a/other")
				before := f.image()
				takeBack(f, f.run(respell+script))
				f.is(before)
			})
		}
	}
}

func TestAKeptFileIsRestoredDeepInAFolderThatThePersonRespelled(t *testing.T) {
	f := newFixtureOn(t, foldfs.Mount(t), tree.Options{})
	f.sh("echo data >.gitignore; mkdir -p src/data/deep; echo 1 >src/main; echo 2 >src/data/deep/rows; echo 3 >src/data/deep/other")
	before := f.image()
	step := f.run("rm src/data/deep/rows")
	f.sh(respell + "respell src SRC")
	f.restore(step.Checkpoint)
	f.is(before)
}
