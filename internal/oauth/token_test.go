package oauth

import (
	"encoding/base64"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/policy"
)

func TestDiscovery(t *testing.T) {
	s := newSite(t)
	for presented, want := range map[bool]string{false: `scope="agentic"`, true: `error="invalid_token"`} {
		w := httptest.NewRecorder()
		s.Challenge(w, nil, presented)
		header := w.Header().Get("WWW-Authenticate")
		if w.Code != 401 || !strings.HasPrefix(header, `Bearer resource_metadata="`+origin+`/.well-known/oauth-protected-resource/mcp"`) ||
			!strings.Contains(header, want) || strings.Contains(header, "error") != presented {
			t.Errorf("presented %v: %d %s", presented, w.Code, header)
		}
	}
	for _, path := range []string{"/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp"} {
		s.send("GET", path, "").want(t, 200, `"resource":"`+origin+`/mcp"`, `"authorization_servers":["`+origin+`"]`)
	}
	s.send("GET", "/.well-known/oauth-authorization-server", "").want(t, 200, `"issuer":"`+origin+`"`, `"code_challenge_methods_supported":["S256"]`,
		`"authorization_response_iss_parameter_supported":true`, `"client_id_metadata_document_supported":true`, `["none",`)
}

func TestSignInSurvivesARestartAndParallelRefreshes(t *testing.T) {
	s := newSite(t)
	client, access, refresh := s.signIn()
	s.restart()
	first := s.accepts(access)
	if first.Scope != policy.ScopeAgentic || first.Client != "Claude" || !first.Expires.Equal(s.clock.Add(accessLife)) {
		t.Errorf("%+v", first)
	}
	s.pass(accessLife)
	s.refuses(access)

	var replies [4]response
	var refreshes sync.WaitGroup
	for i := range replies {
		refreshes.Go(func() { replies[i] = s.refresh(client, refresh) })
	}
	refreshes.Wait()
	s.pass(2 * reuseWindow)
	// There is no telling which of the replies the host kept.
	for _, reply := range replies {
		if s.accepts(reply.want(t, 200).get("access_token")).Grant != first.Grant || reply.get("refresh_token") == refresh {
			t.Errorf("the grant changed, or the token did not: %s", reply.Body)
		}
		s.refresh(client, reply.get("refresh_token")).want(t, 200)
	}
}

func TestALateReplayRevokesTheGrant(t *testing.T) {
	s := newSite(t)
	client, _, refresh := s.signIn()
	_, other, _ := s.signIn()
	s.refresh(client, refresh).want(t, 200)
	s.pass(reuseWindow)
	fresh := s.refresh(client, refresh).want(t, 200)
	s.pass(time.Second) // Reuse did not prolong the window.
	s.refresh(client, refresh).want(t, 400, "invalid_grant")
	s.refuses(fresh.get("access_token"))
	s.refresh(client, fresh.get("refresh_token")).want(t, 400, "invalid_grant")
	s.accepts(other)
}

func TestAGrantLastsWhileItIsRefreshed(t *testing.T) {
	s := newSite(t)
	client, _, refresh := s.signIn()
	for range 3 {
		s.pass(refreshLife - time.Hour)
		refresh = s.refresh(client, refresh).want(t, 200).get("refresh_token")
	}
	s.pass(refreshLife)
	s.refresh(client, refresh).want(t, 400, "invalid_grant")
	if live, err := s.db.Grants(s.clock); len(live) != 0 || err != nil {
		t.Errorf("still listed: %v, %v", live, err)
	}
}

func TestACodeIsBoundAndUsedOnce(t *testing.T) {
	s := newSite(t)
	client := s.newClient(callback)
	code := s.code(client)
	for want, changes := range map[string][]params{
		"invalid_grant": {
			{"code_verifier": ""}, {"code_verifier": challenge}, {"redirect_uri": callback + "/"},
			{"client_id": s.newClient(callback)}, {"client_id": "https://claude.ai/client.json"}, {"code": "other"},
			{"grant_type": grantRefresh, "refresh_token": code},
		},
		"invalid_target":         {{"resource": "https://other.example.test/mcp"}},
		"invalid_request":        {{"code": ""}, {"client_id": ""}, {"grant_type": ""}},
		"unsupported_grant_type": {{"grant_type": "password"}},
	} {
		for _, change := range changes {
			s.redeem(client, code, change).want(t, 400, want)
		}
	}
	s.redeem("client_unknown", code, nil).want(t, 401, "invalid_client")
	s.refuses(code)

	tokens := s.redeem(client, code, params{"resource": ""}).want(t, 200)
	if tokens.Header().Get("Cache-Control") != "no-store" {
		t.Error("tokens may be cached")
	}
	s.refuses(tokens.get("refresh_token"))
	s.refresh(client, tokens.get("access_token")).want(t, 400, "invalid_grant")
	s.redeem(client, code, params{"code_verifier": challenge}).want(t, 400)
	s.accepts(tokens.get("access_token"))
	s.redeem(client, code, nil).want(t, 400, "already used")
	s.refuses(tokens.get("access_token"))

	code = s.code(client)
	s.pass(codeLife)
	s.redeem(client, code, nil).want(t, 400, "invalid_grant")
}

func TestOnlyOAuthTokensAreBoundToAnAddress(t *testing.T) {
	s := newSite(t)
	client, access, refresh := s.signIn()
	script, _, err := CreateToken(s.otherProcess(), policy.ScopeRead, "", 0)
	must(t, err)
	s.address = "https://other.example.test"
	s.refuses(access)
	s.refresh(client, refresh).want(t, 400, "invalid_grant")
	s.accepts(script)
}

