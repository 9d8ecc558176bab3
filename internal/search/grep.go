package search

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/policy"
)

const (
	// MaxContext keeps one match and its context within a result.
	MaxContext = 50
	maxWorkers = 8
)

// Query asks for a page of matching lines.
type Query struct {
	Pattern *Pattern
	// Filter does not apply to a place that is a file.
	Filter  *Filter
	Context int
	// Offset and Limit count matching lines. The page ends sooner at about
	// MaxBytes of paths and lines, though never before its first match.
	Offset, Limit, MaxBytes int
	// MaxLines, unless 0, also ends the page. It counts two lines for each file, and one between groups of context.
	MaxLines int
	// Secrecy is called from several goroutines.
	Secrecy func(name string, head []byte) policy.Secrecy
	// Secrets are masked in the lines that are shown.
	Secrets *redact.Set
}

// Result is a page of matches, in the order of tree.Dir.All.
type Result struct {
	Files []FileLines
	// Matches are on this page, Skipped before it, and More says that others follow.
	Matches, Skipped int
	More             bool
	// Searched counts the files up to the end of the page. Of those, the Withheld
	// are secret, and the Unreadable, which include folders, failed.
	Searched             int
	Withheld, Unreadable []string
	// Ignored says that the place is an ignored folder, or holds only ignored files.
	Ignored bool
}

// batch is a group, and what a worker found in it. It has no group if it only tells of an unreadable folder.
type batch struct {
	*group
	whole    bool // see selection.folder
	searched int  // with the files since the batch before, none of which can match
	found    []finding
	// isPutOff says that the search has read files of it without signing them.
	isPutOff bool
}

// finding is a file that has matches or could not be searched.
type finding struct {
	name  string
	stat  tree.Stat
	count int
	err   error
}

// run is one search. Workers count each file's matches until there are enough;
// then only the files on the page are read for their lines.
type run struct {
	Query
	opener
	index     *Index // nil for what is not in the view
	grain     grain
	selection selection
	batches   []batch
	// ruledOut counts the files after the last batch, none of which can match.
	ruledOut int
	enough   int
	// mayPutOff says that the background is free to sign what the search does not.
	mayPutOff bool

	taken, counted, toSign atomic.Int64
	// lastHit is the last batch that has added to counted.
	lastHit atomic.Int64
}

