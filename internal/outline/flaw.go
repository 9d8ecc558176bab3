package outline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/lang"
)

// Flaw is something that keeps a text from compiling.
type Flaw struct {
	Offset int
	What   string
}

// Flaw returns what tokens alone show to be wrong with text: a string or comment without an end,
// a bracket without its mate, an escape outside a string, or Python's indentation. It is nil if
// there is none, or if the lexer cannot tell.
func (l *Language) Flaw(text string) *Flaw {
	if l == nil || l.syntax == lang.Markdown || len(text) > MaxSize {
		return nil
	}
	lx, release := lexPooled(l, text, false)
	defer release()
	if lx.unsure {
		return nil
	}
	p := &parser{Language: l, src: text, tokens: lx.tokens}
	if escape := p.strayEscape(); escape != nil && (lx.unclosed == nil || escape.Offset < lx.unclosed.Offset) {
		return escape
	}
	if lx.unclosed != nil {
		return lx.unclosed
	}
	if l.syntax == lang.Ruby {
		p.markBlocks()
	}
	flaw := p.unpaired()
	if flaw == nil && l.syntax == lang.Python {
		return p.misindented()
	}
	return flaw
}

// strayEscape finds a \n or a \" among the code, which is what a text escaped twice leaves.
func (p *parser) strayEscape() *Flaw {
	if p.syntax == lang.PHP || p.syntax == lang.Swift {
		return nil // a backslash is part of their names
	}
	for i, t := range p.tokens {
		if p.src[t.start] != '\\' || int(t.end) == len(p.src) {
			continue
		}
		// A macro of C may make a string of its argument, and assembly in a header names its own with a backslash.
		escaped := p.src[t.end]
		if escaped == '"' || escaped == '\'' || escaped == 'n' && (p.syntax != lang.C || p.text(i-1) == ";" || p.text(i-1) == "{") {
			return &Flaw{int(t.start), fmt.Sprintf(`\%c stands outside a string, as if escaped once too often`, escaped)}
		}
	}
	return nil
}

// unpaired finds a bracket without its mate. A missing one shows only where the brackets
// run out, so the blame goes to the first pair that stands at two different indentations.
func (p *parser) unpaired() *Flaw {
	type group struct {
		at     int
		indent uint16 // of the line on which its statement began
	}
	var open []group
	var indent uint16
	var early, late suspects // closers that seem to come too early, and openers that seem closed too late
	for i, t := range p.tokens {
		if t.first {
			indent = t.indent
		}
		if t.kind == opener {
			open = append(open, group{i, indent})
		}
		if t.kind != closer {
			continue
		}
		if len(open) == 0 {
			return p.unopened(i, early.last())
		}
		g := open[len(open)-1]
		switch {
		case p.closes(g.at, i):
		case late.last() > g.at:
			return p.unclosed(late.last())
		case t.first && t.indent > g.indent, !t.first && p.text(g.at) == "{" && p.startsLine(g.at+1):
			return p.unopened(i, -1)
		default:
			return p.unclosed(g.at)
		}
		open, indent = open[:len(open)-1], g.indent
		switch {
		case !t.first:
		case t.indent < g.indent && late.last() < g.at:
			late = append(late, g.at)
		case t.indent > g.indent && early.last() < g.at:
			early = append(early, i)
		case t.indent == g.indent:
			// Whatever looked odd within a pair that lines up was only its author's style.
			early, late = early.before(g.at), late.before(g.at)
		}
	}
	if len(open) == 0 {
		return nil
	}
	return p.unclosed(max(open[len(open)-1].at, late.last()))
}

// suspects are tokens, in order.
type suspects []int

// last is -1 if there is none.
func (s suspects) last() int {
	if len(s) == 0 {
		return -1
	}
	return s[len(s)-1]
}

func (s suspects) before(limit int) suspects {
	n, _ := slices.BinarySearch(s, limit)
	return s[:n]
}

func (p *parser) unclosed(i int) *Flaw {
	if isWord(p.src[p.tokens[i].start]) && !p.startsLine(i) && p.text(i) != "do" {
		return nil // it may be one of Ruby's modifiers, which have no end
	}
	return &Flaw{int(p.tokens[i].start), fmt.Sprintf("this %q is never closed", p.text(i))}
}

// unopened blames closer i, or the suspect if that is not -1.
func (p *parser) unopened(i, suspect int) *Flaw {
	if suspect >= 0 && p.text(suspect) == p.text(i) {
		i = suspect
	}
	return &Flaw{int(p.tokens[i].start), fmt.Sprintf("this %q closes nothing", p.text(i))}
}

// misindented applies Python's rules to text whose brackets all have mates. As in Python,
// lines must be in the same order whether a tab counts for eight columns or for one.
func (p *parser) misindented() *Flaw {
	type level struct{ columns, bytes int }
	levels := []level{{}}
	depth := 0
	for i, t := range p.tokens {
		begins := t.first && depth == 0
		switch t.kind {
		case opener:
			depth++
		case closer:
			depth--
		}
		if !begins {
			continue
		}
		lead := p.src[strings.LastIndexByte(p.src[:t.start], '\n')+1 : t.start]
		if strings.Trim(lead, " \t") != "" || strings.HasSuffix(p.src[:int(t.start)-len(lead)], "\\\n") {
			return nil // a form feed or a backslash, which have rules of their own
		}
		here, opens := level{int(t.indent), len(lead)}, p.text(i-1) == ":"
		top := levels[len(levels)-1]
		for len(levels) > 1 && here.columns < levels[len(levels)-1].columns {
			levels = levels[:len(levels)-1]
		}
		outer := levels[len(levels)-1]
		what := ""
		switch {
		case here.columns == outer.columns && here.bytes != outer.bytes, here.columns > outer.columns && here.bytes <= outer.bytes:
			what = "the indentation mixes tabs and spaces"
		case opens && here.columns <= top.columns:
			what = `an indented block must follow the ":" above`
		case opens:
			levels = append(levels, here)
		case here.columns > top.columns:
			what = "unexpected indentation"
		case here.columns != outer.columns:
			what = "the indentation matches no outer block"
		}
		if what != "" {
			return &Flaw{int(t.start), what}
		}
	}
	if last := len(p.tokens) - 1; p.text(last) == ":" {
		return &Flaw{int(p.tokens[last].start), `an indented block must follow this ":"`}
	}
	return nil
}
