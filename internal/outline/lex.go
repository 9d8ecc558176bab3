package outline

import (
	"strings"

	"github.com/agentic/agentic/internal/lang"
)

type kind uint8

const (
	word kind = iota
	literal
	symbol
	opener
	closer
	skipped // all that lies between two braces
)

type token struct {
	start, end int32
	// mate is the last token of the group that an opener begins, and any other token itself.
	mate   int32
	indent uint16 // of its line
	kind   kind
	first  bool // on its line
}

type lexer struct {
	*Language
	src    string
	at     int
	tokens []token
	first  bool
	indent int

	nesting int // of code within literals
	// spare is how much more text may be read in vain, in guesses at where a literal ends.
	spare    int
	heredocs []heredoc // that begin on the next line

	macros   []macro
	branches []branch
	brackets [3]int // how many of each kind are open

	// unclosed is the first literal or comment that has no end.
	unclosed *Flaw
	// unsure says that the tokens may not be those that a compiler reads.
	unsure bool

	// skipFrom is the offset from which bodies are skipped.
	skipFrom int
}

func lex(l *Language, src string, buffer []token, skipBodies bool) *lexer {
	lx := &lexer{Language: l, src: src, first: true, spare: 2*len(src) + 4096, tokens: buffer}
	if !skipBodies {
		lx.skipFrom = len(src)
	}
	if l.syntax == lang.PHP {
		lx.skipMarkup()
	} else if lx.ahead("#!") && !lx.ahead("#![") {
		lx.skipLine()
	}
	lx.measureIndent()
	for lx.step() {
	}
	return lx
}

func (lx *lexer) peek(n int) byte {
	if at := lx.at + n; at >= 0 && at < len(lx.src) {
		return lx.src[at]
	}
	return 0
}

func (lx *lexer) ahead(text string) bool { return strings.HasPrefix(lx.src[lx.at:], text) }

func (lx *lexer) advance(n int) { lx.at = min(lx.at+n, len(lx.src)) }

// skipPast goes to the end of the text, and reports false, if end does not follow.
func (lx *lexer) skipPast(end string) bool {
	i := strings.Index(lx.src[lx.at:], end)
	if i < 0 {
		lx.at = len(lx.src)
		return false
	}
	lx.at += i + len(end)
	return true
}

// neverClosed records that what begins at an offset has no end, unless something before it has none.
func (lx *lexer) neverClosed(what string, at int) {
	if lx.unclosed == nil {
		lx.unclosed = &Flaw{at, "this " + what + " is never closed"}
	}
}

// skipLine stops before the line's ending.
func (lx *lexer) skipLine() {
	if i := strings.IndexByte(lx.src[lx.at:], '\n'); i >= 0 {
		lx.at += i
	} else {
		lx.at = len(lx.src)
	}
}

func (lx *lexer) skipWord() {
	for lx.at < len(lx.src) && isWord(lx.src[lx.at]) {
		lx.at++
	}
}

func (lx *lexer) measureIndent() {
	for lx.indent = 0; lx.at < len(lx.src); lx.at++ {
		switch lx.src[lx.at] {
		case ' ':
			lx.indent++
		case '\t':
			lx.indent += 8 - lx.indent%8
		default:
			return
		}
	}
}

func isWord(c byte) bool  { return c|0x20-'a' < 26 || isDigit(c) || c == '_' || c == '$' || c >= 0x80 }
func isDigit(c byte) bool { return c-'0' < 10 }
func isSpace(c byte) bool { return c <= ' ' }

// last returns the text of the token n from the end.
func (lx *lexer) last(n int) string {
	if n > len(lx.tokens) {
		return ""
	}
	t := lx.tokens[len(lx.tokens)-n]
	return lx.src[t.start:t.end]
}

// step reads one token, or reports the end of the text.
func (lx *lexer) step() bool {
	for lx.at < len(lx.src) {
		c := lx.src[lx.at]
		switch {
		case c == '\n':
			lx.at++
			lx.skipHeredocs()
			lx.first = true
			lx.measureIndent()
		case isSpace(c):
			lx.at++
		case c == '\\' && (lx.peek(1) == '\n' || lx.peek(1) == '\r' && lx.peek(2) == '\n'):
			lx.skipPast("\n")
		case isWord(c) && c != '_' || !lx.skipComment(c):
			t := token{start: int32(lx.at), indent: uint16(min(lx.indent, 1<<16-1)), first: lx.first}
			t.kind = lx.scan(c)
			t.end, lx.first = int32(lx.at), false
			lx.tokens = append(lx.tokens, t)
			if c == '{' && lx.at > lx.skipFrom && lx.opensBody() {
				lx.skipBody()
			}
			return true
		}
	}
	return false
}

