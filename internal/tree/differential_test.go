//go:build unix

package tree

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

var seeds = flag.Uint64("seeds", 12, "how many seeds each random test runs")

func eachSeed(t *testing.T, test func(*fixture, dice)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			test(newFixture(t), dice{rand.New(rand.NewPCG(seed, 1))})
		})
	}
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) folder() string {
	dir := "."
	for range d.IntN(4) {
		dir = path.Join(dir, d.pick("a", "b", "Lib", "x y"))
	}
	return dir
}

func (d dice) file() string {
	return path.Join(d.folder(), d.pick("f", "g.o", "h.O", "ab", "abc", "lib.c", "#n", "!n", "n ", "[a]", "*", `n\`, "-", "]", "9", "ж", "l\nf"))
}

func (d dice) pattern() string {
	var parts []string
	for range 1 + d.IntN(5)/3 + d.IntN(5)/4 {
		parts = append(parts, d.pick("a", "b", "lib", "Lib", "x y", "f", "*", "**", "**", "***", "*.o", "*.O", "?", "??", "a*", "*b*",
			"*a**", "[a-f]", "[!a]*", "[^a-c]?", "[A-Z]*", "[L]ib", "[]a]", "[a-]", `[\]-a]`, "[f-a]", "[[:digit:]]", "[[:upper:]]*",
			"[[:punct:]]*", "[[:bad:]]", "[[:a]", "[a", "[a/]", `\[a]`, `\*`, `\#n`, `\!n`, "#n", `n\ `, `n\\`, `n\`, `\Lib`, "l?f", "ж", ""))
	}
	return d.pick("", "", "!") + d.pick("", "", "", "/") + strings.Join(parts, d.pick("/", "/", "/", "/", `\/`)) + d.pick("", "", "", "", "/", "  ")
}

func (d dice) ignoreFile() string {
	text := d.pick("", "", "\ufeff")
	for range 1 + d.IntN(4) {
		text += d.pattern() + d.pick("\n", "\n", "\r\n")
	}
	return strings.TrimSuffix(text, d.pick("", "\n"))
}

// gitFiles is Git's answer for dir, with nested repositories asked in turn.
func (f *fixture) gitFiles(dir string) []string {
	var files []string
	for name := range strings.SplitSeq(f.git(dir, "ls-files", "-coz", "--exclude-standard"), "\x00") {
		if strings.HasSuffix(name, "/") {
			for _, inner := range f.gitFiles(path.Join(dir, name)) {
				files = append(files, name+inner)
			}
		} else if info, err := os.Lstat(f.path(path.Join(dir, name))); err == nil && !info.IsDir() {
			files = append(files, name)
		}
	}
	return files
}

func TestAgreesWithGit(t *testing.T) {
	eachSeed(t, func(f *fixture, d dice) {
		f.initRepo(".")
		f.git(".", "config", "core.ignorecase", d.pick("false", "false", "true"))
		f.initRepo("b/nested")
		var files []string
		for range 60 {
			files = append(files, d.file())
			f.create(files[len(files)-1], "b/nested/"+path.Base(d.file()))
		}
		f.mkdir("a/b")
		whole, part := f.open("."), f.open("a/b")
		for range 12 {
			switch d.IntN(9) {
			case 0:
				f.write(d.pick(".git/info/exclude", "b/nested/.git/info/exclude"), d.ignoreFile())
			case 1:
				f.write("../home/.config/git/ignore", d.ignoreFile())
			case 2:
				f.git(".", "add", "-f", "--", d.pick(files...), d.pick(files...), d.pick(files...))
			case 3:
				f.git(".", "rm", "-rfq", "--cached", "--ignore-unmatch", "--", d.folder())
			default:
				f.write(path.Join(d.pick(".", "a", d.folder(), d.folder(), "b/nested"), gitignore), d.ignoreFile())
			}
			want := f.gitFiles(".")
			view := f.expect(whole, want...)
			for _, name := range files {
				if !whole.Tracked(name) && ignoredThen(view, name, false) == slices.Contains(want, name) {
					f.Fatalf("the stored rules and Git disagree on %q", name)
				}
			}
			if !ignoredThen(view, "a/b", true) {
				f.expect(part, f.gitFiles("a/b")...)
			}
		}
	})
}

// One repository holds many folders, so that each run of git judges many patterns.
func TestPatternsAgreeWithGit(t *testing.T) {
	eachSeed(t, func(f *fixture, d dice) {
		f.initRepo(".")
		f.git(".", "config", "core.ignorecase", d.pick("false", "true"))
		rules := map[string]string{}
		for i := range 20 {
			dir := fmt.Sprint(i)
			rules[dir] = d.ignoreFile()
			f.write(path.Join(dir, gitignore), rules[dir])
			for range 15 {
				f.create(path.Join(dir, d.file()))
			}
		}
		got, want := filesOf(f.refresh(f.open("."))), f.gitFiles(".")
		if wrong := without(got, want) + without(want, got); wrong != "" {
			dir, _, _ := strings.Cut(wrong, "/")
			f.Fatalf("with %q, Git disagrees on %q", rules[dir], wrong)
		}
	})
}
