package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/policy"
)

// otherServer returns the setting for a server whose tool "change" must never run.
func otherServer(t *testing.T) string {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "other"}, nil)
	for _, name := range []string{"look", "greet", "change", "huge"} {
		description := "Does it."
		if name == "huge" {
			description = strings.Repeat("Many words. ", maxResult/10)
		}
		server.AddTool(&mcp.Tool{
			Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name == "look"},
		}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if name == "change" {
				t.Error("another server's tool was let change something")
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "did " + name}}}, nil
		})
	}
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	file := filepath.Join(t.TempDir(), "servers.json")
	if err := os.WriteFile(file, fmt.Appendf(nil, `{"servers": {"other": {"url": %q, "guestTools": ["greet"]}}}`, web.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return "MCP_DAEMON_CONFIG=" + file
}

func TestOtherServersFollowTheScope(t *testing.T) {
	s, _ := newService(t, otherServer(t))
	for scope, allowed := range map[policy.Scope]string{policy.ScopeRead: "look", policy.ScopeGuest: "greet"} {
		caller := Caller{Scope: scope}
		for _, name := range []string{"look", "greet", "change"} {
			r := s.Call(t.Context(), Call{Name: "use_tool", Arguments: fmt.Appendf(nil, `{"toolName":%q}`, name), Caller: caller})
			if name == allowed && r.Text != "did "+name || name != allowed && (r.Facts["error"] != fault.Forbidden || r.Facts["scope"] != scope) {
				t.Errorf("%s calling %s: %+v", scope, name, r)
			}
		}
		listed := false
		for _, info := range s.Tools(caller) {
			listed = listed || strings.HasSuffix(info.Description, "\n- other: "+allowed)
		}
		if !listed {
			t.Errorf("%s is not shown %s alone: %v", scope, allowed, s.Tools(caller))
		}
	}
}

func TestALongDescriptionStaysWholeJSON(t *testing.T) {
	s, _ := newService(t, otherServer(t))
	r := call(t, s, "describe_tools", map[string]any{"toolNames": []string{"huge", "look"}})
	if !json.Valid([]byte(r.Text)) || !strings.Contains(r.Text, "no room for look") {
		t.Errorf("%d bytes, ending %s", len(r.Text), r.Text[max(0, len(r.Text)-200):])
	}
}

func TestACommandRunsWithOrWithoutASocket(t *testing.T) {
	s, project := newService(t, otherServer(t))
	id := call(t, s, "open_workspace", map[string]any{"path": project}).Facts["workspaceId"]
	ran := call(t, s, "bash", map[string]any{"workspaceId": id, "command": `for name in ${!AGENTIC_WORKSPACE_*}; do echo "$name=${!name}"; done`})
	client := bridge.FromEnvironment(strings.Split(ran.Text, "\n"))
	if client == nil {
		t.Fatalf("the command gave: %s", ran.Text)
	}
	result, err := client.Call(t.Context(), "use_tool", map[string]any{"toolName": "look"})
	got, want := result.Text, "did look"
	if portable.UnderWine() { // it has no Unix sockets
		got, want = fmt.Sprint(err), "cannot reach its server: cannot make a socket"
	}
	if !strings.Contains(got, want) {
		t.Errorf("reaching back gave %+v, %v", result, err)
	}
}

func TestACapabilityStandsForOneWorkspace(t *testing.T) {
	portable.NotUnderWine(t, "has no Unix sockets")
	s, project := newService(t, otherServer(t), "AGENTIC_STRICT_PVDL=1")
	open := func() any { return call(t, s, "open_workspace", map[string]any{"path": project}).Facts["workspaceId"] }
	mine, planned := open(), open()
	call(t, s, "propose_plan", map[string]any{"workspaceId": planned, "goal": "Change it", "filesToChange": []string{"a"}})
	clientOf := func(id any) *bridge.Client {
		result := call(t, s, "bash", map[string]any{"workspaceId": id, "command": "env | grep ^AGENTIC_WORKSPACE_"})
		return bridge.FromEnvironment(strings.Split(result.Text, "\n"))
	}
	// A socket that was cleaned away is replaced for the next command.
	if err := os.Remove(clientOf(mine).Address); err != nil {
		t.Fatal(err)
	}
	client := clientOf(mine)
	for i, c := range []struct {
		client *bridge.Client
		tool   string
		args   any
		want   fault.Code
	}{
		{client, "use_tool", map[string]any{"toolName": "look"}, ""},
		{client, "use_tool", map[string]any{"toolName": "change", "workspaceId": planned}, fault.PlanRequired},
		{client, "use_tool", map[string]any{"toolName": "change", "workspace_id": planned}, fault.PlanRequired},
		{clientOf(planned), "use_tool", map[string]any{"toolName": "greet"}, ""},
		{client, "use_tool", "look", fault.InvalidArgument},
		{client, "close_workspace", nil, fault.UnknownTool},
		{&bridge.Client{Address: client.Address}, "use_tool", map[string]any{"toolName": "look"}, fault.Forbidden},
	} {
		if r, err := c.client.Call(t.Context(), c.tool, c.args); err != nil || fault.CodeOf(r.Err()) != c.want {
			t.Errorf("call %d: %+v, %v", i, r, err)
		}
	}
	if r := call(t, s, "gateway_query", map[string]any{"workspaceId": mine, "action": "health"}); r.Facts["error"] != fault.UnknownTool {
		t.Errorf("a model reached a tool for commands: %+v", r)
	}
}
