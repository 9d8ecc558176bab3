package scenario

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEveryScopeWithEveryToolOnEveryRoute(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh("git init -q; echo kept >a.txt; git add .; git commit -qm a")
	h.write("~/.agentic/mcp-servers.json", `{"mcpServers": {"none": {"command": "false"}}}`)
	s := h.serve("AGENTIC_TOOL_MODE=full", "AGENTIC_TOOLS=+apply_patch,+exec_command", "AGENTIC_WIDGETS=changes", "AGENTIC_BOARD=1")
	owner := s.connect("rest", h.token("agentic"))
	all := owner("tools/list", args{}).Result.Tools
	id := owner.call("open_workspace", args{"path": h.project}).facts()["workspaceId"]

	for _, scope := range []string{"agentic", "read", "guest"} {
		token := h.token(scope)
		var first []string
		for _, name := range routeNames() {
			over := s.connect(name, token)
			var offered []string
			for _, tool := range over("tools/list", args{}).Result.Tools {
				offered = append(offered, tool.Name)
			}
			if first == nil {
				first = offered
			}
			if !slices.Equal(offered, first) || slices.Contains(offered, "bash") != (scope == "agentic") || slices.Contains(offered, "read") != (scope != "guest") {
				t.Errorf("%s over %s is offered %v", scope, name, offered)
			}
			for _, tool := range all {
				on := slices.Contains(offered, tool.Name)
				dependsOnArguments := tool.Name == "open_workspace" || tool.Name == "use_tool"
				onFiles := slices.Contains(tool.InputSchema.Required, "workspaceId") || strings.Contains(tool.Name, "workspace")
				if scope == "agentic" && !on || scope == "read" && on != (tool.Annotations.ReadOnlyHint || dependsOnArguments) || scope == "guest" && on && onFiles {
					t.Errorf("%s over %s: that %s is offered is %t", scope, name, tool.Name, on)
				}
				reply := over.call(tool.Name, args{})
				if refused := reply.facts()["scope"] == scope; refused == on || name == "rest" && refused != (reply.status == http.StatusForbidden) {
					t.Errorf("%s over %s: %s gave %d %s", scope, name, tool.Name, reply.status, reply.text())
				}
			}
			if got := over.call("read", args{"workspaceId": id, "path": "a.txt"}).text(); strings.Contains(got, "kept") != (scope != "guest") {
				t.Errorf("%s over %s read %q", scope, name, got)
			}
			if scope == "agentic" {
				continue
			}
			for tool, arguments := range map[string]args{
				"open_workspace": {"path": h.project, "mode": "worktree"},
				"write":          {"workspaceId": id, "path": "a.txt", "content": "lost"},
				"bash":           {"workspaceId": id, "command": "echo lost >a.txt"},
			} {
				if reply := over.call(tool, arguments); reply.facts()["error"] != "forbidden" {
					t.Errorf("%s over %s: %s gave %s", scope, name, tool, reply.text())
				}
			}
		}
	}
	h.sh("grep -q kept a.txt; [ $(git worktree list | wc -l) = 1 ]")
}

func TestWorkOutlivesSessionsAndRestarts(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	s, token := h.serve("AGENTIC_LOG_LEVEL=debug"), h.token("agentic")
	first := s.connect("session", token)
	id := first.call("open_workspace", args{"path": "."}).facts()["workspaceId"]
	command := first.call("bash", args{"workspaceId": id, "command": "read word; echo got $word", "background": true}).facts()["sessionId"]
	for range 2000 {
		s.connect("session", token)
	}
	if got := first.call("list_workspaces", args{}); got.status != http.StatusNotFound {
		t.Errorf("the evicted session got %d %s", got.status, got.text())
	}
	last, typed, output := s.connect("session", token), "hello\n", ""
	for running := true; running; typed = "" {
		reply := last.call("write_stdin", args{"workspaceId": id, "sessionId": command, "chars": typed})
		output, running = output+reply.text(), strings.Contains(reply.text(), "Process running")
	}
	if !strings.Contains(output, "got hello") {
		t.Errorf("the command gave %q", output)
	}

	s.halt()
	if log := s.log(); strings.Contains(log, token) || strings.Contains(log, "hello") || strings.Contains(log, strings.TrimSpace(h.sh("agentic token password"))) {
		t.Error("the log holds a secret")
	}
	s.origin = h.serve().origin
	if got := last.call("list_workspaces", args{}); got.status != http.StatusNotFound {
		t.Errorf("the session from before the restart got %d %s", got.status, got.text())
	}
	s.connect("session", token).call("write", args{"workspaceId": id, "path": "after.txt", "content": "x"})
	h.sh("[ -e after.txt ]")
}

func TestRevokingClosesASocket(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	s, token := h.serve(), h.token("read")
	_, closed := s.dial(token)
	h.sh("agentic token revoke " + token)
	if t.Failed() {
		return
	}
	if status := <-closed; status != websocket.StatusPolicyViolation {
		t.Errorf("closed with %v", status)
	}
}

