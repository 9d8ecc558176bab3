package search

import (
	"bytes"
	"iter"
)

// hit is a matching line: text[start:end], with its break. Its first match ends at at.
type hit struct{ start, at, end int }

// Needles are dropped once the places that they point to have cost more than lanes would have.
// Costs are in the time that one lane takes for a byte.
const (
	placeCost = 8
	lineCost  = 24
	freeCost  = 512
	// laneGain is about how many times quicker lanes are.
	laneGain = 5
)

// hits yields the matching lines of text, which holds whole lines.
func (a *automaton) hits(text []byte) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		from := 0
		if a.needles != nil && (!a.folds || !hasOddFolds(text)) {
			from = a.followNeedles(text, yield)
		}
		for from < len(text) {
			to := len(text)
			if to-from > maxLanes {
				_, to = lineAround(text, from+maxLanes, from+maxLanes)
			}
			for _, h := range a.scan(text, from, to) {
				if !yield(h) {
					return
				}
			}
			from = to
		}
	}
}

// followNeedles yields the matching lines among those that hold a needle. It returns
// where lanes should take over, which is len(text) if there is no more to do.
func (a *automaton) followNeedles(text []byte, yield func(hit) bool) (done int) {
	var places [maxNeedles]int // where each needle is next
	for from, cost := 0, 0; cost < freeCost+from/laneGain; {
		at := len(text)
		for i, n := range a.needles {
			if places[i] < from || from == 0 {
				places[i] = n.find(text, from)
			}
			at = min(at, places[i])
		}
		if at == len(text) {
			return len(text)
		}
		from = at + 1
		cost += placeCost
		if !a.extent.fits(text, at) && cost < freeCost+from/laneGain {
			continue
		}
		start, end := lineAround(text, done, at)
		s, matchEnd := a.run(lineStart, text[start:end], true)
		if s == matched && !yield(hit{start, start + matchEnd, end}) {
			return len(text)
		}
		from, done = end, end
		cost += lineCost + end - start
	}
	return done
}

// lineAround returns the bounds of the line that holds at, and starts at or after from.
func lineAround(text []byte, from, at int) (start, end int) {
	start, end = from+bytes.LastIndexByte(text[from:at], '\n')+1, len(text)
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		end = at + i + 1
	}
	return start, end
}
