//nolint:staticcheck // MCP deprecates roots, but servers still ask for them.
package scenario

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// withAsker configures a server with sessions. Its tool "paint" counts its starts, and asks for roots and two colours.
func (h *home) withAsker() {
	var starts atomic.Int64
	server := mcp.NewServer(&mcp.Implementation{Name: "painter", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "paint", InputSchema: args{"type": "object"}}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text := fmt.Sprint("start ", starts.Add(1))
		if err := r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 30, Total: 80}); err != nil {
			return nil, err
		}
		roots, err := r.Session.ListRoots(ctx, nil)
		if err != nil {
			return nil, err
		}
		for _, root := range roots.Roots {
			text += " in " + root.URI
		}
		for _, part := range []string{"Walls?", "Door?"} {
			answer, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: part, RequestedSchema: args{"type": "object", "properties": args{"colour": args{"type": "string"}}}})
			if err != nil {
				return nil, err
			}
			text += fmt.Sprint(", ", answer.Content["colour"])
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	h.t.Cleanup(web.Close)
	h.withServers(`"painter": {"url": "` + web.URL + `"}`)
}

func TestGatewayPassesOnRootsAndQuestions(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			h := newHome(t)
			h.withAsker()
			h.revision = revision
			h.elicit = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: args{"colour": "<" + r.Params.Message + ">"}}, nil
			}
			const answers = ", <The server painter asks: Walls?>, <The server painter asks: Door?>"
			p := h.start()
			p.call("open_workspace", args{"path": "."})
			mentions(t, p.used("paint"), "start 1 in file://"+h.project+answers)
			mentions(t, p.call("bash", args{"command": "agentic call painter paint || true"}).text, "has a question for the user", "Walls?")

			s := h.serve()
			transport := &mcp.StreamableClientTransport{Endpoint: s.origin + "/mcp", HTTPClient: &http.Client{Transport: bearerOf(h.token("agentic"))}}
			session, err := h.newClient().Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
			must(t, err)
			remote := &process{home: h, session: session}
			defer remote.stop()
			mentions(t, remote.used("paint"), "start 3"+answers)
		})
	}
}

// bearerOf sends a token with each request.
type bearerOf string

func (token bearerOf) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestGatewayResumesAParkedCallOnce(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withAsker()
	w := h.lineHost(filepath.Join(binDir, "agentic"), "gateway")
	const meta = `"_meta":{"progressToken":"p","io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	answer := func(tool, question string) string {
		state := regexp.MustCompile(`"requestState":"[^"]+"`).FindString(question)
		return w.ask("tools/call", `{"name":"use_tool","arguments":{"toolName":"`+tool+`"},`+meta+`,`+state+
			`,"inputResponses":{"question":{"action":"accept","content":{"colour":"red"}}}}`)
	}
	first := w.ask("tools/call", `{"name":"use_tool","arguments":{"toolName":"paint"},`+meta+`}`)
	mentions(t, first, "input_required", "Walls?")
	mentions(t, answer("other", first), "no longer open")
	second := answer("paint", first)
	mentions(t, answer("paint", first), "no longer open")
	mentions(t, answer("paint", second), "start 1, red, red")

	w.send(`"id":7,"method":"tools/call","params":{"name":"use_tool","arguments":{"toolName":"paint"},"_meta":{"progressToken":"legacy"}}`)
	mentions(t, w.await(`"legacy"`), `"progress":30`, `"total":80`)
	mentions(t, w.await(`"id":7`), "cannot show such a question", "Walls?")

	// The gateway exits cleanly although this one stays parked.
	mentions(t, w.ask("tools/call", `{"name":"use_tool","arguments":{"toolName":"paint"},`+meta+`}`), "input_required")
}
