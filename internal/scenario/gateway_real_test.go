package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// realServers returns the command lines of four servers from npm, by name.
func realServers(h *home) map[string][]string {
	bin := filepath.Join(os.Getenv("AGENTIC_TEST_MCP_SERVERS"), "node_modules", ".bin")
	browser, err := exec.LookPath(cmp.Or(os.Getenv("AGENTIC_TEST_CHROMIUM"), "chromium"))
	if !filepath.IsAbs(bin) || err != nil {
		h.t.Skip("needs chromium, and AGENTIC_TEST_MCP_SERVERS set to a folder with the npm packages that docs/gateway.md names")
	}
	h.env = append(h.env, "MEMORY_FILE_PATH="+h.path("memory.jsonl"))
	return map[string][]string{
		"filesystem": {filepath.Join(bin, "mcp-server-filesystem"), h.project},
		"memory":     {filepath.Join(bin, "mcp-server-memory")},
		"everything": {filepath.Join(bin, "mcp-server-everything"), "stdio"},
		"playwright": {filepath.Join(bin, "playwright-mcp"), "--headless", "--isolated", "--no-sandbox", "--executable-path", browser},
	}
}

func stdioEntries(servers map[string][]string) string {
	var entries []string
	for name, words := range servers {
		list, _ := json.Marshal(words[1:])
		entries = append(entries, fmt.Sprintf(`%q: {"command": %q, "args": %s, "timeout": "2m"}`, name, words[0], list))
	}
	return strings.Join(entries, ",")
}

// serveEverything starts server-everything on a free port, and returns its origin.
func (h *home) serveEverything(program, transport string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(h.t, err)
	port := free.Addr().(*net.TCPAddr).Port
	must(h.t, free.Close())
	command := h.command(program, transport)
	command.Env = append(command.Env, fmt.Sprint("PORT=", port))
	must(h.t, command.Start())
	h.t.Cleanup(func() {
		must(h.t, command.Process.Kill())
		_ = command.Wait() // It reports the signal.
	})
	h.await(fmt.Sprintf("(: </dev/tcp/127.0.0.1/%d) 2>/dev/null", port))
	return fmt.Sprint("http://127.0.0.1:", port)
}

func TestGatewayWithRealServers(t *testing.T) {
	h := newHome(t)
	servers := realServers(h)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>Page %s</title><h1>Hello</h1>", r.URL.Path)
	}))
	t.Cleanup(page.Close)
	streams, events := h.serveEverything(servers["everything"][0], "streamableHttp"), h.serveEverything(servers["everything"][0], "sse")
	h.withServers(stdioEntries(servers) + fmt.Sprintf(`,"http": {"url": "%s/mcp"}, "sse": {"url": "%s/sse", "type": "sse"}`, streams, events))
	h.write("note.txt", "a note")

	type example struct{ server, tool, arguments, want string }
	examples := []example{
		{"filesystem", "read_text_file", fmt.Sprintf(`{"path":%q}`, h.path("note.txt")), "a note"},
		{"memory", "create_entities", `{"entities":[{"name":"Ada","entityType":"person","observations":[]}]}`, ""},
		{"memory", "read_graph", "{}", "Ada"},
		{"playwright", "browser_navigate", `{"url":"` + page.URL + `/global"}`, "Page /global"},
		{"playwright", "browser_take_screenshot", "{}", "image/png"},
	}
	for _, server := range []string{"everything", "http", "sse"} {
		examples = append(examples, example{server, "get-sum", `{"a":2,"b":3}`, "is 5"}, example{server, "get-tiny-image", "{}", "image/png"},
			example{server, "trigger-long-running-operation", `{"duration":0.1,"steps":2}`, "completed"})
	}
	w := h.lineHost(filepath.Join(binDir, "agentic"), "gateway")
	for _, e := range examples {
		name := e.server + "__" + e.tool
		mentions(t, h.sh("agentic metadata "+e.server+"; agentic list "+e.server), "tools", e.tool+": ")
		mentions(t, h.sh("agentic schema "+e.server+" "+e.tool), `"type":"object"`)
		mentions(t, h.sh(fmt.Sprintf("agentic call %s %s --params '%s'", e.server, e.tool, e.arguments)), e.want)
		mentions(t, w.call("describe_tools", `{"toolNames":["`+e.server+`","`+name+`"]}`), "inputSchema", `\"servers\"`)
		if got := w.call("use_tool", `{"toolName":"`+name+`","toolArgs":`+e.arguments+`}`); !strings.Contains(got, e.want) || strings.Contains(got, `"isError":true`) {
			t.Errorf("%s gave %.1000s", name, got)
		}
	}
	for _, id := range []string{"a", "b"} {
		h.sh(fmt.Sprintf(`agentic call playwright browser_navigate --params '{"url":"%s/%s"}' --session-id $(agentic session --create --server playwright --client-id %[2]s)`, page.URL, id))
	}
	for _, id := range []string{"a", "b", "global"} {
		mentions(t, h.sh("agentic call playwright browser_snapshot --session-id playwright_"+id), "Page /"+id)
	}
}

