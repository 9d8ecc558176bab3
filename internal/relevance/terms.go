package relevance

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/words"
)

// term is the hash of a stem. The index holds no words, which keeps it small.
type term uint32

// maxWord leaves out hashes and encoded data.
const maxWord = 64

func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }

func isWordByte(c byte) bool { return isLower(c|0x20) || isDigit(c) || c == '_' }

// wordsIn yields the identifiers and words of text with their offsets. In scripts
// that are written without spaces, each pair of characters is a word.
func wordsIn(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			start, step := at, 1
			for at < len(text) {
				if c := text[at]; isWordByte(c) {
					at++
					continue
				} else if c < utf8.RuneSelf {
					break
				}
				r, size := utf8.DecodeRuneInString(text[at:])
				if unspaced(r) && at == start {
					if next, more := utf8.DecodeRuneInString(text[at+size:]); unspaced(next) && !yield(at, text[at:at+size+more]) {
						return
					}
				}
				if unspaced(r) || !unicode.IsLetter(r) && !unicode.IsMark(r) {
					step = size
					break
				}
				at += size
			}
			if at == start {
				at += step
			} else if at-start > 1 && at-start <= maxWord && !yield(start, text[start:at]) {
				return
			}
		}
	}
}

func unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// form is how a term relates to the word that it came from.
type form uint8

const (
	part  form = iota // "http" in parseHTTPHeader, or a plain word
	pair              // "httpheader"
	whole             // "parsehttpheader"
)

// split yields a word's terms. Parts are joined without a mark, so that
// readFile, read_file and readfile are one term.
func split(word string, yield func(term, form)) {
	var letters [2 * maxWord]byte
	var cuts [2*maxWord + 1]uint8
	if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsUpper(r) }) {
		word = strings.ToLower(word)
	}
	size, parts := 0, 0
	for i := 0; i < len(word) && size < len(letters); i++ {
		c := word[i]
		if c == '_' {
			continue
		}
		if size == 0 || words.StartsPart(word, i) {
			cuts[parts], parts = uint8(size), parts+1
		}
		if isUpper(c) {
			c |= 0x20
		}
		letters[size], size = c, size+1
	}
	cuts[parts] = uint8(size)
	for i := range parts {
		if text := letters[cuts[i]:cuts[i+1]]; len(text) > 1 {
			yield(termOf(text), part)
		}
		if parts > 2 && i > 0 {
			yield(termOf(letters[cuts[i-1]:cuts[i+1]]), pair)
		}
	}
	if parts > 1 {
		yield(termOf(letters[:size]), whole)
	}
}

// joined returns the term of words that are written as one.
func joined(text string) term {
	return termOf(slices.DeleteFunc([]byte(strings.ToLower(text)), func(c byte) bool { return c == '_' }))
}

func termOf(lower []byte) term {
	hash := uint32(2166136261)
	for _, c := range lower[:stem(lower)] {
		hash = (hash ^ uint32(c)) * 16777619
	}
	return term((hash ^ hash>>15) * 0x85ebca6b) // spread evenly, as document.count expects
}

// stem returns how much of an English word its other forms share.
func stem(word []byte) int {
	n := len(word)
	strip := func(keep int, suffixes ...string) {
		for _, s := range suffixes {
			if word[n-1] == s[len(s)-1] && n-len(s) >= keep && string(word[n-len(s):n]) == s {
				n -= len(s)
				return
			}
		}
	}
	if n < 4 {
		return n
	}
	if word[n-1] == 's' && word[n-2] != 's' && word[n-2] != 'u' {
		n--
	}
	switch word[n-1] {
	case 'y', 't', 'e':
		strip(5, "ability", "ment", "able", "ly")
	case 'g', 'd':
		strip(3, "ing", "ed")
	case 'r':
		strip(4, "er", "or")
	}
	switch word[n-1] {
	case 'n':
		strip(4, "ization", "isation", "ication", "ation", "ion")
	case 'e':
		strip(4, "icate", "ize", "ise", "ate")
	case 't', 'z':
		strip(4, "icat", "iz", "at")
	}
	if c := word[n-1]; c == 'e' || c == 'y' || c == 'i' {
		strip(3, "ie", "e", "y", "i")
	}
	if n > 3 && word[n-1] == word[n-2] && isLower(word[n-1]) {
		n--
	}
	return n
}

// termsOf yields every term of a text.
func termsOf(text string, yield func(term, form)) {
	for _, word := range wordsIn(text) {
		split(word, yield)
	}
}
