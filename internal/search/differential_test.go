package search

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/agentic/agentic/internal/portable"
)

// dice makes random files and patterns from a small vocabulary, so that they often match.
type dice struct{ *rand.Rand }

func (d dice) pick(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) word() string {
	return d.pick("foo", "Foo", "FOO", "bar", "foobar", "foo_bar", "task", "ta\u017F\u212A", "TASK", "café", "CAFÉ", "cafe\u0301", "straße", "STRAẞE",
		"привет", "ПРИВЕТ", "οδός", "ΟΔΌΣ", "日本語", "42", "٤٢", "x", "a.b", "f(x)", "{}", "😀", "needle")
}

func (d dice) text(lines int, ending string, words func() string) string {
	var out strings.Builder
	for range lines {
		for range d.IntN(5) {
			out.WriteString(words() + d.pick(" ", " ", " ", "", "\t", "-", "\u00A0"))
		}
		out.WriteString(d.pick(words(), "") + ending)
	}
	return out.String() + d.pick("", "", words())
}

// code is mostly ASCII, in which lanes get far, with the odd strings here and there.
func (d dice) code(lines int, odd ...string) string {
	odd = append(odd, "é", "٤٢", "日本語", "\u00A0", strings.Repeat("long ", 200))
	return d.text(d.IntN(lines), d.pick("\n", "\n", "\r\n"), func() string {
		if d.IntN(40) == 0 {
			return d.pick(odd...)
		}
		return d.pick("deadbeef", "2024-01-31", "MAX_LEN2", "0x1f", "a", "b c", "fooBar", "task", "_", "123", "Z9", "()")
	})
}

// classes is a pattern with no literal, or with one of a single character.
func (d dice) classes() string {
	var out strings.Builder
	for range 1 + d.IntN(4) {
		out.WriteString(d.pick(`\d`, `\w`, `\s`, `\S`, `[a-f]`, `[g-z]`, `[A-Z]`, `[0-9]`, `[^\x00-\x7F]`, `-`, `_`, `[_(]`, `k`, `.`, `(\d\d|[A-Z])`))
		out.WriteString(d.pick("", "", "", "+", "*", "?", "{2}", "{4}", "{2,}", "{0,2}"))
	}
	return d.pick("", "", "", "^", `\b`) + out.String() + d.pick("", "", "", "$", `\b`)
}

func (d dice) file() string {
	text := d.text(d.IntN(12), d.pick("\n", "\n", "\r\n"), d.word)
	switch d.IntN(12) {
	case 0:
		return "\uFEFF" + text
	case 1:
		order := []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian}[d.IntN(2)]
		var raw []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text + "\n")) {
			raw = order.AppendUint16(raw, unit)
		}
		return string(raw)
	case 2:
		// ripgrep searches a line within the first three bytes before it looks for a NUL.
		return "binary" + text + "\x00" + text
	case 3:
		// ripgrep's own engines disagree about \b and \B right beside such bytes.
		return "foo x\xe9x bar\n" + text
	case 4:
		// Several blocks and buffers, most of which a signature rules out.
		filler := func() string { return strings.Repeat(strings.Repeat("~", 2000)+"\n", d.IntN(40)) }
		return filler() + text + "\n" + filler() + d.text(3, "\n", d.word)
	case 5:
		return text + strings.Repeat("~", 150_000) + d.word() + "\n" + text
	case 6, 7:
		return d.code(100)
	case 8:
		return d.code(5000)
	}
	return text
}

func (d dice) pattern(depth int) string {
	var out strings.Builder
	for range 1 + d.IntN(3) {
		switch n := d.IntN(12); {
		case n < 5:
			word := []rune(d.word())
			out.WriteString(regexp.QuoteMeta(string(word[d.IntN(len(word))*d.IntN(2):])))
		case n < 8:
			out.WriteString(d.pick(`.`, `\w`, `\W`, `\d`, `\D`, `\s`, `\S`, `[a-f]`, `[^a-z ]`, `[\w-]`, `[\W\d]`, `[^\S\t]`, `[ks]`, `\p{Greek}`, `\p{Lu}`,
				`[[:upper:]]`, `\u00e9`, ` `, `o`) + d.pick("", "", "+", "*", "?", "{2}", "{1,3}", "+?"))
		case n < 9:
			out.WriteString(d.pick(`\b`, `\b`, `\s*`, `.*`))
		case depth > 0:
			out.WriteString(d.pick("(", "(?:", "(?i:") + d.pattern(depth-1) + "|" + d.pattern(depth-1) + ")" + d.pick("", "", "?", "+"))
		default:
			out.WriteString("ba")
		}
	}
	return out.String()
}

