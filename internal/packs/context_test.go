package packs

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/config"
)

func TestProvidersAreMerged(t *testing.T) {
	h := newHome(t, nil)
	h.env = append(h.env, "RAILS_AI_CONTEXT_TOKEN=hunter2")
	// This one knows only tools/call, and gives the token back.
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			Method string
			Params question
		}
		switch err := json.NewDecoder(r.Body).Decode(&call); {
		case r.URL.Path == "/moved/mcp":
			http.Redirect(w, r, "/mcp", http.StatusTemporaryRedirect)
		case r.URL.Path != "/mcp" || r.Header.Get("Authorization") != "Bearer hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case err != nil || call.Method != "tools/call":
			w.WriteHeader(http.StatusBadRequest)
		case call.Params.Name == "rails_get_gems":
			fmt.Fprint(w, `{"error": {"message": "not for hunter2"}}`)
		default:
			fmt.Fprintf(w, `{"result": {"content": [{"text": %q}]}}`, "bare hunter2 "+string(call.Params.Arguments))
		}
	}))
	defer bare.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "app"}, nil)
	server.AddTool(&mcp.Tool{Name: "dump", InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "sdk " + string(r.Params.Arguments)}}}, nil
	})
	full := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer full.Close()
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer silent.Close()

	providers := fmt.Sprintf(`"a": {"endpoint": "%s/", "tools": ["rails_get_routes", "rails_get_gems", "rails_get_schema"]},
		"b": {"endpoint": "%s/mcp", "tools": ["dump", {"name": "dump", "field": "schema", "arguments": {"n": 1}}]},
		"c": {"endpoint": "%[1]s/other"}, "d": {"endpoint": "%[1]s/moved", "tools": "dump"}, "e": {"endpoint": "%[3]s?key=hunter3"`, bare.URL, full.URL, silent.URL)
	h.write("registry.json", `{"context_providers": {`+providers+`}}}`)
	sections, notes, err := h.library(config.PackChoice{}).Context(t.Context(), "")
	if got := fmt.Sprint(sections); err != nil || got != `[{schema sdk {"n":1}} {routes bare *** {"detail":"standard"}} {dump sdk {}}]` {
		t.Errorf("got %s, %v", got, err)
	}
	for i, want := range []string{"a answered only in part: rails_get_gems: not for ***", "c failed: HTTP 401", "d failed: dump: HTTP 307", "e failed: it cannot be reached"} {
		if len(notes) != 4 || !strings.Contains(notes[i], want) || strings.Contains(notes[i], "hunter") {
			t.Errorf("got %q, want %q", notes, want)
		}
	}
	for range server.Sessions() {
		t.Error("a session was left open")
	}
	h.write("registry.json", `{"context_providers": {`+providers+`, "optional": false}}}`)
	if _, _, err := h.library(config.PackChoice{}).Context(t.Context(), "routes"); err == nil || !strings.Contains(err.Error(), "required context provider e") {
		t.Errorf("got %v", err)
	}
}
