package search

import (
	"cmp"
	"slices"
)

const (
	// lanes is how many stretches of text the automaton reads at once. A step must wait for
	// the one before it in its own stretch, but the processor overlaps those of different ones.
	lanes = 4
	// minLanes is the least text that is worth cutting into lanes.
	minLanes = 512
	// maxLanes is about the most text that is scanned before its hits are handed on.
	maxLanes = 64 << 10
)

// scan returns, in order, the matching lines of text[from:to]. They last until the next scan.
func (a *automaton) scan(text []byte, from, to int) []hit {
	a.found = a.found[:0]
	a.scanLanes(text, from, to)
	slices.SortFunc(a.found, func(x, y hit) int { return cmp.Compare(x.start, y.start) })
	return a.found
}

func (a *automaton) scanLanes(text []byte, from, to int) {
	if to-from < minLanes {
		a.scanLines(text, from, to)
		return
	}
	var starts, ends [lanes]int
	size := to - from
	for i := range lanes {
		starts[i] = from
		if from < to {
			share := from + (to-from-1)/(lanes-i)
			_, from = lineAround(text[:to], share, share)
		}
		ends[i] = from
	}
	for {
		shortest := min(ends[0]-starts[0], ends[1]-starts[1], ends[2]-starts[2], ends[3]-starts[3])
		if shortest == 0 {
			break
		}
		// The last byte is left to scanLines, so that each lane stops within a line.
		passed := pass(a.table, text[starts[0]:][:shortest-1], text[starts[1]:], text[starts[2]:], text[starts[3]:])
		for i := range lanes {
			starts[i] = a.scanLine(text[:ends[i]], starts[i], starts[i]+passed)
		}
	}
	for i := range lanes {
		if ends[i]-starts[i] < size {
			a.scanLanes(text, starts[i], ends[i])
		} else {
			a.scanLines(text, starts[i], ends[i])
		}
	}
}

// pass reads four texts in step, each from a line's start, for as long as the table alone knows that
// nothing matches. It returns how many bytes of each it has passed, which is at most the length of w.
func pass(table []state, w, x, y, z []byte) (passed int) {
	const highBits = 0x80 * eachByte
	x, y, z = x[:len(w)], y[:len(w)], z[:len(w)]
	p, q, r, s := lineStart, lineStart, lineStart, lineStart
	for ; passed+8 <= len(w); passed += 8 {
		if (word(w[passed:])|word(x[passed:])|word(y[passed:])|word(z[passed:]))&highBits != 0 {
			break
		}
		// Every step from unknown or matched leads to unknown, so one test at the end will do.
		for i := passed; i < passed+8; i++ {
			p = table[p+state(w[i])]
			q = table[q+state(x[i])]
			r = table[r+state(y[i])]
			s = table[s+state(z[i])]
		}
		if min(p, q, r, s) <= matched {
			break
		}
	}
	return passed
}

// scanLine scans the line that holds at, and starts at or after from. It returns the line's end.
func (a *automaton) scanLine(text []byte, from, at int) int {
	start, end := lineAround(text, from, at)
	a.scanLines(text, start, end)
	return end
}

// scanLines scans text[from:to] in one lane.
func (a *automaton) scanLines(text []byte, from, to int) {
	for from < to {
		s, at := a.run(lineStart, text[from:to], true)
		if s != matched {
			return
		}
		h := hit{at: from + at}
		h.start, h.end = lineAround(text, from, h.at)
		a.found = append(a.found, h)
		from = h.end
	}
}
