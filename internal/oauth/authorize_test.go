package oauth

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/policy"
)

func TestEveryAnswerCarriesIssuerAndState(t *testing.T) {
	s := newSite(t)
	client := s.newClient(callback)
	for i, c := range []struct {
		reply response
		error string
	}{
		{s.submit(s.open(client, nil), nil), ""},
		{s.submit(s.open(client, params{"redirect_uri": "", "resource": ""}), nil), ""},
		{s.submit(s.open(client, nil), params{"decision": "deny", "password": ""}), "access_denied"},
		{s.open(client, params{"response_type": "token"}), "unsupported_response_type"},
		{s.open(client, params{"code_challenge": ""}), "invalid_request"},
		{s.open(client, params{"code_challenge": "short"}), "invalid_request"},
		{s.open(client, params{"code_challenge_method": "plain"}), "invalid_request"},
		{s.open(client, params{"code_challenge_method": ""}), "invalid_request"},
		{s.open(client, params{"resource": origin + ".example.test/mcp"}), "invalid_target"},
	} {
		r := c.reply.want(t, 303, callback+"?")
		if r.get("error") != c.error || r.get("iss") != origin || r.get("state") != "a b&c" || (r.get("code") != "") != (c.error == "") {
			t.Errorf("%d: %s", i, r.Header().Get("Location"))
		}
	}
}

func TestAnUntrustedRedirectIsNeverFollowed(t *testing.T) {
	s := newSite(t)
	client := s.newClient(callback, "https://chatgpt.com/a")
	for _, changes := range []params{
		{"client_id": ""}, {"client_id": "client_unknown"}, {"redirect_uri": ""}, {"redirect_uri": callback + "/more"},
		{"redirect_uri": "https://claude.ai:8443/api/mcp/auth_callback"}, {"redirect_uri": "https://other.example.test/"},
		{"state": strings.Repeat("x", maxState+1)},
	} {
		s.open(client, changes).want(t, 400, "Cannot sign in")
	}
	s.send("GET", authorizePath+"?client_id="+client+"&client_id=b", "").want(t, 400, "twice")
	s.options.RedirectHosts = []string{"chatgpt.com"}
	s.restart()
	s.open(client, nil).want(t, 400, "AGENTIC_OAUTH_ALLOWED_REDIRECT_HOSTS")
}

func TestLoopbackPortsAndAppSchemes(t *testing.T) {
	s := newSite(t)
	for registered, asked := range map[string]string{
		"http://127.0.0.1/cb":                          "http://127.0.0.1:49152/cb",
		"http://localhost:8787/cb?a=1":                 "http://localhost:9/cb?a=1",
		"http://[::1]":                                 "http://[::1]:33418/",
		"cursor://anysphere.cursor-mcp/oauth/callback": "cursor://anysphere.cursor-mcp/oauth/callback",
	} {
		client, to := s.newClient(registered), params{"redirect_uri": asked}
		page := s.open(client, to).want(t, 200, "an app on this device")
		if csp := page.Header().Get("Content-Security-Policy"); strings.Contains(csp, "form-action") || !strings.Contains(csp, "frame-ancestors 'none'") {
			t.Error(csp)
		}
		s.redeem(client, s.submit(page, nil).want(t, 303, asked).get("code"), to).want(t, 200)
		s.open(client, params{"redirect_uri": asked + "x"}).want(t, 400)
	}
}

