package server

import (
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

func (l *pendingReplies) inBatch(id jsonrpc.ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[id].batch != nil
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
	hold    func(size int) // is told of the bytes that come and go
	mu      sync.Mutex
	waiting int
	bytes   int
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
	for _, reply := range replies {
		if reply != nil {
			b.replies = append(b.replies, reply)
			b.bytes += len(reply)
			b.hold(len(reply))
		}
	}
	b.waiting--
	if b.waiting > 0 || len(b.replies) == 0 {
		return nil
	}
	b.hold(-b.bytes)
	array := make([]byte, 0, b.bytes+len(b.replies)+len("]\n"))
	separator := byte('[')
	for _, reply := range b.replies {
		array = append(append(array, separator), reply...)
		separator = ','
	}
	b.replies = nil
	return append(array, ']')
}
