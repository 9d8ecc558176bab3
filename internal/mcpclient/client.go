// Package mcpclient is the one client of other MCP servers. It is the SDK's client
// on the SDK's HTTP transports, with two differences: a result is returned as
// the server wrote it, and a server that is lax about the protocol still works.
package mcpclient

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/redact"
)

const (
	// HandshakeRevision is the last revision with a handshake. Nearly every server takes it, or answers with an older one.
	HandshakeRevision = "2025-11-25"
	// StatelessRevision is the first revision without a handshake.
	StatelessRevision = "2026-07-28"
	// MaxMessage is the usual limit on one message from a server, in bytes.
	MaxMessage = 64 << 20
)

// Client is one connection to a server. Call Start first and Close last; in between it is safe for concurrent use.
type Client struct {
	// ToolsChanged is set when the server announces new tools, before any later answer is returned. The caller clears it.
	ToolsChanged atomic.Bool
	Offer        Offer

	transport mcp.Transport
	release   func() // frees what the transport holds besides its connection, if set
	conn      mcp.Connection
	session   *mcp.ClientSession
	revision  atomic.Value // a string, once it is agreed

	// life ends when the connection does, and its cause is the reason.
	life context.Context
	fail context.CancelCauseFunc

	byID sync.Map // from the text of a request's id to its *exchange
	// These are keyed by the text of the id of a server's request.
	answering   sync.Map // to its openRequest
	askedDuring sync.Map // to the *activeCall on whose stream it came

	mu          sync.Mutex    // guards what follows
	calls       []*activeCall // those that run on a connection with a handshake, oldest first
	callLeft    chan struct{} // closed and replaced when one ends
	roots       *sharedRoots
	asksRoots   bool                 // the server has asked for roots at least once
	abandoned   map[string]time.Time // by Identity, when a caller last left a call unfinished
	toolsExpiry *time.Timer
}

func newClient() *Client {
	c := &Client{callLeft: make(chan struct{}), abandoned: map[string]time.Time{}}
	c.life, c.fail = context.WithCancelCause(context.Background())
	c.revision.Store("")
	return c
}

// Done is closed when the connection ends.
func (c *Client) Done() <-chan struct{} { return c.life.Done() }

// Err returns why the connection ended, or nil while it works.
func (c *Client) Err() error { return context.Cause(c.life) }

// Stateless reports whether the server speaks StatelessRevision.
func (c *Client) Stateless() bool { return c.revision.Load() == StatelessRevision }

// StatelessHTTP reports whether it does so over HTTP, where it wants HeaderParams.
func (c *Client) StatelessHTTP() bool {
	_, streamable := c.transport.(*mcp.StreamableClientTransport)
	return streamable && c.Stateless()
}

// Close ends the connection, and returns once nothing of it is left.
func (c *Client) Close() {
	c.refuseOpenRequests()
	c.fail(ErrClosed)
	c.mu.Lock()
	if c.toolsExpiry != nil {
		c.toolsExpiry.Stop()
	}
	c.mu.Unlock()
	if c.conn != nil {
		_ = c.conn.Close() // a session that cannot be ended expires
	}
	if c.release != nil {
		c.release()
	}
}

// Start connects, offers a revision, and returns what the server says of itself. If it fails
// while Err stays nil, the server only refused the handshake, and its tools can still be called.
//
// Offer StatelessRevision only over Streamable HTTP: elsewhere an older server may never answer
// a method that it does not know. A server that refuses the handshake gets that revision anyway.
func (c *Client) Start(ctx context.Context, revision string) (greeting json.RawMessage, err error) {
	defer context.AfterFunc(ctx, func() { c.fail(context.Cause(ctx)) })()
	c.conn, err = c.transport.Connect(c.life)
	if err != nil {
		c.fail(redact.WithoutURL(err))
		return nil, c.Err()
	}
	c.roots = newSharedRoots(c.Offer.FirstRoots)
	close(c.roots.ready)
	var patience time.Duration
	if revision == StatelessRevision {
		patience = probeWait(ctx)
	}
	revision = min(revision, HandshakeRevision)
	declared := &mcp.ClientCapabilities{}
	if c.Offer.Roots {
		declared.RootsV2 = &mcp.RootCapabilities{ListChanged: true} //nolint:staticcheck // MCP deprecates roots, but servers still ask for them.
	}
	if c.Offer.Questions {
		declared.Elicitation = &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}}
	}
	var refusal error
	sdk := mcp.NewClient(clientInfo(), &mcp.ClientOptions{
		Capabilities:   declared,
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	// The SDK would close the connection after a refusal, or on a revision that it does not know. So it is told of neither.
	sdk.AddSendingMiddleware(func(send mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			switch {
			case method == "initialize":
				greeting, refusal = c.greet(ctx, send, request.(*mcp.InitializeRequest), patience)
				if refusal == nil && c.Offer.Listen {
					c.listen(ctx, greeting)
				}
				if c.Stateless() {
					return &mcp.InitializeResult{ProtocolVersion: StatelessRevision}, nil
				}
				return &mcp.InitializeResult{ProtocolVersion: revision}, nil
			case method == "notifications/initialized" && (refusal != nil || c.Stateless()):
				return nil, nil
			}
			return send(ctx, method, request)
		}
	})
	c.session, err = sdk.Connect(c.life, &tap{Connection: c.conn, client: c}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		c.fail(err)
		return nil, c.Err()
	}
	return greeting, refusal
}

// ListTools returns the page of tools at a cursor, which is "" for the first.
func (c *Client) ListTools(ctx context.Context, cursor string) (json.RawMessage, error) {
	params := &mcp.ListToolsParams{Meta: c.listMeta(), Cursor: cursor}
	page, err := c.request(ctx, func(ctx context.Context) (any, error) { return c.session.ListTools(ctx, params) })
	if err == nil && c.Stateless() {
		c.expireTools(page)
	}
	return page, err
}

// ListPrompts is ListTools for prompts.
func (c *Client) ListPrompts(ctx context.Context, cursor string) (json.RawMessage, error) {
	params := &mcp.ListPromptsParams{Meta: c.listMeta(), Cursor: cursor}
	return c.request(ctx, func(ctx context.Context) (any, error) { return c.session.ListPrompts(ctx, params) })
}

// ListResources is ListTools for resources.
func (c *Client) ListResources(ctx context.Context, cursor string) (json.RawMessage, error) {
	params := &mcp.ListResourcesParams{Meta: c.listMeta(), Cursor: cursor}
	return c.request(ctx, func(ctx context.Context) (any, error) { return c.session.ListResources(ctx, params) })
}

// ListResourceTemplates is ListTools for the patterns of resources' URIs.
func (c *Client) ListResourceTemplates(ctx context.Context, cursor string) (json.RawMessage, error) {
	params := &mcp.ListResourceTemplatesParams{Meta: c.listMeta(), Cursor: cursor}
	return c.request(ctx, func(ctx context.Context) (any, error) { return c.session.ListResourceTemplates(ctx, params) })
}

// listMeta declares all that any caller may offer, since a list serves them all.
func (c *Client) listMeta() mcp.Meta {
	if !c.Stateless() {
		return nil
	}
	var modes []string
	if c.Offer.Questions {
		modes = []string{"form", "url"}
	}
	return mcp.Meta{mcp.MetaKeyClientCapabilities: c.capabilities(modes)}
}
