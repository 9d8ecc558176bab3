package scenario

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// nodeWith returns Node's program and the folder of an npm package, or skips the test.
func nodeWith(t *testing.T, name string) (node, folder string) {
	node, folder = os.Getenv("AGENTIC_TEST_NODE"), filepath.Join(os.Getenv("AGENTIC_TEST_NODE_MODULES"), name)
	if _, err := os.Stat(folder); err != nil || node == "" {
		t.Skipf("set AGENTIC_TEST_NODE to Node 22's program, and AGENTIC_TEST_NODE_MODULES to a node_modules folder that holds %s", name)
	}
	return node, folder
}

// login runs "agentic login" and returns its messages. The person gets the link, and returns what to paste.
func (h *home) login(server string, person func(link string) string) string {
	h.t.Helper()
	command := h.command(filepath.Join(binDir, "agentic"), "login", server, "--no-open")
	var messages strings.Builder
	command.Stderr = &messages
	in, err := command.StdinPipe()
	must(h.t, err)
	out, err := command.StdoutPipe()
	must(h.t, err)
	must(h.t, command.Start())
	if link, err := bufio.NewReader(out).ReadString('\n'); err == nil {
		fmt.Fprintln(in, person(strings.TrimSpace(link)))
	}
	if err := command.Wait(); err != nil {
		h.t.Fatalf("%v\n%s", err, &messages)
	}
	return messages.String()
}

func fetchText(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get(address)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return string(text)
}

// used returns the text of a call of another server's tool, whether or not that failed.
func (p *process) used(tool string) string {
	r, err := p.try(p.home.t.Context(), "use_tool", args{"toolName": tool})
	if err != nil {
		return err.Error()
	}
	return r.text
}

func TestGatewaySignsInToTheTypeScriptSDK(t *testing.T) {
	node, _ := nodeWith(t, "@modelcontextprotocol/sdk")
	t.Parallel()
	h := newHome(t)
	script, err := os.ReadFile("testdata/oauthserver.mjs")
	must(t, err)
	h.write("~/server.mjs", string(script))
	must(t, os.Symlink(os.Getenv("AGENTIC_TEST_NODE_MODULES"), h.path("~/node_modules")))
	server := h.command(node, h.path("~/server.mjs"))
	server.Stderr = os.Stderr
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		must(t, server.Process.Kill())
		_ = server.Wait() // It reports the signal.
	})
	origin, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	origin = strings.TrimSpace(origin)
	control := func(action string) string { return fetchText(t, origin+"/control/"+action) }
	browser := func(link string) string {
		mentions(t, fetchText(t, link), "Agentic has the answer")
		return ""
	}
	h.withServers(`"tracker": {"url": "` + origin + `/mcp"}`)
	const tool, greeting, advice = "tracker__hello", "Hello, member", "run `agentic login tracker` in their own terminal"

	first := h.start()
	mentions(t, first.used(tool), "needs a sign-in", advice)
	mentions(t, h.sh("agentic list tracker 2>&1 || agentic list"), advice, "it needed agentic login tracker")
	mentions(t, h.login("tracker", browser), "Signed in to tracker. Tools: 1.")
	mentions(t, first.used(tool)+h.sh("agentic call tracker hello"), greeting+greeting)
	first.stop()

	servers := []*process{h.start(), h.start(), h.start()}
	for range 2 {
		control("expire")
		var racers sync.WaitGroup
		for _, p := range append(servers, servers...) {
			racers.Go(func() { mentions(t, p.used(tool), greeting) })
		}
		racers.Wait()
	}
	mentions(t, control("count"), "2 renewals")

	control("revoke")
	for _, p := range servers {
		mentions(t, p.used(tool), "expired or was revoked", advice)
	}
	mentions(t, control("count"), "3 renewals")
	h.login("tracker", browser)
	mentions(t, servers[0].used(tool), greeting)

	mentions(t, h.sh("agentic logout tracker 2>&1; agentic logout tracker 2>&1; ! grep -r access- ~/.agentic ~/.local 2>/dev/null"), "tokens are revoked", "were not signed in")
	mentions(t, control("count"), " 0 tokens")
	mentions(t, servers[0].used(tool), "needs a sign-in")
}

