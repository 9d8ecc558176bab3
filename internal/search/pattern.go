// Package search finds lines and files in a workspace's view. It matches as
// ripgrep does, and keeps small signatures of the files that it has read, so
// that later searches read only what may match.
package search

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/fault"
)

const (
	maxPattern      = 16 << 10
	maxInstructions = 30_000
)

// Pattern is a compiled search. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	// need is true of every matching line, and each such line holds one of the needles, if there are any.
	need    need
	needles []needle
	// oneText is a weaker need, which a single text can meet.
	oneText need
	extent  extent
	// folds says that need does not hold for text with the characters of hasOddFolds.
	folds bool
	// seesCR keeps the CR of a CRLF in the line, for a pattern that names it.
	seesCR bool
}

// Compile reads a regular expression, or with literal a plain text.
func Compile(text string, literal, ignoreCase bool) (*Pattern, error) {
	switch {
	case text == "":
		return nil, fault.New(fault.InvalidArgument, "the pattern is empty").Hint("Give the text to find; ^ matches every line.")
	case len(text) > maxPattern:
		return nil, fault.New(fault.InvalidArgument, "the pattern is %d bytes long, and the limit is %d", len(text), maxPattern).
			Hint("Search for a part of it.")
	case !utf8.ValidString(text):
		return nil, fault.New(fault.InvalidArgument, "the pattern is not valid UTF-8").Hint("Search for the text beside those bytes.")
	}
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	source := text
	var err error
	if literal {
		flags |= syntax.Literal
	} else if source, err = translate(text); err != nil {
		return nil, err
	}
	re, err := syntax.Parse(source, flags)
	if err != nil {
		return nil, badPattern(text, err)
	}
	if names(re, '\n') {
		return nil, fault.New(fault.InvalidArgument, "the pattern holds a line break, but each line is matched alone").
			Hint(`Search for one line and set context to see those around it; $ matches a line's end. For a backslash and an n, write \\n.`)
	}
	if size(re) > maxInstructions {
		return nil, badPattern(text, &syntax.Error{Code: syntax.ErrLarge})
	}
	p := &Pattern{seesCR: names(re, '\r') || !literal && strings.Contains(strings.ReplaceAll(text, `\\`, ""), `\r`)}
	p.extent = extentOf(re)
	re = re.Simplify()
	if p.program, err = syntax.Compile(re); err != nil {
		return nil, badPattern(text, err)
	}
	p.need = p.analyse(re).required()
	p.oneText, _ = p.need.weakened()
	for _, text := range p.need.anchors() {
		p.needles = append(p.needles, newNeedle(text))
	}
	return p, nil
}

// names reports whether re spells out r.
func names(re *syntax.Regexp, r rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, r) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return names(sub, r) })
}

// size estimates re's instructions before its repeats are written out.
func size(re *syntax.Regexp) int {
	total := 1
	if re.Op == syntax.OpLiteral {
		total = len(re.Rune)
	}
	for _, sub := range re.Sub {
		total += size(sub)
	}
	if re.Op == syntax.OpRepeat {
		total *= max(re.Min, re.Max, 1)
	}
	return min(total, maxInstructions+1)
}

func badPattern(text string, err error) error {
	const orLiteral = " To search for the text as it is, set literal to true."
	cause := &syntax.Error{Code: syntax.ErrInternalError}
	errors.As(err, &cause)
	part := cause.Expr
	if len(part) > 60 || !strings.Contains(text, part) {
		part = ""
	}
	problem, hint := string(cause.Code), "Put a backslash before a character that stands for itself."+orLiteral
	switch cause.Code {
	case syntax.ErrMissingParen, syntax.ErrUnexpectedParen:
		problem, hint, part = "its parentheses do not pair up", `Write \( and \) for the characters themselves.`+orLiteral, ""
	case syntax.ErrMissingBracket:
		problem, hint, part = "a [ is not closed", `Write \[ for the character itself.`+orLiteral, ""
	case syntax.ErrMissingRepeatArgument:
		problem, hint = "nothing comes before the repetition", `This is not a glob: .* is any text, and \*, \+ and \? are the characters themselves.`+orLiteral
	case syntax.ErrInvalidRepeatOp:
		problem, hint = "one repetition follows another", `Keep one; \*, \+ and \? are the characters themselves.`+orLiteral
	case syntax.ErrInvalidRepeatSize:
		hint = "In {n,m}, n must not be over m, nor the counts over 1000."
	case syntax.ErrTrailingBackslash, syntax.ErrInvalidEscape:
		hint = `Write \\ for a backslash.` + orLiteral
	case syntax.ErrInvalidCharRange:
		hint = `A range goes from low to high, as in [a-z], and \- is a dash. Unicode classes are like \p{L} and \p{Greek}.`
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture:
		problem, hint = "unsupported group", "Use (…), (?:…) or (?i)."+orLiteral
	case syntax.ErrLarge, syntax.ErrNestingDepth:
		problem, hint, part = "it is too complex", "Use fewer repeats, or split it into several searches.", ""
	}
	if part != "" {
		problem += " " + part
	}
	return invalid(problem, hint)
}

func invalid(problem, hint string) error {
	return fault.New(fault.InvalidArgument, "the pattern is not a valid regular expression: %s", problem).Hint("%s", hint)
}
