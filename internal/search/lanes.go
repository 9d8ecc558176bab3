package search

import (
	"cmp"
	"slices"
)

const (
	// lanes is how many stretches of text the automaton reads at once. A step must wait for
	// the one before it in its own stretch, but the processor overlaps those of different ones.
	lanes = 8
	// stride is how many bytes of each lane are read between tests.
	stride = 32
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

// scanLanes cuts text[from:to] into lanes of whole lines, and passes along them until one is used up.
// Wherever a lane needs a closer look, it scans that line alone, and all start again from a line's start.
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
		shortest := size
		for i := range lanes {
			shortest = min(shortest, ends[i]-starts[i])
		}
		if shortest <= stride {
			break
		}
		// The last byte is left out, so that each lane stops within a line.
		passed, states := a.pass(text, &starts, shortest-1)
		for i := range lanes {
			at := starts[i] + passed
			start, end := lineAround(text[:ends[i]], starts[i], at)
			starts[i] = start
			if states[i] <= matched || ends[i]-at <= stride {
				a.scanLines(text, start, end)
				starts[i] = end
			}
		}
	}
	// What is left of each lane is cut again, unless a long line has kept it whole.
	for i := range lanes {
		if ends[i]-starts[i] < size {
			a.scanLanes(text, starts[i], ends[i])
		} else {
			a.scanLines(text, starts[i], ends[i])
		}
	}
}

// pass reads up to size bytes of each lane from its start, for as long as the table alone knows that nothing
// matches. It returns how many it has passed, and the states in which it stopped. Those are unknown or
// matched for the lanes whose next stride needs a closer look.
func (a *automaton) pass(text []byte, starts *[lanes]int, size int) (passed int, states [lanes]state) {
	for i := range states {
		states[i] = lineStart
	}
	var strides [lanes][stride]byte
	for ; passed+stride <= size; passed += stride {
		for i := range strides {
			strides[i] = [stride]byte(text[starts[i]+passed:])
		}
		if advance(a.table, &strides, &states) <= matched {
			break
		}
	}
	return passed, states
}

// advance takes each lane through its stride, and returns the lowest state. Every step from unknown or
// matched leads to unknown, so none is missed. It is written out to keep the states in registers.
func advance(table []state, strides *[lanes][stride]byte, states *[lanes]state) state {
	a, b, c, d, e, f, g, h := states[0], states[1], states[2], states[3], states[4], states[5], states[6], states[7]
	for i := range stride {
		a = table[a+state(strides[0][i])]
		b = table[b+state(strides[1][i])]
		c = table[c+state(strides[2][i])]
		d = table[d+state(strides[3][i])]
		e = table[e+state(strides[4][i])]
		f = table[f+state(strides[5][i])]
		g = table[g+state(strides[6][i])]
		h = table[h+state(strides[7][i])]
	}
	*states = [lanes]state{a, b, c, d, e, f, g, h}
	return min(a, b, c, d, e, f, g, h)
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
