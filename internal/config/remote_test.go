package config

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

func TestRemoteValuesAsPeopleWriteThem(t *testing.T) {
	c := load(t, scratchHome(t, `{"mcpWsPort": 7677}`), nil,
		"MCP_INTERFACE_MODE=WebSocket", "AGENTIC_HOST=[::1]", "MCP_HTTP_PORT=0",
		"AGENTIC_PUBLIC_BASE_URL=https://Box.Example.test:443/mcp/",
		"AGENTIC_ALLOWED_HOSTS=A.test:8080, https://b.test/mcp, *.c.test, [fd00::1]:80",
		"AGENTIC_ALLOWED_ORIGINS=http://dash.test:3000/,chrome-extension://abc",
		"AGENTIC_OAUTH_OWNER_TOKEN=Mixed Case Password",
		"AGENTIC_OAUTH_ALLOWED_REDIRECT_HOSTS=Claude.ai,https://a.test/cb,cursor://app",
	)
	equal(t, []any{c.Interface, c.Host, c.HTTPPort, c.WSPort}, []any{InterfaceWebSocket, "::1", 0, 7677})
	equal(t, c.PublicBaseURL, "https://box.example.test")
	equal(t, c.AllowedHosts, []string{"a.test", "b.test", "*.c.test", "fd00::1"})
	equal(t, c.AllowedOrigins, []string{"http://dash.test:3000", "chrome-extension://abc"})
	equal(t, c.RedirectHosts, []string{"claude.ai", "a.test", "cursor://app"})
	equal(t, c.OwnerToken, "Mixed Case Password")
	equal(t, load(t, scratchHome(t, ""), nil, "AGENTIC_PUBLIC_BASE_URL=https://mcp.test").PublicBaseURL, "https://mcp.test")
}

func TestBadRemoteValues(t *testing.T) {
	home := scratchHome(t, "")
	for pair, want := range map[string]string{
		"MCP_INTERFACE_MODE=sse":                      "stdio, http, websocket, remote, all",
		"AGENTIC_HOST=localhost:80":                   "without a port",
		"MCP_HTTP_PORT=65536":                         "0 to 65535",
		"MCP_WS_PORT=-1":                              "0 to 65535",
		"AGENTIC_PUBLIC_BASE_URL=box.test":            "https://",
		"AGENTIC_PUBLIC_BASE_URL=wss://box.test":      "https://",
		"AGENTIC_PUBLIC_BASE_URL=https://box.test/a":  "no path",
		"AGENTIC_PUBLIC_BASE_URL=https://box.test?a":  "origin",
		"AGENTIC_ALLOWED_HOSTS=*":                     "host names",
		"AGENTIC_ALLOWED_ORIGINS=*":                   "wildcard",
		"AGENTIC_OAUTH_ALLOWED_REDIRECT_HOSTS=a b.io": "host names",
	} {
		_, err := Load([]string{"HOME=" + home, pair}, nil)
		name, _, _ := strings.Cut(pair, "=")
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want its name and %q", pair, err, want)
		}
	}
}

func TestAnonymousIsForLoopbackOnly(t *testing.T) {
	home := scratchHome(t, "")
	for pair, refused := range map[string]bool{
		"AGENTIC_HOST=localhost": false, "AGENTIC_HOST=::1": false,
		"AGENTIC_HOST=0.0.0.0": true, "AGENTIC_HOST=localhost.test": true, "AGENTIC_PUBLIC_BASE_URL=https://box.test": true,
	} {
		err := load(t, home, nil, pair, "AGENTIC_ANONYMOUS=1").CheckRemote()
		name, _, _ := strings.Cut(pair, "=")
		if (err != nil) != refused || refused && !strings.Contains(fault.HintOf(err), name) {
			t.Errorf("%s: got %v", pair, err)
		}
		equal(t, load(t, home, nil, pair).CheckRemote(), nil)
	}
}

func FuzzOrigin(f *testing.F) {
	for _, seed := range []string{"https://a.test:443/", "http://[::1]:80", "x://a:1", "http://u@a/b?c#d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if origin, ok := parseOrigin(text); ok {
			if again, ok := parseOrigin(origin); !ok || again != origin {
				t.Errorf("%q became %q, then %q", text, origin, again)
			}
		}
	})
}
