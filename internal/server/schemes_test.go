package server

import (
	"testing"

	"github.com/agentic/agentic/internal/config"
)

func TestToolsSayHowTheyAreSignedInTo(t *testing.T) {
	s := newSite(t, config.Config{Anonymous: true})
	for token, schemes := range map[string]string{
		"agentic": `"securitySchemes":[{"type":"oauth2","scopes":["agentic"]}]`,
		"read":    `"securitySchemes":[{"type":"oauth2","scopes":["read"]}]`,
		"":        `"securitySchemes":[{"type":"noauth"}]`,
	} {
		// One copy ends the tool, and the other is in its _meta.
		parts := []string{schemes + "}]", `"_meta":{` + schemes, `"name":"echo"`}
		s.do(token, "GET /mcp/tools", "").want(200, parts...)
		s.do(token, "POST /mcp/request", request(1, "tools/list", "")).want(200, parts...)
		s.do(token, "POST /mcp", request(1, "tools/list", ""), s.session(token, "{}")).want(200, parts...).want(200, "!resultType")
		s.do(token, "POST /mcp", request(1, "tools/list", meta(firstStateless, "{}")), statelessHeaders("tools/list", "")...).
			want(200, parts...).want(200, `"resultType":"complete"`, `"cacheScope":"private"`)
	}
}

func TestOnlyACallBeyondTheScopeAsksForANewSignIn(t *testing.T) {
	s := newSite(t, config.Config{})
	metadata := s.url + "/.well-known/oauth-protected-resource/mcp"
	s.do("read", "POST /mcp/request", call(1, "beyond_scope")).want(200, `"mcp/www_authenticate":["Bearer `, metadata, "insufficient_scope", "error_description")
	s.do("read", "POST /mcp/request", call(1, "unreadable")).want(200, "forbidden", "!www_authenticate")
	wantParts(t, s.do("read", "POST /mcp/tools/beyond_scope", "").want(403).header.Get("WWW-Authenticate"), metadata, `scope="agentic"`)
}
