package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
)

const (
	defaultCount = 2000
	defaultBytes = 40_000
	maxLineBytes = 2000
	// markRoom is enough for a line's number and the note that it was clipped.
	markRoom = 80
)

// Range asks for Count lines from line Start, in at most MaxBytes of text. Zero
// means line 1, 2,000 lines and 40,000 bytes.
type Range struct{ Start, Count, MaxBytes int }

// Page is a part of a text file, ready to show.
type Page struct {
	Text        string // "N\ttext\n" for each line, without its own ending
	First, Last int    // both 0 for an empty file
	Total       int    // -1 if the file is over MaxSize and its end was not reached
	More        bool   // lines follow Last
	Clipped     int    // how many lines were cut short
	Encoding    string // as Doc.Encoding
}

// rawLine is the start of a line, and its full size in bytes.
type rawLine struct {
	head []byte
	size int64
}

// ReadLines streams a page from a file of any size. A line is clipped at 2,000
// bytes, unless it is the only one. A page has at least one line, and a Start
// past the end is an error.
func ReadLines(ctx context.Context, r io.ReaderAt, size int64, want Range) (Page, error) {
	want.Start = max(want.Start, 1)
	if want.Count <= 0 {
		want.Count = defaultCount
	}
	if want.MaxBytes <= 0 {
		want.MaxBytes = defaultBytes
	}
	want.MaxBytes = min(want.MaxBytes, MaxSize)
	page, err := readPage(ctx, r, size, want, true)
	if errors.Is(err, errHasLF) {
		return readPage(ctx, r, size, want, false)
	}
	return page, err
}

func readPage(ctx context.Context, r io.ReaderAt, size int64, want Range, allowCR bool) (Page, error) {
	s, err := newScanner(ctx, r, size, allowCR)
	if err != nil {
		return Page{}, err
	}
	skipped := s.skip(want.Start - 1)
	lines := make([]rawLine, 0, min(want.Count, bytes.Count(s.chunk, s.ending)+1))
	// Text is never shorter than its code units, so this gathers enough to fill the page.
	for units := 0; len(lines) < want.Count && units <= want.MaxBytes && s.more(); {
		limit := maxLineBytes
		if len(lines) == 0 {
			limit = want.MaxBytes
		}
		line := s.line((limit + 2*utf8.UTFMax) * s.codec.width)
		lines = append(lines, line)
		units += min(len(line.head)/s.codec.width, maxLineBytes) + len("1\t\n")
	}
	page := Page{Total: skipped + len(lines), More: s.more()}
	if size <= MaxSize {
		page.Total += s.skip(math.MaxInt)
	} else if page.More {
		page.Total = -1
	}
	if s.err != nil {
		return Page{}, s.err
	}
	if len(lines) == 0 && want.Start > 1 {
		return Page{}, fault.New(fault.InvalidArgument, "line %d is past the end: the file has %d lines", want.Start, page.Total).
			Hint("Start at line %d or before.", max(page.Total, 1))
	}
	c, err := pageCodec(s, lines)
	if err != nil {
		return Page{}, err
	}
	page.fill(c, lines, want)
	return page, nil
}

// pageCodec agrees with Decode on any file small enough to edit, so that text
// copied from a page matches. A larger file is judged by the page alone.
func pageCodec(s *scanner, lines []rawLine) (codec, error) {
	if s.codec.name != "" || s.size <= MaxSize && !s.invalid {
		return s.codec, nil
	}
	var raw []byte
	if s.size <= MaxSize {
		raw = make([]byte, s.size)
		n, err := s.r.ReadAt(raw, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return codec{}, err
		}
		raw = raw[:n]
	} else {
		for _, line := range lines {
			raw = append(append(raw, line.head...), '\n')
		}
	}
	if utf8.Valid(raw) {
		return s.codec, nil
	}
	return guess(raw), nil
}

func (p *Page) fill(c codec, lines []rawLine, want Range) {
	p.Encoding = c.name
	limit := max(want.MaxBytes-markRoom, markRoom)
	if len(lines) > 1 {
		limit = min(limit, maxLineBytes)
	}
	size := 0
	for _, line := range lines {
		size += len(line.head) + len("1234\t\n")
	}
	out := make([]byte, 0, size)
	for i, line := range lines {
		text := line.head
		if c.name != "" {
			text = []byte(c.decode(line.head))
		}
		clipped := len(text) > limit || line.size > int64(len(line.head))
		if clipped {
			text = fmt.Appendf(nil, "%s… [line clipped: %d bytes in all]", snip.Head(string(text), limit), line.size)
		}
		longer := appendNumbered(out, want.Start+i, text)
		if i > 0 && len(longer) > want.MaxBytes {
			p.More = true
			break
		}
		out, p.First, p.Last = longer, want.Start, want.Start+i
		if clipped {
			p.Clipped++
		}
	}
	p.Text = string(out)
}

// line returns the next line without its ending, keeping at most limit bytes of it.
func (s *scanner) line(limit int) rawLine {
	var line rawLine
	for endsInCR := false; s.more(); {
		part, n := s.chunk, s.index(s.chunk, s.ending)
		s.chunk = nil
		if n >= 0 {
			part, s.chunk = part[:n], part[n+len(s.ending):]
		}
		if len(part) > 0 {
			endsInCR = bytes.HasSuffix(part, s.cr)
		}
		line.size += int64(len(part))
		part = part[:min(len(part), limit-len(line.head))]
		if line.head == nil && s.offset >= s.size {
			line.head = part // no later chunk overwrites it
		} else {
			line.head = append(line.head, part...)
		}
		if n >= 0 {
			if endsInCR {
				line.size -= int64(len(s.cr))
			}
			break
		}
	}
	if line.size <= int64(len(line.head)) {
		line.head = line.head[:line.size]
	} else if s.codec.width == 1 {
		line.head = wholeRunes(line.head)
	}
	return line
}
