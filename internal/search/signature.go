package search

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	// A gram is so many bytes in a row. With three, a search for a name reads four times as much in vain.
	gramSize = 4
	hashBits = 13
	// maxGramText is how much of a text is looked up.
	maxGramText = 64
	// planeColumns is how many columns a plane has: one for each bit of a byte.
	planeColumns = 8
)

// fileSet has a bit for each file of a group.
type fileSet uint64

func (s fileSet) has(file int) bool { return s>>file&1 != 0 }
func (s fileSet) first() int        { return bits.TrailingZeros64(uint64(s)) }
func (s fileSet) count() int        { return bits.OnesCount64(uint64(s)) }

// signature tells which parts of some files of a group may match. It never changes once it is stored.
//
// The files' text is dealt, in order and in whole lines, into columns of about the same size. So a large
// file takes several columns, and small files share one. A plane holds the grams of eight columns.
type signature struct {
	// tried is the files that a search has tried to sign, and signed those that the blocks stand for.
	// A binary file is signed, and has no blocks.
	tried, signed fileSet
	// oddFolds is the files that hold a character of hasOddFolds.
	oddFolds fileSet
	// cutsLines says that a long line is in several columns, with a block for each. They overlap by maxGramText.
	cutsLines bool
	planes    []plane
	// older has other files of the group, which an earlier search signed.
	older  *signature
	blocks []block
}

// plane has a byte for each hash of a gram, whose bits say which columns hold such a gram.
// One look at memory thus answers for all eight. Its length is a power of two, and hashes wrap around it.
type plane []byte

// block is the part of one file that is in one column.
type block struct {
	start, end uint32
	column     uint16
	file       uint8
}

// span is a part of a file that holds whole lines.
type span struct{ file, start, end int }

// size is the memory that s and the older signatures take.
func (s *signature) size() (total int64) {
	for ; s != nil; s = s.older {
		total += int64(unsafe.Sizeof(*s)) + int64(cap(s.blocks))*int64(unsafe.Sizeof(block{}))
		for _, p := range s.planes {
			total += int64(unsafe.Sizeof(p)) + int64(cap(p))
		}
	}
	return total
}

// hashGram hashes the gram that text starts with, blurred.
func hashGram(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | blur*0x01010101) * 0x9E3779B1 >> (32 - hashBits)
}

// gramsOf returns the hashes of text's grams, those that are likely to be rare first.
func gramsOf(text string) []uint32 {
	var grams []string
	for i := 0; i+gramSize <= min(len(text), maxGramText); i++ {
		grams = append(grams, text[i:i+gramSize])
	}
	slices.SortStableFunc(grams, func(a, b string) int { return cmp.Compare(frequency(a), frequency(b)) })
	hashes := make([]uint32, len(grams))
	for i, gram := range grams {
		hashes[i] = hashGram([]byte(gram))
	}
	return hashes
}

// columns returns a bit for each column of the plane that may meet the need.
func (n *need) columns(p plane) byte {
	found, wrap := byte(0xFF), uint32(len(p)-1)
	for i, hash := range n.grams {
		found &= p[hash&wrap]
		// Several loads from memory take hardly longer than one, if nothing waits between them.
		if i%4 == 3 && found == 0 {
			return 0
		}
	}
	for i := 0; i < len(n.all) && found != 0; i++ {
		found &= n.all[i].columns(p)
	}
	if n.any == nil {
		return found
	}
	var some byte
	for i := range n.any {
		some |= n.any[i].columns(p)
	}
	return found & some
}

// tellsOf returns the files of which s can tell where they may match p.
func (s *signature) tellsOf(p *Pattern) fileSet {
	if p.folds {
		return s.signed &^ s.oddFolds
	}
	return s.signed
}

// needOf returns what one of the columns of a line must meet for the line to match p.
func (s *signature) needOf(p *Pattern) *need {
	if s.cutsLines {
		return &p.oneText
	}
	return &p.need
}

// rulesOut reports whether the signatures show that no file of the group matches.
func (p *Pattern) rulesOut(g *group) bool {
	unknown := g.regular
	for s := g.signature.Load(); s != nil; s = s.older {
		n := s.needOf(p)
		for _, plane := range s.planes {
			if n.columns(plane) != 0 {
				return false
			}
		}
		unknown &^= s.tellsOf(p)
	}
	return unknown == 0
}

// candidates appends, in order, the parts of the files that may match p.
func (s *signature) candidates(spans []span, p *Pattern, files fileSet) []span {
	n := s.needOf(p)
	next := 0 // no block before this one is in a plane still to come
	for i, plane := range s.planes {
		columns := n.columns(plane)
		if columns == 0 {
			continue
		}
		for ; next < len(s.blocks) && int(s.blocks[next].column) < (i+1)*planeColumns; next++ {
			b := s.blocks[next]
			column := int(b.column) - i*planeColumns
			if column >= 0 && columns>>column&1 != 0 && files.has(int(b.file)) {
				spans = appendSpan(spans, span{int(b.file), int(b.start), int(b.end)})
			}
		}
	}
	return spans
}

// appendSpan joins s to the last span, if one read can get both.
func appendSpan(spans []span, s span) []span {
	if len(spans) > 0 {
		last := &spans[len(spans)-1]
		if last.file == s.file && last.end == s.end {
			return spans // another column of the same long line
		}
		if last.file == s.file && last.end == s.start && s.end-last.start <= bufferSize {
			last.end = s.end
			return spans
		}
	}
	return append(spans, s)
}
