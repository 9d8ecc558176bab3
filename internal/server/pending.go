package server

import (
	"bytes"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// pendingReplies tracks the requests that have no reply yet.
type pendingReplies struct {
	mu      sync.Mutex
	entries map[jsonrpc.ID]entry
	unsent  int           // also counts a request while its reply is being written
	clear   chan struct{} // closed while unsent is zero
}

func newPendingReplies() *pendingReplies {
	l := &pendingReplies{entries: map[jsonrpc.ID]entry{}, clear: make(chan struct{})}
	close(l.clear)
	return l
}

type entry struct {
	batch  *batch
	waived bool
}

// open records a request, which may be part of a batch, unless its id is in use.
func (l *pendingReplies) open(id jsonrpc.ID, group *batch) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, used := l.entries[id]; used {
		return false
	}
	if group != nil {
		group.expect()
	}
	l.entries[id] = entry{batch: group}
	l.unsent++
	if l.unsent == 1 {
		l.clear = make(chan struct{})
	}
	return true
}

// sent records that a settled request needs no more writing.
func (l *pendingReplies) sent() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent--
	if l.unsent == 0 {
		close(l.clear)
	}
}

// cleared returns a channel that is closed once nothing is owed.
func (l *pendingReplies) cleared() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clear
}

// waive withholds a request's reply.
func (l *pendingReplies) waive(id jsonrpc.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e, ok := l.entries[id]; ok {
		e.waived = true
		l.entries[id] = e
	}
}

// settle takes a request's reply and returns what to send now, if anything.
func (l *pendingReplies) settle(id jsonrpc.ID, reply []byte) []byte {
	l.mu.Lock()
	e := l.entries[id]
	delete(l.entries, id)
	l.mu.Unlock()
	if e.waived {
		reply = nil
	}
	if e.batch != nil {
		return e.batch.add(reply)
	}
	return reply
}

// batch gathers the replies that leave together in one array.
type batch struct {
	mu      sync.Mutex
	waiting int
	replies [][]byte
}

func (b *batch) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting++
}

// add ends one wait, with any replies that are not nil. The last returns the
// array, unless it would be empty.
func (b *batch) add(replies ...[]byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replies = append(b.replies, slices.DeleteFunc(replies, func(reply []byte) bool { return reply == nil })...)
	b.waiting--
	if b.waiting > 0 || len(b.replies) == 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.replies, []byte(",")), []byte("]"))
}
