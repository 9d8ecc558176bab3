package search

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/agentic/agentic/policy"
)

// maxSignedAtOnce is how many bytes a search signs before it leaves the rest until after its answer.
// Signing a file takes nearly as long as reading it.
const maxSignedAtOnce = 2 << 20

// nothing is a pattern that no text matches, since a NUL ends one.
var nothing = sync.OnceValue(func() *Pattern {
	p, _ := Compile("\x00\x01\x02\x03\x04\x05\x06\x07", true, false) // a constant
	return p
})

// background is an index's one pass that reads again, and signs, what a search has put off.
type background struct {
	mu     sync.Mutex
	cancel context.CancelFunc // nil unless it runs
	closed bool
	done   sync.WaitGroup
}

// isIdle reports whether a pass could start.
func (b *background) isIdle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cancel == nil && !b.closed
}

// start runs work, unless a pass runs already.
func (b *background) start(work func(context.Context)) (started bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cancel != nil || b.closed {
		return false
	}
	ctx, cancel := context.WithCancel(context.Background())
	b.cancel = cancel
	b.done.Go(func() {
		defer func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.cancel()
			b.cancel = nil
		}()
		work(ctx)
	})
	return true
}

// Close ends the signing in the background. Searches still work, and sign as they read.
func (x *Index) Close() {
	b := &x.background
	b.mu.Lock()
	b.closed = true
	if b.cancel != nil {
		b.cancel()
	}
	b.mu.Unlock()
	b.done.Wait()
}

// signsNow reports whether the search should sign so many more bytes before it answers. While the
// background is at work it always does, so that searches in quick succession do not each read everything.
func (r *run) signsNow(size int) bool {
	return !r.mayPutOff || r.toSign.Add(int64(size)) <= maxSignedAtOnce
}

// signLater has the background sign the batches that the search has put off. If that
// fails, nothing is lost: their files are read by the next search, which reports any trouble.
func (r *run) signLater() {
	var batches []batch
	// From the far end, it does not repeat the work of a search that runs meanwhile.
	for _, b := range slices.Backward(r.batches) {
		if b.isPutOff {
			batches = append(batches, batch{group: b.group, whole: b.whole})
		}
	}
	if len(batches) == 0 {
		return
	}
	// The search's own root is closed when its call ends.
	root, err := r.root.OpenRoot(".")
	if err != nil {
		return
	}
	query := Query{Pattern: nothing(), Secrecy: func(name string, head []byte) policy.Secrecy { return policy.SecrecyOf(name, head, nil) }}
	later := &run{Query: query, index: r.index, grain: r.grain, selection: r.selection, batches: batches, enough: 1}
	started := r.index.background.start(func(ctx context.Context) {
		defer root.Close()
		top, err := root.Open(".")
		if err != nil {
			return
		}
		defer top.Close()
		later.opener = opener{root, top}
		w := later.newWorker(ctx)
		defer w.release()
		// One core is left to the calls that follow, unless it is the only one.
		workers := max(1, runtime.GOMAXPROCS(0)-1)
		_ = later.count(w, workers) // a search that reads the same file reports the panic
	})
	if !started {
		root.Close()
	}
}
