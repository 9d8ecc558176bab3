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
	// A word has the same place in both. The first is read for every word, so it is kept small.
	words []countedWord
	terms []wordTerms

	seed    maphash.Seed
	used    []uint32     // the places of this file's words
	seen    []occurrence // what has left the table
	scratch []term
	sorter
}

type countedWord struct {
	key  uint64 // a hash of the word, which is too wide to be shared
	uses uint32 // in this file, as an occurrence has them
	size uint32 // how many terms it has
}

// wordTerms has room for a name of five parts. A longer one is split each time.
type wordTerms [10]term

const (
	// shortWord is the longest word whose key is made without a loop.
	shortWord = 16
	// window is how many bytes are searched for words at once.
	window = 64
)

func newCounter(files int) *counter {
	size := 256 << min(bits.Len(uint(files)), 6)
	return &counter{words: make([]countedWord, size), terms: make([]wordTerms, size), seed: maphash.MakeSeed()}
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
			case len(word) > shortWord:
				c.add(word, c.keyOf(word), onceInText)
			default:
				padded, keep := text[start:start+shortWord], &wordMasks[len(word)]
				c.add(word, shortKey(load(padded)&keep[0], load(padded[8:])&keep[1]), onceInText)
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
		c.flush(place)
	}
	all := c.merged(c.seen)
	c.used, c.seen = c.used[:0], c.seen[:0]
	return all
}

func (c *counter) add(word string, key uint64, uses uint32) {
	place := uint32(key>>48) & uint32(len(c.words)-1)
	w := &c.words[place]
	if w.key != key {
		terms := c.split(word)
		if len(terms) > len(wordTerms{}) {
			c.record(terms, uses)
			return
		}
		c.flush(place)
		w.key, w.size = key, uint32(copy(c.terms[place][:], terms))
	}
	// The place stays only at the word's first use. Written so, that needs no branch, which could not be predicted.
	used := append(c.used, place)
	size := len(used)
	if w.uses != 0 {
		size--
	}
	c.used = used[:size]
	w.uses = addUses(w.uses, uses)
}

func (c *counter) split(word string) []term {
	c.scratch = c.scratch[:0]
	split(word, func(t term, _ form) { c.scratch = append(c.scratch, t) })
	return c.scratch
}

func (c *counter) flush(place uint32) {
	if w := &c.words[place]; w.uses != 0 {
		c.record(c.terms[place][:w.size], w.uses)
		w.uses = 0
	}
}

func (c *counter) record(terms []term, uses uint32) {
	for _, t := range terms {
		c.seen = append(c.seen, occurrence(t)<<32|occurrence(uses))
	}
}

func (c *counter) keyOf(word string) uint64 {
	if len(word) > shortWord {
		return maphash.String(c.seed, word)
	}
	var padded [shortWord]byte
	copy(padded[:], word)
	return shortKey(binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]))
}

// shortKey hashes the two halves of a word that is padded with zeros.
func shortKey(first, second uint64) uint64 {
	high, low := bits.Mul64(second, 0xbf58476d1ce4e5b9)
	return (first ^ high ^ low) * 0x9e3779b97f4a7c15
}

// wordMasks keep, of the two halves that start with a word of each length, the bytes of the word.
var wordMasks = func() (masks [shortWord + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func load(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// isLongNumber reports what would fill the index with the contents of tables.
func isLongNumber(word string) bool { return isDigit(word[0]) && (len(word) >= 6 || word[1] == 'x') }

// wordMask has a bit for each byte of a word in text[:end], which ends in no word and has shortWord bytes after it.
// The end is 0 if the text is too short, or starts with an overlong word or with other than ASCII.
func wordMask(text string) (mask uint64, end int) {
	if len(text) < window+shortWord {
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
