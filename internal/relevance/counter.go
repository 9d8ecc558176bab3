package relevance

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unicode/utf8"
)

// counter counts the terms of one file after another. Splitting and stemming a word costs
// far more than finding it, so a table of fixed size remembers the terms of the latest words.
type counter struct {
	table []knownWord
	seed  maphash.Seed
	used  []uint32     // the places in table whose words are in this file
	seen  []occurrence // what has left the table
	terms []term       // of the word that was split last
	sorter
}

// knownWord fills one line of the processor's cache.
type knownWord struct {
	key   wordKey
	uses  uint32 // in this file, as an occurrence has them
	size  uint32
	terms [10]term
}

// wordKey is a short word's bytes, or a long word's hash beside a value that no text has.
type wordKey struct{ low, high uint64 }

const (
	keySize = 16
	// window is how many bytes are searched for words at once.
	window = 64
)

func newCounter(files int) *counter {
	return &counter{table: make([]knownWord, 256<<min(bits.Len(uint(files)), 6)), seed: maphash.MakeSeed()}
}

// addText counts the words that wordsIn would yield, and returns their number.
func (c *counter) addText(text string) (words int) {
	for text != "" {
		mask, end := wordMask(text)
		if end == 0 {
			end = wordBoundary(text, window)
			for _, word := range wordsIn(text[:end]) {
				words++
				if !isLongNumber(word) {
					c.add(word, c.keyOf(word), onceInText)
				}
			}
		}
		mask &= mask<<1 | mask>>1 // one letter is no word
		starts, ends := mask&^(mask<<1), ^mask&(mask<<1)
		words += bits.OnesCount64(starts)
		for ; starts != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			start := bits.TrailingZeros64(starts)
			word := text[start:bits.TrailingZeros64(ends)]
			switch {
			case isLongNumber(word):
			case len(word) > keySize:
				c.add(word, c.keyOf(word), onceInText)
			default:
				padded, keep := text[start:start+keySize], &keyMasks[len(word)]
				c.add(word, wordKey{load(padded) & keep.low, load(padded[8:]) & keep.high}, onceInText)
			}
		}
		text = text[end:]
	}
	return words
}

func (c *counter) addName(name string) {
	for _, word := range wordsIn(name) {
		c.add(word, c.keyOf(word), onceInName)
	}
}

// take returns the file's terms in order, and begins the next file. The list lasts until a word is added.
func (c *counter) take() []occurrence {
	for _, place := range c.used {
		c.flush(&c.table[place])
	}
	all := c.merged(c.seen)
	c.used, c.seen = c.used[:0], c.seen[:0]
	return all
}

func (c *counter) add(word string, key wordKey, uses uint32) {
	hash := (key.low ^ bits.RotateLeft64(key.high, 29)) * 0x9e3779b97f4a7c15
	place := uint32(hash>>48) & uint32(len(c.table)-1)
	known := &c.table[place]
	if known.key != key {
		c.terms = c.terms[:0]
		split(word, func(t term, _ form) { c.terms = append(c.terms, t) })
		if len(c.terms) > len(known.terms) {
			c.record(c.terms, uses)
			return
		}
		c.flush(known)
		known.key, known.size = key, uint32(copy(known.terms[:], c.terms))
	}
	if known.uses == 0 {
		c.used = append(c.used, place)
	}
	known.uses = addUses(known.uses, uses)
}

func (c *counter) flush(known *knownWord) {
	if known.uses != 0 {
		c.record(known.terms[:known.size], known.uses)
		known.uses = 0
	}
}

func (c *counter) record(terms []term, uses uint32) {
	for _, t := range terms {
		c.seen = append(c.seen, occurrence(t)<<32|occurrence(uses))
	}
}

func (c *counter) keyOf(word string) wordKey {
	if len(word) > keySize {
		return wordKey{maphash.String(c.seed, word), 1<<64 - 1}
	}
	var padded [keySize]byte
	copy(padded[:], word)
	return wordKey{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
}

// keyMasks keep, of the bytes that start with a word of each length, those of the word.
var keyMasks = func() (masks [keySize + 1]wordKey) {
	for n := range masks {
		masks[n] = wordKey{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func load(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// isLongNumber reports what would fill the index with the contents of tables.
func isLongNumber(word string) bool { return isDigit(word[0]) && (len(word) >= 6 || word[1] == 'x') }

// wordMask has a bit for each byte of a word in text[:end], which ends in no word and has a key's size of text after it.
// The end is 0 if the text is too short, or starts with an overlong word or with other than ASCII.
func wordMask(text string) (mask uint64, end int) {
	if len(text) < window+keySize {
		return 0, 0
	}
	const each, top = 0x0101010101010101, 0x8080808080808080
	// This sets the top bit of each ASCII byte that lies in a range, for eight bytes at once.
	within := func(x, first, last uint64) uint64 { return (x + (0x80-first)*each) &^ (x + (0x7f-last)*each) }
	var all uint64
	for at := 0; at < window; at += 8 {
		x := load(text[at:])
		inWord := (within(x|0x20*each, 'a', 'z') | within(x, '0', '9') | within(x, '_', '_')) & top
		mask = mask>>8 | inWord*0x02040810204081&(0xff<<56) // the product gathers the top bits
		all |= x
	}
	if all&top != 0 {
		return 0, 0
	}
	end = bits.Len64(^mask)
	return mask & (1<<end - 1), end
}

// wordBoundary returns the first offset, from one on, at which text can be cut without changing its words.
func wordBoundary(text string, from int) int {
	for at := from; at < len(text); at++ {
		if c := text[at]; c < utf8.RuneSelf && !isWordByte(c) {
			return at
		}
	}
	return len(text)
}
