package shell

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// screen follows the cursor for a console of Windows, which repaints a screen: it
// moves the cursor where a program wrote blank lines or a run of spaces.
type screen struct {
	columns int
	row     int  // from 0
	midLine bool // text stands on the row
	repeats bool // the next character has been shown already
}

func (s *screen) note(text []byte) {
	s.row += bytes.Count(text, []byte("\n"))
	s.midLine = text[len(text)-1] != '\n'
}

// withoutRepeat drops the start of text if that is a character painted for the second time.
func (s *screen) withoutRepeat(text []byte) []byte {
	if s == nil || !s.repeats || len(text) == 0 {
		return text
	}
	s.repeats = false
	if text[0] == '\n' {
		return text
	}
	_, size := utf8.DecodeRune(text)
	return text[size:]
}

// moveCursor turns the moves that stand for spaces and line ends back into them.
func (c *cleaner) moveCursor(final byte) {
	const farthest = 500
	first, second := c.param, 0
	if c.earlier >= 0 {
		first, second = c.earlier, c.param
	}
	if final == 'H' {
		c.screen.repeats = false
	}
	switch row := max(first, 1) - 1; {
	case final == 'C':
		c.print([]byte(strings.Repeat(" ", min(max(first, 1), farthest))))
	case final != 'H':
	case second > 1 && second == c.screen.columns && !c.screen.midLine:
		// After it scrolls within a long line, the console goes back and paints that row's last character again.
		c.screen.repeats = true
	case row > c.screen.row:
		c.print([]byte(strings.Repeat("\n", min(row-c.screen.row, farthest))))
		c.screen.row = row
	case row < c.screen.row:
		if c.screen.midLine {
			c.print([]byte("\n"))
		}
		c.screen.row = row
	case second <= 1:
		c.returned = true
	}
}
