package relevance

import (
	"errors"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
)

// How much of a file is read. The rest of a large table or data file adds nothing.
const (
	maxSourceBytes = 1 << 20
	maxOtherBytes  = 64 << 10
)

// document is what the index keeps of a file: five bytes for each distinct term.
type document struct {
	path string
	stat tree.Stat
	racy bool
	// hidden files are secret, binary or unreadable, and are never offered.
	hidden bool
	// lasting says that the document may go into the cache: the file could be read, and is of no secret kind.
	lasting bool
	kind    kind
	aside   bool // an example, a benchmark or a script

	terms  []term // sorted
	counts []counts
	cut    bool  // the file has more terms than were kept
	length int32 // in words
	decls  int32

	title        term
	name, folder []term
	nameParts    int // how many of name are parts; they come first
}

// counts holds how often a term occurs, on a scale that grows coarser, and in how many declared names.
type counts uint8

func countsOf(inText, inNames int) counts {
	if inText > 32 {
		inText = min(63, 32+int(4*math.Log2(float64(inText)/32)))
	}
	return counts(inText<<2 | min(inNames, 3))
}

func (c counts) inNames() float64 { return float64(c & 3) }

func (c counts) inText() float64 {
	if n := float64(c >> 2); n <= 32 {
		return n
	}
	return 32 * math.Exp2(float64(c>>2-32)/4)
}

func (d *document) count(t term) counts {
	// Hashes are spread evenly, so a term's value says nearly where it is.
	i := int(uint64(t) * uint64(len(d.terms)) >> 32)
	for i > 0 && d.terms[i] > t {
		i--
	}
	for ; i < len(d.terms) && d.terms[i] <= t; i++ {
		if d.terms[i] == t {
			return d.counts[i]
		}
	}
	return 0
}

// Files is the folder to rank, with what is needed to read it.
type Files struct {
	// View is all of the folder that Root opens. Every path is relative to that.
	View *tree.Dir
	Root *os.Root
	// Within is the part of it to rank, or ".".
	Within string
	// Secret reports whether a file that begins with head must not be offered.
	Secret func(name string, head []byte) bool
}

// below returns a path relative to f.Within.
func (f Files) below(name string) string {
	return strings.TrimPrefix(name, f.Within+"/")
}

// text returns the start of a file, or false if it is not to be offered.
func (f Files) text(name string, limit int64) (string, bool) {
	raw, ok := readStart(f.Root, name, limit, nil)
	if !ok || f.Secret(name, raw) {
		return "", false
	}
	return textfile.Plain(raw)
}

// readStart reads up to limit bytes of a file, into buffer if they fit.
func readStart(root *os.Root, name string, limit int64, buffer []byte) (raw []byte, ok bool) {
	file, info, err := textfile.Open(root, name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	size := int(min(info.Size(), limit))
	raw = slices.Grow(buffer[:0], size)[:size]
	n, err := io.ReadFull(file, raw)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, false
	}
	raw = raw[:n]
	if int64(n) < info.Size() {
		// Half a character at the end would pass for another encoding.
		for trimmed := 0; trimmed < 4 && len(raw) > 0 && raw[len(raw)-1] >= 0x80; trimmed++ {
			last := raw[len(raw)-1]
			raw = raw[:len(raw)-1]
			if last >= 0xc0 {
				break
			}
		}
	}
	return raw, true
}

func (d *document) readPath(name string) {
	d.aside = inFolder(name, asideDirs...)
	base := strings.ReplaceAll(strings.ReplaceAll(title(name), "-", "_"), ".", "_")
	d.title = joined(base)
	var compounds []term
	termsOf(base, func(t term, f form) {
		if f == part {
			d.name = append(d.name, t)
		} else {
			compounds = append(compounds, t)
		}
	})
	d.nameParts = len(d.name)
	d.name = append(d.name, compounds...)
	termsOf(strings.ReplaceAll(path.Dir(name), "-", "_"), func(t term, _ form) { d.folder = append(d.folder, t) })
}
