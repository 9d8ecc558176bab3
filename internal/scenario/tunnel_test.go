package scenario

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// newTunnelHome returns a home in which the stand-ins hide any real tunnel program.
func newTunnelHome(t *testing.T) *home {
	h := newHome(t)
	standIns, err := filepath.Abs(filepath.Join("testdata", "tunnels"))
	must(t, err)
	h.env = append(h.env, "PATH="+strings.Join([]string{standIns, binDir, os.Getenv("PATH")}, string(os.PathListSeparator)))
	return h
}

// answersAs reports whether the server takes a request for host, sent as a tunnel sends it.
func (s *site) answersAs(host string) bool {
	return s.fetch("", "/health", nil, "Host", host, "X-Forwarded-For", "192.0.2.7").status == http.StatusOK
}

func (s *site) awaitLog(text string) {
	s.home.t.Helper()
	s.home.await(fmt.Sprintf("grep -qF %q %q", text, s.logPath))
}

const noTunnelRuns = `! for id in $(cat ~/starts); do kill -0 $id 2>/dev/null && echo $id; done | grep -q .`

func TestAQuickTunnelIsKeptUpAndEndsWithTheServer(t *testing.T) {
	t.Parallel()
	h := newTunnelHome(t)
	s := h.serve("AGENTIC_TUNNEL=cloudflared", "AGENTIC_LOG_LEVEL=debug", "TUNNEL_NAME=another", "AGENTIC_OAUTH_OWNER_TOKEN=the-owners-long-password")
	mentions(t, s.log(), "Public URL  https://start-1.trycloudflare.com/mcp", "add a connector", "agentic token password", "This address ends with the tunnel")
	mentions(t, h.read("~/arguments"), "[tunnel][--no-autoupdate]", "[--config][][--url]["+s.origin+"]")
	if environment := h.read("~/environment"); strings.Contains(environment, "TUNNEL_NAME") || strings.Contains(environment, "long-password") {
		t.Errorf("the program got %s", environment)
	}
	if !s.answersAs("start-1.trycloudflare.com") || s.answersAs("start-2.trycloudflare.com") {
		t.Error("the server does not keep to the tunnel's name")
	}

	h.sh("kill -9 $(tail -1 ~/starts)")
	s.awaitLog("  https://start-2.trycloudflare.com/mcp")
	if s.answersAs("start-1.trycloudflare.com") || !s.answersAs("start-2.trycloudflare.com") {
		t.Error("the server did not follow the new address")
	}

	// A laptop has slept: the service has forgotten the tunnel, and the network is not back yet.
	h.sh("touch ~/offline; kill -USR1 $(tail -1 ~/starts)")
	s.awaitLog("exit status 1: failed to request quick Tunnel")
	h.sh("rm ~/offline")
	h.await(fmt.Sprintf("[ $(grep -c 'has a new address' %q) = 2 ]", s.logPath))
	mentions(t, s.log(), "cloudflared lost its address", "authorize?***")

	s.halt()
	h.sh(noTunnelRuns)
	if strings.Contains(s.log(), "private-state") {
		t.Error("the log holds a request's query")
	}
}

func TestATunnelSaysWhetherItsAddressLasts(t *testing.T) {
	t.Parallel()
	const own = "AGENTIC_PUBLIC_BASE_URL=https://box.example.com"
	for _, c := range []struct {
		program, setting, host string
		lasts                  bool
	}{
		{"cloudflared", own, "box.example.com", true},
		{"ngrok", own, "box.example.com", true},
		{"ngrok", "DOMAIN=calm-otter.ngrok-free.dev", "calm-otter.ngrok-free.dev", true},
		{"ngrok", "DOMAIN=9490551445c1.ngrok.app", "9490551445c1.ngrok.app", false},
	} {
		h := newTunnelHome(t)
		s := h.serve("AGENTIC_TUNNEL="+c.program, c.setting, "TUNNEL_TOKEN=a-tunnels-secret", "NGROK_AUTHTOKEN=a-tunnels-secret")
		mentions(t, s.log(), "Public URL  https://"+c.host+"/mcp")
		mentions(t, h.read("~/arguments"), map[string]string{"cloudflared": "[run][--url][" + s.origin, "ngrok": "[http][" + s.origin + "][--inspect=false]"}[c.program])
		h.sh("kill $(tail -1 ~/starts)")
		s.awaitLog("the tunnel is up again")
		if strings.Contains(s.log(), "For one that lasts") == c.lasts || strings.Contains(s.log(), "new address") || !s.answersAs(c.host) {
			t.Errorf("%+v: %s", c, s.log())
		}
		owner := s.connect("rest", h.token("agentic"))
		id := owner.call("open_workspace", args{"path": "."}).facts()["workspaceId"]
		mentions(t, owner.call("bash", args{"workspaceId": id, "command": `echo "length ${#TUNNEL_TOKEN} ${#NGROK_AUTHTOKEN}"`}).text(), "length 0 0")
	}
}

func TestATunnelThatCannotStartStopsTheServer(t *testing.T) {
	t.Parallel()
	h := newTunnelHome(t)
	h.sh("touch ~/offline")
	const serve = "agentic serve --port 0 "
	for command, want := range map[string]string{
		serve + "--tunnel cloudflared":                                            `(?s)exit status 1: failed to request quick Tunnel.*Check the network`,
		serve + "--tunnel ngrok":                                                  `(?s)it is invalid. Your authtoken: \*\*\* ERR_NGROK_107.*add-authtoken`,
		serve + "--tunnel cloudflared --public-url https://box.example.com":       `(?s)requires the ID or name.*set TUNNEL_TOKEN`,
		serve + "--tunnel cloudflared --public-url https://old.trycloudflare.com": `cannot be asked for`,
		serve + "--tunnel ngrok --public-url http://box.example.com":              `must use HTTPS`,
		serve + "--tunnel ssh":                                                    `valid values are cloudflared, ngrok, off`,
		"agentic serve stdio --tunnel ngrok":                                      `no port and no tunnel`,
		"AGENTIC_ANONYMOUS=1 " + serve + "--tunnel ngrok":                         `cannot be used with a tunnel`,
		"PATH=" + binDir + " " + serve + "--tunnel ngrok":                         `(?s)ngrok is not on the PATH.*downloads nothing`,
	} {
		got := h.sh("! " + command + " 2>&1")
		if !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "is serving") || strings.Contains(got, "token-of-the-file") {
			t.Errorf("%s: %s", command, got)
		}
	}
	h.sh("[ $(grep -c . ~/starts) = 3 ]")
}
