package gateway

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unicode"
)

// web is what the two transports over HTTP share.
type web struct {
	link   *link
	entry  *entry
	client *http.Client
}

func newWeb(l *link, e *entry) web {
	return web{l, e, &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > 5 || !sameOrigin(next.URL, via[0].URL) {
				return fmt.Errorf("it redirects to %s, where its headers must not follow", next.URL.Host)
			}
			return nil
		},
	}}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// refusal is an HTTP status that is no success.
type refusal struct {
	status int
	body   []byte
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("it answered HTTP %d %s", r.status, oneLine(string(r.body), 200))
	if r.status == http.StatusUnauthorized {
		return strings.TrimSpace(text) + `; it needs a valid token under "headers"`
	}
	return strings.TrimSpace(text)
}

// do returns a successful response. Its errors leave out the URL, which may hold a key.
func (w web) do(ctx context.Context, method, target string, body []byte, headers map[string]string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil || strings.Contains(target, "${") {
		return nil, errors.New("its url is not valid, or uses a variable that is not set")
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, set := range []map[string]string{w.entry.Headers, headers} {
		for name, value := range set {
			if value != "" {
				request.Header.Set(name, strings.TrimSpace(value))
			}
		}
	}
	response, err := w.client.Do(request)
	if wrapped := (*url.Error)(nil); errors.As(err, &wrapped) {
		return nil, wrapped.Err
	} else if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))                    // the status is enough
	return nil, &refusal{response.StatusCode, []byte(w.entry.redact(string(text)))} // before it is cut through a key
}

// errRejected means that a request was turned away unread, and may be repeated on a new connection.
var errRejected = errors.New("it has forgotten the session")

// lostSession ends a link. Only the request that met it is known not to have run.
type lostSession struct{ request string }

func (lostSession) Error() string { return errRejected.Error() }

// streamable is Streamable HTTP. It opens no stream of its own for notifications.
type streamable struct {
	web
	session atomic.Pointer[string]
}

func (s *streamable) headers(m *message) map[string]string {
	revision := s.link.revision.Load().(string)
	headers := map[string]string{"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": revision}
	if session := s.session.Load(); session != nil {
		headers["Mcp-Session-Id"] = *session
	}
	if revision == statelessRevision {
		headers["Mcp-Method"], headers["Mcp-Name"] = m.Method, m.subject
		if strings.ContainsFunc(m.subject, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
			headers["Mcp-Name"] = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(m.subject)) + "?="
		}
	}
	return headers
}

func (s *streamable) send(ctx context.Context, m *message) error {
	body, err := encode(m)
	if err != nil {
		return err
	}
	// A stream that is read to its end leaves its connection for the next call.
	reading, stop := context.WithCancel(s.link.life)
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(100*time.Millisecond, stop) })()
	var at position
	for method, headers := http.MethodPost, s.headers(m); ; {
		seen := at.id
		err := s.exchange(reading, method, body, headers, &at)
		if w := s.link.waiter(m.ID); m.Method == "" || m.ID == nil {
			return err
		} else if w == nil || w.answered.Load() {
			return nil
		}
		// A server that has gone took nothing, and its status must not stay "connected".
		if method == http.MethodPost && m.Method != "initialize" && errors.Is(err, syscall.ECONNREFUSED) {
			s.link.fail(lostSession{string(m.ID)})
			return errRejected
		}
		var refused *refusal
		if errors.As(err, &refused) && method == http.MethodPost && s.session.Load() != nil &&
			(refused.status == http.StatusNotFound || refused.status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(refused.body), []byte("session"))) {
			s.link.fail(lostSession{string(m.ID)})
			return errRejected
		}
		if at.id == "" || err != nil && at.id == seen {
			if err == nil {
				err = errors.New("it ended its response without an answer")
			}
			return err
		}
		// A server may end a stream early, and expects to be asked for the rest.
		select {
		case <-time.After(max(at.retry, 100*time.Millisecond)):
		case <-ctx.Done():
			return ctx.Err()
		}
		method, body, headers["Last-Event-ID"] = http.MethodGet, nil, at.id
	}
}

func (s *streamable) exchange(ctx context.Context, method string, body []byte, headers map[string]string, at *position) error {
	response, err := s.do(ctx, method, s.entry.URL, body, headers)
	if refused := (*refusal)(nil); errors.As(err, &refused) && headers["Mcp-Session-Id"] == "" {
		s.link.receive(refused.body) // stateless servers send errors with a status
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if session := response.Header.Get("Mcp-Session-Id"); session != "" {
		s.session.CompareAndSwap(nil, &session)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return readEvents(response.Body, at, func(_ string, data []byte) { s.link.receive(data) })
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxMessage+1))
	if len(data) > maxMessage {
		return errTooLong()
	}
	s.link.receive(data)
	return err
}

func errTooLong() error { return fmt.Errorf("it sent a message of over %d MiB", maxMessage>>20) }

func (s *streamable) close() {
	defer s.client.CloseIdleConnections()
	if s.session.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	// A server that misses this lets the session expire.
	if response, err := s.do(ctx, http.MethodDelete, s.entry.URL, nil, s.headers(&message{})); err == nil {
		_ = response.Body.Close()
	}
}
