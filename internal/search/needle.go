package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

const (
	// commonBytes are the blurred bytes of source code, from rare to frequent.
	commonBytes = "jzq&'<>98-5764ky\"w3;:*=b/hg2v1x}{.m\x7ffup,0d(lc*osianr)te "
	eachByte    = 0x0101010101010101
)

func commonness(b byte) int { return strings.LastIndexByte(commonBytes, b|blur) + 1 }

// needle finds a blurred text by its two rarest bytes, eight places at a time.
// A text of one byte that has no case is left to bytes.IndexByte, which is quicker still.
type needle struct {
	text          string
	first, second int
	exact         bool
}

func newNeedle(text string) needle {
	n := needle{text: text[:min(len(text), 32)], exact: len(text) == 1 && isCaseless(rune(text[0]))}
	// Outside ASCII, the bytes that lead a character are alike throughout a text.
	rank := func(i int) int {
		if text[i] >= 0xC0 {
			return len(commonBytes)
		}
		return commonness(text[i])
	}
	for i := range len(n.text) {
		if rank(i) < rank(n.first) {
			n.first, n.second = i, n.first
		} else if n.second == n.first || rank(i) < rank(n.second) {
			n.second = i
		}
	}
	return n
}

// find returns the first place of the text in data at or after from, or len(data).
func (n needle) find(data []byte, from int) int {
	if n.exact {
		i := bytes.IndexByte(data[from:], n.text[0])
		if i < 0 {
			return len(data)
		}
		return from + i
	}
	last := len(data) - len(n.text)
	a, b := uint64(n.text[n.first]|blur)*eachByte, uint64(n.text[n.second]|blur)*eachByte
	for from <= last {
		skipped, found := skipToPair(data[from+n.first:last+1+n.first], data[from+n.second:], a, b)
		from += skipped
		if !found {
			break
		}
		if n.isAt(data[from:]) {
			return from
		}
		from++
	}
	for ; from <= last; from++ {
		if n.isAt(data[from:]) {
			return from
		}
	}
	return len(data)
}

// skipToPair finds the first place where x has a's byte and y has b's. It leaves
// up to fifteen places at the end unexamined.
func skipToPair(x, y []byte, a, b uint64) (skipped int, found bool) {
	const blurs, highs = blur * eachByte, 0x80 * eachByte
	y = y[:len(x)]
	i := 0
	for ; i < len(x)-15; i += 16 {
		p, q := (*[16]byte)(x[i:i+16:i+16]), (*[16]byte)(y[i:i+16:i+16])
		low := (word(p[:]) | blurs ^ a) | (word(q[:]) | blurs ^ b)
		high := (word(p[8:]) | blurs ^ a) | (word(q[8:]) | blurs ^ b)
		low, high = (low-eachByte)&^low, (high-eachByte)&^high
		if (low|high)&highs == 0 {
			continue
		}
		if low&highs != 0 {
			return i + bits.TrailingZeros64(low&highs)/8, true
		}
		return i + 8 + bits.TrailingZeros64(high&highs)/8, true
	}
	return i, false
}

func word(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }

func (n needle) isAt(data []byte) bool {
	for i, b := range data[:len(n.text)] {
		if b|blur != n.text[i]|blur {
			return false
		}
	}
	return true
}
