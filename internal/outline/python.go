package outline

import (
	"github.com/agentic/agentic/internal/words"
)

// indented reads Python, where a declaration lasts while its lines are indented.
func (p *parser) indented() {
	type block struct {
		decl   int
		indent uint16
	}
	var open []block
	leave := func(indent uint16, next int) {
		for ; len(open) > 0 && open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			p.decls[open[len(open)-1].decl].End = p.line(p.tokens[next-1].end - 1)
		}
	}
	decorated := -1
	for i, end := 0, 0; i < len(p.tokens); i = end {
		for end = p.next(i); !p.startsLine(end); {
			end = p.next(end)
		}
		indent, from, keyword := p.tokens[i].indent, i, i
		leave(indent, i)
		if decorated >= 0 {
			from = decorated
		}
		decorated = -1
		if p.text(i) == "async" {
			keyword++
		}
		switch text := p.text(keyword); {
		case text == "@":
			decorated = from
		case keyword+1 >= end || len(open) >= maxNesting:
		case (text == "def" || text == "class") && p.is(keyword+1, word):
			p.add(p.text(keyword+1), p.signature(i, p.find(i, end, ":")), from, end, len(open))
			open = append(open, block{len(p.decls) - 1, indent})
		case indent > 0 || !p.is(i, word):
		case text == "type" && p.is(i+1, word):
			p.add(p.text(i+1), p.signature(i, p.find(i, end, "=")), i, end, 0)
		case words.OneOf(p.text(i+1), "=", ":") && !words.OneOf(text, "else", "try", "except", "finally", "lambda"):
			p.add(text, p.signature(i, p.find(i, end, "=")), i, end, 0)
		}
	}
	leave(0, len(p.tokens))
}
