package search

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// extent is what every match fills: a run of at least length bytes, all from the alphabet.
// It rules out most places of a short needle, such as the dash of \d{4}-\d{2}, in a few steps.
type extent struct {
	length   int
	alphabet [256]bool
}

func extentOf(re *syntax.Regexp) extent {
	var e extent
	e.length = e.add(re)
	e.alphabet['\n'] = false
	return e
}

// add puts the bytes that re can match in the alphabet, and returns the fewest characters that it matches.
func (e *extent) add(re *syntax.Regexp) (length int) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			e.addRange(r, r)
			for other := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
				e.addRange(other, other)
			}
		}
		return len(re.Rune)
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			e.addRange(re.Rune[i], re.Rune[i+1])
		}
		return 1
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		e.addRange(0, unicode.MaxRune)
		return 1
	case syntax.OpAlternate:
		length = e.add(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			length = min(length, e.add(sub))
		}
		return length
	}
	for _, sub := range re.Sub {
		length += e.add(sub)
	}
	switch re.Op {
	case syntax.OpStar, syntax.OpQuest:
		return 0
	case syntax.OpRepeat:
		return length * re.Min
	}
	return length
}

// addRange takes all bytes outside ASCII for any such character.
func (e *extent) addRange(low, high rune) {
	for r := low; r <= min(high, utf8.RuneSelf-1); r++ {
		e.alphabet[r] = true
	}
	if high >= utf8.RuneSelf && !e.alphabet[utf8.RuneSelf] {
		for b := utf8.RuneSelf; b < len(e.alphabet); b++ {
			e.alphabet[b] = true
		}
	}
}

// fits reports whether a match could cover text[at].
func (e *extent) fits(text []byte, at int) bool {
	start, end := at, at
	for end < len(text) && end-start < e.length && e.alphabet[text[end]] {
		end++
	}
	for start > 0 && end-start < e.length && e.alphabet[text[start-1]] {
		start--
	}
	return end-start >= e.length
}
