package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/redact"
)

// exchange is one request and its outcome. The request's context carries it through the SDK to the tap.
type exchange struct {
	caller  context.Context
	abort   context.CancelCauseFunc
	id      jsonrpc.ID
	failure error       // why it could not be sent
	call    *activeCall // nil for a request during which a server asks nothing
	answer  atomic.Pointer[jsonrpc.Response]
	token   atomic.Value // a string, if it was sent with a sign-in's token
}

// hideToken returns a server's refusal without the request's token, which it may quote.
func (x *exchange) hideToken(refusal *jsonrpc.Error) *Error {
	token, _ := x.token.Load().(string)
	return &Error{Code: refusal.Code, Message: redact.Keys(refusal.Message, token), Data: []byte(redact.Keys(string(refusal.Data), token))}
}

type exchangeKey struct{}

// request runs send, which makes one request through the SDK, and returns the result as the server wrote it.
func (c *Client) request(ctx context.Context, send func(context.Context) (any, error)) (json.RawMessage, error) {
	x := &exchange{caller: ctx}
	x.call, _ = ctx.Value(activeCallKey{}).(*activeCall)
	ctx, x.abort = context.WithCancelCause(context.WithValue(ctx, exchangeKey{}, x))
	defer x.abort(nil)
	defer context.AfterFunc(c.life, func() { x.abort(c.Err()) })()
	_, err := send(ctx)
	c.byID.Delete(idText(x.id))

	// An answer that came just before the end still counts.
	answer := x.answer.Load()
	if answer == nil {
		return nil, cmp.Or(x.failure, context.Cause(ctx), c.Err(), err)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok {
		return nil, x.hideToken(refusal)
	}
	if answer.Error != nil {
		return nil, errNoAnswer // the error is the SDK's own, for a stream that ended early
	}
	if !bytes.HasPrefix(answer.Result, []byte("{")) {
		return nil, errors.New("its answer has no result")
	}
	return answer.Result, nil
}

// idText is the same for 1 and "1", since some servers quote the id that they were sent.
func idText(id jsonrpc.ID) string { return fmt.Sprint(id.Raw()) }

// tap sits between the SDK's client and a connection. It takes each answer aside and gives the
// SDK an empty one, because the SDK's types round numbers and drop fields that they do not know.
type tap struct {
	mcp.Connection
	client *Client
}

func (t *tap) Connect(context.Context) (mcp.Connection, error) { return t, nil }

// Close leaves the connection to Client.Close. The SDK calls it under a lock, and closing can take seconds.
func (t *tap) Close() error { return nil }

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := t.Connection.Read(ctx)
		if err != nil {
			t.client.fail(readFailure(err))
			return nil, err
		}
		switch message := message.(type) {
		case *jsonrpc.Response:
			if found, ok := t.client.byID.LoadAndDelete(idText(message.ID)); ok {
				x := found.(*exchange)
				// What a server answers to a cancellation is no result.
				if x.caller.Err() == nil {
					x.answer.Store(message)
				}
				return &jsonrpc.Response{ID: x.id, Result: json.RawMessage("{}")}, nil
			}
		case *jsonrpc.Request:
			t.client.receive(message)
		}
	}
}

// codeRejected is the SDK's code for a failed write that leaves the connection usable.
const codeRejected = -32005

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	c := t.client
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		// The SDK's only notification there is a cancellation, which closing the request's stream has said already.
		if !c.StatelessHTTP() {
			c.tell(message)
		}
		return nil
	}
	x := ctx.Value(exchangeKey{}).(*exchange)
	x.id = request.ID
	if x.call != nil {
		request.Params, x.failure = x.call.amend(request.Params, request.ID.Raw())
		if x.failure != nil {
			return &jsonrpc.Error{Code: codeRejected}
		}
	}
	c.byID.Store(idText(x.id), x)
	err := t.Connection.Write(ctx, request)
	if err == nil || ctx.Err() != nil {
		return err
	}
	x.failure = redact.WithoutURL(err)
	if c.session != nil && isSessionLost(err) {
		c.fail(lostSession{cause: x.failure})
		x.failure = lostSession{cause: x.failure, unread: true}
	}
	return &jsonrpc.Error{Code: codeRejected}
}

// tell sends a message that has no answer. If that fails, so will the next request.
func (c *Client) tell(message jsonrpc.Message) {
	ctx, cancel := context.WithTimeout(c.life, 10*time.Second)
	defer cancel()
	if ctx.Err() == nil {
		_ = c.conn.Write(ctx, message)
	}
}
