package search

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/fault"
)

func starts(t testing.TB, p *Pattern, text []byte) (found []int) {
	for h := range newAutomaton(t.Context(), p).hits(text) {
		found = append(found, h.start)
	}
	return found
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, match, miss string }{
		{`\bcaf\b`, "caf.", "café"},
		{`^\w+$`, "привет_日本٤", "a-b"},
		{`(?i)task`, "ta\u017F\u212A", "tusk"},
		{`(?i)ΟΔΌΣ`, "οδός", "οδος"},
		{`foo$`, "foo\r\n", "foo \r\n"},
		{`\s$`, "a \r\n", "a\r\n"},
		{`^$`, "\r\n", "a\n"},
		{`\r$`, "a\r\n", "a\n"},
		{`[\r]`, "a\r\n", "a\n"},
		{`a.b`, "a\rb", "a\xe9b"},
		{`a\s+b`, "a\u00A0b", "a\nb"},
		{`a[^x]b`, "a\uFFFDb", "a\xffb"},
		{`\<foo\>`, "a foo", "afoo"},
		{`\Aa\z`, "b\na\nb", "ab"},
		{`\Q\w(?=\E`, `\w(?=`, "a"},
		{`[(?=]x`, "=x", "x"},
		{`[]\w]!`, "]!", "-!"},
		{`\\n\\1`, `\n\1`, "n1"},
		{`\u{1F600}\U0001F600`, "😀😀", "😀"},
		{`interface{}`, "interface{}", "interface"},
	} {
		p, err := Compile(c.pattern, false, false)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		} else if starts(t, p, []byte(c.match)) == nil || starts(t, p, []byte(c.miss)) != nil {
			t.Errorf("%s should match %q and not %q", c.pattern, c.match, c.miss)
		}
	}
}

func TestBadPatternsSayHowToFixThem(t *testing.T) {
	for pattern, want := range map[string]string{
		``: "empty", `foo(?=bar)`: "lookahead", `(?<!a)b`: "lookbehind", `(a)\1`: "backreferences", `(?<n>a)\k<n>`: "backreferences",
		`foo(\w`: `\( and \)`, `foo)`: `\( and \)`, `a[\w`: `\[`, `a\nb`: "line break", "a\nb": "line break", `a\x0Ab`: "line break",
		`*.go`: "not a glob", `a**`: "Keep one", `C:\Users`: `Write \\`, `a\`: `Write \\`, `[z-a]`: "z-a", `\p{Nope}`: `\p{Greek}`,
		`a{2000}`: "1000", `(?>a)`: "unsupported group", `[a-z&&[^b]]`: "List the characters", "\xff": "UTF-8",
		strings.Repeat("a", 20_000): "limit", strings.Repeat(`a{1000}`, 40): "too complex", strings.Repeat(`[\W]`, 100): "too complex",
	} {
		_, err := Compile(pattern, false, false)
		if fault.CodeOf(err) != fault.InvalidArgument || fault.HintOf(err) == "" || !strings.Contains(fault.Explain(err), want) || len(err.Error()) > 200 {
			t.Errorf("%.40q gave %v, which should mention %q", pattern, err, want)
		}
	}
}

// checkShortcuts fails if needles or a signature lose a line that the automaton alone finds.
func checkShortcuts(t testing.TB, p *Pattern, text []byte) []int {
	plain := *p
	plain.needles = nil
	want := starts(t, &plain, text)
	for _, g := range []grain{{16, 25}, {64, 55}, {1 << 20, 10}} {
		s := signer{grain: g}
		s.write(text)
		var got []int
		for _, part := range s.finish().candidates(nil, &p.need) {
			for _, start := range starts(t, p, text[part.start:part.end]) {
				got = append(got, part.start+start)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("needing %+v in %q: lines at %v, and by a plain scan at %v", p.need, text, got, want)
		}
	}
	return want
}

func TestShortcutsLoseNoMatch(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	for range 1000 {
		p, err := Compile(d.pattern(2), false, d.IntN(2) == 0)
		if err != nil {
			t.Fatal(err)
		}
		checkShortcuts(t, p, []byte(d.text(20, d.pick("\n", "\r\n"), d.word)))
	}
}

func TestAutomatonOutgrowsItsMemory(t *testing.T) {
	const pattern = `[ab]*a[ab]{14}c`
	p, err := Compile(pattern, false, false)
	if err != nil {
		t.Fatal(err)
	}
	d, a, oracle := dice{rand.New(rand.NewPCG(3, 4))}, newAutomaton(t.Context(), p), regexp.MustCompile(pattern)
	for range 200 {
		var line []byte
		for range 200 {
			line = append(line, d.pick("a", "b")...)
		}
		line = append(line, 'c')
		if s, _ := a.run(lineStart, line, true); (s == matched) != oracle.Match(line) || a.size > maxAutomaton+1024 {
			t.Fatalf("%s: state %d, with %d bytes kept", line, s, a.size)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)ta(sk|ble)s?\b`, []byte("a\nTA\u017F\u212A\r\ntables"), false)
	f.Add(`^(foo|ba[rz]+)*.{2}$|é\d`, []byte("foobazz12\n\xe9\né1"), true)
	f.Add(`[^\Sa]\Qa(\E\u00e9[[:alpha:]]`, []byte("a needle in a long line of hay\n a(éb\n"), true)
	f.Fuzz(func(t *testing.T, pattern string, text []byte, ignoreCase bool) {
		p, err := Compile(pattern, false, ignoreCase)
		if err != nil {
			if fault.CodeOf(err) != fault.InvalidArgument || fault.HintOf(err) == "" {
				t.Fatalf("%v has no code or no hint", err)
			}
			return
		}
		got := checkShortcuts(t, p, text)
		// On ASCII, Go's regexp means the same but for these.
		oracle, err := regexp.Compile(map[bool]string{true: "(?i)"}[ignoreCase] + pattern)
		if err != nil || strings.Contains(pattern, `\<`) || strings.Contains(pattern, `\>`) ||
			bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == '\r' || r == '\v' }) {
			return
		}
		var want []int
		start := 0
		for line := range bytes.Lines(text) {
			if oracle.Match(bytes.TrimSuffix(line, []byte("\n"))) {
				want = append(want, start)
			}
			start += len(line)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("lines at %v, and by regexp at %v", got, want)
		}
	})
}
