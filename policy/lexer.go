package policy

import (
	"cmp"
	"strings"

	"github.com/agentic/agentic/internal/words"
)

// listSeparator joins the items of a PowerShell array into one word. It is a private-use character.
const listSeparator = "\ue001"

// lexer cuts the text of PowerShell or cmd into statements of expanded words, and has each judged.
type lexer struct {
	*judge
	rest   string
	groups int // the round brackets that are open
}

// phrase is one statement of PowerShell or cmd, or one stage of a pipe.
type phrase struct {
	argv     []string
	variable string // that takes the output
	isValue  bool   // it starts as an expression does, so it names no program
	input    string // if a redirection gives one
	printed  string // by a group of cmd, which has been judged
	end      byte   // the separator after it; ';' for any list
}

// statements follows the text to its end, or to the bracket that closes a group, and returns what it prints.
func (l *lexer) statements(stdin string) string {
	if !l.enter() {
		l.rest = ""
		return ""
	}
	defer l.leave()
	var all strings.Builder
	input, out := stdin, ""
	for l.rest != "" {
		if !l.spend(stepFuel + len(out)) {
			l.rest = ""
			break
		}
		p := l.phrase()
		if len(p.argv) > 0 || p.printed != "" {
			out = l.follow(p, input)
			input = stdin
			if p.end != '|' {
				all.WriteString(out)
			}
		}
		if p.end == '|' {
			input = out
		}
		if p.end == ')' && l.groups > 0 {
			break
		}
	}
	return all.String()
}

// follow judges a phrase, and returns what it prints.
func (l *lexer) follow(p phrase, stdin string) (out string) {
	if p.input != "" {
		stdin = p.input
	}
	switch {
	case p.printed != "":
		return p.printed
	case l.dialect == cmdExe:
		return l.cmdStatement(p.argv, stdin)
	case p.isValue && len(p.argv) == 1:
		out = strings.ReplaceAll(p.argv[0], listSeparator, "\n") + "\n"
	default:
		out = l.powerShellStatement(p.argv, stdin)
	}
	switch {
	case p.variable == "":
		return out
	case p.end == '|' || out == "":
		l.set(p.variable, unknown)
		return out
	case p.isValue && len(p.argv) == 1:
		l.set(p.variable, p.argv[0])
	default:
		l.set(p.variable, asList(out))
	}
	return ""
}

// asList makes an array of the lines of some output.
func asList(out string) string {
	return strings.ReplaceAll(strings.TrimSpace(out), "\n", listSeparator)
}

// separators are the characters that end a statement.
func (l *lexer) separators() string {
	switch {
	case l.dialect == powerShell:
		return "\n|&;{})"
	case l.groups > 0:
		return "\n|&)"
	}
	return "\n|&"
}

// phrase reads up to the next separator, and judges redirections and groups as it meets them.
func (l *lexer) phrase() (p phrase) {
	isCall := false
	for {
		l.rest = strings.TrimLeft(l.rest, " \t\r,")
		startsPowerShell := l.dialect == powerShell && p.argv == nil
		switch {
		case l.rest == "":
			return p
		case words.HasPrefix(l.rest, "||", "&&"):
			p.end, l.rest = ';', l.rest[2:]
			return p
		case startsPowerShell && words.HasPrefix(l.rest, "&", ". "):
			isCall, l.rest = true, l.rest[1:]
		case strings.IndexByte(l.separators(), l.rest[0]) >= 0:
			p.end, l.rest = l.rest[0], l.rest[1:]
			return p
		case l.skipComment(p.argv):
		case words.HasPrefix(l.rest, ">", "1>", "2>", "*>"):
			l.redirection()
		case strings.HasPrefix(l.rest, "<<'"):
			p.input = l.heredoc()
		case startsPowerShell && l.atAssignment():
			name, value, _ := strings.Cut(l.rest[1:], "=")
			p.variable, l.rest = windowsName(strings.TrimSpace(name)), value
		case l.dialect == cmdExe && l.rest[0] == '(' && words.OneOf(strings.ToLower(item(p.argv, 0)), "", "@", "if", "@if", "else", "for", "@for", "do"):
			return phrase{printed: l.group(), end: '('}
		default:
			if startsPowerShell {
				p.isValue = !isCall && strings.IndexByte(`'"$@(`, l.rest[0]) >= 0
			}
			if word := l.list(); word != "" {
				p.argv = append(p.argv, word)
			}
		}
	}
}

// group judges the statements between round brackets, and returns what they print.
func (l *lexer) group() string {
	_, l.rest, _ = strings.Cut(l.rest, "(")
	l.groups++
	defer func() { l.groups-- }()
	return l.statements("")
}

func (l *lexer) skipComment(argv []string) bool {
	start := strings.ToLower(l.rest[:min(len(l.rest), len("rem "))])
	switch {
	case l.dialect == powerShell && strings.HasPrefix(start, "<#"):
		_, l.rest, _ = strings.Cut(l.rest, "#>")
	case l.dialect == powerShell && start[0] == '#', l.dialect == cmdExe && argv == nil && words.HasPrefix(start, "rem ", "::"):
		comment, _, _ := strings.Cut(l.rest, "\n")
		l.rest = l.rest[len(comment):]
	default:
		return false
	}
	return true
}

