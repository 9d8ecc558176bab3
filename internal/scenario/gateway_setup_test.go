package scenario

import (
	"strings"
	"testing"
)

func TestGatewayDaemonWhoseFileChangesOrGoes(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withServers(`"mock": {"command": "bash", "args": ["mock.sh"], "env": {"A": "${LATER}"}}`)
	const file, hint = "~/.agentic/mcp-servers.json", "run agentic daemon reload"
	h.sh("agentic daemon start")
	mentions(t, h.sh("echo >>"+file+"; agentic list mock 2>&1"), hint)
	mentions(t, h.sh("LATER=1 agentic daemon reload 2>&1"), "keeps the variables that it started with")
	if got := h.sh("agentic list mock 2>&1"); strings.Contains(got, hint) {
		t.Errorf("after a reload: %s", got)
	}
	mentions(t, h.sh("agentic call mock --json || true"), `"success": false`, `"code": "invalid_argument"`, "call SERVER TOOL")
	mentions(t, h.sh("mv "+file+" ~/away; agentic daemon stop 2>&1; agentic daemon stop 2>&1; mv ~/away "+file), "has stopped", "is not running")
}

func TestGatewayFileUnderDoctor(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("~/.agentic/mcp-servers.json", `{"servers": {"a": {"command": "no-such-program", "toolBlocklist": []}}}`)
	mentions(t, h.sh("agentic doctor 2>&1"), "toolBlocklist means nothing", "a cannot start: there is no program")
	h.write("~/.agentic/mcp-servers.json", `{"servers": {"a": {}}}`)
	mentions(t, h.sh("! agentic doctor 2>&1"), "Fix: Fix or remove", "found 1 problem")
	mentions(t, h.sh("agentic config set tools -use_tool"), "Set tools")
}

func TestInstallPrintsThePresentRootsAndFollowsNoPlantedLink(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	mentions(t, h.sh("mkdir ~/chosen; agentic install cursor --root ~/chosen >/dev/null; agentic install cursor --print"), `/chosen"`)
	mentions(t, h.sh("ln -s ~/planted .mcp.json; ! agentic install claude-code --project 2>&1 && [ ! -e ~/planted ]"), "is a link to")
}