func TestAClientThatAskedForASecretNeedsIt(t *testing.T) {
	s := newSite(t)
	registered := s.send("POST", registerPath, `{"redirect_uris":["`+callback+`"],"token_endpoint_auth_method":"client_secret_post"}`).want(t, 201)
	client, secret := registered.get("client_id"), registered.get("client_secret")
	code := s.code(client)
	s.redeem(client, code, nil).want(t, 401, "invalid_client")
	s.redeem(client, code, params{"client_secret": "wrong"}).want(t, 401)
	s.redeem(client, code, params{"client_secret": secret}).want(t, 200)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(client+":"+secret))
	s.redeem(s.newClient(callback), s.code(client), nil, "Authorization", basic).want(t, 400, "different clients")
	s.redeem("", s.code(client), nil, "Authorization", basic).want(t, 200)
}

func TestAClientRevokesItsGrant(t *testing.T) {
	s := newSite(t)
	for which := range 2 {
		client, access, refresh := s.signIn()
		form := params{"client_id": client, "token": []string{access, refresh}[which]}
		s.post(revokePath, form.with(params{"client_id": s.newClient(callback)})).want(t, 400)
		s.accepts(access)
		s.post(revokePath, form.with(nil)).want(t, 200)
		s.post(revokePath, form.with(nil)).want(t, 200)
		s.refuses(access)
		s.refresh(client, refresh).want(t, 400, "invalid_grant")
	}
}

func TestTheOwnerListsAndRevokesFromAnotherProcess(t *testing.T) {
	s := newSite(t)
	db := s.otherProcess()
	if grants, err := Grants(db); len(grants) != 0 || err != nil || db.Exists() {
		t.Fatalf("listing nothing gave %v, %v, or made the state", grants, err)
	}
	_, access, _ := s.signIn()
	lasting, _, err := CreateToken(db, policy.ScopeGuest, "ci", 0)
	must(t, err)
	brief, made, err := CreateToken(db, policy.ScopeRead, "ci", time.Minute)
	must(t, err)
	if identity := s.accepts(brief); identity.Scope != policy.ScopeRead || identity.Grant != made.ID {
		t.Errorf("%+v", identity)
	}
	grants, err := Grants(db)
	if err != nil || len(grants) != 3 || grants[0].Redirect != "claude.ai" || !grants[1].Expires.IsZero() || !grants[1].Used.IsZero() || grants[2].Used.IsZero() {
		t.Fatalf("%+v, %v", grants, err)
	}
	for key, want := range map[string]fault.Code{"ci": fault.Ambiguous, "cd": fault.NotFound, lasting + "X": fault.NotFound, lasting: "", made.ID: ""} {
		if _, err := FindGrant(db, key); fault.CodeOf(err) != want || err != nil && strings.Contains(err.Error(), lasting) {
			t.Errorf("%s: %v", key, err)
		}
	}
	s.accepts(access)
	found, err := FindGrant(db, "Claude")
	must(t, err)
	must(t, db.RemoveGrant(found.ID))
	s.refuses(access)
	s.clock = made.Expires
	s.refuses(brief)
	s.pass(100 * refreshLife)
	s.accepts(lasting)
}

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	s := newSite(t)
	registered := s.send("POST", registerPath, `{"redirect_uris":["`+callback+`"],"token_endpoint_auth_method":"client_secret_basic"}`)
	client := registered.get("client_id")
	s.submit(s.open(client, nil), params{"password": password + "!"}).want(t, 403)
	code := s.code(client)
	s.redeem(client, code, params{"client_secret": registered.get("client_secret")}).want(t, 200)
	kept := ""
	for _, name := range []string{"state.db", "state.db-wal"} {
		data, err := os.ReadFile(filepath.Join(s.dir, name))
		must(t, err)
		kept += string(data)
	}
	s.redeem(client, code, params{"client_secret": registered.get("client_secret")}).want(t, 400)
	if !strings.Contains(kept, hash(code)) || !strings.Contains(s.logged.String(), "may be stolen") {
		t.Fatal("the state or the log was not read")
	}
	for _, secret := range []string{"agentic_", password, verifier} {
		if strings.Contains(kept+s.logged.String(), secret) {
			t.Errorf("%q was kept", secret)
		}
	}
}

// A host that is told its token is dead throws it away.
func TestABrokenStateIsNotARefusal(t *testing.T) {
	s := newSite(t)
	must(t, os.WriteFile(filepath.Join(s.dir, "state.db"), []byte(strings.Repeat("junk", 500)), 0o600))
	if _, err := s.Verify(nil, "x"); err == nil || errors.Is(err, ErrInvalidToken) {
		t.Errorf("got %v", err)
	}
	if body := s.refresh("client_a", "x").want(t, 500, "server_error").Body.String(); strings.Contains(body, s.dir) {
		t.Error(body)
	}
}

func TestAGrantKeepsOnlyItsNewestTokens(t *testing.T) {
	s := newSite(t)
	secrets, stored := make([]string, 1001), make([]state.Token, 1001)
	for i := range secrets {
		secrets[i], stored[i] = newToken(state.TokenAccess, never())
	}
	must(t, s.db.AddGrant(state.Grant{ID: "grant_a", Created: s.clock}, stored...))
	s.refuses(secrets[0])
	s.accepts(secrets[1])
}

func BenchmarkVerify(b *testing.B) {
	s := newSite(b)
	_, access, _ := s.signIn()
	for b.Loop() {
		if _, err := s.Verify(nil, access); err != nil {
			b.Fatal(err)
		}
	}
}