// Grep returns a page of the lines that match.
func (x *Index) Grep(ctx context.Context, p Place, q Query) (Result, error) {
	top, err := p.Files.Open(".")
	if err != nil {
		return Result{}, textfile.Classify(err, p.Files.Name())
	}
	defer top.Close()
	q.Context = min(q.Context, MaxContext)
	r := &run{Query: q, opener: opener{p.Files, top}, grain: grainFor(p.View.Bytes), enough: q.Offset + q.Limit + 1}
	start, err := r.locate(ctx, x, p)
	if err != nil {
		return Result{}, err
	}
	r.plan(start, false)
	w := r.newWorker(ctx)
	defer w.release()
	if cause := r.count(w, runtime.GOMAXPROCS(0)); cause != nil {
		panic(cause) // here the caller can recover; in a worker it would end the server
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result, err := r.page(w)
	r.signLater()
	result.Ignored = p.IsDir && r.index == nil
	if err == nil && !p.IsDir {
		for _, f := range r.batches[0].found {
			if errors.Is(f.err, errBinary) {
				return result, fault.New(fault.BinaryFile, "%s is a binary file", path.Base(p.Name)).
					Hint("Only text is searched. Use a command, such as strings or grep -a.")
			} else if f.err != nil && !errors.Is(f.err, errSecret) {
				return result, textfile.Classify(f.err, path.Base(p.Name))
			}
		}
	}
	return result, err
}

func (r *run) locate(ctx context.Context, x *Index, p Place) (*folder, error) {
	if !p.IsDir {
		// This refuses a FIFO or a device before anything opens it.
		f, err := r.openSlowly(p.Name)
		if err != nil {
			return nil, err
		}
		parent, name := path.Split(p.Name)
		return new(Index).mirror(nil, &tree.Dir{Files: []tree.File{{Name: name, Stat: unknownStat}}}, parent), f.Close()
	}
	r.selection = r.Filter.in(p)
	dir, walked, err := p.dir(ctx, -1)
	if err != nil {
		return nil, err
	} else if walked {
		return new(Index).mirror(nil, dir, prefix(p.Name)), nil
	}
	r.index, r.mayPutOff = x, x.background.isIdle()
	f := x.follow(p.View)
	for f.Dir != dir {
		for _, sub := range f.subs {
			if strings.HasPrefix(prefix(p.Name), sub.path) {
				f = sub
				break
			}
		}
	}
	return f, nil
}

// plan makes a batch of each group that has files to read. Ruling groups out here, with nothing
// between them, lets the processor wait for many signatures at once. Globs are left to the workers.
func (r *run) plan(f *folder, whole bool) {
	if f.Unreadable {
		r.batches = append(r.batches, batch{found: []finding{{name: path.Clean(f.path) + "/", err: fs.ErrPermission}}})
	}
	for i := range f.groups {
		g := &f.groups[i]
		if r.Filter == nil && r.Pattern.rulesOut(g) {
			r.ruledOut += g.regular.count()
		} else {
			r.batches = append(r.batches, batch{group: g, whole: whole, searched: r.ruledOut})
			r.ruledOut = 0
		}
	}
	for _, sub := range f.subs {
		if enter, whole := r.selection.folder(f.path, sub.Name, whole); enter {
			r.plan(sub, whole)
		}
	}
}

// chosen returns the batch's files that the search is for.
func (r *run) chosen(b *batch) fileSet {
	chosen := b.regular
	if r.selection.Filter == nil {
		return chosen
	}
	for i := range b.files {
		if !r.selection.file(b.path, b.files[i].Name, b.whole) {
			chosen &^= 1 << i
		}
	}
	return chosen
}

// toSignNow returns those of the batch's files that the search is to sign as it reads them.
func (r *run) toSignNow(b *batch, files fileSet) fileSet {
	// So large a file is a group of its own.
	if files == 0 || !r.index.hasRoom() || b.files[0].Stat.Size > textfile.MaxSize {
		return 0
	}
	if !r.signsNow(b.size(files)) {
		b.isPutOff = true
		return 0
	}
	return files
}

func (r *run) addMatches(batch int64, count int) {
	for last := r.lastHit.Load(); last < batch && !r.lastHit.CompareAndSwap(last, batch); {
		last = r.lastHit.Load()
	}
	r.counted.Add(int64(count))
}

// count has so many workers, with first among them, take the batches in order. It returns the cause of any panic.
func (r *run) count(first *worker, workers int) (cause any) {
	var group sync.WaitGroup
	var panicked atomic.Pointer[any]
	work := func(w *worker) {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(&cause)
			}
		}()
		for w.batch = r.taken.Add(1) - 1; int(w.batch) < len(r.batches) && !w.needless(); w.batch = r.taken.Add(1) - 1 {
			w.search(&r.batches[w.batch])
		}
	}
	for range min(workers, maxWorkers, len(r.batches)) - 1 {
		group.Go(func() {
			w := r.newWorker(first.ctx)
			defer w.release()
			work(w)
		})
	}
	work(first)
	group.Wait()
	if cause := panicked.Load(); cause != nil {
		return *cause
	}
	return nil
}

func (r *run) page(w *worker) (Result, error) {
	c := collector{worker: w}
	for _, b := range r.batches {
		c.Searched += b.searched
		for _, f := range b.found {
			if skip := r.Offset - c.Skipped; f.err == nil && f.count <= skip {
				c.Skipped += f.count
			} else if f.err == nil {
				f.err = c.collect(f)
			}
			switch {
			case c.More || w.ctx.Err() != nil:
				return c.Result, w.ctx.Err()
			case errors.Is(f.err, errSecret):
				c.Withheld = append(c.Withheld, f.name)
			case f.err != nil && !errors.Is(f.err, errBinary) && !errors.Is(f.err, fs.ErrNotExist):
				c.Unreadable = append(c.Unreadable, f.name)
			}
		}
	}
	c.Searched += r.ruledOut
	// Counting stopped early, and files have lost matches since.
	c.More = r.counted.Load() >= int64(r.enough)
	return c.Result, nil
}
