// Package diff compares and merges texts by line. Its results depend only on
// its input: effort is bounded by counting, never by a clock.
package diff

import (
	"slices"
	"strings"
)

// Change replaces old[OldStart:OldEnd] with new[NewStart:NewEnd].
type Change struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Lines splits text after each "\n". Joining the lines gives text back.
func Lines(text string) []string {
	return slices.AppendSeq(make([]string, 0, CountLines(text)), strings.Lines(text))
}

// Changes returns the differences in order, with at least one equal line
// between any two. They are the fewest possible unless there are very many.
func Changes(before, after []string) []Change {
	head, tail := commonEnds(before, after)
	a, b, aLine, bLine := shared(before[head:len(before)-tail], after[head:len(after)-tail])

	var changes []Change
	i, j := head, head
	reach := func(x, y int) {
		if x > i || y > j {
			changes = append(changes, Change{i, x, j, y})
		}
		i, j = x+1, y+1
	}
	for x, y := range align(a, b) {
		if y != unpaired {
			reach(head+int(aLine[x]), head+int(bLine[y]))
		}
	}
	reach(len(before)-tail, len(after)-tail)
	return settle(changes, before, after)
}

// commonEnds counts the equal elements at the start, then at the end of the rest.
func commonEnds[T comparable](a, b []T) (head, tail int) {
	n := min(len(a), len(b))
	for head < n && a[head] == b[head] {
		head++
	}
	for tail < n-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// shared numbers the lines that occur on both sides and says where each came
// from. The others can never be paired, and without them most searches are trivial.
func shared(before, after []string) (a, b, aLine, bLine []int32) {
	if len(before) == 0 || len(after) == 0 {
		return nil, nil, nil, nil
	}
	ids := make(map[string]int32, min(len(before), 1<<18))
	all := make([]int32, len(before))
	for i, line := range before {
		id, ok := ids[line]
		if !ok {
			id = int32(len(ids))
			ids[line] = id
		}
		all[i] = id
	}
	inBoth := make([]bool, len(ids))
	b, bLine = make([]int32, 0, len(after)), make([]int32, 0, len(after))
	for j, line := range after {
		if id, ok := ids[line]; ok {
			inBoth[id] = true
			b, bLine = append(b, id), append(bLine, int32(j))
		}
	}
	a, aLine = all[:0], make([]int32, 0, len(before))
	for i, id := range all {
		if inBoth[id] {
			a, aLine = append(a, id), append(aLine, int32(i))
		}
	}
	return a, b, aLine, bLine
}

// settle gives a standard place to each insertion or deletion that could sit in
// several: joined to a neighbour, or else as low as it goes. A merge relies on
// this to recognise the same change on both sides.
func settle(changes []Change, before, after []string) []Change {
	out := changes[:0]
	for n, c := range changes {
		if len(out) > 0 {
			last := &out[len(out)-1]
			if gap := c.OldStart - last.OldEnd; c.slack(before, after, -1, gap) == gap {
				last.OldEnd, last.NewEnd = c.OldEnd-gap, c.NewEnd-gap
				c, out = *last, out[:len(out)-1]
			}
		}
		limit := len(before)
		if n+1 < len(changes) {
			limit = changes[n+1].OldStart
		}
		by := c.slack(before, after, +1, limit-c.OldEnd)
		out = append(out, Change{c.OldStart + by, c.OldEnd + by, c.NewStart + by, c.NewEnd + by})
	}
	return out
}

// slack returns how far, up to limit, c can slide in a direction and mean the same.
func (c Change) slack(before, after []string, direction, limit int) int {
	lines, start, end := before, c.OldStart, c.OldEnd
	if start == end {
		lines, start, end = after, c.NewStart, c.NewEnd
	} else if c.NewStart != c.NewEnd {
		return 0
	}
	if direction < 0 {
		start, end = start-1, end-1
	}
	n := 0
	for n < limit && lines[start+n*direction] == lines[end+n*direction] {
		n++
	}
	return n
}
