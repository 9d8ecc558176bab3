package redact

import (
	"bytes"
	"io"
	"slices"
)

// maxHeld bounds what a Stream holds back, since overlapping secrets can go on for ever.
const maxHeld = 1 << 20

// Stream hides secrets in a text that comes in pieces, cut anywhere. It holds back
// an end that may be the start of a secret until the next piece tells.
type Stream struct {
	Secrets *Set
	Emit    func([]byte) // must copy what it keeps
	// Width, if not 0, is that of a terminal which breaks longer lines. A secret is found across such breaks.
	Width int

	held   []byte
	breaks []int // where in held a line break stood, which goes back in unless a secret spans it
	column int   // bytes since the last line break
}

// Write passes on all of text that is known to be safe.
func (s *Stream) Write(text []byte) {
	if s.Width > 0 {
		text = s.joinFullRows(text)
	} else if len(s.held) > 0 {
		text = append(s.held, text...)
	}
	safe := s.Secrets.unfinished(text)
	if len(text)-safe > maxHeld {
		safe = len(text)
	}
	at := 0
	for _, found := range s.Secrets.find(text[:safe]) {
		s.emitPart(text, at, found.start)
		s.Emit([]byte(Mark))
		at = found.end
	}
	s.emitPart(text, at, safe)
	s.held = append(s.held[:0], text[safe:]...)
	s.shiftBreaks(-safe)
}

// joinFullRows returns what is held and then text, without the line breaks that may be the terminal's own.
// It counts bytes, which are never fewer than the columns that they fill.
func (s *Stream) joinFullRows(text []byte) []byte {
	joined := s.held
	for line := range bytes.Lines(text) {
		row, ends := bytes.CutSuffix(line, []byte("\n"))
		s.column += len(row)
		if ends && s.column >= s.Width {
			joined = append(joined, row...)
			s.breaks = append(s.breaks, len(joined))
		} else {
			joined = append(joined, line...)
		}
		if ends {
			s.column = 0
		}
	}
	return joined
}

// emitPart emits text[from:to] with its line breaks. Earlier breaks stood within a secret, and are dropped.
func (s *Stream) emitPart(text []byte, from, to int) {
	for ; len(s.breaks) > 0 && s.breaks[0] <= to; s.breaks = s.breaks[1:] {
		if at := s.breaks[0]; at >= from {
			s.Emit(text[from:at])
			s.Emit([]byte("\n"))
			from = at
		}
	}
	s.Emit(text[from:to])
}

func (s *Stream) shiftBreaks(by int) {
	for i := range s.breaks {
		s.breaks[i] += by
	}
}

// TakeBack holds the end of what was emitted again, if Secrets has since gained one that may start there.
// It returns the length of that end, which the caller must drop.
func (s *Stream) TakeBack(emitted []byte) int {
	if s.Secrets == nil {
		return 0
	}
	// A whole secret may overlap the start of another.
	emitted = emitted[max(0, len(emitted)-2*s.Secrets.longest):]
	text := slices.Concat(emitted, s.held)
	start := s.Secrets.unfinished(text)
	if start >= len(emitted) {
		return 0
	}
	s.held = text[start:]
	s.shiftBreaks(len(emitted) - start)
	return len(emitted) - start
}

// End passes on what was held back. A long start of a secret is hidden too, since its writer may have been killed.
func (s *Stream) End() {
	if len(s.held) >= KeyLength {
		s.Emit([]byte(Mark))
		s.emitPart(s.held, len(s.held), len(s.held))
	} else if len(s.held) > 0 {
		s.emitPart(s.held, 0, len(s.held))
	}
	s.held = nil
}

// Blanked returns a reader in which each byte of a secret is a star, so that offsets hold. It is for files too large to load.
func (s *Set) Blanked(source io.ReaderAt) io.ReaderAt {
	if s == nil {
		return source
	}
	return blanked{s, source}
}

type blanked struct {
	secrets *Set
	source  io.ReaderAt
}

func (b blanked) ReadAt(p []byte, offset int64) (int, error) {
	before := int(min(offset, int64(b.secrets.longest)))
	wide := make([]byte, before+len(p)+b.secrets.longest)
	n, err := b.source.ReadAt(wide, offset-int64(before))
	for _, found := range b.secrets.find(wide[:n]) {
		copy(wide[found.start:], bytes.Repeat([]byte("*"), found.end-found.start))
	}
	n = copy(p, wide[min(before, n):n])
	if n == len(p) {
		return n, nil
	}
	return n, err
}
