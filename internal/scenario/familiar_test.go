package scenario

import (
	"net/http"
	"strings"
	"testing"
)

func TestServeTakesItsModeAndPortAsOperands(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	for mode, want := range map[string][2]bool{"http": {true, false}, "websocket": {false, true}, "remote": {true, true}, "all": {true, true}} {
		// The port in the environment is not one, so only the operand can make the server start.
		s := h.serveWith([]string{mode, "0"}, "MCP_HTTP_PORT=none")
		if got := [2]bool{s.origin != "", s.socket != ""}; got != want {
			t.Errorf("%s: %s", mode, s.log())
		}
		s.halt()
	}
	mentions(t, h.sh(`echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' | agentic serve stdio`), `"result":{}`)
	for operands, want := range map[string]string{
		"8080": "valid values are stdio, http", "http eighty": "0 to 65535", "http 1 --port 2": `both "1" and "2"`, "stdio 8080": "no port",
	} {
		mentions(t, h.sh("! agentic serve "+operands+" 2>&1"), want)
	}
}

func TestNullTakesASettingOut(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh("agentic config set publicBaseUrl https://box.example.com; agentic config set allowedRoots ~/project; agentic config set board 1")
	mentions(t, h.sh("agentic config set publicBaseUrl null; agentic config set allowedRoots=null"), "Removed publicBaseUrl", "Removed allowedRoots")
	if got := strings.Join(strings.Fields(h.read("~/.agentic/config.json")), ""); got != `{"board":true}` {
		t.Error(got)
	}
	mentions(t, h.sh("! agentic config set nothing null 2>&1"), "there is no setting")
}

func TestMetadataHasAStatus(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withServers(`"mock": {"command": "bash", "args": ["mock.sh"]}, "broken": {"command": "false"}`)
	mentions(t, h.sh("agentic metadata mock --json"), `"status": "connected"`, `"version": "1.0"`)
	mentions(t, h.sh("! agentic metadata broken --json"), `"status": "failed"`, `"code": "server_unavailable"`)
}

func TestRESTReachesAGatewayToolUnderItsPolicy(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withServers(`"mock": {"command": "bash", "args": ["mock.sh"], "toolBlacklist": ["hang"]}`)
	owner, reader, guest := h.token("agentic"), h.token("read"), h.token("guest")
	check := func(s *site, token, name string, status int, want string) {
		t.Helper()
		reply := s.fetch(token, "/mcp/tools/"+name, args{"arguments": args{"n": 1234567890123456789}})
		if reply.status != status || !strings.Contains(reply.text(), want) {
			t.Errorf("%s gave %d %s", name, reply.status, reply.text())
		}
	}
	s := h.serve()
	check(s, owner, "echo", http.StatusOK, `{"n":1234567890123456789}`)
	check(s, reader, "mock__echo", http.StatusOK, "1234567890123456789")
	check(s, reader, "count", http.StatusForbidden, "scope")
	check(s, guest, "count", http.StatusBadRequest, "there is no tool")
	check(s, owner, "count", http.StatusOK, "1")
	check(s, owner, "fail", http.StatusBadRequest, "No luck.")
	check(s, owner, "hang", http.StatusBadRequest, "turned off")
	check(s, owner, "count_calls", http.StatusBadRequest, "Similar tools: mock__count")
	if code := s.fetch(owner, "/mcp/tools/nothing", args{}).facts()["error"]; code != "unknown_tool" {
		t.Error(code)
	}

	if text := s.fetch(owner, "/mcp/tools/get_task_board", args{}).text(); strings.Contains(text, "Of the gateway") {
		t.Errorf("the name of a tool that is off went to the gateway: %s", text)
	}

	check(h.serve("AGENTIC_TOOLS=-use_tool"), owner, "echo", http.StatusBadRequest, `there is no tool "echo"`)

	strict := h.serve("AGENTIC_STRICT_PVDL=1")
	check(strict, owner, "count", http.StatusBadRequest, "without a plan")
	id := strict.connect("rest", owner).call("open_workspace", args{"path": "."}).facts()["workspaceId"].(string)
	check(strict, owner, "echo?workspaceId="+id, http.StatusOK, "1234567890123456789")
	mentions(t, h.sh("agentic log"), "use_tool", "echo")
}

// These are the settings that docs/remote.md gives for a dashboard.
func TestADashboardUsesTheBoardWithoutAToken(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	s := h.serveWith([]string{"http", "0"}, "AGENTIC_BOARD=1", "AGENTIC_ANONYMOUS=1")
	page := []string{"Authorization", "", "Origin", "http://localhost:3000"}
	id := s.fetch("", "/mcp/tools/register_agent", args{"arguments": args{"name": "dashboard", "capabilities": []string{"review"}}}, page...).facts()["agent_id"]
	created := s.fetch("", "/mcp/tools/create_task", args{"arguments": args{"agent_id": id, "title": "Fix the cart", "description": "The total is wrong."}}, page...)
	board := s.fetch("", "/mcp/tools/get_task_board", args{}, page...)
	if created.status != http.StatusOK || !strings.Contains(board.text(), "Fix the cart") || s.fetch("", "/agents", nil, page...).status != http.StatusOK {
		t.Errorf("%s\n%s", created.text(), board.text())
	}
	if reply := s.fetch("", "/mcp/tools/open_workspace", args{"arguments": args{"path": "."}}, page...); reply.status != http.StatusForbidden {
		t.Error(reply.text())
	}
}

func TestATaskNeedsNoCommand(t *testing.T) {
	t.Parallel()
	m := newMockModel(t, "local", modelTurn{text: "First.", sees: []string{"version"}}, modelTurn{text: "Second.", sees: []string{"--help"}})
	h := runHome(t, m)
	mentions(t, h.sh("agentic --task version"), "First.")
	mentions(t, h.sh("agentic -v -d other --max-steps=2 -t --help"), "Second.")
	mentions(t, m.request(1), `"model":"other"`)
	mentions(t, h.sh("agentic -v; agentic --version; agentic -h"), "agentic devel\nagentic devel\n", "Review and go back")
	mentions(t, h.sh("! agentic --task 2>&1 && ! agentic --tusk x -t y 2>&1"), "needs an argument", "unknown flag: --tusk")
}
