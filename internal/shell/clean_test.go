package shell

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// clean feeds input in pieces of the given size, and checks each piece that comes out.
func clean(t testing.TB, input string, size int) string {
	var text strings.Builder
	c := cleaner{emit: func(part []byte) {
		if !utf8.Valid(part) {
			t.Fatalf("emitted %q", part)
		}
		text.Write(part)
	}}
	for ; input != ""; input = input[min(size, len(input)):] {
		c.write([]byte(input[:min(size, len(input))]))
	}
	c.end()
	return text.String()
}

var cleanCases = map[string]struct{ input, want string }{
	"plain":             {"a\tb\n\nc", "a\tb\n\nc"},
	"CRLF":              {"a\r\nb\r\r\n", "a\nb\n"},
	"colour":            {"\x1b[1;31mred\x1b[0m\x1b(B \x1b[?25lok\x1b=\n", "red ok\n"},
	"title and link":    {"\x1b]0;títle\a\x1b]8;;file:x\x1b\\link\x1b]8;;\x1b\\\n", "link\n"},
	"progress":          {"go\n 10%\r 55%\r100%\nend\n", "go\n100%\nend\n"},
	"shorter redraw":    {"downloading\rdone\n", "done\n"},
	"return at the end": {"1/2\r2/2\r", "2/2"},
	"erased line":       {"working\r\x1b[K\nx\x1b[2K\x1b[1Gy\x1b[K\n", "\ny\n"},
	"first column":      {"1%\x1b[0G2%\x1b[G3%", "3%"},
	"spinner":           {"wait |\b/\b-\b\b… ok\n", "wait… ok\n"},
	"cursor left":       {"at 10%\x1b[3D99%\x1b[99999999999999999999Dé", "é"},
	"overstrike":        {"N\bN_\bé\n\b", "Né\n"},
	"other controls":    {"a\x00\a\x0c\x7fb", "ab"},
	"wide characters":   {"é世🙂\n", "é世🙂\n"},
	"not UTF-8":         {"ol\xe9\n\xf0\x9f!\xe4\xb8", "ol�\n��!��"},
	"stray escape":      {"\x1b]never closed\nnext\x1b\n\x1bé", "\nnext\né"},
}

func TestClean(t *testing.T) {
	for name, c := range cleanCases {
		for size := 1; size <= len(c.input); size++ {
			if got := clean(t, c.input, size); got != c.want {
				t.Errorf("%s in pieces of %d: got %q, want %q", name, size, got, c.want)
			}
		}
	}
}

func TestEndlessLineIsPassedOn(t *testing.T) {
	emitted := 0
	c := cleaner{emit: func(part []byte) { emitted += len(part) }}
	for range 1000 {
		c.write([]byte(strings.Repeat("x", 1000)))
	}
	if len(c.line) > maxLine || emitted+len(c.line) != 1000*1000 {
		t.Errorf("emitted %d and holds %d", emitted, len(c.line))
	}
}

func FuzzClean(f *testing.F) {
	for _, c := range cleanCases {
		f.Add(c.input, uint8(0))
	}
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		input = input[:min(len(input), maxLine/3)]
		whole := clean(t, input, maxLine)
		if pieces := clean(t, input, int(size)+1); pieces != whole {
			t.Errorf("whole %q, in pieces %q", whole, pieces)
		}
		if textLength([]byte(whole)) != len(whole) || strings.Count(whole, "\n") != strings.Count(input, "\n") {
			t.Errorf("a control code is left or a line is lost: %q", whole)
		}
		if again := clean(t, whole, maxLine); again != whole {
			t.Errorf("clean text %q became %q", whole, again)
		}
	})
}
