package relevance

import (
	"bytes"
	"context"
	"os"
	"path"
	"runtime"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"github.com/agentic/agentic/internal/outline"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/policy"
)

// readAll fills in documents from their files. Those that a cancelled call leaves out become racy.
func readAll(ctx context.Context, files Files, docs []*document, maxTerms int) {
	// A worker takes neighbours, which share their folder and many of their words.
	workers := min(runtime.GOMAXPROCS(0), 8, len(docs))
	batch := min(1+len(docs)/64, 32)
	var next atomic.Int64
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			r := reader{Files: files, maxTerms: maxTerms, counter: newCounter(len(docs))}
			defer r.leaveFolder()
			for {
				from := int(next.Add(int64(batch))) - batch
				if from >= len(docs) {
					return
				}
				for _, d := range docs[from:min(from+batch, len(docs))] {
					if ctx.Err() != nil {
						d.racy = true
					} else {
						r.read(d)
					}
				}
			}
		})
	}
	wg.Wait()
}

// reader makes documents. It keeps its tables, its buffer and its open folder from one file to the next.
type reader struct {
	Files
	maxTerms int
	counter  *counter
	buffer   []byte

	folder     *os.Root
	folderName string
}

func (r *reader) read(d *document) {
	d.hidden, d.kind = true, other
	name := r.below(d.path)
	limit := int64(maxOtherBytes)
	if d.stat.Size > limit && kindOf(name, "") == source {
		limit = maxSourceBytes
	}
	raw, ok := r.readStart(d.path, limit)
	if !ok || r.Secret(d.path, raw) {
		return
	}
	// A secret file that is shown today, because Git tracks it or the person allows it, may not be tomorrow.
	d.lasting = policy.SecrecyOf(d.path, raw, nil) == policy.NotSecret
	text, ok := borrowText(raw) // the document must keep no part of it
	if !ok {
		return
	}
	d.hidden, d.kind = false, kindOf(name, text)
	d.readPath(name)
	if d.kind == generated {
		text = text[:min(len(text), maxOtherBytes)]
	}
	d.length = int32(r.counter.addText(text))
	for declared := range outline.For(name, text).Names(text) {
		d.decls++
		r.counter.addName(declared)
	}
	all := r.counter.take()
	d.cut = len(all) > r.maxTerms
	if d.cut {
		all = mostTelling(all, r.maxTerms)
	}
	d.terms, d.counts = make([]term, len(all)), make([]counts, len(all))
	for i, o := range all {
		d.terms[i], d.counts[i] = o.term(), countsOf(o.inText(), o.inNames())
	}
}

// borrowText is textfile.Plain, made fast for the usual files. The text may share the bytes of raw.
func borrowText(raw []byte) (text string, ok bool) {
	switch {
	case bytes.IndexByte(raw, 0) < 0 && utf8.Valid(raw) && !bytes.HasPrefix(raw, []byte("\ufeff")):
		return unsafe.String(unsafe.SliceData(raw), len(raw)), true
	case bytes.Contains(raw[:min(len(raw), 4096)], make([]byte, 7)):
		return "", false // seven zeros hold a NUL in every encoding
	}
	return textfile.Plain(raw)
}

// readStart opens a file from its own folder, since os.Root opens every folder on the way each time.
// The bytes last until the next call.
func (r *reader) readStart(name string, limit int64) (raw []byte, ok bool) {
	dir, base := path.Split(name)
	if r.folder == nil || dir != r.folderName {
		r.leaveFolder()
		// With the dot, whatever has taken the folder's place is not opened.
		folder, err := r.Root.OpenRoot(dir + ".")
		if err != nil {
			return nil, false
		}
		r.folder, r.folderName = folder, dir
	}
	raw, ok = readStart(r.folder, base, limit, r.buffer)
	if ok {
		r.buffer = raw
	}
	return raw, ok
}

func (r *reader) leaveFolder() {
	if r.folder != nil {
		_ = r.folder.Close() // it was only read
		r.folder = nil
	}
}