func (d dice) name() string {
	return d.pick("", "", "src/", "src/deep/", ".hidden/", "build/", "a b/") + d.pick("a", "b", ".c", "é") + d.pick(".go", ".txt", ".log", "")
}

func (d dice) edit(f *fixture) {
	switch name := d.name(); d.IntN(8) {
	case 0:
		f.must(os.RemoveAll(f.path(name)))
	case 1:
		f.write(d.pick("", "src/")+".gitignore",
			d.pick("*.log", "build/", "/a*", "deep", "#")+"\n"+d.pick("!a.log", "*.txt", "src/**/b*", "!b*", "#")+"\n")
	case 2:
		if _, err := os.Stat(f.path(name)); err == nil {
			f.must(os.Rename(f.path(name), f.path(path.Join(path.Dir(name), path.Base(d.name())))))
		}
	case 3:
		// The size stays, and within one tick of the clock the times may too.
		if raw, err := os.ReadFile(f.path(name)); err == nil {
			f.write(name, strings.NewReplacer("foo", "bar", "bar", "FOO", "~~~\n", "foo\n").Replace(string(raw)))
		}
	default:
		f.write(name, d.file())
	}
}

// ripgrep returns each line that it prints as "name:number", or "name-number" for context.
func (f *fixture) ripgrep(args ...string) (found []string) {
	args = append([]string{"--no-config", "--hidden", "--no-mmap", "-g", "!.git", "-n", "--null", "--no-context-separator", "-M", "1"}, args...)
	for line := range strings.Lines(f.command("rg", append(args, ".")...)) {
		name, rest, _ := strings.Cut(line, "\x00")
		end := strings.IndexAny(rest, ":-")
		if end < 0 {
			f.Fatalf("rg %q printed %.200q", args, line)
		}
		found = append(found, strings.TrimPrefix(name, "./")+rest[end:end+1]+rest[:end])
	}
	slices.Sort(found)
	return found
}

func places(result Result) (found []string) {
	for _, file := range result.Files {
		for _, line := range file.Lines {
			found = append(found, fmt.Sprint(file.Name, map[bool]string{true: ":", false: "-"}[line.Match], line.Number))
		}
	}
	slices.Sort(found)
	return found
}

func without(list, other []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(other, s) })
}

func TestSameAsRipgrepAndGit(t *testing.T) {
	portable.NeedsSymlinks(t)
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f, d := newFixture(t), dice{rand.New(rand.NewPCG(seed, 6))}
			f.command("rg", "--version")
			f.command("git", "init", "-q")
			for range 40 {
				d.edit(f)
			}
			f.write("src/target", "foo\n")
			f.must(os.Symlink("src/target", f.path("link")))
			f.must(os.Symlink("src", f.path("folder-link")))
			matches := 0
			for round := range 40 {
				d.edit(f)
				matches += compareMatches(f, d)
				if round%4 == 0 {
					compareFiles(f)
				}
			}
			if matches == 0 {
				t.Error("no pattern matched anything")
			}
		})
	}
}

func compareMatches(f *fixture, d dice) int {
	literal, ignoreCase := d.IntN(5) == 0, d.IntN(2) == 0
	text := d.word()
	if !literal && d.IntN(3) == 0 {
		text = d.classes()
	} else if !literal {
		text = d.pick("", "", "", "^") + d.pattern(1) + d.pick("", "", "", "$", `\Bo`)
	}
	q := f.query("x")
	var err error
	if q.Pattern, err = Compile(text, literal, ignoreCase); err != nil {
		f.Fatalf("%q: %v", text, err)
	}
	q.Context = d.IntN(3) * d.IntN(2)
	args := []string{"--crlf", "-e", text, "-C", fmt.Sprint(q.Context), map[bool]string{true: "-i", false: "-s"}[ignoreCase]}
	if literal {
		args = append(args, "-F")
	}
	want := f.ripgrep(args...)
	// The first search signs the changed files, and the second relies on that.
	p := f.place(".")
	for range 2 {
		if got := places(f.grepIn(p, q)); !slices.Equal(got, want) {
			f.Fatalf("%q\nonly ours: %.20q\nonly ripgrep's: %.20q", args, without(got, want), without(want, got))
		}
	}
	return len(want)
}

func compareFiles(f *fixture) {
	listing, err := Glob(f.Context(), f.place("."), nil, 0, 1000)
	f.must(err)
	got, want := namesOf(listing.Entries), strings.Split(strings.TrimSuffix(f.command("git", "ls-files", "-zco", "--exclude-standard"), "\x00"), "\x00")
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		f.Fatalf("only ours: %q\nonly Git's: %q", without(got, want), without(want, got))
	}
}

func namesOf(entries []Entry) (all []string) {
	for _, e := range entries {
		all = append(all, e.Name)
	}
	return all
}
