package search

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/policy"
)

const (
	// bufferSize is read at a time. A NUL in the first so many bytes makes a file binary, as in ripgrep.
	bufferSize = 64 << 10
	// maxLine is the longest line that is held whole. A longer one is matched as it passes.
	maxLine = 4 << 20
	// headSize is how much of a file tells whether it is secret.
	headSize = 16 << 10
)

var (
	errBinary = errors.New("the file is binary")
	errSecret = errors.New("the file is secret")
)

type file interface {
	io.ReaderAt
	io.Closer
	// matches reports whether the file has the size and the time of change that a view gives it.
	matches(tree.Stat) bool
}

type slowFile struct {
	*os.File
	info fs.FileInfo
}

func (f slowFile) matches(s tree.Stat) bool {
	return f.info.Size() == s.Size && f.info.ModTime().UnixNano() == s.Mtime
}

// opener opens the files of a view.
type opener struct {
	root *os.Root
	top  *os.File
}

func (o opener) openSlowly(name string) (file, error) {
	f, info, err := textfile.Open(o.root, name)
	return slowFile{f, info}, err
}

// reader gives a file's text in pieces of whole lines, with bounded memory.
type reader struct {
	*automaton
	buffer []byte
	unread []byte // within buffer
	source io.Reader
	ended  bool
	// start is where the text begins in the file, or -1 if it is not the file's own bytes.
	start  int
	masked bool

	secrets *redact.Set
}

// show masks a line before it clips it, so that no part of a secret is left at the cut.
func (r *reader) show(line []byte, at int) string {
	if r.secrets.Count(line) == 0 {
		return clipLine(line, at)
	}
	hidden := r.secrets.Hide(line)
	return clipLine(hidden, min(len(r.secrets.HideCut(line[:min(at, len(line))])), len(hidden)))
}

// piece is whole lines or, if overlong, a stretch of one line that shows its first match, if it has one.
type piece struct {
	text     []byte
	overlong bool
	matched  bool
}

// begin turns to a file. It fails with errBinary or errSecret for one that is not searched.
func (r *reader) begin(f file, name string, secrecy func(string, []byte) policy.Secrecy) error {
	r.source, r.unread, r.ended, r.start, r.masked = io.NewSectionReader(f, 0, math.MaxInt64), nil, false, 0, false
	n, err := r.source.Read(r.buffer[:bufferSize])
	r.ended = err == io.EOF
	if err != nil && !r.ended {
		return err
	}
	head := r.buffer[:n]
	switch kind := secrecy(name, head[:min(n, headSize)]); {
	case kind == policy.EnvFile:
		raw, err := io.ReadAll(io.NewSectionReader(f, 0, maxLine+1))
		if err != nil {
			return err
		}
		text, ok := textfile.Plain(raw)
		if !ok || len(raw) > maxLine {
			return errSecret
		}
		r.source, r.ended, r.start, r.masked = strings.NewReader(policy.MaskEnv(text)), false, -1, true
		return nil
	case kind != policy.NotSecret:
		return errSecret
	case bytes.HasPrefix(head, []byte("\xFF\xFE")), bytes.HasPrefix(head, []byte("\xFE\xFF")):
		decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
		r.source, r.ended, r.start = transform.NewReader(io.NewSectionReader(f, 0, math.MaxInt64), decoder), false, -1
		n, err = io.ReadFull(r.source, r.buffer[:bufferSize])
		if err != nil && !isEnd(err) {
			return err
		}
		head = r.buffer[:n]
	case bytes.HasPrefix(head, []byte("\xEF\xBB\xBF")):
		head, r.start = head[3:], 3
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return errBinary
	}
	r.unread = head
	return nil
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// fill reads more after what is unread. A NUL ends the text.
func (r *reader) fill() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if len(r.buffer)-len(r.unread) < bufferSize/2 {
		r.buffer = make([]byte, 2*len(r.buffer))
	}
	kept := copy(r.buffer, r.unread)
	n, err := io.ReadFull(r.source, r.buffer[kept:min(len(r.buffer), kept+max(kept, bufferSize))])
	r.ended = isEnd(err)
	if err != nil && !r.ended {
		return err
	}
	r.unread = r.buffer[:kept+n]
	if i := bytes.IndexByte(r.unread[kept:], 0); i >= 0 {
		r.unread, r.ended = r.unread[:bytes.LastIndexByte(r.unread[:kept+i], '\n')+1], true
	}
	return nil
}

// next returns the next piece, which lasts until the next call, or io.EOF.
func (r *reader) next() (piece, error) {
	for {
		size := len(r.unread)
		if !r.ended {
			size = bytes.LastIndexByte(r.unread, '\n') + 1
		}
		switch text := r.unread[:size]; {
		case size > 0:
			r.unread = r.unread[size:]
			return piece{text: text}, nil
		case r.ended:
			return piece{}, io.EOF
		case len(r.unread) > maxLine-bufferSize:
			return r.overlong()
		}
		if err := r.fill(); err != nil {
			return piece{}, err
		}
	}
}

func (r *reader) overlong() (piece, error) {
	p := piece{text: []byte(r.show(r.unread, 0)), overlong: true}
	for s, first := lineStart, true; ; first = false {
		size := bytes.IndexByte(r.unread, '\n') + 1
		last := size > 0 || r.ended
		if size == 0 {
			size = len(r.unread)
		}
		if !last {
			// Neither a character nor a CRLF may be split.
			for size--; size > len(r.unread)-utf8.UTFMax && !utf8.RuneStart(r.unread[size]); {
				size--
			}
		}
		text := r.unread[:size]
		if !p.matched {
			var at int
			s, at = r.run(s, text, last)
			if s == matched {
				p.text, p.matched = []byte(r.show(text, at)), true
				if !first && !bytes.HasPrefix(p.text, []byte(ellipsis)) {
					p.text = append([]byte(ellipsis), p.text...)
				}
			}
		}
		r.unread = r.unread[size:]
		if last {
			return p, nil
		}
		if err := r.fill(); err != nil {
			return p, err
		}
	}
}
