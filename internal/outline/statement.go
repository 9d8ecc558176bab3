package outline

import (
	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/words"
)

// blockKind is the kind of block that a statement is in.
type blockKind uint8

const (
	inFile blockKind = iota
	inType
	inObject
	inFunction
)

type scope struct {
	blockKind
	depth   int // declarations around
	nesting int // blocks around
}

func (s scope) child(in blockKind) scope { return scope{in, s.depth + 1, s.nesting + 1} }

// through is for a block that is not itself a declaration.
func (s scope) through(in blockKind) scope { return scope{in, s.depth, s.nesting + 1} }

// statement is a run of tokens. Its head follows its decorators and attributes.
type statement struct {
	from, head, to int
	scope
}

// block finds the declarations among the statements of a language with braces.
func (p *parser) block(from, to int, in scope) {
	for i := from; i < to && in.nesting < maxNesting; {
		if skip := p.filler(i); skip > i {
			i = skip
			continue
		}
		s := statement{from: i, head: p.skipAttributes(i, to), scope: in}
		if s.head >= to {
			return
		}
		s.to = p.statementEnd(s, to)
		switch p.syntax {
		case lang.Go:
			p.goStatement(s)
		case lang.TypeScript:
			p.scriptStatement(s)
		case lang.C, lang.Java, lang.CSharp:
			p.typedStatement(s)
		default:
			p.keywordStatement(s)
		}
		i = s.to
	}
}

// inside reads the block that token open begins, if that is a group.
func (p *parser) inside(open int, in scope) {
	if p.is(open, opener) {
		p.block(open+1, p.next(open), in)
	}
}

// declare records s, with a signature that ends before the token stop.
func (p *parser) declare(s statement, name string, stop int) {
	p.add(name, p.signature(s.head, min(stop, s.to)), s.from, s.to, s.depth)
}

// filler steps over what lies between statements.
func (p *parser) filler(i int) int {
	text := p.text(i)
	switch {
	case p.is(i, closer), text == ";", text == ",":
		return i + 1
	case p.syntax == lang.Rust && text == "#" && p.text(i+1) == "!":
		return p.next(i + 2)
	case p.syntax != lang.C || !p.is(i, word):
	case p.text(i+1) == ":" && words.OneOf(text, "public", "private", "protected", "signals", "Q_SIGNALS"):
		return i + 2
	case p.text(i+2) == ":" && words.OneOf(p.text(i+1), "slots", "Q_SLOTS"):
		return i + 3
	case !isMacro(text):
	case p.text(i+1) == "(":
		if after := p.next(i + 1); p.startsLine(after) && p.is(after, word) {
			return after
		}
	case words.OneOf(p.text(i+1), "public", "private", "protected", "namespace", "template", "typedef", "using") ||
		p.startsLine(i+1) && (isMacro(p.text(i+1)) || words.OneOf(p.text(i+1), "class", "struct", "enum", "extern", "static")):
		return i + 1
	}
	return i
}

// isMacro reports a name in capitals.
func isMacro(name string) bool {
	for _, c := range []byte(name) {
		if c-'A' >= 26 && c != '_' && !isDigit(c) {
			return false
		}
	}
	return len(name) > 2
}

func (p *parser) skipAttributes(i, to int) int {
	for i < to {
		switch text := p.text(i); {
		case text == "@" && p.text(i+1) != "interface":
			for i += 2; p.text(i) == "." || p.syntax == lang.Kotlin && p.text(i) == ":"; {
				i += 2
			}
			if p.text(i) == "(" && !p.startsLine(i) {
				i = p.next(i)
			}
		case text == "#" && p.text(i+1) == "[":
			i = p.next(i + 1)
		case text == "[" && (p.syntax == lang.CSharp || p.syntax == lang.C):
			i = p.next(i)
		default:
			return i
		}
	}
	return to
}

func (p *parser) statementEnd(s statement, to int) int {
	angles := 0 // since a type's arguments may hold commas and line breaks
	for i := s.head; i < to; i = p.next(i) {
		text, next := p.text(i), p.next(i)
		switch {
		case p.is(i, closer):
			return max(i, s.head+1)
		case text == ";", text == "," && s.blockKind == inObject && angles == 0, next >= to:
			return min(next, to)
		case text == "<" && (p.tokens[i].end == p.tokens[next].start || p.startsLine(next)):
			angles++
		case text == ">":
			angles = max(angles-1, 0)
		case text == "{" && angles == 0 && p.endsAtBrace(s, i, next):
			return next
		}
		if p.endsAtLine() && p.startsLine(next) && !p.continues(next-1, next, angles > 0) {
			return next
		}
	}
	return to
}

// endsAtBrace reports that a statement ends with the block that opens at open.
func (p *parser) endsAtBrace(s statement, open, next int) bool {
	text := p.text(next)
	switch {
	case p.syntax == lang.Go:
		return false
	case !p.is(next, word):
		return words.OneOf(text, "#", "@", "~", "::") || p.startsLine(next) && words.OneOf(text, "[", "<", "(")
	case p.syntax == lang.C:
		// As in "struct { … } name;".
		if first := p.text(s.head); first == "typedef" {
			return false
		} else if first == "namespace" || p.text(open-1) == ")" || p.is(open-1, literal) {
			return true
		}
		return p.startsLine(next) || !words.OneOf(p.text(next+1), ";", ",", "=", "[")
	}
	return !words.OneOf(text, "else", "catch", "finally", "as", "from", "satisfies", "extends", "in", "instanceof")
}

// continues reports that a statement goes on over the line break between two tokens.
func (p *parser) continues(last, next int, inAngles bool) bool {
	before, after := p.text(last), p.text(next)
	switch {
	case p.is(last, symbol) && !words.OneOf(before, "++", "--", ">", "!", "?", "*"):
		return true
	case (before == "?" || before == "*") && (p.syntax == lang.TypeScript || p.syntax == lang.Go):
		return true // elsewhere they end a nullable type or an import
	case p.syntax == lang.Go:
		return false
	case p.is(next, symbol):
		return !words.OneOf(after, "@", "#", "*", "++", "--", "!", "~", "<", ";") || inAngles && after != "@" && after != ";"
	}
	return after == "{" || words.OneOf(after, "extends", "implements", "where", "else", "catch", "finally") && !words.OneOf(p.text(next+1), ":", "(", "?") ||
		words.OneOf(before, "extends", "implements", "keyof", "new")
}

// skipAngles steps over type parameters at i.
func (p *parser) skipAngles(i, to int) int {
	if p.text(i) != "<" {
		return i
	}
	for depth := 0; i < to; i = p.next(i) {
		if text := p.text(i); text == "<" {
			depth++
		} else if text == ">" {
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return to
}

// body returns the brace that opens a statement's last block, or its end if it does not end in one.
func (p *parser) body(s statement) int {
	for i := s.head; i < s.to; i = p.next(i) {
		if next := p.next(i); p.text(i) == "{" && (next >= s.to || next == s.to-1 && p.is(next, symbol)) {
			return i
		}
	}
	return s.to
}
