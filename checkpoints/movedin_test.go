package checkpoints

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/foldfs"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/tree"
)

const ignoredFiles = `printf '.env\n*.log\ndata/\nnode_modules/\n' >.gitignore; echo key >.env; echo line >run.log; echo old >config
	mkdir -p data/deep node_modules/lib; echo rows >data/deep/db; echo patched >node_modules/lib/index.js`

// takeBacks are the ways to take a step back. Each returns the files that it says it left.
var takeBacks = map[string]func(f *fixture, step Step) []string{
	"undo":    func(f *fixture, _ Step) []string { return f.undo(UndoOptions{}).MovedIn },
	"restore": func(f *fixture, step Step) []string { return f.restore(step.Checkpoint).MovedIn },
	"revert":  func(f *fixture, step Step) []string { return f.revert(step.Checkpoint, AllFiles).MovedIn },
}

func TestAKeptFileThatACommandMovedGoesBack(t *testing.T) {
	for _, script := range []string{
		"mv .env .env.bak", "mv .env config", "mv .env e; sed s/key/k/ e >f; mv f e", "gzip .env", "cp .env e; rm .env",
		"mv data backup", "mv data/deep data/other", "mkdir app; mv .env data app/", "mv config data/",
	} {
		for way, takeBack := range takeBacks {
			t.Run(way+" of "+script, func(t *testing.T) {
				f := setUp(t, ignoredFiles)
				want := f.image()
				f.equal(takeBack(f, f.run(script)), "[]")
				f.is(want)
			})
		}
	}
}

func TestAStepStaysOpenWhileAMovedInFileIsInTheWay(t *testing.T) {
	f := setUp(t, ignoredFiles)
	want := f.image()
	f.run("mv run.log config")
	f.equal(f.undo(UndoOptions{}).MovedIn, "[config]")
	f.sh("mv config run.log")
	f.undo(UndoOptions{})
	f.is(want)
}

func TestWhatACommandMovedIntoViewIsNeverRemoved(t *testing.T) {
	for _, c := range []struct{ script, path, content string }{
		{"mv run.log notes", "notes", "line\n"},
		{"mv run.log config", "config", "line\n"},
		{"mv run.log notes; echo more >>notes", "notes", "line\nmore\n"},
		{"mv config saved; mv run.log config", "saved", "old\n"},
		{"mkdir vendor; mv node_modules/lib vendor/", "vendor/lib/index.js", "patched\n"},
		{"mv ../outside .", "outside", "notes\n"},
	} {
		for way, takeBack := range takeBacks {
			t.Run(way+" of "+c.script, func(t *testing.T) {
				if strings.Contains(c.script, ">>") {
					portable.NotUnderWine(t, "keeps no birth times")
				}
				f := setUp(t, ignoredFiles+"; echo notes >../outside")
				step := f.run(c.script + "; echo new >made")
				f.equal(slices.Contains(takeBack(f, step), c.path), "true")
				f.equal(f.image()[c.path].content, c.content)
				f.equal(f.image().has("made"), "false")
			})
		}
	}
}

func TestAMovedInFileIsKnownByItsAgeWithoutABirthTime(t *testing.T) {
	f := newFixtureOn(t, foldfs.MountExFAT(t), tree.Options{})
	f.sh(ignoredFiles + "; touch -d 2020-01-01 run.log")
	f.run("mv run.log notes; echo new >made")
	f.equal(f.undo(UndoOptions{}).MovedIn, "[notes]")
	f.equal([]any{f.image()["notes"].content, f.image().has("made")}, "[line\n false]")
}

func TestARestoreFollowsAMovedInFileThroughLaterSteps(t *testing.T) {
	f := setUp(t, ignoredFiles)
	start := f.save()
	f.run("mv run.log notes")
	f.write("notes", "line\nmore\n")
	f.run("mv notes findings")
	f.restart()
	f.equal(f.restore(start).MovedIn, "[findings]")
	f.equal(f.image()["findings"].content, "line\nmore\n")
}

func TestNewFilesWithOldTimesAreStillTakenBack(t *testing.T) {
	portable.NotUnderWine(t, "keeps no birth times")
	for way, takeBack := range takeBacks {
		t.Run(way, func(t *testing.T) {
			f := setUp(t, ignoredFiles+"; mkdir ../old; echo packed >../old/a; touch -d 2020-01-01 ../old/a config")
			want := f.image()
			step := f.run("cp -Rp ../old .; cp -p config copy; mv config renamed")
			f.equal(takeBack(f, step), "[]")
			f.is(want)
		})
	}
}
