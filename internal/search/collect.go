package search

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/textfile"
)

const (
	// lineWidth is the most bytes shown of a line.
	lineWidth = 300
	// lineOverhead is room for a line's number and marks.
	lineOverhead = 12
	ellipsis     = "…"
)

// FileLines is one file's part of a page.
type FileLines struct {
	Name  string
	Lines []Line
	// Masked says that this is an env file, searched and shown without its values.
	Masked bool
}

// Line is a matching line, or one of its context.
type Line struct {
	Number int
	// Text is UTF-8 without the line's ending. An ellipsis marks where it is clipped.
	Text  string
	Match bool
}

// collector fills a page.
type collector struct {
	*worker
	Result
	// bytes and rows are the size of the page so far, as it will be shown.
	bytes, rows int

	// The state within a file:
	lines  []Line
	number int    // of the last line passed
	before []Line // the last lines passed, if they are not in lines
	after  int    // how many lines of context the last match still wants
}

// collect adds a file's matches, less those that the offset still skips.
func (c *collector) collect(target finding) error {
	q := &c.job.Query
	c.More = c.Matches > 0 && c.Matches >= q.Limit
	if c.More {
		return nil
	}
	f, err := c.job.open(target.name, target.stat.Size)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := c.begin(f, target.name, q.Secrecy); err != nil {
		return err
	}
	c.lines, c.number, c.before, c.after = nil, 0, nil, 0
	c.bytes += len(target.name) + lineOverhead
	c.rows += 2
	// The count says where the last match is, so the rest of the file is spared.
	for left := target.count; err == nil && !c.More && (left > 0 || c.after > 0); {
		var p piece
		if p, err = c.next(); err == nil {
			left -= c.take(p)
		}
	}
	if len(c.lines) > 0 {
		c.Files = append(c.Files, FileLines{Name: target.name, Lines: c.lines, Masked: c.masked})
	}
	if isEnd(err) {
		return nil
	}
	return err
}

// take returns how many matching lines it has met.
func (c *collector) take(p piece) (met int) {
	if p.overlong {
		if p.matched {
			c.match(func() string { return string(p.text) })
			return 1
		}
		c.pass(p.text)
		return 0
	}
	from := 0
	for h := range c.hits(p.text) {
		c.pass(p.text[from:h.start])
		c.match(func() string { return c.show(p.text[h.start:h.end], h.at-h.start) })
		if c.More {
			return met
		}
		from, met = h.end, met+1
	}
	c.pass(p.text[from:])
	return met
}

func (c *collector) match(text func() string) {
	q := &c.job.Query
	c.number++
	if c.Skipped < q.Offset {
		c.Skipped, c.before = c.Skipped+1, c.before[:0]
		return
	}
	added := append(c.before, Line{c.number, text(), true})
	size := 0
	for _, line := range added {
		size += len(line.Text) + lineOverhead
	}
	// There must be room for the context that follows, however long its lines.
	rows := len(added)
	if q.Context > 0 && len(c.lines) > 0 && added[0].Number > c.lines[len(c.lines)-1].Number+1 {
		rows++
	}
	full := c.bytes+size+q.Context*(lineWidth+lineOverhead) > q.MaxBytes || q.MaxLines > 0 && c.rows+rows+q.Context > q.MaxLines
	c.More = c.Matches > 0 && (c.Matches >= q.Limit || full)
	if !c.More {
		c.lines, c.before, c.after = append(c.lines, added...), added[:0], q.Context
		c.Matches, c.bytes, c.rows = c.Matches+1, c.bytes+size, c.rows+rows
	}
}

// pass goes over lines that do not match, and keeps those that are or may become context.
func (c *collector) pass(text []byte) {
	for ; c.after > 0 && len(text) > 0; c.after-- {
		_, end := lineAround(text, 0, 0)
		c.number++
		c.rows++
		line := Line{Number: c.number, Text: c.show(text[:end], 0)}
		c.lines, c.bytes, text = append(c.lines, line), c.bytes+len(line.Text)+lineOverhead, text[end:]
	}
	if len(text) == 0 {
		return
	}
	context, start := c.job.Context, len(text)
	for n := 0; n < context && start > 0; n++ {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	c.number += bytes.Count(text[:start], []byte{'\n'})
	if start == len(text) && text[start-1] != '\n' {
		c.number++
	}
	for line := range bytes.Lines(text[start:]) {
		c.number++
		c.before = append(c.before, Line{Number: c.number, Text: c.show(line, 0)})
	}
	c.before = c.before[max(0, len(c.before)-context):]
}

// clipLine returns a line as it is shown, keeping the part around at.
func clipLine(line []byte, at int) string {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
	start, end, before, after := 0, len(line), "", ""
	if len(line) > lineWidth {
		room := lineWidth - 2*len(ellipsis)
		if at > room-room/8 {
			start, before = boundary(line, min(at-room*2/3, len(line)-room)), ellipsis
		}
		if len(line)-start > room+utf8.UTFMax-1 {
			end, after = boundary(line, start+room), ellipsis
		}
	}
	text := string(line[start:end])
	if !utf8.ValidString(text) {
		// The space keeps the start of the line from passing for a BOM.
		if decoded, ok := textfile.Plain([]byte(" " + text)); ok {
			text = decoded[1:]
		}
		text = strings.ToValidUTF8(text, "\uFFFD")
		if len(text) > lineWidth {
			text = clipLine([]byte(text), (at-start)*len(text)/(end-start))
			text = strings.TrimSuffix(strings.TrimPrefix(text, before), after)
		}
	}
	return before + text + after
}

// boundary returns the start of the character that holds line[i].
func boundary(line []byte, i int) int {
	for back := 0; back < utf8.UTFMax && back <= i; back++ {
		if utf8.RuneStart(line[i-back]) {
			return i - back
		}
	}
	return i
}
