package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/policy"
)

// worker counts the matching lines of files, and signs those that it reads for the first time.
type worker struct {
	job *run
	reader
	*scratch
	batch int64
}

// scratch is a worker's memory. Clearing a new one would cost a quick search a good part of its time.
type scratch struct {
	firstBuffer [2 * bufferSize]byte
	signer      signer
	spans       []span
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// newWorker returns a worker. Release it after use.
func (r *run) newWorker(ctx context.Context) *worker {
	s := scratches.Get().(*scratch)
	return &worker{job: r, scratch: s, reader: reader{automaton: newAutomaton(ctx, r.Pattern), buffer: s.firstBuffer[:], secrets: r.Secrets}}
}

func (w *worker) release() { scratches.Put(w.scratch) }

// needless reports that nothing in the worker's batch can be on the page.
func (w *worker) needless() bool {
	return w.job.counted.Load() >= int64(w.job.enough) && w.batch > w.job.lastHit.Load() || w.ctx.Err() != nil
}

func (w *worker) search(b *batch) {
	if b.group == nil {
		return
	}
	chosen, known := w.job.chosen(b), b.signature.Load()
	b.searched += chosen.count()
	unknown, untried := w.consult(known, chosen)
	if unknown == 0 && len(w.spans) == 0 {
		return
	}
	toSign := w.job.toSignNow(b, untried)
	if toSign != 0 {
		w.signer.begin(w.job.grain, b.size(toSign))
	}
	w.searchFiles(b, unknown, toSign)
	if toSign != 0 {
		w.job.index.store(b.group, known, w.signer.finish())
	}
}

// consult puts in spans the parts of the chosen files that may match. It returns the
// files of which the signatures tell nothing, and those that no search has tried to sign.
func (w *worker) consult(known *signature, chosen fileSet) (unknown, untried fileSet) {
	unknown, untried = chosen, chosen
	w.spans = w.spans[:0]
	for s := known; s != nil; s = s.older {
		told := s.tellsOf(w.Pattern) & chosen
		w.spans = s.candidates(w.spans, w.Pattern, told)
		unknown &^= told
		untried &^= s.tried
	}
	if known != nil && known.older != nil {
		slices.SortStableFunc(w.spans, func(a, b span) int { return cmp.Compare(a.file, b.file) })
	}
	return unknown, untried
}

// searchFiles reads the unknown files whole, and of the others their spans.
func (w *worker) searchFiles(b *batch, unknown, toSign fileSet) {
	left, spans, total := unknown, w.spans, 0
	for _, s := range spans {
		left |= 1 << s.file
	}
	for ; left != 0 && total < w.job.enough && !w.needless(); left &= left - 1 {
		i, own := left.first(), 0
		for own < len(spans) && spans[own].file == i {
			own++
		}
		f := finding{name: b.path + b.files[i].Name, stat: b.files[i].Stat}
		f.count, f.err = w.count(f, spans[:own], i, toSign.has(i))
		spans = spans[own:]
		if f.count == 0 && f.err == nil {
			continue
		}
		b.found = append(b.found, f)
		if f.err == nil {
			total += f.count
			w.job.addMatches(w.batch, f.count)
		}
	}
}

// count reads the spans of a group's file or, if there are none, all of it.
func (w *worker) count(target finding, spans []span, file int, sign bool) (int, error) {
	f, err := w.job.open(target.name, target.stat.Size)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if len(spans) > 0 {
		return w.countSpans(f, spans)
	}
	err = w.begin(f, target.name, w.job.Secrecy)
	switch {
	case !sign:
	case !f.matches(target.stat):
		// Another file has its name for now, and the view would not notice if its folder were moved back.
		w.signer.refuse(file)
	case errors.Is(err, errBinary):
		w.signer.endFile(file)
	case errors.Is(err, errSecret), err == nil && !w.isPlain(target.name):
		w.signer.refuse(file)
	case err == nil:
		return w.countAndSign(file)
	}
	if err != nil {
		return 0, err
	}
	return w.countRest(0)
}

// isPlain reports whether the file just begun is searched as its bytes lie on disk, and always will be.
// A file that is shown only because Git tracks it can become secret without changing.
func (w *worker) isPlain(name string) bool {
	return w.start >= 0 && policy.SecrecyOf(name, w.buffer[:min(headSize, w.start+len(w.unread))], nil) == policy.NotSecret
}

// countAndSign goes on to the file's end even when it has enough matches.
func (w *worker) countAndSign(file int) (count int, err error) {
	w.signer.beginFile(file, w.start)
	for !w.needless() {
		p, err := w.next()
		switch {
		case err == io.EOF: //nolint:errorlint // next returns it bare
			w.signer.endFile(file)
			return count, nil
		case err != nil:
			return 0, err
		case p.overlong, w.signer.end+len(p.text) > textfile.MaxSize:
			w.signer.refuse(file)
			return w.countRest(w.countPiece(p, count))
		}
		for text := p.text; len(text) > 0; {
			size, isCut := w.signer.write(text)
			if isCut || w.signer.mayMatch(w.Pattern) {
				count = w.countLines(text[:size], count)
			}
			text = text[size:]
		}
	}
	return count, nil
}

// countRest adds the matching lines of the rest of the file to count, until there are enough.
func (w *worker) countRest(count int) (int, error) {
	for count < w.job.enough && !w.needless() {
		p, err := w.next()
		if err == io.EOF { //nolint:errorlint // next returns it bare
			break
		} else if err != nil {
			return 0, err
		}
		count = w.countPiece(p, count)
	}
	return count, nil
}

// countSpans reads only the parts of the file that its signature could not rule out.
func (w *worker) countSpans(f file, spans []span) (count int, err error) {
	for _, s := range spans {
		if len(w.buffer) < s.end-s.start {
			w.buffer = make([]byte, s.end-s.start+bufferSize)
		}
		n, err := f.ReadAt(w.buffer[:s.end-s.start], int64(s.start))
		if err != nil && !isEnd(err) {
			return 0, err
		}
		count = w.countLines(w.buffer[:n], count)
		if count >= w.job.enough || w.needless() {
			break
		}
	}
	return count, nil
}

func (w *worker) countPiece(p piece, count int) int {
	switch {
	case !p.overlong:
		return w.countLines(p.text, count)
	case p.matched:
		return count + 1
	}
	return count
}

// countLines adds text's matching lines to count, until there are enough.
func (w *worker) countLines(text []byte, count int) int {
	if count < w.job.enough {
		for range w.hits(text) {
			count++
			if count == w.job.enough {
				break
			}
		}
	}
	return count
}