func TestTheOwnerMayNarrowTheScope(t *testing.T) {
	s := newSite(t)
	client := s.newClient(callback)
	for _, c := range []struct {
		asked, chosen string
		offered       int
		want          policy.Scope
	}{
		{"", "", 3, "agentic"}, {"openid offline_access", "", 3, "agentic"}, {"guest read agentic", "read", 3, "read"},
		{"read offline_access", "", 2, "read"}, {"read", "guest", 2, "guest"}, {"guest", "", 1, "guest"},
	} {
		page := s.open(client, params{"scope": c.asked})
		tokens := s.redeem(client, s.submit(page, params{"scope": c.chosen}).get("code"), nil)
		wider := params{"grant_type": grantRefresh, "client_id": client, "refresh_token": tokens.get("refresh_token"), "scope": "agentic"}
		tokens = s.post(tokenPath, wider.with(nil)).want(t, 200)
		if strings.Count(page.Body.String(), `type="radio"`) != c.offered || tokens.get("scope") != string(c.want) || s.accepts(tokens.get("access_token")).Scope != c.want {
			t.Errorf("%+v: %s", c, tokens.Body)
		}
	}
	s.submit(s.open(client, params{"scope": "read"}), params{"scope": "agentic"}).want(t, 400, "invalid_scope")
	s.submit(s.open(client, nil), params{"scope": "read", "password": "wrong"}).want(t, 403, `value="read" checked`)
}

func TestTheNameIsOnlyText(t *testing.T) {
	s := newSite(t)
	client := s.send("POST", registerPath, `{"client_name":"<b>${request}\u202e\n\"x\"`+strings.Repeat("y", 99)+`","redirect_uris":["`+callback+`"]}`).get("client_id")
	s.open(client, nil).want(t, 200, "<bdi>&lt;b&gt;${request} &#34;x&#34;yyy", "y…</bdi>", "<b>claude.ai</b>", "not verified")
	s.open(client, params{"redirect_uri": "<i>"}).want(t, 400, "&lt;i&gt;")
}

func TestAConsentPageCannotBeAlteredOrKept(t *testing.T) {
	s := newSite(t)
	client := s.newClient(callback)
	page := s.open(client, params{"state": strings.Repeat("\xff", maxState)})
	if s.submit(page, nil).want(t, 303).get("state") != strings.Repeat("\xff", maxState) {
		t.Error("the state changed")
	}
	body, _, _ := strings.Cut(sealedField.FindStringSubmatch(s.open(client, nil).Body.String())[1], ".")
	_, signature, _ := strings.Cut(sealedField.FindStringSubmatch(page.Body.String())[1], ".")
	s.submit(page, params{"request": body + "." + signature}).want(t, 400, "expired")
	s.address = "http://127.0.0.1:7676"
	s.submit(page, nil).want(t, 400, "expired")
	s.address = origin
	s.pass(consentLife + 1)
	s.submit(page, nil).want(t, 400, "expired")
}

func TestRegistrationsDoNotPushOutTheOwnersClients(t *testing.T) {
	s := newSite(t)
	signedIn, _, refresh := s.signIn()
	idle, waiting := s.newClient(callback), s.newClient(callback)
	page := s.open(waiting, nil)
	for i := range maxIdleClients - 1 {
		must(t, s.db.AddClient(state.Client{ID: fmt.Sprint(i)}, maxIdleClients))
	}
	s.open(waiting, nil).want(t, 200)
	s.newClient(callback)
	s.open(idle, nil).want(t, 400, "not registered")
	s.open(waiting, nil).want(t, 400, "not registered")
	s.redeem(waiting, s.submit(page, nil).get("code"), nil).want(t, 200)
	s.refresh(signedIn, refresh).want(t, 200)
}

func TestBadBodiesAreRefused(t *testing.T) {
	s := newSite(t)
	for body, want := range map[string]string{
		``: "invalid_client_metadata", `[]`: "invalid_client_metadata", `{"redirect_uris":"a"}`: "invalid_client_metadata",
		`null`: "invalid_redirect_uri", `{"redirect_uris":["https://other.example.test/"]}`: "AGENTIC_OAUTH_ALLOWED_REDIRECT_HOSTS",
		`{"redirect_uris":[` + strings.Repeat(`"`+callback+`",`, maxRedirects) + `""]}`: "from 1 to 10",
	} {
		s.send("POST", registerPath, body).want(t, 400, want)
	}
	s.send("POST", registerPath, `{"redirect_uris":["https://other.example.test/","`+callback+`"]}`).want(t, 201, `"redirect_uris":["`+callback+`"]`)
	s.send("POST", tokenPath, `{}`, "Content-Type", "application/json").want(t, 400, "x-www-form-urlencoded")
	for _, path := range []string{registerPath, authorizePath, tokenPath, revokePath} {
		s.post(path, strings.Repeat("a", maxBody+1)).want(t, 413, "32 KiB")
	}
}

