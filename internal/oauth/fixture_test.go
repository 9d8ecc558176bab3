package oauth

import (
	"encoding/json"
	"errors"
	"html"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/state"
)

const (
	origin   = "https://box.example.test"
	callback = "https://claude.ai/api/mcp/auth_callback"
	password = "a password of the owner's choice"
	// From RFC 7636, appendix B.
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

// A site is a server with a clock of its own, called without a socket.
type site struct {
	*Server
	t       testing.TB
	dir     string
	options Options
	mux     *http.ServeMux
	clock   time.Time
	address string
	logged  strings.Builder
}

func newSite(t testing.TB, adjust ...func(*Options)) *site {
	s := &site{t: t, dir: t.TempDir(), clock: time.Now(), address: origin}
	s.options = Options{
		OwnerPassword: password, Origin: func(*http.Request) string { return s.address },
		Log: slog.New(slog.NewTextHandler(&s.logged, nil)),
	}
	for _, change := range adjust {
		change(&s.options)
	}
	s.restart()
	return s
}

// otherProcess opens the state afresh.
func (s *site) otherProcess() *state.DB {
	db := state.New(s.dir)
	s.t.Cleanup(func() { must(s.t, db.Close()) })
	return db
}

func (s *site) restart() {
	s.options.DB = s.otherProcess()
	s.Server, s.mux = New(s.options), http.NewServeMux()
	s.now = func() time.Time { return s.clock }
	for pattern, handler := range s.Routes() {
		s.mux.Handle(pattern, handler)
	}
}

func (s *site) pass(d time.Duration) { s.clock = s.clock.Add(d) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type response struct{ *httptest.ResponseRecorder }

func (s *site) send(method, target, body string, header ...string) response {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	s.mux.ServeHTTP(w, r)
	return response{w}
}

// params are a request's parameters; an empty one is left out.
type params map[string]string

func (p params) with(changes params) string {
	all := maps.Clone(p)
	maps.Copy(all, changes)
	values := url.Values{}
	for name, value := range all {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values.Encode()
}

func (s *site) post(target, form string, header ...string) response {
	return s.send("POST", target, form, append(header, "Content-Type", "application/x-www-form-urlencoded")...)
}

// get returns a string of the JSON body or, of a redirect, a parameter.
func (r response) get(name string) string {
	if r.Code == http.StatusSeeOther {
		u, _ := url.Parse(r.Header().Get("Location"))
		return u.Query().Get(name)
	}
	var fields map[string]any
	_ = json.Unmarshal(r.Body.Bytes(), &fields)
	text, _ := fields[name].(string)
	return text
}

// want requires a status, and texts in the body or the Location.
func (r response) want(t testing.TB, status int, texts ...string) response {
	t.Helper()
	got := r.Header().Get("Location") + strings.Replace(r.Body.String(), style, "", 1)
	if r.Code != status {
		t.Fatalf("status %d, want %d: %s", r.Code, status, got)
	}
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("%q is not in: %s", text, got)
		}
	}
	return r
}

func (s *site) newClient(redirects ...string) string {
	s.t.Helper()
	body, err := json.Marshal(map[string]any{"client_name": "Claude", "redirect_uris": redirects})
	must(s.t, err)
	return s.send("POST", registerPath, string(body)).want(s.t, 201).get("client_id")
}

func (s *site) open(client string, changes params) response {
	return s.send("GET", authorizePath+"?"+params{
		"response_type": "code", "client_id": client, "redirect_uri": callback, "state": "a b&c",
		"code_challenge": challenge, "code_challenge_method": "S256", "resource": origin + "/mcp",
	}.with(changes), "")
}

var sealedField = regexp.MustCompile(`name="request" value="([^"]*)"`)

func (s *site) submit(page response, changes params, header ...string) response {
	s.t.Helper()
	match := sealedField.FindStringSubmatch(page.Body.String())
	if match == nil {
		s.t.Fatalf("no consent form, but %d %s %s", page.Code, page.Header().Get("Location"), page.Body)
	}
	form := params{"request": html.UnescapeString(match[1]), "password": s.options.OwnerPassword, "decision": "approve"}
	return s.post(authorizePath, form.with(changes), header...)
}

func (s *site) code(client string) string {
	s.t.Helper()
	return s.submit(s.open(client, nil), nil).want(s.t, 303).get("code")
}

func (s *site) redeem(client, code string, changes params, header ...string) response {
	return s.post(tokenPath, params{
		"grant_type": grantCode, "client_id": client, "code": code, "code_verifier": verifier,
		"redirect_uri": callback, "resource": origin + "/mcp",
	}.with(changes), header...)
}

func (s *site) refresh(client, token string) response {
	return s.post(tokenPath, params{"grant_type": grantRefresh, "client_id": client, "refresh_token": token}.with(nil))
}

func (s *site) signIn() (client, access, refresh string) {
	s.t.Helper()
	client = s.newClient(callback)
	tokens := s.redeem(client, s.code(client), nil).want(s.t, 200)
	return client, tokens.get("access_token"), tokens.get("refresh_token")
}

func (s *site) accepts(token string) Identity {
	s.t.Helper()
	identity, err := s.Verify(nil, token)
	must(s.t, err)
	return identity
}

func (s *site) refuses(token string) {
	s.t.Helper()
	if identity, err := s.Verify(nil, token); !errors.Is(err, ErrInvalidToken) {
		s.t.Fatalf("the token gave %v, %v", identity, err)
	}
}
