package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentic/agentic/policy"
)

func TestAnOnlookerLeavesAWorkspaceAsItWas(t *testing.T) {
	r := openWith(t, []string{"AGENTIC_TOOLS=+show_changes"}, "a.txt", "one\n", "sub/b.txt", "b\n", "sub/AGENTS.md", "Be careful.\n")
	ask := func(scope policy.Scope, tool, args, want string) {
		t.Helper()
		raw := fmt.Appendf(nil, `{"workspaceId":%q%s}`, r.ws.ID, args)
		if got := r.Call(t.Context(), Call{Name: tool, Arguments: raw, Caller: Caller{Scope: scope}}).Text; !strings.Contains(got, want) {
			t.Errorf("%s by %s gave %q, want %q", tool, scope, got, want)
		}
	}
	ask(policy.ScopeAgentic, "read", `,"path":"a.txt"`, "one")
	if err := os.WriteFile(filepath.Join(r.ws.Root, "a.txt"), []byte("the person's\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	ask(policy.ScopeRead, "read", `,"path":"a.txt"`, "the person's")
	ask(policy.ScopeRead, "read_many", `,"paths":["a.txt","sub/b.txt"]`, "the person's")
	ask(policy.ScopeRead, "show_changes", "", "+the person's")

	ask(policy.ScopeAgentic, "write", `,"path":"a.txt","content":"the agent's"`, "changed by someone else")
	ask(policy.ScopeAgentic, "read", `,"path":"sub/b.txt"`, "sub/AGENTS.md")
	ask(policy.ScopeAgentic, "show_changes", "", "+the person's")
}

func TestAnOnlookerCannotTryOutValues(t *testing.T) {
	r := openWith(t, []string{"AGENTIC_TOOLS=+edit_dry_run"}, ".env", "PIN=1234\n")
	for scope, refused := range map[policy.Scope]bool{policy.ScopeAgentic: false, policy.ScopeRead: true} {
		raw := fmt.Appendf(nil, `{"workspaceId":%q,"path":".env","oldText":"PIN=1234","newText":"PIN=1"}`, r.ws.ID)
		if got := r.Call(t.Context(), Call{Name: "edit_dry_run", Arguments: raw, Caller: Caller{Scope: scope}}); got.IsError != refused {
			t.Errorf("a preview by %s gave %q", scope, got.Text)
		}
	}
}

func TestAnOnlookerDoesNotFollowCommands(t *testing.T) {
	temp, cache := t.TempDir(), t.TempDir()
	r := openWith(t, []string{"TMPDIR=" + temp, "GOMODCACHE=" + cache}, "a.txt", "one\n")
	call(t, r.Service, "bash", map[string]any{"workspaceId": r.ws.ID, "command": `echo text >"$TMPDIR/log"; echo text >"$GOMODCACHE/a.go"`})
	for _, path := range []string{filepath.Join(temp, "log"), filepath.Join(cache, "a.go")} {
		for scope, refused := range map[policy.Scope]bool{policy.ScopeAgentic: false, policy.ScopeRead: true} {
			raw := fmt.Appendf(nil, `{"workspaceId":%q,"path":%q}`, r.ws.ID, path)
			if got := r.Call(t.Context(), Call{Name: "read", Arguments: raw, Caller: Caller{Scope: scope}}); got.IsError != refused {
				t.Errorf("read of %s by %s gave %q", path, scope, got.Text)
			}
		}
	}
}
