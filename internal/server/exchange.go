package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const methodCancelled = "notifications/cancelled"

var errNoStream = errors.New("the client takes no event stream")

// An exchange is an MCP connection that lasts for one POST. Its reply is plain
// JSON, which every tunnel carries, unless something must go out before it.
type exchange struct {
	*lineConn
	rm      *remote
	visit   *visit
	sdk     *mcp.ServerSession
	life    context.Context
	stop    context.CancelCauseFunc
	answers sync.Map // of jsonrpc.ID to chan *jsonrpc.Response, for the open questions

	mu                   sync.Mutex
	mayStream, streaming bool
	reply                []byte
	code                 int64 // of the reply's error
}

// exchange connects a visit to the SDK. With a session it starts as if after initialize.
func (rm *remote) exchange(v *visit, known *session, mayStream bool) (*exchange, error) {
	x := &exchange{rm: rm, visit: v, mayStream: mayStream}
	x.lineConn = newLineConn(writerFunc(x.keep), v.load, rm.log)
	x.life, x.stop = rm.lifeOf(v, false)
	from := rm.peerOf(v)
	from.called, from.elicit = v.called, x.elicit
	options := &mcp.ServerSessionOptions{}
	if known != nil {
		params := &mcp.InitializeParams{ProtocolVersion: lastWithSessions, Capabilities: &mcp.ClientCapabilities{}}
		from.cards, from.client = known.cards, known.client
		params.Capabilities.Elicitation = known.elicitation
		options.State = &mcp.ServerSessionState{InitializeParams: params, InitializedParams: &mcp.InitializedParams{}}
	}
	var err error
	if x.sdk, err = rm.bind(x.life, from).Connect(x.life, x, options); err != nil {
		x.stop(nil)
	}
	return x, err
}

type writerFunc func([]byte) error

func (f writerFunc) Write(line []byte) (int, error) {
	return len(line), f(bytes.TrimSuffix(line, []byte("\n")))
}

func (x *exchange) Connect(context.Context) (mcp.Connection, error) { return x, nil }

func (x *exchange) keep(reply []byte) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.reply = reply
	x.queue.hold(len(reply))
	return nil
}

func (x *exchange) Write(ctx context.Context, message jsonrpc.Message) error {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		// The SDK would end the call over an error, and a call outlives its client.
		_ = x.send(message)
		return nil
	}
	if coded, ok := errors.AsType[*jsonrpc.Error](response.Error); ok {
		side := "client"
		if coded.Code == jsonrpc.CodeInternalError {
			side = "server"
		}
		// The message may quote the request.
		x.visit.blame(side, fmt.Sprint("JSON-RPC error ", coded.Code))
		x.mu.Lock()
		x.code = coded.Code
		x.mu.Unlock()
	}
	return x.lineConn.Write(ctx, message)
}

// send puts a message on the stream, ahead of the reply.
func (x *exchange) send(message jsonrpc.Message) error {
	data, err := encode(message)
	if err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.stream(event(data))
}

func event(data []byte) []byte { return fmt.Appendf(nil, "event: message\ndata: %s\n\n", data) }

// stream needs x.mu.
func (x *exchange) stream(data []byte) error {
	if !x.mayStream {
		return errNoStream
	}
	if !x.streaming {
		x.streaming = true
		x.visit.Header().Set("Content-Type", "text/event-stream")
		x.visit.Header().Set("Cache-Control", "no-store, no-transform")
		x.visit.Header().Set("X-Accel-Buffering", "no")
	}
	if _, err := x.visit.Write(data); err != nil {
		return err
	}
	return http.NewResponseController(x.visit).Flush()
}

// elicit asks on this request's own stream. The SDK would number each
// exchange's questions from one, and the answer comes in another request.
func (x *exchange) elicit(ctx context.Context, form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	id, idErr := jsonrpc.MakeID(rand.Text())
	params, err := json.Marshal(form)
	if err := errors.Join(idErr, err); err != nil {
		return nil, err
	}
	answered := make(chan *jsonrpc.Response, 1)
	x.answers.Store(id, answered)
	defer x.answers.Delete(id)
	if err := x.send(&jsonrpc.Request{ID: id, Method: "elicitation/create", Params: params}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, questionLife)
	defer cancel()
	select {
	case response := <-answered:
		if response.Error != nil {
			return nil, response.Error
		}
		answer := &mcp.ElicitResult{}
		return answer, json.Unmarshal(response.Result, answer)
	case <-x.visit.r.Context().Done():
		return nil, errors.New("the client left without answering")
	case <-ctx.Done():
		withdrawn := x.send(&jsonrpc.Request{Method: methodCancelled, Params: fmt.Appendf(nil, `{"requestId":%q}`, id.Raw())})
		return nil, errors.Join(ctx.Err(), withdrawn)
	}
}

// hear takes a message that came in another request of the session.
func (x *exchange) hear(message jsonrpc.Message) {
	switch message := message.(type) {
	case *jsonrpc.Response:
		if answered, ok := x.answers.LoadAndDelete(message.ID); ok {
			answered.(chan *jsonrpc.Response) <- message
		}
	case *jsonrpc.Request:
		if message.Method == methodCancelled {
			_ = x.deliver(message) // If the exchange is over, there is nothing to cancel.
		}
	}
}

// call starts a request that has been decoded already.
func (x *exchange) call(request *jsonrpc.Request) {
	x.visit.rpc = loggable(request.Method)
	x.owed.open(request.ID, nil)
	_ = x.deliver(request) // Only close ends the connection.
}

// wait returns once nothing is owed or the calls have been given up. Comments
// keep a tunnel from closing a quiet request.
func (x *exchange) wait() {
	quiet := time.NewTicker(x.rm.pace.keepAlive)
	defer quiet.Stop()
	for {
		select {
		case <-x.owed.cleared():
			return
		case <-quiet.C:
			x.mu.Lock()
			_ = x.stream([]byte(": waiting\n\n")) // The reply finds out whether the client is still there.
			x.mu.Unlock()
		case <-x.life.Done():
			if !revoked(x.life) {
				select {
				case <-x.owed.cleared():
				case <-time.After(unwindWait):
				}
			}
			return
		}
	}
}

// close keeps a call that has been given up from writing to the response.
func (x *exchange) close() {
	x.mu.Lock()
	x.mayStream = false
	x.mu.Unlock()
	x.stop(nil)
	x.end(nil)
}

// finish sends the reply, with the status that its error code calls for unless the stream has begun.
func (x *exchange) finish(statusOf func(code int64) int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	v := x.visit
	if v.r.Context().Err() != nil {
		v.blame("client", "left before the reply")
	}
	switch {
	case revoked(x.life):
		v.blame("client", errRevoked.Error())
		if !x.streaming {
			x.rm.Authority.Challenge(v, v.r, true)
		}
	case x.reply == nil && x.mayStream && (x.streaming || v.rpc != ""):
		_ = x.stream(nil) // A cancelled call's stream ends without a reply.
	case x.reply == nil:
		v.WriteHeader(http.StatusAccepted)
	case !x.streaming:
		v.sendJSON(statusOf(x.code), x.reply)
	case x.stream(event(x.reply)) != nil:
		v.blame("client", "left before the reply")
	}
	x.mayStream = false
}
