// Package outline finds a source file's declarations and their lines. It reads
// tokens and brackets, not a grammar, so it takes linear time and still answers
// for code that does not compile.
package outline

import (
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/snip"
)

// MaxSize is the largest text that has an outline.
const MaxSize = 8 << 20

const (
	// maxNesting bounds recursion. What lies deeper is not listed.
	maxNesting   = 100
	maxSignature = 140
)

// Decl is a declaration or a heading.
type Decl struct {
	Name string
	// Signature is its head on one line, without its body or value.
	Signature string
	// Start and End count from 1 and are inclusive. They take in decorators and
	// attributes, but not comments above.
	Start, End int
	// Depth is the number of declarations around it.
	Depth int
}

// Parse returns the declarations of text in order, each before those within it.
// A nil Language finds none.
func (l *Language) Parse(text string) []Decl {
	decls, _ := l.parse(text, false, nil)
	return decls
}

// parse may use the room in buffer. With namesOnly, it gives declarations of which
// only the names are right, and fails if even those take a whole parse.
func (l *Language) parse(text string, namesOnly bool, buffer []Decl) (_ []Decl, ok bool) {
	if l == nil || len(text) > MaxSize {
		return nil, true
	}
	if l.syntax == lang.Markdown {
		return headings(text), true
	}
	lx, release := lexPooled(l, text, namesOnly)
	defer release()
	p := &parser{Language: l, src: text, tokens: lx.tokens, decls: buffer[:0], namesOnly: namesOnly}
	if !namesOnly || l.syntax == lang.TypeScript { // there, a value's length decides whether it is listed
		p.lines = lineStarts(text)
	}
	if l.syntax == lang.Ruby {
		p.markBlocks()
	}
	if !p.pair(false) {
		if namesOnly {
			return nil, false
		}
		p.pair(true)
	}
	switch l.syntax {
	case lang.Python:
		p.indented()
	case lang.Ruby:
		p.rubyBlock(0, len(p.tokens), 0, 0)
	default:
		p.block(0, len(p.tokens), scope{})
	}
	p.addMacros(lx.macros)
	return p.decls, !p.needsWholeParse
}

// tokenBuffers saves most of the garbage of indexing a whole tree.
var tokenBuffers sync.Pool

// lexPooled reads text into tokens that last until release is called.
func lexPooled(l *Language, text string, skipBodies bool) (lx *lexer, release func()) {
	buffer, _ := tokenBuffers.Get().(*[]token)
	if buffer == nil {
		buffer = new([]token)
	}
	lx = lex(l, text, slices.Grow((*buffer)[:0], len(text)/5), skipBodies)
	*buffer = lx.tokens
	return lx, func() {
		if cap(*buffer) <= 1<<18 {
			tokenBuffers.Put(buffer)
		}
	}
}

type parser struct {
	*Language
	src    string
	tokens []token
	lines  []int32
	decls  []Decl

	namesOnly bool
	// needsWholeParse says that the parser has asked for something that namesOnly leaves out.
	needsWholeParse bool
}

func lineStarts(text string) []int32 {
	starts := make([]int32, 1, strings.Count(text, "\n")+1)
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '\n')
		at += i + 1
		if i < 0 || at == len(text) {
			return starts
		}
		starts = append(starts, int32(at))
	}
}

func (p *parser) line(offset int32) int {
	i, _ := slices.BinarySearch(p.lines, offset+1)
	return i
}

// text returns token i, or "" if there is none.
func (p *parser) text(i int) string {
	if i < 0 || i >= len(p.tokens) {
		return ""
	}
	t := &p.tokens[i]
	if t.kind == skipped {
		p.needsWholeParse = true
		return ";"
	}
	return p.src[t.start:t.end]
}

func (p *parser) is(i int, k kind) bool { return i >= 0 && i < len(p.tokens) && p.tokens[i].kind == k }

// startsLine is also true at the end of the text.
func (p *parser) startsLine(i int) bool { return i >= len(p.tokens) || p.tokens[i].first }

// next steps over token i, or over the whole group that it opens.
func (p *parser) next(i int) int {
	if i >= len(p.tokens) {
		return i + 1
	}
	return int(p.tokens[i].mate) + 1
}

// find returns the first of the wanted tokens outside any group, or to.
func (p *parser) find(from, to int, wanted ...string) int {
	for i := from; i < to; i = p.next(i) {
		if slices.Contains(wanted, p.text(i)) {
			return i
		}
	}
	return to
}

// join returns tokens on one line, without the comments between them.
func (p *parser) join(from, to int) string {
	var out strings.Builder
	for i := from; i < min(to, len(p.tokens)) && out.Len() <= maxSignature; i++ {
		text := p.text(i)
		if p.tokens[i].kind == literal {
			text = strings.Join(strings.Fields(text[:min(len(text), 2*maxSignature)]), " ")
		}
		switch {
		case text == "," && p.text(i+1) == ")", text == ";" && i == to-1:
			continue
		case i > from && p.tokens[i].start > p.tokens[i-1].end && text != ")" && p.text(i-1) != "(":
			out.WriteByte(' ')
		}
		out.WriteString(text)
	}
	return clip(out.String())
}

// signature is join for what Names does not need.
func (p *parser) signature(from, to int) string {
	if p.namesOnly {
		return ""
	}
	return p.join(from, to)
}

func clip(text string) string { return snip.Marked(text, maxSignature) }

// add records a declaration that covers the tokens from one to before another.
func (p *parser) add(name, signature string, from, to, depth int) {
	last := p.tokens[max(from, min(to, len(p.tokens))-1)]
	p.decls = append(p.decls, Decl{clip(name), signature, p.line(p.tokens[from].start), p.line(last.end - 1), depth})
}

// addMacros puts the macros in their places among the other declarations.
func (p *parser) addMacros(macros []macro) {
	if len(macros) == 0 {
		return
	}
	if p.namesOnly {
		p.decls = slices.Grow(p.decls, len(macros))
		for _, m := range macros {
			p.decls = append(p.decls, Decl{Name: clip(m.name)})
		}
		return
	}
	rest, all := p.decls, make([]Decl, 0, len(p.decls)+len(macros))
	var ends []int // of the declarations that are open
	for _, m := range macros {
		d := Decl{Name: clip(m.name), Signature: clip("#define " + m.head), Start: p.line(m.start), End: p.line(m.end - 1)}
		for ; len(rest) > 0 && rest[0].Start <= d.Start; rest = rest[1:] {
			all, ends = append(all, rest[0]), append(ends[:min(len(ends), rest[0].Depth)], rest[0].End)
		}
		for len(ends) > 0 && ends[len(ends)-1] < d.End {
			ends = ends[:len(ends)-1]
		}
		d.Depth = len(ends)
		all = append(all, d)
	}
	p.decls = append(all, rest...)
}