func TestGatewaySavesContext(t *testing.T) {
	h := newHome(t)
	servers := realServers(h)
	h.withServers(stdioEntries(servers))
	// Only what a host shows its model counts, which leaves out output schemas and annotations.
	shown := func(line string) int {
		var list struct {
			Result struct {
				Tools []struct {
					Name        string          `json:"name"`
					Description string          `json:"description"`
					InputSchema json.RawMessage `json:"inputSchema"`
				}
			}
		}
		must(t, json.Unmarshal([]byte(line), &list))
		text, err := json.Marshal(list.Result.Tools)
		must(t, err)
		return len(text)
	}
	all, onTheWire := 0, 0
	for _, words := range servers {
		list := h.lineHost(words[0], words[1:]...).ask("tools/list", "{}")
		all, onTheWire = all+shown(list), onTheWire+len(list)
	}
	w := h.lineHost(filepath.Join(binDir, "agentic"), "gateway")
	w.call("describe_tools", `{"toolNames":["filesystem","memory","everything","playwright"]}`)
	const wanted = `{"toolNames":["read_text_file","browser_navigate"]}`
	var described struct {
		Result struct{ Content []struct{ Text string } }
	}
	must(t, json.Unmarshal([]byte(w.call("describe_tools", wanted)), &described))
	list, schemas := shown(w.ask("tools/list", "{}")), described.Result.Content[0].Text
	mentions(t, schemas, "read_text_file", "browser_navigate")
	// The tools' own arguments and results are the same either way.
	ours := list + len("describe_tools"+wanted) + len(schemas) + 2*len(`use_tool{"toolName":"","toolArgs":}`)
	saved := 100 - 100*float64(ours)/float64(all)
	t.Logf("every schema: %d bytes (%d on the wire); through the gateway: %d (the list %d, two schemas %d); %.1f%% fewer", all, onTheWire, ours, list, len(schemas), saved)
	if saved < 86 {
		t.Error("that is less than 86%")
	}
}

// It reports a ratio and asserts no time. Calls alternate, so that load on the machine hits both ways alike.
func TestGatewayOverhead(t *testing.T) {
	h := newHome(t)
	servers := realServers(h)
	h.withServers(stdioEntries(servers))
	h.write("note.txt", strings.Repeat("A line of a note.\n", 2000))
	through := h.lineHost(filepath.Join(binDir, "agentic"), "gateway")
	for _, c := range [][3]string{{"everything", "echo", `{"message":"hello"}`}, {"memory", "read_graph", "{}"}, {"filesystem", "read_text_file", fmt.Sprintf(`{"path":%q}`, h.path("note.txt"))}} {
		direct := h.lineHost(servers[c[0]][0], servers[c[0]][1:]...)
		const warmUp, rounds = 200, 1000
		var times [2][]time.Duration
		for range warmUp + rounds {
			start := time.Now()
			want := direct.call(c[1], c[2])
			middle := time.Now()
			got := through.call("use_tool", `{"toolName":"`+c[0]+"__"+c[1]+`","toolArgs":`+c[2]+`}`)
			times[0], times[1] = append(times[0], middle.Sub(start)), append(times[1], time.Since(middle))
			if len(got) != len(want) {
				t.Fatalf("directly: %.300s\nthrough the gateway: %.300s", want, got)
			}
		}
		// On a busy machine the median is mostly waiting for a core, which the quickest tenth was spared.
		for _, percentile := range []int{50, 10} {
			at := func(i int) time.Duration {
				return slices.Sorted(slices.Values(times[i][warmUp:]))[rounds*percentile/100]
			}
			t.Logf("%s, percentile %d: %v directly, %v through the gateway: %.2f times", c[1], percentile, at(0), at(1), float64(at(1))/float64(at(0)))
		}
	}
}
