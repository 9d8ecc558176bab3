package search

import (
	"bytes"
	"math/bits"
	"slices"
)

const hashBits = 13

// grain trades a signature's size against how much it rules out.
type grain struct {
	// block is about how much text one set of trigrams stands for. A whole large
	// file would hold nearly every trigram.
	block int
	// density is the share of set bits, in hundredths, up to which a set is halved.
	density int
}

// grainFor keeps the signatures of a tree of so many bytes within maxIndex: they
// take about a tenth, a twentieth or a fortieth of its source.
func grainFor(total int64) grain {
	switch {
	case total < 256<<20:
		return grain{8 << 10, 25}
	case total < 1<<30:
		return grain{16 << 10, 40}
	}
	return grain{24 << 10, 55}
}

// signature tells which parts of a file may match. Each block of whole lines is a
// word with its end in the file and its set's size, then that set of hashed trigrams.
// An empty set stands for any text.
type signature struct {
	start  int // where the text begins, after a BOM
	blocks []uint64
}

func (s *signature) size() int64 {
	if s == nil || s.blocks == nil {
		return 0
	}
	return int64(32 + 8*cap(s.blocks))
}

// trigram hashes the low three bytes of w, which are blurred.
func trigram(w uint32) uint32 { return w * (0x9E3779 << 8) >> (32 - hashBits) }

func trigramsOf(text string) (hashes []uint32) {
	for i := 0; i+2 < len(text); i++ {
		hashes = append(hashes, trigram(uint32(text[i])|uint32(text[i+1])<<8|uint32(text[i+2])<<16))
	}
	return hashes
}

// mayHold reports whether a text with this set of trigrams can meet the need.
func (n *need) mayHold(set []uint64) bool {
	for _, hash := range n.trigrams {
		// The place of the bit is as signer.add packs it.
		if set[int(hash>>6)&(len(set)-1)]>>(hash&7<<3|hash>>3&7)&1 == 0 {
			return false
		}
	}
	for i := range n.all {
		if !n.all[i].mayHold(set) {
			return false
		}
	}
	for i := range n.any {
		if n.any[i].mayHold(set) {
			return true
		}
	}
	return n.any == nil
}

// span is a part of a file that holds whole lines.
type span struct{ start, end int }

// candidates appends the parts of the file that may meet the need.
func (s *signature) candidates(spans []span, n *need) []span {
	start := s.start
	for rest := s.blocks; len(rest) > 0; {
		end, words := int(rest[0]>>16), int(uint16(rest[0]))
		if words == 0 || n.mayHold(rest[1:1+words]) {
			if last := len(spans) - 1; last >= 0 && spans[last].end == start && end-spans[last].start <= bufferSize {
				spans[last].end = end
			} else {
				spans = append(spans, span{start, end})
			}
		}
		start, rest = end, rest[1+words:]
	}
	return spans
}

// signer makes signatures, one at a time.
type signer struct {
	grain
	start, end int
	blocks     []uint64
	// seen has a byte for each hash, since storing one is quicker than setting a bit.
	seen [1 << hashBits]byte
}

func (s *signer) begin(start int) { s.start, s.end, s.blocks = start, start, s.blocks[:0] }

func (s *signer) finish() *signature {
	return &signature{start: s.start, blocks: slices.Clone(s.blocks)}
}

// write takes the file's next whole lines, and returns their part of the signature.
func (s *signer) write(text []byte) signature {
	start, first := s.end, len(s.blocks)
	for len(text) > 0 {
		size := len(text)
		if size > s.block+s.block/4 {
			if i := bytes.IndexByte(text[s.block:], '\n'); i >= 0 {
				size = s.block + i + 1
			}
		}
		s.add(text[:size])
		text = text[size:]
	}
	return signature{start, s.blocks[first:]}
}

func (s *signer) add(block []byte) {
	s.end += len(block)
	if hasOddFolds(block) {
		s.blocks = append(s.blocks, uint64(s.end)<<16)
		return
	}
	mark(&s.seen, block)
	var packed [len(s.seen) / 64]uint64
	for i := range packed {
		b := (*[64]byte)(s.seen[64*i:])
		packed[i] = word(b[:]) | word(b[8:])<<1 | word(b[16:])<<2 | word(b[24:])<<3 |
			word(b[32:])<<4 | word(b[40:])<<5 | word(b[48:])<<6 | word(b[56:])<<7
	}
	clear(s.seen[:])
	set := packed[:]
	for half := len(set) / 2; half > 0; half /= 2 {
		ones := 0
		for i := range half {
			ones += bits.OnesCount64(set[i] | set[half+i])
		}
		if 100*ones > s.density*64*half {
			break
		}
		for i := range half {
			set[i] |= set[half+i]
		}
		set = set[:half]
	}
	s.blocks = append(append(s.blocks, uint64(s.end)<<16|uint64(len(set))), set...)
}

func mark(seen *[1 << hashBits]byte, text []byte) {
	for ; len(text) > 8; text = text[6:] {
		w := word(text) | blur*eachByte
		seen[trigram(uint32(w))] = 1
		seen[trigram(uint32(w>>8))] = 1
		seen[trigram(uint32(w>>16))] = 1
		seen[trigram(uint32(w>>24))] = 1
		seen[trigram(uint32(w>>32))] = 1
		seen[trigram(uint32(w>>40))] = 1
	}
	for ; len(text) > 2; text = text[1:] {
		seen[trigram(uint32(text[0])|uint32(text[1])<<8|uint32(text[2])<<16|blur*0x010101)] = 1
	}
}
