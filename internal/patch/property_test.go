package patch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// awkward lines repeat, differ only loosely, or look like the format's own syntax.
var awkward = []string{"", "", "a", "a", "a ", " a", "\ta", "b", "}", "é’", "é'", "@@", "@@ a", "-", "+a", "--- f", "+++ f",
	endMarker, eofMarker, addMarker + " f", noNewlineMarker, "```", "EOF"}

func randomLines(r *rand.Rand) []string {
	lines := make([]string, r.IntN(30))
	for i := range lines {
		lines[i] = awkward[r.IntN(len(awkward))]
	}
	return lines
}

// editScript turns a into b by a longest common subsequence.
func editScript(a, b []string) []line {
	common := make([][]int, len(a)+1)
	for i := range common {
		common[i] = make([]int, len(b)+1)
	}
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	var script []line
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			script, i, j = append(script, line{kept, a[i]}), i+1, j+1
		case j == len(b) || i < len(a) && common[i+1][j] >= common[i][j+1]:
			script, i = append(script, line{removed, a[i]}), i+1
		default:
			script, j = append(script, line{added, b[j]}), j+1
		}
	}
	return script
}

// writeHunks gives each change a hunk: with line numbers and no context, or
// with just enough context for the first match to be the right one.
func writeHunks(a []string, script []line, numbered bool) string {
	var text strings.Builder
	cursor := 0
	for _, c := range (&placement{lines: script}).changes() {
		from, to := c.start, c.end
		switch {
		case numbered && from == to:
			fmt.Fprintf(&text, "@@ -%d,0 +1 @@\n", from)
		case numbered:
			fmt.Fprintf(&text, "@@ -%d,%d +1 @@\n", from+1, to-from)
		default:
			text.WriteString("@@\n")
			for from > cursor && (from == to || firstMatch(a, a[from:to], cursor) != from) {
				from--
			}
			if from == to && to < len(a) {
				to++
			}
		}
		for _, part := range []struct {
			prefix string
			lines  []string
		}{{" ", a[from:c.start]}, {"-", a[c.start:c.end]}, {"+", c.lines}, {" ", a[c.end:to]}} {
			for _, l := range part.lines {
				text.WriteString(part.prefix + l + "\n")
			}
		}
		cursor = to
	}
	return text.String()
}

func firstMatch(lines, want []string, from int) int {
	for i := from; i+len(want) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(want)], want) {
			return i
		}
	}
	return -1
}

func TestRandomPairsApplyBackExactly(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		a, b := randomLines(r), randomLines(r)
		if r.IntN(2) == 0 {
			b = slices.Concat(a[:r.IntN(len(a)+1)], b[:len(b)/8], a[r.IntN(len(a)+1):])
		}
		bom, ending, unterminated := []string{"", "\ufeff"}[r.IntN(2)], "\n", false
		if len(a) > 1 {
			ending = []string{"\n", "\r\n", "\r"}[r.IntN(3)]
			unterminated = a[len(a)-1] != "" && r.IntN(3) == 0
		}
		render := func(lines []string) string {
			if unterminated || len(lines) == 0 {
				return bom + strings.Join(lines, ending)
			}
			return bom + strings.Join(lines, ending) + ending
		}
		hunks := writeHunks(a, editScript(a, b), r.IntN(2) == 0)
		if hunks == "" {
			continue
		}
		if got, _, err := update(t, render(a), hunks); err != nil || got != render(b) {
			t.Fatalf("seed %d: on %q\n%sgot  %q, %v\nwant %q", seed, render(a), hunks, got, err, render(b))
		}
	}
}

func TestIndexAgreesWithScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		lines := randomLines(r)
		f := newFile(strings.Join(append(lines, ""), "\n"))
		for range 20 {
			want, from := randomLines(r), r.IntN(len(lines)+2)
			want = append(want, "a")[:1+r.IntN(min(len(want)+1, 2))]
			f.view(exact).budget = r.IntN(2)
			if got := f.find(want, from, exact); got != firstMatch(lines, want, from) {
				t.Fatalf("%q in %q from %d: got %d", want, lines, from, got)
			}
		}
	}
}

// BenchmarkUpdate changes every tenth function, so ns/line should stay level as files grow.
func BenchmarkUpdate(b *testing.B) {
	for _, kind := range []struct {
		name, hunk string
		backwards  bool
	}{
		{"exact", "@@\n func f%d() {\n-\treturn\n+\tpanic(1)\n", false},
		{"loose", "@@\n func f%d() {\n-  return\n+\tpanic(1)\n", false},
		{"partial", "@@ func f%d(\n-\treturn\n+\tpanic(1)\n", false},
		{"backwards", "@@\n func f%d() {\n-\treturn\n+\tpanic(1)\n", true},
	} {
		for _, functions := range []int{1_000, 10_000, 100_000} {
			var old strings.Builder
			var hunks []string
			for i := range functions {
				fmt.Fprintf(&old, "func f%d() {\n\treturn\n}\n", i)
				if i%10 == 0 {
					hunks = append(hunks, fmt.Sprintf(kind.hunk, i))
				}
			}
			if kind.backwards {
				slices.Reverse(hunks)
			}
			b.Run(fmt.Sprintf("%s/%d", kind.name, functions*3), func(b *testing.B) {
				for b.Loop() {
					if _, _, err := update(b, old.String(), strings.Join(hunks, "")); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*functions*3), "ns/line")
			})
		}
	}
}