func TestRedirectVerdicts(t *testing.T) {
	for _, c := range []struct {
		list             []string
		allowed, refused string
	}{
		{nil, callback + ` https://claude.com/api/mcp/auth_callback https://chatgpt.com/connector/oauth/a1 https://vscode.dev/redirect
			https://www.cursor.com/agents/mcp/oauth/callback http://127.0.0.1:33418/ http://localhost/callback HTTPS://Claude.AI/a`,
			`http://claude.ai/a https://claude.ai.example.test/ https://a.claude.ai/ https://claude.ai@example.test/ https://a@claude.ai/
			https://example.test\@claude.ai/ https://claude.ai/a# other://claude.ai/ other://localhost/ javascript://claude.ai/%0a1 //claude.ai/
			https:claude.ai https:///claude.ai http://localhost.example.test/ http://127.0.0.1.example.test/ cursor://other/ https://clаude.ai/
			https://anysphere.cursor-mcp/`},
		{[]string{"*.example.test", "https://One.test/cb", "Zed://", "com.example.app:/cb", "javascript://"},
			`https://a.b.example.test/ https://one.test/x zed://any/cb com.example.app:/cb`,
			callback + ` https://example.test/ https://anexample.test/ http://a.example.test/ http://localhost/ javascript://a/`},
	} {
		for _, uri := range strings.Fields(c.allowed + " " + c.refused) {
			want := strings.Contains(" "+strings.Join(strings.Fields(c.allowed), " ")+" ", " "+uri+" ")
			if newAllowlist(c.list).allows(uri) != want {
				t.Errorf("%v allows %s: want %v", c.list, uri, want)
			}
		}
	}
}

func TestResourceSpellings(t *testing.T) {
	for resource, want := range map[string]bool{
		origin: true, origin + "/": true, origin + "/mcp/": true, origin + "/mcp/ws": true, "HTTPS://Box.example.test:443/mcp": true,
		origin + "/other": false, origin + ":444/mcp": false, "http://box.example.test/mcp": false, origin + "/mcp#a": false, "/mcp": false,
	} {
		if isResourceOf(origin, resource) != want {
			t.Errorf("%s: want %v", resource, want)
		}
	}
}

// Whatever a client registers and asks, the server does not fail, and redirects only where it may.
func FuzzSignIn(f *testing.F) {
	f.Add(`{"client_name":"<a>","redirect_uris":["http://localhost/cb?a"]}`,
		"response_type=code&code_challenge_method=S256&code_challenge="+challenge+"&redirect_uri=http://localhost:1/cb?a&state=%ff")
	f.Add(`{"redirect_uris":["`+callback+`"]}`, "resource=a&resource=b;%")
	s := newSite(f)
	f.Fuzz(func(t *testing.T, registration, query string) {
		s.t = t
		s.logged.Reset()
		registered := s.send("POST", registerPath, registration)
		// The id is never a URL, so nothing is fetched.
		values, _ := url.ParseQuery(query)
		values.Set("client_id", registered.get("client_id"))
		page := s.send("GET", authorizePath+"?"+values.Encode(), "")
		if page.Code == 200 {
			page = s.submit(page, params{"decision": "deny"}).want(t, 303)
		}
		target, _, _ := strings.Cut(page.Header().Get("Location"), "?")
		if max(registered.Code, page.Code, s.post(tokenPath, query).Code) >= 500 || target != "" && !s.redirects.allows(target) {
			t.Errorf("%d, %d, %s", registered.Code, page.Code, target)
		}
	})
}