func TestThroughATunnel(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	s, token := h.serve("AGENTIC_PUBLIC_BASE_URL=https://box.example.test/mcp"), h.token("read")
	for host, want := range map[string]int{"box.example.test": http.StatusOK, "other.example.test": http.StatusForbidden} {
		if got := s.fetch(token, "/mcp", rpc("initialize", greeting()), "Host", host); got.status != want {
			t.Errorf("%s got %d %s", host, got.status, got.text())
		}
	}
	if log := s.log(); !strings.Contains(log, "https://box.example.test/mcp\n") || !strings.Contains(log, h.project) {
		t.Errorf("the server said:\n%s", log)
	}
}

func TestServeExplainsWhatIsWrong(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()
	port := busy.Addr().(*net.TCPAddr).Port
	for command, want := range map[string]string{
		fmt.Sprint("agentic serve --port ", port):                                    `is in use\n.*--port`,
		fmt.Sprintf("MCP_WS_PORT=%d agentic serve --port 0", port):                   `is in use\n.*MCP_WS_PORT`,
		"AGENTIC_ANONYMOUS=1 agentic serve --port 0 --public-url https://box.test":   `AGENTIC_ANONYMOUS.*public URL`,
		"AGENTIC_OAUTH_OWNER_TOKEN=short agentic serve --port 0":                     `fewer than 16`,
		"agentic serve --interface sse":                                              `http, websocket, remote, all`,
		"agentic serve --port 0 --public-url https://box.test/agentic --root ~/none": `no path`,
	} {
		if output, err := h.trySh(command); err == nil || !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("%s: got %v, %q, want %s", command, err, output, want)
		}
	}

	h.project = h.dir
	s := h.serve()
	reply := s.connect("rest", h.token("read")).call("open_workspace", args{"path": "project"})
	if !strings.Contains(reply.text(), "--root") || !strings.Contains(s.log(), "no folder is allowed") {
		t.Errorf("with no root, got %q and logged %s", reply.text(), s.log())
	}
}

func TestInterfaceModes(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	token := h.token("read")
	status := func(s *site, url string) int {
		s.origin = ""
		return s.fetch(token, strings.Replace(url, "ws:", "http:", 1), nil).status
	}
	for mode, want := range map[string][2]int{"http": {200, 404}, "websocket": {404, 426}, "remote": {200, 426}, "all": {200, 426}} {
		s := h.serve("MCP_INTERFACE_MODE=" + mode)
		origin := "http:" + regexp.MustCompile(`//127\.0\.0\.1:\d+`).FindString(s.log())
		if got := [2]int{status(s, origin+"/mcp/tools"), status(s, origin+"/mcp/ws")}; got != want || status(s, origin+"/health") != 200 {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
		s.halt()
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	apart := h.serve(fmt.Sprint("MCP_WS_PORT=", free.Addr().(*net.TCPAddr).Port))
	if list := apart.connect("websocket", token)("tools/list", args{}); len(list.Result.Tools) == 0 || !strings.Contains(apart.socket, free.Addr().String()) ||
		apart.fetch(token, "/mcp/ws", nil).status != http.StatusNotFound {
		t.Errorf("with a port for the WebSocket:\n%s", apart.log())
	}
	for _, mode := range []string{"stdio", "all"} {
		transport := &mcp.CommandTransport{Command: h.command(filepath.Join(binDir, "agentic"), "serve", "--port", "0", "--interface", mode), TerminateDuration: patience}
		session, err := h.newClient().Connect(t.Context(), transport, nil)
		must(t, err)
		if reply, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "open_workspace", Arguments: args{"path": "."}}); err != nil || reply.IsError {
			t.Errorf("%s: got %+v, %v", mode, reply, err)
		}
		must(t, session.Close())
	}
}

func TestTheExampleClients(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("a.txt", "first line\n")
	s := h.serve()
	root, err := filepath.Abs(moduleRoot)
	must(t, err)
	output := h.sh(fmt.Sprintf(`go -C %q build -buildvcs=false -o "$TMPDIR" ./examples/rest ./examples/websocket
		TOKEN=%s "$TMPDIR/rest" %s . a.txt; TOKEN=%s "$TMPDIR/websocket" %s . 'tr a-z A-Z <a.txt'`, root, h.token("read"), s.origin, h.token("agentic"), s.socket))
	if !strings.Contains(output, "first line") || !strings.Contains(output, "FIRST LINE") {
		t.Errorf("got %s", output)
	}
}

func TestAGuestSeesTheBoardWhereItsToolsDo(t *testing.T) {
	t.Parallel()
	for adjustment, shown := range map[string]bool{"+get_task_board": true, "-get_task_board": false} {
		h := newHome(t)
		s := h.serve("AGENTIC_BOARD=1", "AGENTIC_TOOLS="+adjustment)
		guest := h.token("guest")
		s.connect("rest", guest).call("register_agent", args{"name": "ada"})
		if got := s.fetch(guest, "/agents", nil); (len(got.Agents) == 1) != shown {
			t.Errorf("with %s, a guest sees %v", adjustment, got.Agents)
		}
	}
}
