package server

import (
	"errors"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/oauth"
)

func tunnelled() config.Config {
	return config.Config{
		Host: "0.0.0.0", PublicBaseURL: "https://box.example.test",
		AllowedHosts: []string{"lan.test", "*.tunnel.test"}, AllowedOrigins: []string{"https://dash.test"},
	}
}

func guardedRoutes() []string {
	return []string{
		"POST /mcp", "GET /mcp", "DELETE /mcp", "GET /mcp/ws", "POST /mcp/request", "GET /mcp/capabilities", "GET /mcp/tools", "POST /mcp/tools/echo", "GET /agents",
	}
}

func TestHosts(t *testing.T) {
	s := newSite(t, tunnelled())
	for host, origin := range map[string]string{
		"localhost:1": "http://localhost:1", "[::1]:1": "http://[::1]:1", "lan.test": "http://lan.test", "a.tunnel.test": "http://a.tunnel.test",
		"box.example.test": "https://box.example.test", "BOX.example.test.:443": "https://box.example.test",
	} {
		s.do("read", "GET /mcp/tools", "", "Host: "+host).want(200)
		s.do("", "GET /issuer", "", "Host: "+host).want(200, "<"+origin+">")
	}
	s.do("", "GET /issuer", "", "X-Forwarded-For: 192.0.2.1").want(200, "<https://box.example.test>")
	s.do("", "GET /issuer", "", "Host: lan.test", "X-Forwarded-Proto: https").want(200, "<https://lan.test>")
	for _, host := range []string{"other.test", "localhost.other.test", "box.example.test.other.test", "atunnel.test", "0.0.0.0"} {
		for _, route := range append(guardedRoutes(), "GET /health", "GET /issuer") {
			s.do("agentic", route, "", "Host: "+host, "X-Forwarded-Host: box.example.test").want(403, "AGENTIC_PUBLIC_BASE_URL")
		}
	}
}

func TestOrigins(t *testing.T) {
	s := newSite(t, tunnelled())
	for origin, allowed := range map[string]bool{
		"https://dash.test": true, "https://box.example.test": true, "http://localhost:3000": true,
		"https://other.test": false, "http://dash.test": false, "https://dash.test:444": false, "null": false, "http://localhost.other.test": false,
	} {
		preflight := s.do("", "OPTIONS /mcp", "", "Origin: "+origin, "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization")
		for _, route := range append(guardedRoutes(), "GET /issuer") {
			got := s.do("", route, "", "Origin: "+origin)
			if (got.status != 403) != allowed || (got.header.Get("Access-Control-Allow-Origin") != "") != allowed {
				t.Errorf("%s from %s: got %d %v", route, origin, got.status, got.header)
			}
		}
		if !allowed {
			preflight.want(403, "AGENTIC_ALLOWED_ORIGINS")
		} else if got := preflight.want(204).header; got.Get("Access-Control-Allow-Origin") != origin || got.Get("Access-Control-Allow-Headers") != "authorization" {
			t.Errorf("the preflight of %s got %v", origin, got)
		}
	}
}

func TestEveryRouteNeedsAToken(t *testing.T) {
	s := newSite(t, config.Config{})
	s.tokens.Store("unscoped", oauth.Identity{Grant: "g"})
	s.tokens.Store("unlucky", errors.New("/private/state.db is damaged"))
	for _, route := range guardedRoutes() {
		s.do("", route+"?access_token=agentic", "").want(401)
		s.do("unknown", route, "").want(401)
		s.do("", route, "", "Authorization: Basic agentic").want(401)
		s.do("unscoped", route, "").want(500)
		s.do("unlucky", route, "").want(500, "!/private")
	}
	s.do("", "GET /mcp/tools", "", "Sec-WebSocket-Protocol: bearer.agentic").want(401)
	s.do("", "GET /mcp/tools", "", "Authorization: bearer  agentic").want(200)
	s.do("", "GET /health", "").want(200, `{"status":"ok"}`)
	s.do("", "GET /sse", "").want(404, "/mcp")
}

func TestAnonymousGuests(t *testing.T) {
	s := newSite(t, config.Config{Anonymous: true, AllowedHosts: []string{"lan.test"}})
	s.do("", "POST /mcp/tools/caller", "").want(200, "scope=guest")
	s.do("read", "POST /mcp/tools/caller", "").want(200, "scope=read")
	s.do("unknown", "POST /mcp/tools/caller", "").want(401)
	s.do("", "POST /mcp/tools/caller", "", "X-Forwarded-For: 192.0.2.1").want(401)
	s.do("", "POST /mcp/tools/caller", "", "Host: lan.test").want(401)
}

func TestLimits(t *testing.T) {
	s := newSite(t, config.Config{})
	large := strings.Repeat(" ", maxBody+1)
	for _, route := range []string{"POST /mcp", "POST /mcp/request", "POST /mcp/tools/echo"} {
		s.do("agentic", route, large).want(413, "smaller parts")
	}
	s.do("agentic", "POST /mcp/tools/echo", large[1:]).want(200)

	for range maxOpen {
		s.begin(t.Context(), "other", "POST /mcp/tools/wait", "")
		s.next("wait")
	}
	wantParts(t, s.do("other", "GET /mcp/tools", "").want(429, "requests open").header.Get("Retry-After"), "1")
	s.do("read", "GET /mcp/tools", "").want(200)
}

func TestTheLogSaysWhoFailedAndNoSecret(t *testing.T) {
	s := newSite(t, config.Config{})
	const secret = "agentic_token_PRIVATE234567"
	s.tokens.Store(secret, oauth.Identity{Scope: "agentic", Client: "ci", Grant: "g"})
	s.tokens.Store("unlucky", errors.New("disk on fire"))
	session := s.session(secret, "{}")
	s.do(secret, "POST /mcp?code=PRIVATE", call(1, "echo", `"arguments":{"a":"PRIVATE"}`), session).want(200)
	s.do(secret, "POST /mcp", request(1, "tools/call", `"name":["PRIVATE"]`), session).want(200, `"error"`)
	s.do(secret, "POST /mcp/tools/unreadable", "").want(400)
	s.do(secret+"X", "GET /agents", "").want(401)
	s.do("unlucky", "GET /agents", "").want(500)
	s.do("", "GET /mcp/"+secret, "").want(404)
	s.do("", "GET /health", "", "Host: other.test").want(403)
	wantParts(t, s.logged(), "!PRIVATE", "!"+strings.TrimPrefix(session, sessionHeader+": "),
		"path=/mcp status=200 client=ci scope=agentic rpc=tools/call tool=echo took=",
		`failed=client reason="JSON-RPC error -32602"`, "tool=unreadable failed=tool reason=forbidden",
		`status=401 failed=client reason="the token is unknown`, `status=500 failed=server reason="cannot check the token: disk on fire"`,
		`status=403 failed=client reason="the host other.test is not allowed`)
}
