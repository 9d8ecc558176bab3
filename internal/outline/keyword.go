package outline

import (
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/words"
)

func (p *parser) goStatement(s statement) {
	switch keyword, next := p.text(s.head), s.head+1; {
	case s.blockKind == inType:
		if p.is(s.head, word) && p.text(next) == "(" && next < s.to {
			p.declare(s, keyword, s.to)
		}
	case keyword == "func":
		if p.text(next) == "(" {
			next = p.next(next)
		}
		if next < s.to && p.is(next, word) {
			p.declare(s, p.text(next), p.body(s))
		}
	case keyword != "type" && keyword != "var" && keyword != "const" || next >= s.to:
	case p.text(next) == "(":
		for i, end := next+1, p.next(next); i < end; {
			spec := statement{i, i, 0, s.scope}
			spec.to = p.statementEnd(spec, end)
			p.goSpec(keyword, spec)
			i = spec.to
		}
	default:
		s.head = next
		p.goSpec(keyword, s)
	}
}

func (p *parser) goSpec(keyword string, s statement) {
	name := p.text(s.head)
	if !p.is(s.head, word) || name == "_" {
		return
	}
	stop := p.body(s)
	if keyword != "type" {
		stop = p.find(s.head, stop, "=")
	}
	p.add(name, keyword+" "+p.signature(s.head, stop), s.from, s.to, s.depth)
	if stop < s.to && p.text(stop-1) == "interface" {
		p.inside(stop, s.child(inType))
	}
}

// declarationKeywords are a language's words that begin a declaration.
type declarationKeywords struct {
	containers []string // begin one with others inside
	leaves     []string // begin one without
	values     []string // begin one that counts only outside types
	modifiers  []string // may come first
}

var keywordsOf = map[lang.Syntax]declarationKeywords{
	lang.Rust: {
		containers: strings.Fields("mod trait impl"), leaves: strings.Fields("fn struct enum union type macro_rules macro const static"),
		modifiers: strings.Fields("pub async unsafe extern default auto safe"),
	},
	lang.Kotlin: {
		containers: strings.Fields("class interface object"), leaves: strings.Fields("fun typealias constructor init"), values: strings.Fields("val var"),
		modifiers: strings.Fields("public private protected internal open abstract final override sealed data enum annotation inner value " +
			"inline suspend operator infix tailrec external const lateinit expect actual companion"),
	},
	lang.Swift: {
		containers: strings.Fields("class struct enum protocol extension actor"), leaves: strings.Fields("func init deinit subscript typealias"), values: strings.Fields("let var"),
		modifiers: strings.Fields("public private fileprivate internal package open final static override mutating nonmutating required " +
			"convenience indirect dynamic nonisolated optional"),
	},
	lang.PHP: {
		containers: strings.Fields("class interface trait enum namespace"), leaves: strings.Fields("function const"),
		modifiers: strings.Fields("public private protected static abstract final readonly"),
	},
}

// keywordStatement reads the languages in which a keyword comes before every name.
func (p *parser) keywordStatement(s statement) {
	known := keywordsOf[p.syntax]
	i := s.head
	for i < s.to && (slices.Contains(known.modifiers, p.text(i)) || i > s.head && (p.text(i) == "(" || p.is(i, literal)) ||
		words.OneOf(p.text(i), "const", "class", "fun") && words.OneOf(p.text(i+1), "fn", "unsafe", "async", "extern", "func", "var", "interface")) {
		i = p.next(i)
	}
	keyword, body := p.text(i), p.body(s)
	container := slices.Contains(known.containers, keyword)
	// In Rust these words also begin expressions, as in "const { … }" and "union.len()".
	unnamed := p.syntax == lang.Rust && (keyword != "impl" && !p.is(i+1, word) && p.text(i+1) != "!")
	if i >= s.to || unnamed || !container && !slices.Contains(known.leaves, keyword) && (s.blockKind != inFile || !slices.Contains(known.values, keyword)) {
		// Items stand in extern blocks, in calls of macros such as cfg_if!, and under conditions.
		for ; i < s.to && (p.syntax == lang.Rust || p.syntax == lang.PHP); i = p.next(i) {
			if p.text(i) == "{" {
				p.inside(i, s.through(s.blockKind))
			}
		}
		return
	}
	stop := body
	for j := p.skipAngles(i+1, body); j < body; j = p.skipAngles(p.next(j), body) {
		if text := p.text(j); text == "=" || text == "where" {
			stop = j
			break
		}
	}
	if name := p.keywordName(i, stop); name != "_" {
		p.declare(s, name, stop)
	}
	if container {
		p.within(body, s, inType)
	} else if keyword == "fn" {
		p.within(body, s, inFunction)
	}
}

// keywordName returns the last name before the parameters, so that of
// "impl Trait for Type" it is Type, and of "fun Type.name()" it is name.
func (p *parser) keywordName(keyword, stop int) string {
	name := p.text(keyword)
	for i := p.skipAngles(keyword+1, stop); i < stop; i = p.skipAngles(p.next(i), stop) {
		text := p.text(i)
		if words.OneOf(text, "(", ":", "{", "extends", "implements", "by", "private", "internal", "protected", "constructor", "@") && (i > keyword+1 || !p.is(i, word)) {
			break
		}
		if p.is(i, word) || text[0] == '`' {
			name = strings.Trim(text, "`")
		}
	}
	return name
}
