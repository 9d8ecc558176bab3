package scenario

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// withServers configures other servers, which may run the scenario's mock.sh.
func (h *home) withServers(servers string) {
	h.t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "gateway.txt"))
	must(h.t, err)
	mock := archive.Files[len(archive.Files)-1]
	h.write(mock.Name, string(mock.Data))
	h.write("~/.agentic/mcp-servers.json", `{"mcpServers": {`+servers+`}}`)
	h.t.Cleanup(func() { h.sh("agentic daemon stop") })
}

// A lineHost is a host that sees the server's lines as they are.
type lineHost struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func (h *home) lineHost(program string, args ...string) *lineHost {
	h.t.Helper()
	command := h.command(program, args...)
	in, err := command.StdinPipe()
	must(h.t, err)
	out, err := command.StdoutPipe()
	must(h.t, err)
	must(h.t, command.Start())
	h.t.Cleanup(func() {
		must(h.t, in.Close())
		must(h.t, command.Wait())
	})
	w := &lineHost{h.t, in, bufio.NewReader(out)}
	w.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"wire","version":"1"}}`)
	w.send(`"method":"notifications/initialized"`)
	return w
}

func (w *lineHost) send(members string) {
	_, err := fmt.Fprintf(w.in, `{"jsonrpc":"2.0",%s}`+"\n", members)
	must(w.t, err)
}

// await returns the next line that holds some text.
func (w *lineHost) await(text string) string {
	w.t.Helper()
	for {
		line, err := w.out.ReadString('\n')
		must(w.t, err)
		if strings.Contains(line, text) {
			return line
		}
	}
}

func (w *lineHost) ask(method, params string) string {
	w.t.Helper()
	w.send(`"id":"asked","method":"` + method + `","params":` + params)
	return w.await(`"id":"asked"`)
}

func (w *lineHost) call(tool, arguments string) string {
	w.t.Helper()
	return w.ask("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
}

func TestGatewayAloneOnTheWire(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withServers(`"mock": {"command": "bash", "args": ["mock.sh"], "env": {"LOG": "${HOME}/heard"}}`)
	agentic := filepath.Join(binDir, "agentic")
	w := h.lineHost(agentic, "gateway", "--prefix", "mcp__", "--server-id", "office")
	list := w.ask("tools/list", "{}")
	mentions(t, list, `"name":"mcp__describe_tools"`, `"name":"mcp__use_tool"`, `Servers of office:\n- mock"`, "from mcp__describe_tools")
	if _, err := os.Stat(h.path("~/heard")); err == nil || strings.Count(list, "inputSchema") != 2 || strings.Contains(list, "workspace") {
		t.Errorf("listing started the server, or shows more than the two tools:\n%s", list)
	}
	const exact = `{"a":null,"f":1.10,"n":1234567890123456789}`
	mentions(t, w.call("mcp__use_tool", `{"toolName":"echo","toolArgs":`+exact+`}`), `"structuredContent":`+exact)

	w.send(`"id":7,"method":"tools/call","params":{"name":"mcp__use_tool","arguments":{"toolName":"hang"},"_meta":{"progressToken":"p"}}`)
	mentions(t, w.await("notifications/progress"), `"p"`, "hanging")
	w.send(`"method":"notifications/cancelled","params":{"requestId":7}`)
	h.await("grep -q notifications/cancelled ~/heard")

	mentions(t, h.lineHost(agentic, "gateway").ask("tools/list", "{}"), "- mock: echo, count, picture")
	mentions(t, h.lineHost(agentic, "gateway", "--no-cache").ask("tools/list", "{}"), `- mock"`)

	// An interrupted command cancels its call too.
	h.sh(`: >~/heard; agentic call mock hang & until grep -q '"hang"' ~/heard; do sleep 0.01; done; kill $!; wait $! || true`)
	h.await("grep -q notifications/cancelled ~/heard")
}

func TestGatewayCommandsFindAgenticAndKeepToTheToolsThatAreOn(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withServers(`"mock": {"command": "bash", "args": ["mock.sh"]}`)
	server := h.start("PATH="+os.Getenv("PATH"), "AGENTIC_TOOLS=-use_tool")
	server.call("open_workspace", args{"path": "."})
	mentions(t, server.call("bash", args{"command": "agentic list mock; agentic call mock count"}).text, "count: Count the calls.", "turned off here")
}

func TestGatewayDaemonStartsOnceAndRecovers(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withServers(`"mock": {"command": "bash", "args": ["mock.sh"]}`)
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if output, err := h.trySh("agentic call mock count"); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	racers.Wait()
	mentions(t, h.sh("agentic call mock count"), "9")

	const address = "~/.local/share/agentic/gateway/daemon-*/address.json"
	h.sh("cp " + address + ` ~/good; sed 's/"capability":"./"capability":"_/' ~/good >` + address)
	refused, _ := h.trySh("agentic call mock count")
	mentions(t, refused, "wants the credential")
	mentions(t, h.sh("cp ~/good "+address+`; rm "$TMPDIR"/agentic-*/socket; agentic call mock count`), "10")

	h.killDaemon()
	if got := h.sh(`agentic call mock count; agentic daemon stop 2>/dev/null; ls "$TMPDIR"`); got != "1\n" {
		t.Errorf("after a crash: %q", got)
	}
	failed, _ := h.trySh(`echo '{"servers": {"x": 1}}' >bad.json; agentic list x --config bad.json`)
	mentions(t, failed, "bad.json: servers.x must be an object")
}

func (h *home) killDaemon() {
	var health struct{ Data struct{ PID int } }
	must(h.t, json.Unmarshal([]byte(h.sh("agentic daemon health --json")), &health))
	h.sh(fmt.Sprint("kill -9 ", health.Data.PID))
	h.await("agentic daemon health 2>&1 | grep -q 'not running'")
}

func TestGatewayChildrenEndWithUs(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a supervisor")
	}
	for name, end := range map[string]func(*home, *process){
		"stop": func(_ *home, p *process) { p.stop() }, "kill": func(_ *home, p *process) { p.kill() }, "daemon": func(h *home, _ *process) { h.killDaemon() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			// It ignores its closed input and TERM, and leaves an orphan in another session.
			h.write("~/.agentic/stubborn.sh", "trap '' TERM; env >~/env; (setsid sleep 400 & echo $! >>~/pids); echo $$ $PPID >>~/pids; bash mock.sh; exec sleep 400")
			h.withServers(`"mock": {"command": "bash", "args": ["stubborn.sh"]}`)
			h.env = append(h.env, "AGENTIC_OAUTH_OWNER_TOKEN=a-secret-of-the-server")
			server := h.start()
			if name == "daemon" {
				h.sh("agentic call mock count")
			} else {
				server.call("use_tool", args{"toolName": "count"})
			}
			end(h, server)
			h.sh("[ $(wc -w <~/pids) = 3 ]")
			h.await(`! grep -sq '^State:.[^Z]' $(printf '/proc/%s/status ' $(cat ~/pids)) /dev/null`)
			if strings.Contains(h.read("~/env"), "a-secret") {
				t.Error("the child got the server's secret")
			}
		})
	}
}
