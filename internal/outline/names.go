package outline

import (
	"iter"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/lang"
)

// Names yields the names that Parse finds, in no particular order. It is several times as fast,
// since it makes no signatures, and no tokens of the bodies in which nothing is listed.
func (l *Language) Names(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		buffer := declBuffers.Get().(*[]Decl)
		defer declBuffers.Put(buffer)
		decls, ok := l.parse(text, true, *buffer)
		if !ok {
			decls, _ = l.parse(text, false, *buffer)
		}
		if cap(decls) > cap(*buffer) && cap(decls) <= 1<<13 {
			*buffer = decls
		}
		for i := range decls {
			if !yield(decls[i].Name) {
				return
			}
		}
	}
}

var declBuffers = sync.Pool{New: func() any { return new([]Decl) }}

// opensBody reports that the last token is a brace which the parser is unlikely to enter.
func (lx *lexer) opensBody() bool {
	switch lx.syntax {
	case lang.Go:
		return lx.last(2) != "interface"
	case lang.C, lang.Java:
		return lx.last(2) == ")" || lx.last(2) == "="
	}
	return false
}

// skipBody makes one token of all up to the brace that closes the last one. It does nothing
// if the brackets on the way do not pair, or if it meets what only the whole lexer can read.
func (lx *lexer) skipBody() {
	before := *lx
	if !lx.findClosingBrace() {
		before.skipFrom = lx.at // so that nested blocks do not read the same text again
		*lx = before
		return
	}
	lx.tokens = append(lx.tokens, token{start: int32(before.at), end: int32(lx.at), kind: skipped})
}

var mattersInBody = func() (set [256]bool) {
	for _, c := range []byte("{}()[]\"'`/#") {
		set[c] = true
	}
	return set
}()

func (lx *lexer) findClosingBrace() bool {
	closers := append(make([]byte, 0, 64), '}')
	for src := lx.src; ; {
		at := lx.at
		for at < len(src) && !mattersInBody[src[at]] {
			at++
		}
		lx.at = at
		if at == len(src) {
			return false
		}
		switch c := src[at]; c {
		case '(':
			closers = append(closers, ')')
		case '[', '{':
			closers = append(closers, c+2) // ASCII has each closer two places on
		case ')', ']', '}':
			matches := closers[len(closers)-1] == c
			closers = closers[:len(closers)-1]
			if !matches || len(closers) == 0 {
				return matches
			}
		default:
			// C has directives, raw strings, and quotes within numbers.
			if lx.syntax == lang.C && (c == '#' || strings.IndexByte(`"'`, c) >= 0 && isWord(lx.peek(-1))) {
				return false
			}
			if lx.skipComment(c) || lx.scanLiteral(c) {
				continue
			}
		}
		lx.at++
	}
}
