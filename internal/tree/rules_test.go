package tree

import (
	"encoding/binary"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/portable"
)

func TestOutsideGit(t *testing.T) {
	bothWays(t, func(f *fixture) {
		kept := []string{"build/f", "vendor/f", "dist/f", "target/f", "env/f", "fake/CACHEDIR.TAG", "app/pyvenv.cfg", "a/node_modules"}
		f.create(kept...)
		f.create("node_modules/f", "b/.venv/f", "b/__pycache__/f", "venv/pyvenv.cfg", "rust/target/f", "b/.git/config", "a/.git")
		f.write("rust/target/CACHEDIR.TAG", cacheSignature+"\n")
		tree := f.open(".")
		view := f.expect(tree, kept...)
		if !ignoredThen(view, "rust/target/debug/app", false) || !ignoredThen(view, "new/node_modules/f", false) {
			f.Error("the stored rules do not cover the dependency folders")
		}
		f.initRepo("b")
		f.expect(tree, append(kept, "b/.venv/f", "b/__pycache__/f")...)
	})
}

func TestIgnoreFilesSavedOnWindows(t *testing.T) {
	const text = "*.log\r\n# note\r\nné/\r\n!keep.log\r\n"
	forms := []string{text, "\ufeff" + text}
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		var wide []byte
		for _, r := range "\ufeff" + text {
			wide = order.AppendUint16(wide, uint16(r))
		}
		forms = append(forms, string(wide), string(wide[2:]))
	}
	bothWays(t, func(f *fixture) {
		f.initRepo(".")
		f.create("a.log", "keep.log", "né/f")
		for _, form := range forms {
			f.write(".git/info/exclude", form)
			f.expect(f.open("."), "keep.log")
			f.write(".git/info/exclude", "")
			f.write(gitignore, form)
			f.expect(f.open("."), gitignore, "keep.log")
			f.must(os.Remove(f.path(gitignore)))
		}
	})
}

func TestExclude(t *testing.T) {
	portable.NeedsSymlinks(t)
	bothWays(t, func(f *fixture) {
		f.must(os.Symlink("root", f.path("../alias")))
		f.options.Exclude = []string{f.path("../alias/repo/st*te"), f.path(".."), f.root, f.path("../home")}
		tree := f.open(".")
		f.expect(tree)
		f.initRepo("repo")
		f.create("repo/st*te/db", "repo/state/f")
		f.write("repo/.gitignore", "!*")
		f.git("repo", "add", ".")
		if view := f.expect(tree, "repo/.gitignore", "repo/state/f"); !ignoredThen(view, "repo/st*te/db", false) {
			f.Error("the stored rules do not cover the excluded folder")
		}
	})
}

func TestTrackedFilesInEveryKindOfIndex(t *testing.T) {
	for name, args := range map[string][]string{
		"v4":     {"update-index", "--index-version", "4"},
		"split":  {"update-index", "--split-index"},
		"sparse": {"sparse-checkout", "set", "--cone", "--sparse-index", "out"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.initRepo(".")
			f.create("out/deep/kept", "away/f")
			f.git(".", "add", ".")
			f.git(".", "commit", "-m", "m")
			f.git(".", args...)
			f.remove("away")
			f.create("out/deep/junk", "out/other/junk")
			f.write(gitignore, "out/")
			tree := f.open(".")
			view := f.expect(tree, gitignore, "out/deep/kept")
			if view.Dir("out/other") != nil || !tree.Tracked("away/f") || tree.Tracked("out/deep/junk") || tree.Tracked("out") {
				t.Error("wrong about what is tracked")
			}
			f.git(".", "rm", "--cached", "out/deep/kept")
			if f.expect(tree, gitignore).Dir("out") != nil {
				t.Error("an ignored folder with nothing tracked is in the view")
			}
		})
	}
}

func TestSubmodulesAndWorktrees(t *testing.T) {
	portable.NotUnderWine(t, portable.ShellStartsNothing)
	bothWays(t, func(f *fixture) {
		f.initRepo("../lib")
		f.create("../lib/f.o")
		f.git("../lib", "add", ".")
		f.git("../lib", "commit", "-m", "m")
		f.initRepo(".")
		f.git(".", "-c", "protocol.file.allow=always", "submodule", "add", f.path("../lib"), "deps/lib")
		f.git("../lib", "worktree", "add", "--detach", f.path("linked"))
		f.write(gitignore, "deps/\n*.o\n")
		f.write("../lib/.git/info/exclude", "*.log")
		f.create("deps/junk", "deps/lib/new.o", "linked/x.log")
		tree := f.open(".")
		view := f.expect(tree, gitignore, ".gitmodules", "deps/lib/f.o", "deps/lib/new.o", "linked/f.o")
		if !tree.Tracked("deps/lib/f.o") || !tree.Tracked("linked/f.o") || ignoredThen(view, "deps/lib/later.o", false) {
			f.Error("the inner repositories are not under their own rules")
		}
		f.remove("../lib")
		f.expectFresh(tree)
	})
}

