// Package relevance ranks a folder's files by how likely a task is to need them,
// from their words, their declarations, their paths and the project's history.
package relevance

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/tree"
)

// termBudget bounds the index to about 40 MB: in a larger tree, each file keeps fewer terms.
const termBudget = 8 << 20

// keptCorpora is how many subfolders of one repository stay indexed.
const keptCorpora = 4

// Index remembers what it read of one folder. Its zero value is ready, and it is safe for concurrent use.
type Index struct {
	// Cache, if it is set before the first call, spares a new process from reading everything again.
	Cache *Cache

	mu      sync.Mutex
	corpora []*corpus // the last used first
	history *history
}

type corpus struct {
	within string
	view   *tree.Dir
	docs   []*document // in the order of the view
	byPath map[string]int32
	tests  map[int32][]int32 // of a source file

	unsaved unsaved

	history     *history      // the source of the two fields below
	changes     [][]int32     // for each commit, its files that still exist
	fileHistory []fileHistory // for each file
}

// refresh brings the index up to date, reading history and files side by side.
func (x *Index) refresh(ctx context.Context, files Files, git gitcli.Git) (*corpus, error) {
	c := &corpus{within: files.Within}
	if i := slices.IndexFunc(x.corpora, func(kept *corpus) bool { return kept.within == c.within }); i >= 0 {
		c = x.corpora[i]
		x.corpora = slices.Delete(x.corpora, i, i+1)
	}
	x.corpora = slices.Insert(x.corpora[:min(len(x.corpora), keptCorpora-1)], 0, c)
	var wg sync.WaitGroup
	wg.Go(func() { x.history = x.history.refreshed(ctx, git, files.Root.Name(), x.Cache) })
	err := c.update(ctx, files, x.Cache)
	wg.Wait()
	if err != nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if c.history != x.history {
		c.linkHistory(x.history)
	}
	return c, nil
}

// update reads the files that have changed. If it is cancelled, the next call goes on from there.
func (c *corpus) update(ctx context.Context, files Files, cache *Cache) error {
	view := files.View.Dir(files.Within)
	if view == c.view && c.byPath != nil {
		return nil
	}
	docs := make([]*document, 0, len(c.docs))
	var stale []*document
	prefix := strings.TrimPrefix(files.Within+"/", "./")
	for name, file := range view.All() {
		if file.Mode&fs.ModeSymlink != 0 || isNote(name) {
			continue
		}
		name = prefix + name
		if i, ok := c.byPath[name]; ok && c.docs[i].stat == file.Stat && !c.docs[i].racy && !file.Racy {
			docs = append(docs, c.docs[i])
			continue
		}
		d := &document{path: name, stat: file.Stat, racy: file.Racy}
		docs, stale = append(docs, d), append(stale, d)
	}
	maxTerms := termsPerFile(docs)
	if c.byPath == nil {
		stale = cache.restore(files, stale, maxTerms)
	}
	readAll(ctx, files, stale, maxTerms)
	markLibraries(files, docs)
	same := c.byPath != nil && slices.EqualFunc(docs, c.docs, func(a, b *document) bool { return a.path == b.path && a.kind == b.kind })
	c.docs, c.view = docs, view
	if !same {
		c.byPath, c.history = make(map[string]int32, len(docs)), nil
		for i, d := range docs {
			c.byPath[d.path] = int32(i)
		}
		c.linkTests()
	}
	c.noteRead(cache, files, stale)
	if ctx.Err() != nil {
		c.view = &tree.Dir{}
	}
	return ctx.Err()
}

// termsPerFile returns the highest limit under which the files are expected to fit the budget.
func termsPerFile(docs []*document) int {
	const bytesPerTerm = 20
	for limit := 1 << 14; ; limit = limit * 3 / 4 {
		total := 0
		for _, d := range docs {
			total += int(min(int64(limit), d.stat.Size/bytesPerTerm))
		}
		if total <= termBudget || limit < 32 {
			return limit
		}
	}
}
