package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/agentic/agentic/internal/consent"
	"github.com/agentic/agentic/policy"
	"github.com/agentic/agentic/tools"
)

// catalogue has a tool for each thing that a real one can do to the server.
type catalogue struct {
	wantsRoots bool
	release    chan struct{} // ends one "wait" or "stubborn" call

	happened chan string // if not nil, is told how a call that waits is going

	mu       sync.Mutex
	events   []string
	progress func(string)
}

func (c *catalogue) Instructions(tools.Caller) string { return "Be brief." }
func (c *catalogue) Relays(string) bool               { return false }
func (c *catalogue) NeedsHostRoots() bool             { return c.wantsRoots }

func (c *catalogue) Resources() []tools.Resource {
	return []tools.Resource{{URI: "ui://card", Name: "Card", MIMEType: "text/html", Text: "<p>", Meta: map[string]any{"ui": "framed"}}}
}

// openTool is the tool that opens a workspace. The server must not know it by its real name.
const openTool = "open"

func (c *catalogue) Tools(tools.Caller) []tools.Info {
	schema := json.RawMessage(`{"type":"object"}`)
	return []tools.Info{
		{Name: "wait", Title: "Wait", Description: "Waits.", Schema: schema, Destructive: true, OpenWorld: true},
		{Name: "echo", Title: "Echo", Description: "Echoes.", Schema: schema, ReadOnly: true, Meta: map[string]any{"card": "ui://card"}},
		{Name: openTool, Schema: schema, OpensWorkspace: true},
	}
}

func (c *catalogue) record(event string) {
	if c.happened != nil && (event == "wait" || event == "cancelled" || event == "released" || event == "unanswered") {
		c.happened <- event
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events, event)
}

func (c *catalogue) history() string {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.events, " ")
}

func (c *catalogue) Call(ctx context.Context, call tools.Call) tools.Result {
	c.record(call.Name)
	switch call.Name {
	case "echo":
		return tools.Result{Text: string(call.Arguments)}
	case "megabyte":
		return tools.Result{Text: strings.Repeat("x", 1<<20)}
	case "caller":
		return tools.Result{Text: fmt.Sprintf("scope=%s cards=%t", call.Caller.Scope, call.Caller.Cards), Meta: map[string]any{"card": 1}}
	case "ask":
		if call.Confirm == nil {
			return tools.Result{Text: "cannot ask"}
		}
		yes, err := call.Confirm(string(call.Arguments))
		if err != nil {
			c.record("unanswered")
		}
		return tools.Result{Text: fmt.Sprint("answered ", yes)}
	case "consent":
		stopped := consent.Check(policy.Command{Text: "npm publish"}, "npm publish", nil)
		return tools.Result{Text: "consent is " + string(consent.Ask(call.Confirm, stopped.Question()))}
	case "beyond_scope":
		return tools.Result{Text: "not yours", IsError: true, Facts: map[string]any{"error": "forbidden", "scope": call.Caller.Scope}}
	case "unreadable":
		return tools.Result{Text: "permission denied", IsError: true, Facts: map[string]any{"error": "forbidden"}}
	case "raw":
		return tools.Result{Text: "its text", Raw: call.Arguments}
	case "picture":
		return tools.Result{Images: []tools.Image{{MIMEType: "image/png", Data: []byte("png")}}, Facts: map[string]any{"n": int64(1234567890123456789)}}
	case "bad_facts":
		return tools.Result{Text: "done", Facts: map[string]any{"f": func() {}}}
	case "panic":
		panic("a private detail")
	case openTool, "roots":
		return tools.Result{Text: strings.Join(call.HostRoots, ",")}
	case "report":
		if c.progress = call.Progress; call.Progress == nil {
			return tools.Result{Text: "unwatched"}
		}
		call.Progress("one")
		call.Progress("two")
		return tools.Result{Text: "reported"}
	case "stubborn":
		<-c.release
		return tools.Result{Text: "released"}
	case "wait":
		select {
		case <-c.release:
			if c.happened != nil {
				c.record("released")
			}
			return tools.Result{Text: "released"}
		case <-ctx.Done():
			c.record("cancelled")
			return tools.Result{Text: "cancelled", IsError: true}
		}
	}
	return tools.Result{Text: "no such tool", IsError: true}
}

