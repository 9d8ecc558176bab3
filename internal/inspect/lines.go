package inspect

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/diff"
)

// Lines is a set of a file's lines. Its ranges are in order, and no two touch.
type Lines []lineRange

// lineRange counts from 0, and leaves out its end.
type lineRange struct{ start, end int }

// AllLines returns the set that holds every line, however the file grows.
func AllLines() Lines { return Lines{{0, math.MaxInt32}} }

// IsAll reports whether the set is AllLines.
func (l Lines) IsAll() bool { return slices.Equal(l, AllLines()) }

// With returns the set with the lines from first to last, which count from 1.
func (l Lines) With(first, last int) Lines {
	return merged(append(slices.Clone(l), lineRange{first - 1, last}))
}

func merged(ranges Lines) Lines {
	slices.SortFunc(ranges, func(a, b lineRange) int { return a.start - b.start })
	var out Lines
	for _, r := range ranges {
		switch last := len(out) - 1; {
		case r.start >= r.end:
		case last >= 0 && r.start <= out[last].end:
			out[last].end = max(out[last].end, r.end)
		default:
			out = append(out, r)
		}
	}
	return out
}

// After returns where the lines are once a file has changed, with the lines that the change added.
func (l Lines) After(before, after []byte) Lines {
	was, _ := plain(before)
	is, _ := plain(after)
	var out Lines
	at, shift := 0, 0
	keep := func(end int) {
		for _, r := range l.within(lineRange{at, end}) {
			out = append(out, lineRange{r.start + shift, r.end + shift})
		}
	}
	for c := range changes(was, is) {
		keep(c.OldStart)
		out = append(out, lineRange{c.NewStart, c.NewEnd})
		at, shift = c.OldEnd, c.NewEnd-c.OldEnd
	}
	keep(diff.CountLines(was))
	return merged(out)
}

// within returns the part of the set that lies in bounds.
func (l Lines) within(bounds lineRange) Lines {
	var out Lines
	first, _ := slices.BinarySearchFunc(l, bounds.start, func(r lineRange, line int) int { return r.end - line })
	for _, r := range l[first:] {
		if r.start >= bounds.end {
			break
		}
		out = append(out, lineRange{max(r.start, bounds.start), min(r.end, bounds.end)})
	}
	return out
}

// missing returns the part of bounds that the set lacks.
func (l Lines) missing(bounds lineRange) Lines {
	var out Lines
	for _, r := range l.within(bounds) {
		out = append(out, lineRange{bounds.start, r.start})
		bounds.start = r.end
	}
	return merged(append(out, bounds))
}

// String counts from 1, as in "1-20 35-35". ParseLines reads it.
func (l Lines) String() string {
	parts := make([]string, len(l))
	for i, r := range l {
		parts[i] = fmt.Sprintf("%d-%d", r.start+1, r.end)
	}
	return strings.Join(parts, " ")
}

// ParseLines leaves out what is not a range.
func ParseLines(text string) Lines {
	var ranges Lines
	for part := range strings.FieldsSeq(text) {
		var first, last int
		if _, err := fmt.Sscanf(part, "%d-%d", &first, &last); err == nil {
			ranges = append(ranges, lineRange{first - 1, last})
		}
	}
	return merged(ranges)
}