func TestConfigurationIsFollowed(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.initRepo(".")
		f.git(".", "config", "core.ignorecase", "false")
		f.create("a", "b", "c")
		f.write("../home/xdg/git/ignore", "a")
		f.write("../home/mine", "b")
		f.options.Git.Environ = append(f.options.Git.Environ, "XDG_CONFIG_HOME="+f.path("../home/xdg"))
		tree := f.open(".")
		f.expect(tree, "b", "c")
		f.write("../home/.gitconfig", "[include]\npath = later\n")
		f.expect(tree, "b", "c")
		f.write("../home/later", "[core]\nexcludesFile = ~/mine\n")
		f.expect(tree, "a", "c")
		f.write("../home/mine", "C")
		f.expect(tree, "a", "b", "c")
		f.git(".", "config", "core.ignorecase", "yes")
		f.expect(tree, "a", "b")
	})
}

func TestEnclosingRepository(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.create("p/q/f.o", "p/q/gen/f", "p/q/node_modules/f")
		f.write(gitignore, "*.o\n/p/q/gen\n")
		tree := f.open("p/q")
		f.expect(tree, "f.o", "gen/f")
		f.initRepo(".")
		f.expect(tree, "node_modules/f")
		f.write("p/.gitignore", "!q/*.o")
		f.expect(tree, "f.o", "node_modules/f")
		f.write(gitignore, "*") // as a repository of dotfiles in the home folder does
		f.expect(tree, "f.o", "gen/f")
	})
}

func TestLinkedIgnoreFileIsNotFollowed(t *testing.T) {
	portable.NeedsSymlinks(t)
	f := newFixture(t)
	f.write("rules", "*")
	f.must(os.Symlink("rules", f.path(gitignore)))
	f.expect(f.open("."), gitignore, "rules")
}

func TestRulesAloneWithoutGit(t *testing.T) {
	f := newFixture(t)
	f.initRepo(".")
	f.create("a", "b", "c", "d")
	f.git(".", "add", ".")
	f.write(gitignore, "a")
	f.write(".git/info/exclude", "b")
	f.write("../home/.config/git/ignore", "c")
	tree := f.open(".")
	f.refresh(tree)

	f.write(".git/index", "corrupt")
	f.expect(tree, gitignore, "a", "b", "c", "d")
	f.expect(f.open("."), gitignore, "d")
	f.options.Git.Environ = []string{"PATH=" + f.path("../home")}
	f.expect(f.open("."), gitignore, "d")
}

func TestGitRunsOnlyWhenTheIndexChanges(t *testing.T) {
	portable.NotOnWindows(t, "scripts that run as programs")
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	bothWays(t, func(f *fixture) {
		f.initRepo(".")
		f.create("a")
		f.git(".", "add", ".")
		f.write("../home/git", "#!/bin/sh\necho \"$*\" >>\"$HOME/log\"\nexec '"+program+"' \"$@\"\n")
		f.must(os.Chmod(f.path("../home/git"), 0o755))
		f.options.Git.Environ = append(f.options.Git.Environ, "PATH="+f.path("../home")+":"+os.Getenv("PATH"))
		tree := f.open(".")
		f.refresh(tree)
		f.create("b")
		f.write(gitignore, "a")
		f.refresh(tree)
		f.walk(tree)
		f.git(".", "add", "b")
		f.refresh(tree)
		log, err := os.ReadFile(f.path("../home/log"))
		f.must(err)
		if strings.Count(string(log), "ls-files") != 2 || strings.Count(string(log), "config --list") != 1 {
			f.Errorf("git ran as:\n%s", log)
		}
	})
}

// Snapshots hold this text, so it must be written and read the same way for ever.
func TestRulesFormat(t *testing.T) {
	const stored = "#exclude \"state\"\n#top\n#ignorecase\n#from \"sub/\"\n*.log\n/sub/gen/\n#from \"\"\n!keep.log\nx\\ \n"
	f := newFixture(t)
	f.initRepo(".")
	f.git(".", "config", "core.ignorecase", "true")
	f.write(".git/info/exclude", "#top\n*.log")
	f.write(gitignore, "\ufeff/sub/gen/  \r\n\r\n")
	f.write("sub/.gitignore", "!keep.log\nx\\   ")
	f.options.Exclude = []string{f.path("sub/state")}
	if got := f.refresh(f.open("sub")).Rules; got != stored {
		t.Errorf("the rules are %q", got)
	}
	for path, want := range map[string]bool{
		"state/f": true, "a/state/f": false, "A.LOG": true, "keep.log": false, "gen/f": true, "gen": false, "a/gen/f": false,
		"x ": true, "x": false, ".git/HEAD": true, "a/.git": true, leftoverPrefix + "1": true,
	} {
		if ignoredThen(&Dir{Rules: stored}, path, false) != want {
			t.Errorf("%q: ignored is %v", path, !want)
		}
	}
}

func TestManyStarsDoNotExplode(t *testing.T) {
	view := &Dir{Rules: strings.Repeat("*a", 60) + "*b*\n" + strings.Repeat("**/a*/", 40) + "b/*\n"}
	if ignoredThen(view, strings.Repeat("a/", 80)+strings.Repeat("a", 250), false) {
		t.Error("matched a path without a b")
	}
}
