package scenario

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestThePersonIsAskedAboutAStoppedCommand(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		h := newHome(t)
		h.sh("git init -q; echo '*.log' >.git/info/exclude; echo work >kept.log")
		var questions []string
		answer := "decline"
		h.revision = revision
		h.elicit = func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			questions = append(questions, req.Params.Message)
			return &mcp.ElicitResult{Action: answer}, nil
		}
		server := h.start()
		server.call("open_workspace", args{"path": "."})
		server.call("bash", args{"command": "git clean -fd"})
		if r, err := server.try(t.Context(), "bash", args{"command": "git clean -fdx"}); err != nil || r.facts["error"] != "command_denied" {
			t.Errorf("%s: declining gave %v, %v", revision, r, err)
		}
		h.sh("[ -e kept.log ]")
		answer = "accept"
		server.call("bash", args{"command": "git clean -fdx"})
		if h.sh("[ ! -e kept.log ]"); len(questions) != 2 || !strings.Contains(questions[1], "git clean -fdx") {
			t.Errorf("%s: asked %q", revision, questions)
		}
	}
}