func TestGatewaySignsInToAgentic(t *testing.T) {
	t.Parallel()
	s, h := newIssuer(t), newHome(t)
	h.withServers(`"office": {"url": "` + s.origin + `/mcp"}`)
	// The browser is on another machine, so its last address is pasted.
	person := func(link string) string {
		answer, err := s.consent(t.Context(), &auth.AuthorizationArgs{URL: link})
		must(t, err)
		return "http://127.0.0.1:1/callback?" + url.Values{"code": {answer.Code}, "state": {answer.State}, "iss": {answer.Iss}}.Encode()
	}
	mentions(t, h.sh("! agentic metadata office"), "Status: needs_sign_in")
	mentions(t, h.login("office", person), "Signed in to office")
	mentions(t, h.sh("agentic metadata office"), "Status: connected")
	p := h.start()
	works := func() {
		t.Helper()
		mentions(t, p.call("use_tool", args{"toolName": "office__open_workspace", "toolArgs": args{"path": s.project}}).text, s.project)
	}
	works()
	s.down()
	s.up()
	works()

	file := strings.TrimSpace(h.sh("find ~ -path '*/logins/*.json' -perm 600"))
	before, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, regexp.MustCompile(`"(renewAt|expires)":"\d{4}`).ReplaceAll(before, []byte(`"$1":"2001`)), 0o600))
	works()
	token := regexp.MustCompile(`agentic_access_[\w-]+`).Find(before)
	h.sh(fmt.Sprintf("grep -q agentic_access_ %q && ! grep -q %s %[1]q", file, token))

	// Neither a command nor a file tool gets at the tokens, and no other entry is sent them.
	opening := p.call("open_workspace", args{"path": "."}).text
	mentions(t, p.call("bash", args{"command": "agentic login office; agentic logout office; true"}).text, "cannot sign in or out")
	read, err := p.try(t.Context(), "read", args{"path": file})
	must(t, err)
	if !strings.Contains(opening, "sandbox: none") {
		read.text += p.call("bash", args{"command": "cat " + file + " || true"}).text
	}
	if strings.Contains(read.text, "agentic_access_") {
		t.Errorf("the tokens were read: %s", read.text)
	}
	h.write("other.json", `{"servers": {"office": {"url": "`+s.origin+`/mcp?other"}}}`)
	mentions(t, h.sh("agentic list office -c other.json 2>&1 || agentic daemon stop -c other.json"), "needs a sign-in", "agentic login office --config "+h.path("other.json"))

	s.sh("agentic token revoke Agentic")
	mentions(t, p.used("office__open_workspace"), "expired or was revoked", "`agentic login office`")
	h.login("office", person)
	works()
	mentions(t, h.sh("agentic metadata office"), "Status: connected")
	mentions(t, h.sh("agentic logout office 2>&1"), "tokens are revoked")
	mentions(t, h.sh("! agentic metadata office --json && agentic list"), `"status": "needs_sign_in"`, "office: needs_sign_in")
	if list := s.sh("agentic token list 2>&1"); strings.Contains(list, "grant_") {
		t.Errorf("a grant is left: %s", list)
	}
}

func TestLoginSaysWhyThereIsNone(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	keyOnly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer keyOnly.Close()
	h.withServers(`"mock": {"command": "bash"}, "plain": {"url": "` + keyOnly.URL + `"}, "keyed": {"url": "http://127.0.0.1:1", "headers": {"Authorization": "Bearer x"}},
		"unset": {"url": "http://127.0.0.1:1", "oauth": {"clientId": "${UNSET}"}}`)
	for name, want := range map[string]string{
		"mock": "a program on this machine", "keyed": "Authorization of its own", "unset": "variable that is not set",
		"plain": `a key under "headers"`, "none": "The servers are: mock",
	} {
		mentions(t, h.sh("! agentic login "+name+" 2>&1"), want)
	}
}
