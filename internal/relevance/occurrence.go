package relevance

import "slices"

// occurrence packs a term with how often it is in declared names, up to 3, and in the text.
type occurrence uint64

const (
	nameShift = 22
	// What one more use adds to an occurrence.
	onceInText, onceInName = 1, 1 << nameShift
)

func (o occurrence) term() term   { return term(o >> 32) }
func (o occurrence) uses() uint32 { return uint32(o) }
func (o occurrence) inNames() int { return int(o.uses() >> nameShift) }
func (o occurrence) inText() int  { return int(o & (1<<nameShift - 1)) }

func addUses(a, b uint32) uint32 {
	sum := a + b
	return min(sum, 3<<nameShift|sum&(1<<nameShift-1))
}

// sorter keeps the spare list that a radix sort needs.
type sorter struct{ spare []occurrence }

// sort orders a list by the upper halves of its members, in linear time.
func (s *sorter) sort(list []occurrence) {
	if len(list) < 64 {
		slices.Sort(list)
		return
	}
	var places [4][256]uint32
	for _, o := range list {
		places[0][byte(o>>32)]++
		places[1][byte(o>>40)]++
		places[2][byte(o>>48)]++
		places[3][byte(o>>56)]++
	}
	s.spare = slices.Grow(s.spare[:0], len(list))
	from, to := list, s.spare[:len(list)]
	for pass := range places {
		next := &places[pass]
		shift := 32 + (8*uint(pass))%32 // the remainder shows the compiler that the shift is under 64
		var total uint32
		for digit, n := range next {
			next[digit] = total
			total += n
		}
		for _, o := range from {
			digit := byte(o >> shift)
			to[next[digit]] = o
			next[digit]++
		}
		from, to = to, from
	}
}

// merged sorts occurrences in place, and adds up those of one term.
func (s *sorter) merged(list []occurrence) []occurrence {
	s.sort(list)
	out := list[:0]
	for _, o := range list {
		if last := len(out) - 1; last >= 0 && out[last].term() == o.term() {
			out[last] = o>>32<<32 | occurrence(addUses(out[last].uses(), o.uses()))
		} else {
			out = append(out, o)
		}
	}
	return out
}

// mostTelling cuts a merged list down to n, in place. Declared names stay, then the most frequent, then the first.
func mostTelling(list []occurrence, n int) []occurrence {
	// The least uses that stay are found a byte at a time. In the end, n is how many with just those uses stay.
	var least uint32
	for shift := 16; shift >= 0; shift -= 8 {
		var with [256]int
		for _, o := range list {
			if o.uses()>>(shift+8) == least {
				with[byte(o>>shift)]++
			}
		}
		digit := 255
		for ; with[digit] < n; digit-- {
			n -= with[digit]
		}
		least = least<<8 | uint32(digit)
	}
	return slices.DeleteFunc(list, func(o occurrence) bool {
		if o.uses() != least {
			return o.uses() < least
		}
		n--
		return n < 0
	})
}
