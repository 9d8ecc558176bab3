package relevance

import (
	"encoding/binary"
	"path/filepath"
	"slices"

	"github.com/agentic/agentic/internal/tree"
)

// The documents are saved once so many files or bytes have been read that the cache lacks. Fewer are read again in a moment.
const saveFromFiles, saveFromBytes = 200, 4 << 20

// unsaved is how much of a corpus the next process would have to read again.
type unsaved struct{ files, bytes int64 }

// documentHead begins a document's record. Its path, terms and counts follow.
type documentHead struct {
	Stat                tree.Stat
	Length, Decls       int32
	PathSize, TermCount uint32
	Kind                kind
	Hidden, Cut         bool
}

func (f Files) cacheName() string {
	return cacheName(filepath.Clean(f.Root.Name())+"\x00"+f.Within, "files")
}

// restore fills in the documents that the cache has for the same version of their file, and returns the others.
func (c *Cache) restore(files Files, docs []*document, maxTerms int) (rest []*document) {
	if c == nil {
		return docs
	}
	byPath := make(map[string]*document, len(docs))
	for _, d := range docs {
		byPath[d.path] = d
	}
	ok := c.load(files.cacheName(), func(record []byte) bool {
		stored, ok := decodeDocument(record)
		d := byPath[stored.path]
		if d != nil && !d.racy && d.stat == stored.stat && stored.isAsReadWith(maxTerms) {
			stored.path = d.path
			*d = stored
		}
		return ok
	})
	for _, d := range docs {
		switch {
		case !ok || !d.lasting:
			*d = document{path: d.path, stat: d.stat, racy: d.racy}
			rest = append(rest, d)
		case !d.hidden:
			d.readPath(files.below(d.path))
		}
	}
	return rest
}

// isAsReadWith reports that a limit on its terms would give this document, as it may not once the tree has grown or shrunk.
func (d *document) isAsReadWith(maxTerms int) bool {
	return len(d.terms) == maxTerms || !d.cut && len(d.terms) < maxTerms
}

func (d *document) isForCache() bool { return d.lasting && !d.racy }

// noteRead saves the corpus, if these documents make that worthwhile.
func (c *corpus) noteRead(cache *Cache, files Files, read []*document) {
	for _, d := range read {
		if d.isForCache() {
			c.unsaved.files++
			c.unsaved.bytes += min(d.stat.Size, maxSourceBytes)
		}
	}
	if c.unsaved.files < saveFromFiles && c.unsaved.bytes < saveFromBytes {
		return
	}
	c.unsaved = unsaved{}
	docs := c.docs // neither the list nor its documents ever change
	cache.save(files.cacheName(), func(yield func([]byte) bool) {
		var record []byte
		for _, d := range docs {
			if !d.isForCache() {
				continue
			}
			record = d.encode(record[:0])
			if !yield(record) {
				return
			}
		}
	})
}

func (d *document) encode(record []byte) []byte {
	head := documentHead{d.stat, d.length, d.decls, uint32(len(d.path)), uint32(len(d.terms)), d.kind, d.hidden, d.cut}
	record, _ = binary.Append(record, binary.LittleEndian, &head) // its size is fixed
	record = slices.Grow(append(record, d.path...), 5*len(d.terms))
	for i, t := range d.terms {
		record = append(binary.LittleEndian.AppendUint32(record, uint32(t)), byte(d.counts[i]))
	}
	return record
}

// decodeDocument leaves out what readPath gives.
func decodeDocument(record []byte) (d document, ok bool) {
	var head documentHead
	n, err := binary.Decode(record, binary.LittleEndian, &head)
	record = record[n:]
	if err != nil || head.Kind > vendored || int64(len(record)) != int64(head.PathSize)+5*int64(head.TermCount) {
		return document{}, false
	}
	d = document{
		path: string(record[:head.PathSize]), stat: head.Stat, hidden: head.Hidden, lasting: true,
		kind: head.Kind, cut: head.Cut, length: head.Length, decls: head.Decls,
	}
	if d.hidden {
		return d, true
	}
	record = record[head.PathSize:]
	d.terms, d.counts = make([]term, head.TermCount), make([]counts, head.TermCount)
	for i := range d.terms {
		entry := record[5*i : 5*i+5]
		d.terms[i], d.counts[i] = term(binary.LittleEndian.Uint32(entry)), counts(entry[4])
	}
	return d, true
}

// Git gives a log of under saveLogFrom bytes about as fast as the cache would, and one over saveLogUpTo would crowd out the rest.
const saveLogFrom, saveLogUpTo = 8 << 10, maxCacheBytes / 8

// loadLog returns the output of git log that was saved for a folder under the same version.
func (c *Cache) loadLog(dir, version string) (log string, ok bool) {
	var records []string
	ok = c.load(cacheName(dir, "log"), func(record []byte) bool {
		records = append(records, string(record))
		return records[0] == version
	})
	if !ok || len(records) != 2 {
		return "", false
	}
	return records[1], true
}

func (c *Cache) saveLog(dir, version string, log []byte) {
	if len(log) >= saveLogFrom && len(log) <= saveLogUpTo {
		c.save(cacheName(dir, "log"), slices.Values([][]byte{[]byte(version), log}))
	}
}
