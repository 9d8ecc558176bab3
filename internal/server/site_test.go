package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/oauth"
	"github.com/agentic/agentic/policy"
)

// A site is a server on a loopback port, with its authority and board. Each
// scope's name is a token, and so is "other", a second grant of scope agentic.
type site struct {
	*catalogue
	t       *testing.T
	url     string
	client  *http.Client
	guard   *Guard
	tokens  sync.Map // to an oauth.Identity, an error, or a channel that is told of its refusal
	changes chan func()
	log     buffer
	stop    func()
}

func newSite(t *testing.T, cfg config.Config, quicken ...func(*pace)) *site {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{
		catalogue: &catalogue{wantsRoots: true, release: make(chan struct{}), happened: make(chan string, 2*maxOpen+10)},
		t:         t, url: "http://" + listener.Addr().String(), client: &http.Client{Transport: &http.Transport{}},
		guard: NewGuard(cfg), changes: make(chan func(), 1),
	}
	for token, scope := range map[string]policy.Scope{"agentic": "agentic", "other": "agentic", "read": "read", "guest": "guest"} {
		s.tokens.Store(token, oauth.Identity{Scope: scope, Client: token + " client", Grant: token})
	}
	server := New(s.catalogue, "1.2.3", slog.New(slog.NewTextHandler(&s.log, nil)))
	server.pace = pace{recheck: time.Hour, keepAlive: time.Hour, pong: time.Hour}
	for _, change := range quicken {
		change(&server.pace)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- server.ServeNetwork(ctx, Network{Guard: s.guard, Authority: s, Board: s, HTTP: listener, WebSocket: listener})
	}()
	s.stop = sync.OnceFunc(func() {
		s.client.CloseIdleConnections()
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.stop)
	return s
}

func rechecksOften(p *pace) { p.recheck = time.Millisecond }
func chatters(p *pace)      { p.keepAlive = time.Millisecond }

func (s *site) Routes() map[string]http.Handler {
	return map[string]http.Handler{"GET /issuer": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "<"+s.guard.Origin(r)+">") // The client checks it.
	})}
}

func (s *site) Verify(_ *http.Request, token string) (oauth.Identity, error) {
	known, _ := s.tokens.Load(token)
	switch known := known.(type) {
	case oauth.Identity:
		return known, nil
	case error:
		return oauth.Identity{}, known
	case chan string:
		select {
		case known <- token:
		default:
		}
	}
	return oauth.Identity{}, oauth.ErrInvalidToken
}

func (s *site) Challenge(w http.ResponseWriter, _ *http.Request, _ bool) {
	w.WriteHeader(http.StatusUnauthorized)
}

func (s *site) Board(context.Context) (any, error) {
	return map[string]any{"agents": []string{"/home/ada"}, "tasks": []int64{1234567890123456789}}, nil
}

func (s *site) WatchBoard(_ context.Context, changed func()) { s.changes <- changed }

// logged stops the server, and returns all of its log.
func (s *site) logged() string {
	s.stop()
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.data.String()
}

func (s *site) next(want string) {
	s.t.Helper()
	if got := <-s.happened; got != want {
		s.t.Fatalf("the call was %s, not %s", got, want)
	}
}

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// open sends a request, such as "POST /mcp", with headers written "Name: value".
func (s *site) open(ctx context.Context, token, route, body string, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Accept", "application/json, text/event-stream")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	return s.client.Do(r)
}

// begin sends a request, and returns a function that waits for the response.
func (s *site) begin(ctx context.Context, token, route, body string, headers ...string) func() response {
	done := make(chan response, 1)
	go func() {
		got := response{t: s.t}
		r, err := s.open(ctx, token, route, body, headers...)
		if err == nil {
			data, readErr := io.ReadAll(r.Body)
			got.status, got.header, got.body, err = r.StatusCode, r.Header, string(data), errors.Join(readErr, r.Body.Close())
		}
		if err != nil {
			got.body = err.Error()
		}
		done <- got
	}()
	return func() response { return <-done }
}

func (s *site) do(token, route, body string, headers ...string) response {
	return s.begin(s.t.Context(), token, route, body, headers...)()
}

// want requires a status and a body with each part, or without it if it starts with "!".
func (r response) want(status int, parts ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d %.500s, want %d", r.status, r.body, status)
	}
	wantParts(r.t, r.body, parts...)
	return r
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if rest, absent := strings.CutPrefix(part, "!"); strings.Contains(text, rest) == absent {
			t.Errorf("got %.3000s, want %s", text, part)
		}
	}
}

func hello(capabilities string) string {
	return request(0, "initialize", `"protocolVersion":"2025-11-25","capabilities":`+capabilities+`,"clientInfo":{"name":"t","version":"1"}`)
}

// session returns the header of a new session.
func (s *site) session(token, capabilities string) string {
	s.t.Helper()
	return sessionHeader + ": " + s.do(token, "POST /mcp", hello(capabilities)).want(200, "Be brief.").header.Get(sessionHeader)
}

func statelessHeaders(method, name string) []string {
	return []string{revisionHeader + ": " + firstStateless, "Mcp-Method: " + method, "Mcp-Name: " + name}
}
