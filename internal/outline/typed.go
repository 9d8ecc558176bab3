package outline

import (
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/words"
)

// typedStatement reads the languages in which a type comes before the name: C, C++, Java and C#.
func (p *parser) typedStatement(s statement) {
	first := p.text(s.head)
	switch {
	case first == "{" && p.syntax == lang.C:
		p.oldStyleBody(s)
		return
	case first == "extern" && p.is(s.head+1, literal) && p.text(s.head+2) == "{":
		p.inside(s.head+2, s.through(s.blockKind))
		return
	case first == "using" && p.text(s.head+2) == "=":
		p.declare(s, p.text(s.head+1), s.head+2)
		return
	case slices.Contains(notDeclarations, first):
		return
	}
	h := p.readHead(s)
	body := s.to
	if p.text(h.stop) == "{" && h.stop < s.to {
		body = h.stop
	}
	switch {
	case h.aggregate >= 0 && (h.function < 0 || p.syntax != lang.C || isMacro(p.text(h.function)) && !p.is(h.aggregate+2, word)) &&
		(body < s.to || p.syntax != lang.C):
		p.aggregate(s, h.aggregate, body)
	case first == "typedef":
		p.declare(s, p.declarator(s.head, s.to), s.to)
	case h.function >= 0:
		p.function(s, h)
	case p.syntax == lang.CSharp && s.blockKind == inType && words.OneOf(p.text(h.stop), "{", "=>") && p.is(h.stop-1, word) && h.stop > s.head+1:
		p.declare(s, p.text(h.stop-1), h.stop) // a property
	case p.syntax == lang.C && s.blockKind == inFile && h.stop > s.head+1 && (h.aggregate < 0 || h.stop > h.aggregate+2) && p.is(s.head, word):
		if name := p.declarator(s.head+1, h.stop); name != "" {
			p.declare(s, name, h.stop)
		}
	}
}

// head is what comes before a statement's body or value.
type head struct {
	aggregate int // the keyword, such as class, or -1
	function  int // the name before the parameters, or -1
	params    int
	stop      int
}

func (p *parser) readHead(s statement) head {
	h := head{aggregate: -1, function: -1}
	keywords := []string{"class", "struct", "union", "enum", "namespace"}
	if p.syntax != lang.C {
		keywords = []string{"class", "struct", "enum", "namespace", "interface", "record"}
	}
	settled := false // the name is not that of a macro, which another may follow
	for h.stop = s.head; h.stop < s.to; h.stop = p.skipAngles(p.next(h.stop), s.to) {
		switch i, text := h.stop, p.text(h.stop); {
		case text == "{" || text == "=" || text == ";" || text == "=>" || text == ":" && h.function >= 0 && h.aggregate < 0:
			return h
		case text == "@" && p.text(i+1) != "interface":
			h.stop = p.skipAttributes(i, s.to) - 1
		case settled || !p.is(i, word):
		case text == "operator" && p.syntax != lang.Java:
			h.params = p.find(i+2, min(i+12, s.to), "(")
			if h.params < s.to && p.text(h.params) == "(" {
				h.function, h.stop, settled = i, h.params, true
			}
		case h.aggregate < 0 && slices.Contains(keywords, text) && p.text(i+1) != "(":
			h.aggregate = i
		default:
			params := p.skipAngles(i+1, min(i+64, s.to))
			if params < s.to && p.text(params) == "(" && !words.OneOf(p.text(params+1), "*", "^") && !slices.Contains(notFunctions, text) &&
				(p.syntax != lang.CSharp || !words.OneOf(text, "public", "private", "protected", "internal", "static", "async")) {
				h.function, h.params, settled = i, params, !isMacro(text)
			}
		}
	}
	h.stop = s.to
	return h
}

var notDeclarations = strings.Fields("using import package return static_assert _Static_assert if for foreach while switch try else do await")

var notFunctions = strings.Fields("__attribute__ __attribute __declspec alignas _Alignas decltype typeof __typeof__ noexcept throw requires " +
	"explicit asm __asm__ void int char sizeof _Atomic")

func (p *parser) function(s statement, h head) {
	name := p.text(h.function)
	switch {
	case name == "operator":
		name = p.join(h.function, h.params)
	case p.text(h.function-1) == "~":
		name = "~" + name
	case p.syntax != lang.C && (p.text(h.function-1) == "." && s.blockKind == inFile || p.text(p.next(h.params)) == ","):
		return // a call, or the constants of an enum
	case h.function == s.head && p.text(h.stop) != "{" && p.text(h.stop) != ":" && (p.syntax != lang.C || s.blockKind == inFile || isMacro(name)):
		return // a call of a macro
	}
	p.declare(s, name, h.stop)
}

func (p *parser) aggregate(s statement, keyword, body int) {
	name := ""
	for i := keyword + 1; i < body && !words.OneOf(p.text(i), ":", "<", "final", "extends", "implements", "permits", "where", ";"); i = p.next(i) {
		if p.is(i, word) && p.text(i+1) != "(" || p.is(i, word) && p.syntax != lang.C {
			name = p.text(i)
		}
	}
	signature := p.signature(s.head, body)
	if after := p.next(body); after < s.to && (name == "" || p.text(s.head) == "typedef") {
		if alias := p.declarator(after, p.find(after, s.to, "=", ",")); alias != "" {
			name, signature = alias, clip(signature+" {…} "+alias)
		}
	}
	if name == "" {
		name = p.text(keyword)
	}
	p.add(name, signature, s.from, s.to, s.depth)
	switch text := p.text(keyword); {
	case body == s.to:
	case text == "namespace":
		p.inside(body, s.child(inFile))
	case text != "enum":
		p.inside(body, s.child(inType))
	case p.syntax == lang.Java:
		p.block(p.find(body+1, p.next(body), ";"), p.next(body), s.child(inType))
	}
}

// declarator returns the name that a variable or typedef declares, or "".
func (p *parser) declarator(from, to int) string {
	name := ""
	for i := from; i < to; i = p.skipAngles(p.next(i), to) {
		switch text := p.text(i); {
		case text == "(" && words.OneOf(p.text(i+1), "*", "^"), text == "(" && p.text(p.next(i)) == "(":
			for j := i + 1; j < p.next(i) && p.text(j) != "("; j++ {
				if p.is(j, word) {
					name = p.text(j)
				}
			}
			return name
		case text == "[" || text == ",":
			return name
		case p.is(i, word) && !slices.Contains(notFunctions, text):
			name = text
		}
	}
	return name
}

// oldStyleBody joins a block to the function whose parameters were declared between them.
func (p *parser) oldStyleBody(s statement) {
	for i := len(p.decls) - 1; i >= max(0, len(p.decls)-16) && p.decls[i].Depth == s.depth && p.text(s.from-1) == ";"; i-- {
		p.needsWholeParse = p.namesOnly
		if d := &p.decls[i]; strings.Contains(d.Signature, d.Name+"(") {
			d.End, p.decls = p.line(p.tokens[s.to-1].end-1), p.decls[:i+1]
			return
		}
	}
}