func (l *lexer) atAssignment() bool {
	name := leadingName(l.rest[1:])
	return l.rest[0] == '$' && name != "" && strings.HasPrefix(strings.TrimLeft(l.rest[1+len(name):], " \t"), "=")
}

func (l *lexer) redirection() {
	_, l.rest, _ = strings.Cut(l.rest, ">")
	rest, appends := strings.CutPrefix(l.rest, ">")
	rest, toStream := strings.CutPrefix(rest, "&")
	l.rest = strings.TrimLeft(rest, " \t")
	target := l.word()
	if !appends && !toStream {
		l.destroy(target, false)
	}
}

// heredoc reads <<'MARK' and its lines. Neither shell has that form, but what is typed into a session is judged in it.
func (l *lexer) heredoc() string {
	mark, body, _ := strings.Cut(l.rest[len("<<'"):], "'\n")
	input, rest, closed := strings.Cut(body, mark+"\n")
	if !closed {
		l.rest = l.rest[len("<<"):]
		return ""
	}
	l.rest = "\n" + rest
	return input
}

// list reads a word, and in PowerShell those that commas join to it.
func (l *lexer) list() string {
	items := []string{l.word()}
	for l.dialect == powerShell {
		rest, more := strings.CutPrefix(strings.TrimLeft(l.rest, " \t"), ",")
		if !more {
			break
		}
		l.rest = strings.TrimLeft(rest, " \t\r\n")
		items = append(items, l.word())
	}
	return strings.Join(items, listSeparator)
}

// word reads one word, without its quotes and with its variables and groups filled in.
func (l *lexer) word() string {
	escape, quotes, sigil := byte('^'), `"`, byte('%')
	isPowerShell := l.dialect == powerShell
	if isPowerShell {
		escape, quotes, sigil = '`', `"'`, '$'
	}
	if isPowerShell && words.HasPrefix(l.rest, "@'\n", "@'\r\n", "@\"\n", "@\"\r\n") {
		return l.hereString()
	}
	var word strings.Builder
	var quote byte
	for start := len(l.rest); l.rest != ""; {
		c := l.rest[0]
		taken, text := 1, l.rest[:1]
		switch {
		case quote != 0 && c == quote:
			quote, text = 0, ""
		case quote == '\'':
		case c == escape && (quote == 0 || isPowerShell):
			taken, text = l.escaped()
		case isPowerShell && (strings.HasPrefix(l.rest, "$(") || len(l.rest) == start && words.HasPrefix(l.rest, "(", "@(")):
			taken, text = 0, cmp.Or(asList(l.group()), unknown)
		case c == sigil:
			taken, text = l.variableAt()
		case quote != 0 && (isPowerShell || c != '\n'): // a quote of cmd ends with its line
		case strings.IndexByte(quotes, c) >= 0:
			quote, text = c, ""
		case strings.IndexByte(l.separators(), c) >= 0, strings.IndexByte(" \t\r,>", c) >= 0, isPowerShell && c == '(':
			return word.String()
		}
		l.rest = l.rest[taken:]
		if isPowerShell && quote == 0 && (c == '$' || c == '(') {
			l.skipPathProperty()
		}
		if !l.spend(len(text)) {
			l.rest = ""
		}
		word.WriteString(text)
	}
	return word.String()
}

// skipPathProperty passes over the property that gives an item's path, as in $PWD.Path, since that is the item's value here.
func (l *lexer) skipPathProperty() {
	rest, isProperty := strings.CutPrefix(l.rest, ".")
	if name := leadingName(rest); isProperty && words.OneOf(strings.ToLower(name), "path", "fullname") {
		l.rest = rest[len(name):]
	}
}

// hereString reads @'...'@ or @"..."@, in which quotes mean nothing.
func (l *lexer) hereString() string {
	text, rest, _ := strings.Cut(l.rest[2:], "\n"+l.rest[1:2]+"@")
	l.rest = rest
	return strings.Trim(text, "\r\n")
}

// escaped returns the length and the meaning of the escape that the text starts with.
func (l *lexer) escaped() (length int, text string) {
	switch {
	case strings.HasPrefix(l.rest[1:], "\r\n"):
		return 3, ""
	case strings.HasPrefix(l.rest, "`n"):
		return 2, "\n"
	}
	length = min(2, len(l.rest))
	return length, strings.Trim(l.rest[1:length], "\r\n")
}

// variableAt returns the length and the value of the variable that the text starts with.
func (l *lexer) variableAt() (length int, value string) {
	rest, braced := l.rest[1:], false
	if l.dialect == powerShell {
		rest, braced = strings.CutPrefix(rest, "{")
	}
	name := leadingName(rest)
	if (braced || l.dialect == cmdExe) && strings.HasPrefix(rest[len(name):], "(x86)") {
		name += "(x86)"
	}
	switch {
	case l.dialect == cmdExe && name != "" && strings.HasPrefix(rest[len(name):], "%"):
		return len(name) + 2, l.windowsValue(name)
	case l.dialect == cmdExe:
		return 1, unknown
	case braced:
		return min(len(name)+3, len(l.rest)), l.windowsValue(name)
	}
	return len(name) + 1, l.windowsValue(name)
}

func leadingName(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return r != '_' && r != ':' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if end < 0 {
		return text
	}
	return text[:end]
}
