package scenario

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

// status returns a figure, in kB, from the server's /proc status.
func (p *process) status(field string) int {
	kB, err := strconv.Atoi(strings.Fields(p.home.sh(fmt.Sprintf("grep ^%s: /proc/%d/status", field, p.pid())))[1])
	must(p.home.t, err)
	return kB
}

func (p *process) descriptors() int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.pid()))
	must(p.home.t, err)
	return len(open)
}

func TestHugeOutputStaysSmall(t *testing.T) {
	if racing() {
		t.Skip("the race detector multiplies memory")
	}
	t.Parallel()
	server := newHome(t).start("AGENTIC_TOOL_MODE=minimal")
	server.call("open_workspace", args{"path": "."})
	text := server.call("bash", args{"command": "yes | head -c 500000000; echo last"}).text
	if !strings.HasSuffix(text, "y\nlast\n") || len(text) > 42_000 || !strings.Contains(text, "left out") {
		t.Errorf("%d bytes, starting %.300q", len(text), text)
	}
	if peak := server.status("VmHWM"); peak > 100<<10 {
		t.Errorf("the server's memory peaked at %d kB", peak)
	}
}

func TestTerminalsDoNotLeak(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	server := h.start("AGENTIC_TOOL_MODE=codex")
	server.call("open_workspace", args{"path": "."})
	server.call("exec_command", args{"cmd": "true", "tty": true})
	baseline := server.descriptors()
	for range 1000 {
		server.call("exec_command", args{"cmd": "true", "tty": true})
	}
	h.await(fmt.Sprintf("[ $(ls /proc/%d/fd | wc -l) -le %d ]", server.pid(), baseline))
}

func TestSessionsAreCappedAndEndWithTheServer(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	server := h.start()
	server.call("open_workspace", args{"path": "."})
	var last result
	for range 64 {
		last = server.call("bash", args{"command": "setsid sleep 400 & echo $! $$ >>pids; exec sleep 400", "background": true})
	}
	refused, err := server.try(t.Context(), "bash", args{"command": "touch ran", "background": true})
	if id := fmt.Sprint(last.facts["sessionId"]); err != nil || refused.facts["error"] != "too_many" || !strings.Contains(refused.text, id) {
		t.Errorf("the 65th session gave %v, %v", refused, err)
	}
	h.await("[ $(wc -l <pids) = 64 ]")
	server.call("bash", args{"command": "true"})
	server.call("write_stdin", args{"sessionId": last.facts["sessionId"], "kill": true})
	server.call("bash", args{"command": "sleep 400", "background": true})
	server.kill()
	h.sh("[ ! -e ran ]; for pid in $(cat pids); do while kill -0 $pid 2>/dev/null; do sleep 0.01; done; done")
}
