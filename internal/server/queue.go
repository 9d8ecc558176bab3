package server

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const methodPing = "ping"

// requestQueue bounds what one connection has in flight. Requests wait in it,
// where they cost little, so that cancellations and answers behind them are
// still read. They start while the client takes its replies.
//
// Only a few start at a time, since each may be about to make a large reply.
// Those that prove slow stop counting as recent, so they hold up no others.
type requestQueue struct {
	// startable is signalled when a waiting request may be able to start.
	startable chan struct{}
	load      *load

	mu     sync.Mutex
	change sync.Cond // of anything that add waits for
	closed bool

	pings, waiting []*jsonrpc.Request
	waitingBytes   int

	running      map[jsonrpc.ID]runningRequest
	runningBytes int
	round        int // rises each time that the recent requests are found to be slow
	recent       int // running requests of this round
	dequeued     int // requests that have started after waiting
	lastStart    time.Time

	writes, writeBytes int // messages that the client has yet to take
	heldBytes          int // its part of load.heldBytes
}

// load is what the connections of one caller have in flight together, so that more connections get no more room.
type load struct {
	recent atomic.Int64
	// heldBytes counts the replies that wait for the rest of their batch, or for an HTTP client to take them.
	heldBytes atomic.Int64
}

type runningRequest struct{ round, bytes int }

// placement is what add did with a request.
type placement int

const (
	startNow placement = iota
	queued
	noRoom
)

func newRequestQueue(shared *load) *requestQueue {
	q := &requestQueue{load: shared, startable: make(chan struct{}, 1), running: map[jsonrpc.ID]runningRequest{}}
	q.change.L = &q.mu
	return q
}

// add takes a request. While the queue is full it blocks, which holds the
// client back. It refuses instead if only the end of a slow call could make
// room, since that call may be waiting for a message behind this one.
func (q *requestQueue) add(request *jsonrpc.Request) placement {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.full() && !q.closed {
		if q.saturated() && q.writes == 0 && len(q.pings) == 0 {
			if request.Method != methodPing {
				return noRoom
			}
			break
		}
		q.change.Wait()
	}
	if q.length() == 0 && q.hasSlot() && !q.saturated() {
		q.start(request)
		return startNow
	}
	if request.Method == methodPing {
		q.pings = append(q.pings, request)
	} else {
		q.waiting = append(q.waiting, request)
	}
	q.waitingBytes += sizeOf(request)
	q.changed()
	return queued
}

// next returns a request that may start, if any. If time alone may let one start, retry fires then.
func (q *requestQueue) next() (request *jsonrpc.Request, retry <-chan time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	list := &q.pings
	if len(q.pings) == 0 && !q.saturated() {
		list = &q.waiting
	}
	if len(*list) == 0 {
		return nil, nil
	}
	if !q.hasSlot() {
		if q.writes > 0 {
			return nil, nil
		}
		wait := slowAfter
		if q.recent < maxRecent {
			// The caller's other connections are busy, which is reason enough for these to take longer.
			wait = slowInCrowdAfter
		}
		if left := wait - time.Since(q.lastStart); left > 0 {
			return nil, time.After(min(left, slowAfter))
		}
		q.endRound()
	}
	request = (*list)[0]
	(*list)[0] = nil
	*list = (*list)[1:]
	q.waitingBytes -= sizeOf(request)
	q.dequeued++
	q.start(request)
	q.change.Broadcast()
	return request, nil
}

// withdraw removes a request that has not started, and reports whether there was one.
func (q *requestQueue) withdraw(id jsonrpc.ID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.waiting, func(request *jsonrpc.Request) bool { return request.ID == id })
	if i < 0 {
		return false
	}
	q.waitingBytes -= sizeOf(q.waiting[i])
	q.waiting = slices.Delete(q.waiting, i, i+1)
	q.changed()
	return true
}

// finish records that a request has its reply.
func (q *requestQueue) finish(id jsonrpc.ID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	request, ok := q.running[id]
	if !ok {
		return
	}
	delete(q.running, id)
	q.runningBytes -= request.bytes
	if request.round == q.round {
		q.addRecent(-1)
	}
	q.changed()
}

// addWrites counts messages, and their bytes, that the client has yet to take. Negative numbers say that it has.
func (q *requestQueue) addWrites(count, size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.writes += count
	q.writeBytes += size
	if count < 0 {
		q.changed()
	}
}

// backlog says how many requests have left the queue, and whether the client has a message to take.
func (q *requestQueue) backlog() (dequeued int, untaken bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dequeued, q.writes > 0
}

// hold counts bytes of replies that cannot be sent yet, or with a negative size stops counting them.
func (q *requestQueue) hold(size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.heldBytes += size
		q.load.heldBytes.Add(int64(size))
	}
}

// close stops add from blocking, and takes the connection out of its caller's load.
func (q *requestQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.endRound()
	q.load.heldBytes.Add(-int64(q.heldBytes))
	q.closed = true
	q.change.Broadcast()
}

// The methods below need q.mu.

func (q *requestQueue) length() int { return len(q.pings) + len(q.waiting) }

func (q *requestQueue) full() bool {
	return q.length() >= maxWaiting || q.waitingBytes >= maxWaitingBytes
}

func (q *requestQueue) saturated() bool {
	return len(q.running) >= maxRunning || q.runningBytes >= maxRunningBytes
}

func (q *requestQueue) hasSlot() bool {
	if q.recent > 0 && q.load.recent.Load() >= maxRecentOfCaller {
		return false
	}
	return q.recent+q.writes < maxRecent && q.writeBytes < maxUntakenBytes
}

func (q *requestQueue) addRecent(count int) {
	q.recent += count
	if !q.closed {
		q.load.recent.Add(int64(count))
	}
}

// endRound stops counting the running requests as recent.
func (q *requestQueue) endRound() {
	q.round++
	q.addRecent(-q.recent)
}

func (q *requestQueue) start(request *jsonrpc.Request) {
	q.running[request.ID] = runningRequest{round: q.round, bytes: sizeOf(request)}
	q.runningBytes += sizeOf(request)
	q.addRecent(1)
	q.lastStart = time.Now()
}

func (q *requestQueue) changed() {
	q.change.Broadcast()
	if q.length() == 0 {
		return
	}
	select {
	case q.startable <- struct{}{}:
	default:
	}
}

func sizeOf(request *jsonrpc.Request) int {
	id, _ := request.ID.Raw().(string)
	return len(id) + len(request.Method) + len(request.Params)
}
