package checkpoints

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/tree"
)

// node is what a snapshot made of one folder of the live view. The view keeps
// the pointer of a folder that has not changed, and the snapshot then keeps its node.
type node struct {
	source     *tree.Dir
	files      []entry // beside source.Files
	dirs       []*node // beside source.Dirs
	hash, meta objects.Hash
	kept       bool // it is a folder of kept files
	gaps       bool // something in or below it is not covered
	synced     bool
}

// eachFile visits the files in and below the node, whose path is dir.
func (n *node) eachFile(dir string, visit func(name string, e entry)) {
	for i, e := range n.files {
		visit(childOf(dir, n.source.Files[i].Name), e)
	}
	for _, child := range n.dirs {
		child.eachFile(childOf(dir, child.source.Name), visit)
	}
}

// capture is the making of one snapshot.
type capture struct {
	txn *txn
	// again says that a folder which has not changed must be planned all the same, as other files are held now.
	again           bool
	cache           statCache
	keys            folderKeys
	cacheIsWhole    bool // the store has all that it names
	cacheIsStale    bool // it would be known to be whole if it were written again
	jobs            []job
	large           []job
	unread          int // files that neither the shadow nor the cache could vouch for
	changed         int // folders
	read, readBytes atomic.Int64
}

// job is some files of one folder to read.
type job struct {
	node    *node
	dir     string
	indexes []int
}

// plan returns the node for dir, and queues the files that old cannot vouch for.
func (c *capture) plan(dir *tree.Dir, old *node, name string, kept bool) *node {
	if old == nil {
		old = &node{source: &tree.Dir{}}
	} else if old.source == dir && !c.again {
		return old
	}
	c.changed++
	n := &node{source: dir, kept: kept, files: make([]entry, len(dir.Files)), dirs: make([]*node, len(dir.Dirs))}
	var unread []int
	was, at := old.source.Files, 0
	for i := range dir.Files {
		file := &dir.Files[i]
		for at < len(was) && was[at].Name < file.Name {
			at++
		}
		large := file.Stat.Size > objects.LargeFrom
		switch {
		case file.Mode.IsDir() || (kept || large) && !c.txn.cutoff.holds(file):
			n.files[i] = listedEntry(file)
		case at < len(was) && was[at] == *file && !file.Racy && old.files[at].kind != absent && old.files[at].kind != oversized:
			n.files[i] = old.files[at]
		case large:
			c.large = append(c.large, job{n, name, []int{i}})
		default:
			if hash, ok := c.cached(name, file); ok {
				n.files[i] = entryOf(file, hash)
			} else {
				unread = append(unread, i)
			}
		}
	}
	c.unread += len(unread)
	for indexes := range slices.Chunk(unread, 32) {
		c.jobs = append(c.jobs, job{n, name, indexes})
	}
	at = 0
	for i, child := range dir.Dirs {
		for at < len(old.dirs) && old.dirs[at].source.Name < child.Name {
			at++
		}
		var before *node
		if at < len(old.dirs) && old.dirs[at].source.Name == child.Name {
			before = old.dirs[at]
		}
		if before != nil && before.source == child && !c.again {
			n.dirs[i] = before
		} else {
			n.dirs[i] = c.plan(child, before, childOf(name, child.Name), kept)
		}
	}
	return n
}

// store writes the queued files, and then the folders above them.
func (c *capture) store(batch *objects.Batch, top, keptTop *node) error {
	if err := c.storeLarge(); err != nil {
		return err
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(c.txn.ctx)
	work := func() error {
		var reader fileReader
		folders := folderHandles{root: c.txn.root}
		defer folders.forget()
		for i := int(next.Add(1)) - 1; i < len(c.jobs); i = int(next.Add(1)) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := c.run(c.jobs[i], batch, &reader, &folders); err != nil {
				return err
			}
		}
		return nil
	}
	var err error
	if len(c.jobs) <= 1 {
		err = work()
	} else {
		for range min(runtime.GOMAXPROCS(0), len(c.jobs), 8) {
			group.Go(work)
		}
	}
	err = cmp.Or(err, group.Wait())
	if err != nil {
		return err
	}
	return errors.Join(c.storeFolder(batch, top), c.storeFolder(batch, keptTop))
}

