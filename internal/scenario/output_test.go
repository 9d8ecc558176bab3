package scenario

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

const wildcard = "..."

// output is what a step gives, or should give, line by line.
type output struct {
	text, facts []string
}

func (o output) String() string {
	var b strings.Builder
	for _, line := range o.text {
		if line != "" {
			line = " " + line
		}
		b.WriteString("|" + line + "\n")
	}
	for _, line := range o.facts {
		b.WriteString("= " + line + "\n")
	}
	return b.String()
}

// show lays out a result, with placeholders for what varies.
func show(r result, names *placeholders) (output, error) {
	if root, ok := r.facts["root"].(string); ok && r.facts["mode"] == "worktree" {
		names.addFolder(names.name("worktree", root), root)
	}
	var o output
	for line := range strings.Lines(r.text) {
		o.text = append(o.text, escape(names.hide(strings.TrimSuffix(line, "\n"))))
	}
	for _, name := range slices.Sorted(maps.Keys(r.facts)) {
		var value strings.Builder
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(r.facts[name]); err != nil {
			return output{}, err
		}
		o.facts = append(o.facts, names.hide(name+": "+strings.TrimSpace(value.String())))
	}
	return o, nil
}

func escape(line string) string {
	var b strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		char := line[:size]
		if r != '\t' && unicode.IsControl(r) || r == '\uFEFF' || !utf8.ValidString(char) {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		b.WriteString(char)
		line = line[size:]
	}
	return b.String()
}

// revise returns want if got matches it, and otherwise what to expect instead.
func revise(want, got []string) []string {
	if matchLines(want, got) {
		return want
	}
	revised := slices.Clone(got)
	for i, line := range got {
		for j, pattern := range want {
			if pattern != wildcard && matchLine(pattern, line) {
				revised[i], want = pattern, want[j+1:]
				break
			}
		}
	}
	return revised
}

func matchLines(want, got []string) bool {
	// reached[n] says that the patterns so far can match the first n lines.
	reached := make([]bool, len(got)+1)
	reached[0] = true
	for _, pattern := range want {
		next := make([]bool, len(reached))
		for n := range next {
			if pattern == wildcard {
				next[n] = reached[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && reached[n-1] && matchLine(pattern, got[n-1])
			}
		}
		reached = next
	}
	return reached[len(got)]
}

func matchLine(pattern, line string) bool {
	if pattern == line {
		return true
	}
	parts := strings.Split(pattern, wildcard)
	line, ok := strings.CutPrefix(line, parts[0])
	for i := 1; ok && i < len(parts)-1; i++ {
		_, line, ok = strings.Cut(line, parts[i])
	}
	return ok && len(parts) > 1 && strings.HasSuffix(line, parts[len(parts)-1])
}

func TestExpectationsMatchOrAreRevised(t *testing.T) {
	for _, c := range []struct{ want, got, revised string }{
		{"a b", "a b", "a b"},
		{"a", "a b", "a b"},
		{"a b", "a", "a"},
		{"a", "ab", "ab"},
		{"", "a", "a"},
		{"...", "", "..."},
		{"a ... d ...", "a b d c d", "a ... d ..."},
		{"a ... d", "a b c", "a b c"},
		{"... b a", "a b", "a b"},
		{"a...c...e", "abcde", "a...c...e"},
		{"a...c...e", "abde", "abde"},
		{"ab...bc", "abc", "abc"},
		{"took...s old", "took3s new", "took...s new"},
	} {
		if got := strings.Join(revise(strings.Fields(c.want), strings.Fields(c.got)), " "); got != c.revised {
			t.Errorf("expecting %q and given %q, revised to %q, want %q", c.want, c.got, got, c.revised)
		}
	}
}
