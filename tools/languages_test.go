package tools

import (
	"encoding/json"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/policy"
)

func TestAReadTokenStartsNoServerThatRunsTheProject(t *testing.T) {
	s, project := newService(t, otherServer(t), "AGENTIC_LSP=auto", `AGENTIC_LSP_SERVERS={"x": {"command": "git", "args": ["--version"], "extensions": [".x"]}}`)
	sh(t, project, "echo a >a.x")
	id := call(t, s, "open_workspace", map[string]any{"path": project}).Facts["workspaceId"]
	raw, _ := json.Marshal(map[string]any{"workspaceId": id, "paths": "a.x"})
	// A server that is started ends at once, which is an io_error.
	for scope, want := range map[policy.Scope]fault.Code{policy.ScopeRead: fault.Forbidden, policy.ScopeAgentic: fault.IO} {
		if r := s.Call(t.Context(), Call{Name: "diagnostics", Arguments: raw, Caller: Caller{Scope: scope}}); r.Facts["error"] != want {
			t.Errorf("the scope %s got: %s", scope, r.Text)
		}
	}
}
