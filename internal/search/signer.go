package search

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// minColumn keeps a few short files from being dealt line by line.
	minColumn = 256
	minPlane  = 64
)

// grain trades a signature's size against how much it rules out.
type grain struct {
	// column is about the most text that one column stands for. A whole large
	// file would hold nearly every gram.
	column int
	// density is the share of set bits, in hundredths, up to which a plane is halved.
	density int
}

// grainFor keeps the signatures of a tree of so many bytes within maxIndex: they
// take about an eighth, a sixteenth or a twenty-fifth of its source.
func grainFor(total int64) grain {
	switch {
	case total < 256<<20:
		return grain{8 << 10, 25}
	case total < 1<<30:
		return grain{16 << 10, 40}
	}
	return grain{24 << 10, 55}
}

// signer makes signatures, one at a time.
type signer struct {
	grain
	made signature
	// columnSize is the text that fills a column, and filled how much the column in hand has.
	columnSize, column, filled int
	// file is the one in hand, and end where its next text begins.
	file, end int
	// plane holds the column in hand and those before it.
	plane [1 << hashBits]byte
	// seen is a plane of the column in hand alone, since storing a byte is quicker than adding a bit to one.
	seen [1 << hashBits]byte
}

// begin starts a signature of about so many bytes, and sizes the columns to fill whole planes.
func (s *signer) begin(g grain, size int) {
	planes := size/(planeColumns*g.column) + 1
	s.grain, s.columnSize = g, max(size/(planeColumns*planes)+1, min(minColumn, g.column))
	s.made = signature{planes: s.made.planes[:0], blocks: s.made.blocks[:0]}
	s.column, s.filled = 0, 0
	// A panic may have left the last signature unfinished.
	clear(s.plane[:])
	clear(s.seen[:])
}

// beginFile turns to a file whose text begins at start, after any BOM.
func (s *signer) beginFile(file, start int) { s.file, s.end = file, start }

// write takes a block from the file's next whole lines, and returns its size, and whether it took several columns.
func (s *signer) write(text []byte) (size int, isCut bool) {
	if s.filled >= s.columnSize {
		s.endColumn()
	}
	room := s.columnSize - s.filled
	if len(text) > room {
		_, end := lineAround(text, room-1, room-1)
		text = text[:end]
	}
	if hasOddFolds(text) {
		s.made.oddFolds |= 1 << s.file
	}
	b := block{start: uint32(s.end), end: uint32(s.end + len(text)), file: uint8(s.file)}
	s.end += len(text)
	rest := text
	// In one column, a very long line would hold nearly every gram, and every search would read it.
	for len(rest) > 2*s.grain.column+maxGramText {
		s.made.cutsLines = true
		s.add(b, rest[:s.grain.column+maxGramText])
		s.endColumn()
		rest = rest[s.grain.column:]
	}
	s.add(b, rest)
	return len(text), len(rest) < len(text)
}

// add puts text, which is b or a part of it, in the column in hand.
func (s *signer) add(b block, text []byte) {
	mark(&s.seen, text, 1<<(s.column%planeColumns))
	b.column = uint16(s.column)
	s.made.blocks = append(s.made.blocks, b)
	s.filled += len(text)
}

// mayMatch reports whether the block last written, if it is in one column, may hold a match.
func (s *signer) mayMatch(p *Pattern) bool {
	return p.need.columns(s.seen[:]) != 0 || p.folds && s.made.oddFolds.has(s.file)
}

// endFile says that the file has been written whole.
func (s *signer) endFile(file int) {
	s.made.tried |= 1 << file
	s.made.signed |= 1 << file
}

// refuse says that the file cannot be signed, so that no search tries again.
func (s *signer) refuse(file int) { s.made.tried |= 1 << file }

// finish returns the signature, or nil if it tells of no file. The blocks of a file that was not ended are left out.
func (s *signer) finish() *signature {
	if s.filled > 0 {
		s.endColumn()
	}
	if s.column%planeColumns != 0 {
		s.endPlane(s.column % planeColumns)
	}
	defer clear(s.made.planes)
	if s.made.tried == 0 {
		return nil
	}
	made := s.made
	made.blocks = slices.Clone(slices.DeleteFunc(made.blocks, func(b block) bool { return !made.signed.has(int(b.file)) }))
	made.planes = nil
	if len(made.blocks) > 0 {
		made.planes = slices.Clone(s.made.planes)
	}
	return &made
}

func (s *signer) endColumn() {
	subtle.XORBytes(s.plane[:], s.plane[:], s.seen[:]) // an OR, since the plane lacks this bit so far
	clear(s.seen[:])
	s.column++
	s.filled = 0
	if s.column%planeColumns == 0 {
		s.endPlane(planeColumns)
	}
}

// endPlane keeps the plane, halved for as long as it stays sparse.
func (s *signer) endPlane(columns int) {
	p := s.plane[:]
	for len(p) > minPlane {
		low, high := p[:len(p)/2], p[len(p)/2:]
		// Hashes spread evenly, so the start stands for the whole.
		sample, ones := min(len(low), 512), 0
		for i := 0; i < sample; i += 8 {
			ones += bits.OnesCount64(word(low[i:]) | word(high[i:]))
		}
		if 100*ones > s.density*columns*sample {
			break
		}
		for i := 0; i < len(low); i += 8 {
			binary.LittleEndian.PutUint64(low[i:i+8:i+8], word(low[i:i+8:i+8])|word(high[i:i+8:i+8]))
		}
		p = low
	}
	s.made.planes = append(s.made.planes, bytes.Clone(p))
	clear(s.plane[:])
}

// mark stores bit for each gram of text. Most of the time of signing is spent here.
func mark(seen *[1 << hashBits]byte, text []byte, bit byte) {
	const eightGrams = 8 + gramSize - 1
	i := 0
	for ; i+eightGrams <= len(text); i += 8 {
		t := text[i : i+eightGrams : i+eightGrams]
		seen[hashGram(t[0:])] = bit
		seen[hashGram(t[1:])] = bit
		seen[hashGram(t[2:])] = bit
		seen[hashGram(t[3:])] = bit
		seen[hashGram(t[4:])] = bit
		seen[hashGram(t[5:])] = bit
		seen[hashGram(t[6:])] = bit
		seen[hashGram(t[7:])] = bit
	}
	for ; i+gramSize <= len(text); i++ {
		seen[hashGram(text[i:])] = bit
	}
}