// storeLarge takes the smallest first, since the time may not last for all.
func (c *capture) storeLarge() (err error) {
	fileOf := func(j job) *tree.File { return &j.node.source.Files[j.indexes[0]] }
	slices.SortFunc(c.large, func(a, b job) int { return rankOf(fileOf(a)).compare(rankOf(fileOf(b))) })
	var deadline time.Time
	if !c.txn.patient {
		deadline = time.Now().Add(largeWait)
	}
	for _, j := range c.large {
		file, into := fileOf(j), &j.node.files[j.indexes[0]]
		if hash, ok := c.cache.find(j.dir, file); ok && !c.txn.store.Chunks(hash).IsZero() {
			*into = entryOf(file, hash)
			continue
		}
		if *into, err = c.txn.storeLarge(childOf(j.dir, file.Name), file, j.node.kept, deadline); err != nil {
			return err
		}
		if into.isBlob() {
			c.readBytes.Add(file.Stat.Size)
		}
	}
	return nil
}

func (c *capture) run(j job, batch *objects.Batch, reader *fileReader, folders *folderHandles) error {
	reader.skipPrograms = j.node.kept
	for _, i := range j.indexes {
		file := &j.node.source.Files[i]
		dir, err := folders.open(j.dir)
		if err != nil {
			j.node.files[i], err = unread(file, err)
		} else {
			j.node.files[i], err = reader.store(batch, dir, file)
		}
		if err != nil {
			return err
		}
		c.read.Add(1)
		c.readBytes.Add(file.Stat.Size)
	}
	return nil
}

func (c *capture) storeFolder(batch *objects.Batch, n *node) error {
	if !n.hash.IsZero() {
		return nil
	}
	for _, child := range n.dirs {
		if err := c.storeFolder(batch, child); err != nil {
			return err
		}
		n.gaps = n.gaps || child.gaps || child.source.Unreadable
	}
	n.gaps = n.gaps || slices.ContainsFunc(n.files, func(e entry) bool { return !e.covered() })
	if c.cacheIsWhole {
		key := c.keys.of(n)
		n.hash, n.meta = c.cache[key], c.cache[key.forMeta()]
		if !n.hash.IsZero() {
			return nil
		}
	}
	l := &listing{rules: n.source.Rules, items: make([]item, 0, len(n.files)+len(n.dirs))}
	l.items = slices.AppendSeq(l.items, n.items)
	for i, e := range n.files {
		if file := &n.source.Files[i]; e.kind == regular && file.Stat.Size > objects.LargeFrom {
			if l.chunks == nil {
				l.chunks = map[string]objects.Hash{}
			}
			l.chunks[file.Name] = c.txn.store.Chunks(e.hash)
		}
	}
	l.sort()
	hash, meta, err := l.write(batch)
	if err == nil {
		n.hash, n.meta = hash, meta
		c.txn.project.remember(hash, l)
	}
	return err
}

// items yields what the node's listing holds, once its subfolders are stored: the files, and then those.
func (n *node) items(yield func(item) bool) {
	for i, e := range n.files {
		file := &n.source.Files[i]
		if n.kept && e.kind == regular {
			e.mtime = file.Stat.Mtime
		}
		if e.kind != absent && !yield(item{file.Name, e}) {
			return
		}
	}
	for _, child := range n.dirs {
		e := entry{kind: directory, perm: child.source.Mode & permBits, hash: child.hash}
		if child.source.Unreadable {
			e = notCovered(unreadable, 0, 0)
		}
		if !yield(item{child.source.Name, e}) {
			return
		}
	}
}