func (lx *lexer) scan(c byte) kind {
	start := lx.at
	switch {
	case isDigit(c):
		for lx.skipWord(); lx.syntax == lang.C && lx.peek(0) == '\'' && isWord(lx.peek(1)); lx.skipWord() {
			lx.at++
		}
		return literal
	case lx.syntax == lang.Ruby:
		if k, ok := lx.scanRuby(c); ok {
			return k
		}
	case isWord(c):
		lx.skipWord()
		if q := lx.peek(0); (q == '"' || q == '\'' || q == '#') && lx.prefixedString(lx.src[start:lx.at]) {
			return literal
		}
		return word
	case lx.scanLiteral(c):
		return literal
	}
	lx.at = start + 1
	switch c {
	case '{', '(', '[':
		lx.brackets[strings.IndexByte("{([", c)]++
		return opener
	case '}', ')', ']':
		lx.brackets[strings.IndexByte("})]", c)]--
		return closer
	}
	switch lx.src[start:min(start+2, len(lx.src))] {
	case "::", "->", "=>", "==", "!=", "<=", "++", "--", "&&", "||":
		lx.at++
	}
	return symbol
}

// skipComment also skips what else is not code, such as a preprocessor line.
func (lx *lexer) skipComment(c byte) bool {
	hashes := lx.syntax == lang.Python || lx.syntax == lang.Ruby
	switch {
	case c == '#' && (hashes || lx.syntax == lang.PHP && lx.peek(1) != '['), c == '/' && !hashes && lx.peek(1) == '/':
		start := lx.at
		lx.skipLine()
		if lx.syntax == lang.PHP && strings.Contains(lx.src[start:lx.at], "?>") {
			lx.at = start + strings.Index(lx.src[start:], "?>")
		}
		for lx.syntax == lang.C && lx.at < len(lx.src) && lx.continued() {
			lx.at++
			lx.skipLine()
		}
	case c == '/' && !hashes && lx.peek(1) == '*':
		lx.blockComment()
	case c == '#' && lx.first && (lx.syntax == lang.C || lx.syntax == lang.CSharp):
		lx.directive()
	case c == '?' && lx.syntax == lang.PHP && lx.peek(1) == '>':
		lx.skipMarkup()
	case c == '_' && lx.syntax == lang.PHP && (lx.ahead("__halt_compiler") || lx.ahead("__HALT_COMPILER")):
		lx.at = len(lx.src)
	case lx.syntax != lang.Ruby || lx.at > 0 && lx.peek(-1) != '\n':
		return false
	case lx.ahead("=begin"):
		lx.skipPast("\n=end")
		lx.skipLine()
	case lx.ahead("__END__"):
		lx.at = len(lx.src)
	default:
		return false
	}
	return true
}

// skipMarkup goes to where PHP's code begins.
func (lx *lexer) skipMarkup() {
	for lx.skipPast("<?") && lx.ahead("xml") {
	}
	if lx.ahead("php") {
		lx.at += len("php")
	}
}

// continued reports, at the end of a line, that a backslash joins it to the next.
func (lx *lexer) continued() bool {
	return lx.peek(-1) == '\\' || lx.peek(-1) == '\r' && lx.peek(-2) == '\\'
}

func (lx *lexer) blockComment() {
	start := lx.at
	lx.at += 2
	depth := 1
	if lx.syntax == lang.Rust || lx.syntax == lang.Kotlin || lx.syntax == lang.Swift {
		for ; depth > 0 && lx.at < len(lx.src); lx.advance(1) {
			if lx.ahead("/*") {
				depth, lx.at = depth+1, lx.at+1
			} else if lx.ahead("*/") {
				depth, lx.at = depth-1, lx.at+1
			}
		}
	} else if lx.skipPast("*/") {
		depth = 0
	}
	if depth > 0 {
		lx.neverClosed("comment", start)
	}
	lx.first = lx.first || strings.Contains(lx.src[start:lx.at], "\n")
}

// hole skips the code within a literal, from its opening bracket to its closing one.
func (lx *lexer) hole() {
	if lx.nesting >= maxNesting {
		lx.unsure = true
		lx.at++
		return
	}
	count, first, indent := len(lx.tokens), lx.first, lx.indent
	lx.nesting++
	for depth := 0; lx.step(); {
		switch lx.tokens[len(lx.tokens)-1].kind {
		case opener:
			depth++
		case closer:
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	lx.nesting--
	lx.tokens, lx.first, lx.indent = lx.tokens[:count], first, indent
}

// guess runs scan, and goes back if that finds no end to the literal.
func (lx *lexer) guess(scan func() bool) bool {
	if lx.spare <= 0 {
		lx.unsure = lx.unsure || lx.unclosed == nil
		return false
	}
	start, unclosed := lx.at, lx.unclosed
	if scan() {
		return true
	}
	lx.spare -= lx.at - start
	lx.at, lx.unclosed = start, unclosed
	return false
}
