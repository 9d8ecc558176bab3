package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lineConn is an MCP transport with a message on each line. The SDK's own ends
// the session at the first bad line, and drops replies when the input ends.
type lineConn struct {
	log      *slog.Logger
	incoming chan jsonrpc.Message
	owed     *pendingReplies
	queue    *requestQueue
	large    largeResults
	// divert, if set, takes the messages that are owed no reply.
	divert func(jsonrpc.Message)

	writing chan struct{} // holds a value while a line is being written
	out     io.Writer

	ending sync.Once
	ended  chan struct{}
	cause  error // set before ended is closed
}

func newLineConn(out io.Writer, shared *load, log *slog.Logger) *lineConn {
	return &lineConn{
		log: log, out: out, owed: newPendingReplies(), queue: newRequestQueue(shared),
		incoming: make(chan jsonrpc.Message), writing: make(chan struct{}, 1), ended: make(chan struct{}),
	}
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.end(nil)
	return nil
}

// end makes Read report EOF, after which the SDK sends no more replies.
func (c *lineConn) end(cause error) {
	c.ending.Do(func() {
		c.cause = cause
		close(c.ended)
		c.queue.close()
	})
}

// Read also starts the requests that have waited. The SDK accepts each before it
// reads again, so a cancellation finds its request either in the queue or in the SDK.
func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		select {
		case <-c.ended:
			return nil, io.EOF
		default:
		}
		request, retry := c.queue.next()
		if request != nil && c.overfillsBatch(request) {
			_ = c.turnAway(request, batchesTooLarge) // A failed write ends the connection.
			continue
		}
		if request != nil {
			return request, nil
		}
		select {
		case message := <-c.incoming:
			return message, nil
		case <-c.queue.startable:
		case <-retry:
		case <-c.ended:
		}
	}
}

func (c *lineConn) Write(ctx context.Context, message jsonrpc.Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		response.Result = c.large.swapBack(response.Result)
	}
	data, err := encode(message)
	if err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		return c.reply(response.ID, data)
	}
	return c.writeLine(data)
}

// reply ends a request, with no reply if data is nil.
func (c *lineConn) reply(id jsonrpc.ID, data []byte) error {
	defer c.owed.sent()
	// The reply counts as a write before its request stops counting, so that no other starts in between.
	c.queue.addWrites(1, 0)
	c.queue.finish(id)
	return c.writeCounted(c.owed.settle(id, data))
}

// DropResponse is how the SDK says that the host cancelled a request, and so
// expects no reply.
func (c *lineConn) DropResponse(id jsonrpc.ID) { c.owed.waive(id) }

func (c *lineConn) writeLine(data []byte) error {
	c.queue.addWrites(1, 0)
	return c.writeCounted(data)
}

// writeCounted ends a write that the queue has been told of. It writes nothing for nil.
func (c *lineConn) writeCounted(data []byte) error {
	c.queue.addWrites(0, len(data))
	defer c.queue.addWrites(-1, -len(data))
	if data == nil {
		return nil
	}
	c.writing <- struct{}{}
	defer func() { <-c.writing }()
	_, err := c.out.Write(append(data, '\n'))
	if err != nil {
		c.end(err)
	}
	return err
}

// receive passes on every line until the input or the connection ends.
func (c *lineConn) receive(lines *lineReader) {
	for {
		line, err := lines.next()
		var long *longLineError
		switch {
		case errors.Is(err, io.EOF):
			return
		case errors.As(err, &long):
			err = c.writeLine(c.refuse(long.origin, invalidRequest(long.Error())))
		case err == nil:
			err = c.receiveLine(line)
			// The next read blocks this thread, and the call would wait for another one to wake.
			runtime.Gosched()
		}
		if err != nil {
			c.end(err)
			return
		}
	}
}

func (c *lineConn) receiveLine(line []byte) error {
	if line[0] == '[' {
		return c.receiveBatch(line)
	}
	message, refusal := c.admit(line, nil)
	if message == nil {
		return c.writeLine(refusal)
	}
	return c.deliver(message)
}

// receiveBatch serves every revision, though only 2025-03-26 requires it.
func (c *lineConn) receiveBatch(line []byte) error {
	members, problem := splitBatch(line)
	if problem != nil {
		return c.writeLine(c.refuse(origin{}, problem))
	}
	// The batch waits for this loop too, lest a quick reply complete it early.
	group := &batch{waiting: 1, hold: c.queue.hold}
	var refusals [][]byte
	for _, member := range members {
		message, refusal := c.admit(member, group)
		if message == nil {
			refusals = append(refusals, refusal)
		} else if err := c.deliver(message); err != nil {
			return err
		}
	}
	return c.writeLine(group.add(refusals...))
}

// admit decodes a message and notes that it is owed a reply, or returns its refusal.
func (c *lineConn) admit(data []byte, group *batch) (message jsonrpc.Message, refusal []byte) {
	message, problem := decode(data)
	if problem != nil {
		return nil, c.refuse(originOf(data), problem)
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		if c.divert != nil {
			c.divert(message)
			return nil, nil
		}
		return message, nil
	}
	if !c.owed.open(request.ID, group) {
		// With the id, this would pass for the reply to the earlier request.
		return nil, c.refuse(origin{}, invalidRequest("a request with this id is still running; use a new id"))
	}
	return message, nil
}

// deliver hands a message to the SDK, unless it is a request that must wait or the cancellation of one.
func (c *lineConn) deliver(message jsonrpc.Message) error {
	request, _ := message.(*jsonrpc.Request)
	switch {
	case request == nil:
	case request.IsCall():
		switch c.queue.add(request) {
		case startNow:
			if c.overfillsBatch(request) {
				return c.turnAway(request, batchesTooLarge)
			}
		case queued:
			return nil
		case noRoom:
			return c.turnAway(request, "too many requests are running on this connection; wait for a reply, and send this one again")
		}
	case request.Method == methodCancelled:
		if id := cancelledID(request); c.queue.withdraw(id) {
			return c.reply(id, nil)
		}
	}
	select {
	case c.incoming <- message:
		return nil
	case <-c.ended:
		return io.ErrClosedPipe
	}
}

// cancelledID returns the id that a cancellation names, or one that no request has.
func cancelledID(notice *jsonrpc.Request) jsonrpc.ID {
	var params mcp.CancelledParams
	if json.Unmarshal(notice.Params, &params) != nil {
		return jsonrpc.ID{}
	}
	id, _ := jsonrpc.MakeID(params.RequestID) // It is the zero id for a value of another type.
	return id
}

const batchesTooLarge = "the replies to your batches are too large to hold, so this request was not run; send it again outside a batch"

// overfillsBatch reports that a request must not run. It cannot wait instead, since its batch is only sent once it has ended.
func (c *lineConn) overfillsBatch(request *jsonrpc.Request) bool {
	return c.queue.load.heldBytes.Load() >= maxHeldBytes && c.owed.inBatch(request.ID)
}

// turnAway answers a request that has been admitted with an error, instead of running it.
func (c *lineConn) turnAway(request *jsonrpc.Request, reason string) error {
	return c.Write(context.Background(), &jsonrpc.Response{ID: request.ID, Error: invalidRequest(reason)})
}

// refuse returns the answer to a bad message. A reply gets none, or two peers
// could trade errors for ever.
func (c *lineConn) refuse(from origin, problem *jsonrpc.Error) []byte {
	c.log.Warn("refused a message", "reason", problem.Message)
	if from.isReply {
		return nil
	}
	return encodeRefusal(from.id, problem)
}
