package shell

import (
	"bytes"
	"unicode/utf8"
)

// maxLine bounds the unfinished line that a carriage return can still replace.
const maxLine = 16 << 10

const (
	bell   = 0x07
	cancel = 0x18
	escape = 0x1b
	del    = 0x7f
)

type parserState uint8

const (
	inText         parserState = iota
	inEscape                   // after ESC
	inIntermediate             // after ESC and a byte such as "("
	inCSI                      // after ESC [
	inString                   // in a title, a link or an image
)

// cleaner turns a terminal's byte stream, cut anywhere, into valid UTF-8
// without control codes. A line that is drawn again replaces its earlier state.
type cleaner struct {
	emit func([]byte) // gets whole characters, and must copy them

	state    parserState
	param    int     // the last number of the CSI sequence being read
	earlier  int     // the number before it, or -1
	screen   *screen // nil unless a console of Windows writes
	partial  []byte  // the start of a character whose end has not come
	line     []byte
	returned bool // the cursor is at the start of line
}

func (c *cleaner) write(data []byte) {
	for len(data) > 0 {
		n := 1
		switch b := data[0]; {
		case len(c.partial) > 0:
			n = c.completeRune(b)
		case isControl(b):
			c.control(b)
		case c.state != inText:
			n = c.sequence(b)
		default:
			n = textLength(data)
			c.decode(data[:n])
		}
		data = data[n:]
	}
}

// flush emits the unfinished line, which may be a prompt.
func (c *cleaner) flush() {
	if len(c.line) > 0 {
		c.emit(c.line)
		c.line = c.line[:0]
	}
}

// end emits all that is left when the stream is over.
func (c *cleaner) end() {
	c.dropPartial()
	c.flush()
	c.line = nil
}

func isControl(b byte) bool {
	const controls = ^uint32(1<<'\n' | 1<<'\t')
	return b == del || b < ' ' && controls>>b&1 != 0
}

// textLength returns how many bytes precede the first control code.
func textLength(data []byte) int {
	for i, b := range data {
		if isControl(b) {
			return i
		}
	}
	return len(data)
}

func (c *cleaner) control(b byte) {
	switch {
	case b == escape:
		c.state = inEscape
	case b == cancel, b == bell && c.state == inString:
		c.state = inText
	case c.state == inString:
	case b == '\r':
		c.returned = true
	case b == '\b' && !c.returned:
		_, size := utf8.DecodeLastRune(c.line)
		c.line = c.line[:len(c.line)-size]
	}
}

// sequence reads one byte of an escape sequence. It returns 0 if the byte is text after all.
func (c *cleaner) sequence(b byte) int {
	switch {
	// A newline ends any sequence, so a stray ESC cannot swallow the output.
	case b == '\n', c.state != inString && (b < ' ' || b > del):
		c.state = inText
		return 0
	case c.state == inString:
	case c.state == inCSI:
		c.csi(b)
	case b < '0':
		c.state = inIntermediate
	case c.state == inEscape && b == '[':
		c.state, c.param, c.earlier = inCSI, 0, -1
	case c.state == inEscape && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		c.state = inString
	default:
		c.state = inText
	}
	return 1
}

func (c *cleaner) csi(b byte) {
	const farRight = 9999
	switch {
	case '0' <= b && b <= '9':
		c.param = min(c.param*10+int(b-'0'), farRight)
	case b == ';':
		c.earlier, c.param = c.param, 0
	case b == 'G' && c.param <= 1: // to the first column
		c.returned = true
	case b == 'D' && !c.returned: // left
		for n := max(c.param, 1); n > 0 && len(c.line) > 0; n-- {
			c.control('\b')
		}
	case b == 'K' && (c.param == 0 && c.returned || c.param == 1 && !c.returned || c.param == 2): // erase
		c.line = c.line[:0]
	case c.screen != nil:
		c.moveCursor(b)
	}
	if b >= '@' {
		c.state = inText
	}
}

// decode passes on a run of text, replacing each byte that is not UTF-8.
func (c *cleaner) decode(run []byte) {
	whole := len(run)
	for i := len(run) - 1; i >= max(0, len(run)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(run[i]) {
			if !utf8.FullRune(run[i:]) {
				whole = i
			}
			break
		}
	}
	text := run[:whole]
	if !utf8.Valid(text) {
		text = []byte(string(bytes.Runes(text)))
	}
	c.print(text)
	c.partial = append(c.partial, run[whole:]...)
}

// completeRune adds b to the unfinished character. It returns 0 if b is no part of it.
func (c *cleaner) completeRune(b byte) int {
	longer := append(c.partial, b)
	switch {
	case !utf8.FullRune(longer):
		c.partial = longer
	case utf8.Valid(longer):
		c.print(longer)
		c.partial = c.partial[:0]
	default:
		c.dropPartial()
		return 0
	}
	return 1
}

func (c *cleaner) dropPartial() {
	for range c.partial {
		c.print([]byte(string(utf8.RuneError)))
	}
	c.partial = c.partial[:0]
}

func (c *cleaner) print(text []byte) {
	text = c.screen.withoutRepeat(text)
	if len(text) == 0 {
		return
	}
	if c.returned && text[0] != '\n' {
		c.line = c.line[:0]
	}
	c.returned = false
	if c.screen != nil {
		c.screen.note(text)
	}
	if end := bytes.LastIndexByte(text, '\n') + 1; end > 0 {
		c.flush()
		c.emit(text[:end])
		text = text[end:]
	}
	c.line = append(c.line, text...)
	if len(c.line) > maxLine {
		c.flush()
	}
}
