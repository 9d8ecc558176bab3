package oauth

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
)

func TestThePasswordIsMadeOnce(t *testing.T) {
	cfg := config.Config{StateDir: filepath.Join(t.TempDir(), "state")}
	var got [8]string
	var made atomic.Int32
	var starts sync.WaitGroup
	for i := range got {
		starts.Go(func() {
			password, generated, err := OwnerPassword(cfg)
			got[i] = password
			if err != nil {
				t.Error(err)
			} else if generated {
				made.Add(1)
			}
		})
	}
	starts.Wait()
	if made.Load() != 1 || strings.Join(got[:], "") != strings.Repeat(got[0], len(got)) || !newGate(got[0]).unguessable {
		t.Errorf("%d made: %q", made.Load(), got)
	}
	if info, err := os.Stat(PasswordFile(cfg)); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}

	must(t, os.WriteFile(PasswordFile(cfg), []byte("tiny\n"), 0o600))
	for _, cfg.OwnerToken = range []string{"", "tiny", "tiny" + strings.Repeat(" ", 20)} {
		if _, _, err := OwnerPassword(cfg); fault.CodeOf(err) != fault.InvalidArgument || strings.Contains(fault.Explain(err), "tiny") {
			t.Errorf("%q: %v", cfg.OwnerToken, err)
		}
	}
	cfg.OwnerToken = password
	if got, generated, err := OwnerPassword(cfg); got != password || generated || err != nil {
		t.Errorf("%q, %v, %v", got, generated, err)
	}
}

func (s *site) useUpGuesses(page response, header ...string) {
	s.t.Helper()
	for range guessBurst {
		s.submit(page, params{"password": "wrong"}, header...).want(s.t, 403, "not the owner")
	}
	for range 50 {
		s.submit(page, params{"password": "wrong"}, header...).want(s.t, 429, "Try again in 10 s")
	}
}

func TestGuessesAreLimitedAndTheWaitDoesNotGrow(t *testing.T) {
	s := newSite(t)
	page := s.open(s.newClient(callback), nil)
	s.useUpGuesses(page)
	// Neither another client nor another claimed address starts afresh.
	refused := s.submit(s.open(s.newClient(callback), nil), nil, "X-Forwarded-For", "192.0.2.7", "Cookie", browserCookie+"=made-up").want(t, 429)
	if refused.Header().Get("Retry-After") != "10" {
		t.Error(refused.Header())
	}
	s.pass(guessInterval)
	s.submit(refused, nil).want(t, 303, "code=")
	s.submit(page, params{"password": "wrong"}).want(t, 403)
	s.submit(page, params{"password": "wrong"}).want(t, 429)
}

func TestAStrangerCannotLockOutAKnownBrowser(t *testing.T) {
	s := newSite(t)
	client := s.newClient(callback)
	cookie, attributes, _ := strings.Cut(s.submit(s.open(client, nil), nil).Header().Get("Set-Cookie"), ";")
	if !strings.Contains(attributes, "HttpOnly; Secure; SameSite=Strict") {
		t.Error(attributes)
	}
	s.refuses(strings.TrimPrefix(cookie, browserCookie+"="))
	s.restart()
	page := s.open(client, nil)
	s.useUpGuesses(page)
	s.submit(page, nil, "Cookie", cookie).want(t, 303, "code=")
	s.useUpGuesses(page, "Cookie", cookie)
}

func TestAStrangerCannotLockOutAGeneratedPassword(t *testing.T) {
	s := newSite(t, func(o *Options) { o.OwnerPassword = newSecret("owner") })
	page := s.open(s.newClient(callback), nil)
	s.useUpGuesses(page)
	s.submit(page, params{"password": " " + s.options.OwnerPassword + "\n"}).want(t, 303, "code=")
}

func TestNoPasswordApprovesNothing(t *testing.T) {
	s := newSite(t, func(o *Options) { o.OwnerPassword = "" })
	s.submit(s.open(s.newClient(callback), nil), nil).want(t, 403)
}
