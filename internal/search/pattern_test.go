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

// checkShortcuts fails unless lanes, needles and signatures find just what the automaton finds line by line.
func checkShortcuts(t testing.TB, p *Pattern, text []byte) (starts []int) {
	t.Helper()
	var want []hit
	plain, start := newAutomaton(t.Context(), p), 0
	for line := range bytes.Lines(text) {
		if s, at := plain.run(lineStart, line, true); s == matched {
			want, starts = append(want, hit{start, start + at, start + len(line)}), append(starts, start)
		}
		start += len(line)
	}
	check := func(how string, p *Pattern, spans ...span) {
		t.Helper()
		a := newAutomaton(t.Context(), p)
		// Lanes go only where the table has been filled, so the second time takes other ways.
		for range 2 {
			var got []hit
			for _, s := range spans {
				for h := range a.hits(text[s.start:s.end]) {
					got = append(got, hit{s.start + h.start, s.start + h.at, s.start + h.end})
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s, needing %+v in %.2000q: %v, and line by line %v", how, p.need, text, got, want)
			}
		}
	}
	noNeedles := *p
	noNeedles.needles = nil
	check("by lanes", &noNeedles, span{end: len(text)})
	check("by needles", p, span{end: len(text)})
	if p.folds && hasOddFolds(text) {
		return starts // no signature is asked
	}
	var s signer
	for _, g := range []grain{{200, 25}, {700, 55}, {1 << 20, 10}} {
		s.begin(g, len(text))
		s.beginFile(0, 0)
		for rest := text; len(rest) > 0; {
			size, _ := s.write(rest)
			rest = rest[size:]
		}
		s.endFile(0)
		check("by a signature", p, s.finish().candidates(nil, p, 1)...)
	}
	return starts
}

func TestShortcutsLoseNoMatch(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	for range 600 {
		pattern, text := d.pattern(2), d.text(20, d.pick("\n", "\r\n"), d.word)
		if d.IntN(2) == 0 {
			pattern, text = d.classes(), d.code(100, "\xff", "\xc3", "\r", "\r\r\n", "\u212A")
		}
		p, err := Compile(pattern, false, d.IntN(2) == 0)
		if err != nil {
			t.Fatal(err)
		}
		checkShortcuts(t, p, []byte(text))
	}
}

// A match is found wherever it lies in a lane, a step of eight bytes, a column or a stretch of maxLanes.
func TestAMatchAtEveryEdge(t *testing.T) {
	for _, c := range []struct{ pattern, line string }{
		{`\d{2}[g-z]$`, "12z\n"}, {`\d{2}[g-z]$`, "12z\r\n"}, {`^[a-z]\d-\d`, "q٤-2\n"}, {`^$`, "\n"}, {`needle`, "a needle\n"}, {`\d\r`, "1\r\n"},
	} {
		p, err := Compile(c.pattern, false, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range []int{minLanes + 64, maxLanes + 8} {
			step := 1 + size/maxLanes*(maxLanes/4-3)
			for at := 0; at < size; at += step {
				before := "-" + strings.Repeat("filler 1\r\n", at/10) + strings.Repeat(".", at%10) + "z\n"
				text := before + c.line + strings.Repeat("filler 12\n", (size-at)/10)
				got := checkShortcuts(t, p, []byte(text))
				if !slices.Contains(got, len(before)) {
					t.Fatalf("%s at %d: lines at %v", c.pattern, len(before), got)
				}
			}
		}
	}
}

func TestTheColumnsOfALongLine(t *testing.T) {
	name := strings.Repeat("0123456789abcdefghijklmnopqrstuvwxyz", 2)
	for _, pattern := range []string{name, `start.*xyz0123`, `(start|other).*(absent|finish)`} {
		p, err := Compile(pattern, false, false)
		if err != nil {
			t.Fatal(err)
		}
		for at := 100; at < 500; at += 3 {
			text := "short\nstart" + strings.Repeat(".", at) + name + strings.Repeat(".", 900) + "finish\n"
			if got := checkShortcuts(t, p, []byte(text)); len(got) != 1 {
				t.Fatalf("%s at %d: lines at %v", pattern, at, got)
			}
		}
	}
}

func TestLanesOutliveTheTable(t *testing.T) {
	p, err := Compile(`[a-h][a-p]{13}[q-z]`, false, false)
	if err != nil {
		t.Fatal(err)
	}
	d := dice{rand.New(rand.NewPCG(9, 10))}
	var text []byte
	for range 20_000 {
		text = append(text, strings.Repeat(d.pick("a", "p"), 1+d.IntN(2))...)
		if d.IntN(40) == 0 {
			text = append(text, d.pick("z\n", "\n")...)
		}
	}
	if checkShortcuts(t, p, text) == nil {
		t.Error("nothing matched")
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
		if s, _ := a.run(lineStart, line, true); (s == matched) != oracle.Match(line) || a.size > maxAutomaton+2048 {
			t.Fatalf("%s: state %d, with %d bytes kept", line, s, a.size)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)ta(sk|ble)s?\b`, []byte("a\nTA\u017F\u212A\r\ntables"), false)
	f.Add(`^(foo|ba[rz]+)*.{2}$|é\d`, []byte("foobazz12\n\xe9\né1"), true)
	f.Add(`[^\Sa]\Qa(\E\u00e9[[:alpha:]]`, []byte("a needle in a long line of hay\n a(éb\n"), true)
	f.Add(`\d{2}-[a-f]+$|^\s*_[A-Z]`, []byte("12-ab\r\n1-a\n\t_A\r\xff\n٤٢-f"), true)
	f.Fuzz(func(t *testing.T, pattern string, text []byte, ignoreCase bool) {
		p, err := Compile(pattern, false, ignoreCase)
		if err != nil {
			if fault.CodeOf(err) != fault.InvalidArgument || fault.HintOf(err) == "" {
				t.Fatalf("%v has no code or no hint", err)
			}
			return
		}
		got := checkShortcuts(t, p, text)
		// Short texts do not reach the lanes.
		checkShortcuts(t, p, bytes.Repeat(text, 1+2*minLanes/(len(text)+1)))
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