// buffer is a writer that a test reads while the server runs.
type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
	err  error
	// unread, if set, blocks every write until it is closed.
	unread chan struct{}
}

func (b *buffer) Write(p []byte) (int, error) {
	if b.unread != nil {
		<-b.unread
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return 0, b.err
	}
	return b.data.Write(p)
}

func (b *buffer) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = err
}

// take returns all that is written before the server next has nothing to do.
func (b *buffer) take() string {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.data.Reset()
	return b.data.String()
}

const testLineLimit = 300_000

// host talks to a server in raw lines. It lives in a synctest bubble, so
// silence is certain and waits take no time.
type host struct {
	*catalogue
	t        *testing.T
	in       *io.PipeWriter
	out, log buffer
	stop     context.CancelFunc
	done     chan error
}

func withHost(t *testing.T, wantsRoots bool, test func(*host)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		in, feed := io.Pipe()
		h := &host{catalogue: &catalogue{wantsRoots: wantsRoots, release: make(chan struct{})}, t: t, in: feed, stop: stop, done: make(chan error, 1)}
		s := New(h.catalogue, "1.2.3", slog.New(slog.NewTextHandler(&h.log, nil)))
		s.maxLine = testLineLimit
		go func() { h.done <- s.ServeStdio(ctx, in, &h.out) }()
		defer h.closeInput()
		defer close(h.release)
		defer stop()
		test(h)
	})
}

func (h *host) closeInput() { _ = h.in.Close() } // Closing a pipe cannot fail.

func (h *host) write(text string) {
	h.t.Helper()
	if _, err := io.WriteString(h.in, text); err != nil {
		h.t.Fatal(err)
	}
}

// ask sends a line and expects one line that holds every part, or with no parts, silence.
func (h *host) ask(line string, parts ...string) string {
	h.t.Helper()
	h.write(line + "\n")
	return h.expect(parts...)
}

func (h *host) expect(parts ...string) string {
	h.t.Helper()
	got := h.out.take()
	if len(parts) == 0 && got != "" {
		h.t.Fatalf("got %.500s, want silence", got)
	}
	for _, part := range parts {
		if !strings.Contains(got, part) || strings.Index(got, "\n") != len(got)-1 || !json.Valid([]byte(got)) {
			h.t.Fatalf("got %.1500q, want one line of JSON with %.200s", got, part)
		}
	}
	return got
}

func (h *host) initialize(revision, capabilities string) {
	h.t.Helper()
	h.ask(request(0, "initialize", fmt.Sprintf(`"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"t","version":"1"}`, revision, capabilities)),
		`"protocolVersion":"`+revision+`"`)
	h.ask(notification("initialized", ""))
}

func (h *host) start() { h.t.Helper(); h.initialize("2025-11-25", "{}") }

func (h *host) stillServes() {
	h.t.Helper()
	h.ask(call(99, "echo", `"arguments":{"alive":1}`), `"id":99`, "alive")
}

func (h *host) wantHistory(want string) {
	h.t.Helper()
	if got := h.history(); got != want {
		h.t.Errorf("the catalogue saw %q, want %q", got, want)
	}
}

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

func notification(name, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/%s","params":{%s}}`, name, params)
}

func call(id int, tool string, more ...string) string {
	return request(id, "tools/call", strings.Join(append(more, fmt.Sprintf(`"name":%q`, tool)), ","))
}

// meta is what each request carries in the revisions without initialize.
func meta(revision, capabilities string) string {
	return fmt.Sprintf(`"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":%s}`, revision, capabilities)
}
