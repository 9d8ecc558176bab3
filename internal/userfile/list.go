package userfile

import (
	"strings"

	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/textfile"
)

const blank = " \t\r\n"

// A list is the place in a text of anything in brackets whose items commas separate.
type list struct {
	text       string
	start, end int // of the opening and the closing bracket
	items      []item
}

type item struct {
	start, end int // the key included, if it has one
	comma      int // the one after it, or -1
}

func insert(at int, text string) textfile.Splice {
	return textfile.Splice{Start: at, End: at, Text: text}
}

func replace(start, end int, text string) []textfile.Splice {
	return []textfile.Splice{{Start: start, End: end, Text: text}}
}

// tall reports whether a new item belongs on a line of its own.
func (l list) tall() bool {
	if len(l.items) == 0 {
		return strings.ContainsAny(l.text[l.start:l.end], "\r\n")
	}
	last := l.items[len(l.items)-1]
	return startsLine(l.text, last.start) || strings.ContainsAny(l.text[last.end:l.end], "\r\n")
}

// add appends an item in the style of the last, after the comments that follow that.
func (l list) add(text string, tall bool) []textfile.Splice {
	at := len(strings.TrimRight(l.text[:l.end], blank))
	// Spaces at the end of a line stay on it.
	if n := strings.IndexAny(l.text[at:l.end], "\r\n"); n >= 0 {
		at += n
	}
	outer := indentAt(l.text, l.start)
	indent, gap := outer+indentUnit(l.text), ""
	var splices []textfile.Splice
	if len(l.items) > 0 {
		last := l.items[len(l.items)-1]
		gap = " "
		if startsLine(l.text, last.start) {
			indent = indentAt(l.text, last.start)
		}
		if last.comma < 0 {
			splices = append(splices, insert(last.end, ","))
		} else {
			text += ","
		}
	}
	if tall {
		gap = lineEnding(l.text, at) + indent
		if !strings.ContainsAny(l.text[at:l.end], "\r\n") {
			text += lineEnding(l.text, at) + outer
		}
	}
	return append(splices, insert(at, gap+text))
}

// drop is the reverse of add. Comments around the item stay.
func (l list) drop(i int) []textfile.Splice {
	it := l.items[i]
	var splices []textfile.Splice
	switch {
	case it.comma == it.end:
		it.end++
	case it.comma >= 0:
		splices = replace(it.comma, it.comma+1, "")
	case i > 0:
		splices = replace(l.items[i-1].comma, l.items[i-1].comma+1, "")
	}
	before := len(strings.TrimRight(l.text[:it.start], blank))
	after := strings.TrimLeft(l.text[it.end:], " \t")
	switch {
	case before == l.start+1 && strings.Trim(l.text[it.end:l.end], blank) == "":
		it.start, it.end = before, l.end
	case !startsLine(l.text, it.start):
		it.start = before
	case after[0] == '\r' || after[0] == '\n':
		it.start = previousLineEnd(l.text, it.start)
	default:
		it.end = len(l.text) - len(after)
	}
	return append(splices, replace(it.start, it.end, "")...)
}

// stepTowards returns the edit of one item that brings the strings in l closer to those wanted, or nil
// if they are equal. Editing an item at a time keeps the comments among them.
func (l list) stepTowards(now, want []string) []textfile.Splice {
	for i := range min(len(now), len(want)) {
		if now[i] != want[i] {
			return replace(l.items[i].start, l.items[i].end, literal(want[i]))
		}
	}
	switch {
	case len(now) > len(want):
		return l.drop(len(now) - 1)
	case len(now) < len(want):
		return l.add(literal(want[len(now)]), l.tall())
	}
	return nil
}

// literal spells a value in a way that JSON and TOML share.
func literal(value any) string {
	if texts, ok := value.([]string); ok {
		items := make([]string, len(texts))
		for i, text := range texts {
			items[i] = literal(text)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	encoded, _ := jsonline.Marshal(value) // strings and booleans always encode
	return strings.ReplaceAll(string(encoded), "\x7f", `\u007f`)
}

func lineStart(text string, at int) int { return strings.LastIndexAny(text[:at], "\r\n") + 1 }

// lineEnd is where the line's ending begins.
func lineEnd(text string, at int) int {
	if n := strings.IndexAny(text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(text)
}

func previousLineEnd(text string, at int) int {
	return len(strings.TrimSuffix(strings.TrimSuffix(text[:lineStart(text, at)], "\n"), "\r"))
}

func indentAt(text string, at int) string {
	line := text[lineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func startsLine(text string, at int) bool { return lineStart(text, at)+len(indentAt(text, at)) == at }

// lineEnding returns the ending of the line at a place, else of the line before.
func lineEnding(text string, at int) string {
	at = lineEnd(text, at)
	if at == len(text) {
		at = previousLineEnd(text, at)
	}
	for _, ending := range [...]string{"\r\n", "\r"} {
		if strings.HasPrefix(text[at:], ending) {
			return ending
		}
	}
	return "\n"
}

// indentUnit is the indent of the first line that starts with one and a quote.
func indentUnit(text string) string {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if rest := strings.TrimLeft(line, " \t"); rest != line && strings.HasPrefix(rest, `"`) {
			return line[:len(line)-len(rest)]
		}
	}
	return "  "
}
