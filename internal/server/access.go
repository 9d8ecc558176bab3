package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/oauth"
	"github.com/agentic/agentic/policy"
)

// tokenProtocol starts the subprotocol in which a browser, which cannot set a WebSocket's headers, offers its token.
const tokenProtocol = "bearer."

var errRevoked = errors.New("the token was revoked or has expired")

// admit lets a request through once its caller is known and within its share.
func (rm *remote) admit(transport string, handle func(*visit)) func(*visit) {
	return func(v *visit) {
		if !rm.identify(v, transport) {
			return
		}
		shared, leave, ok := rm.clientList.enter(v.who, transport)
		if !ok {
			v.Header().Set("Retry-After", "1")
			v.refuse(http.StatusTooManyRequests, fault.TooMany, fmt.Sprintf("this token has %d requests open; wait for one to end", maxOpen))
			return
		}
		defer leave()
		v.load = shared
		handle(v)
	}
}

func (rm *remote) identify(v *visit, transport string) bool {
	token, presented := tokenOf(v.r, transport)
	if !presented && rm.Guard.takesAsGuest(v.r) {
		v.who = oauth.Identity{Scope: policy.ScopeGuest, Client: "anonymous", Grant: "anonymous"}
		return true
	}
	if token == "" {
		v.blame("client", "no bearer token")
		rm.Authority.Challenge(v, v.r, presented)
		return false
	}
	who, err := rm.Authority.Verify(v.r, token)
	switch {
	case errors.Is(err, oauth.ErrInvalidToken):
		v.blame("client", "the token is unknown, expired, revoked or for another URL")
		rm.Authority.Challenge(v, v.r, true)
		return false
	case err == nil && who.Scope == "":
		// The catalogue would take it for the trusted caller.
		err = errors.New("it has no scope")
	}
	if err != nil {
		v.fail("cannot check the token", err)
		return false
	}
	v.token, v.who = token, who
	return true
}

func tokenOf(r *http.Request, transport string) (token string, presented bool) {
	if header := r.Header.Get("Authorization"); header != "" {
		if scheme, rest, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
			token = strings.TrimSpace(rest)
		}
		return token, true
	}
	if transport != viaWebSocket {
		return "", false
	}
	for _, list := range r.Header.Values("Sec-WebSocket-Protocol") {
		for protocol := range strings.SplitSeq(list, ",") {
			if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), tokenProtocol); ok {
				return token, true
			}
		}
	}
	return "", false
}

// recheck returns errRevoked once a visit's token no longer stands for what it did.
func (rm *remote) recheck(v *visit) error {
	if v.token == "" {
		return nil
	}
	who, err := rm.Authority.Verify(v.r, v.token)
	if errors.Is(err, oauth.ErrInvalidToken) || err == nil && who.Scope != v.who.Scope {
		return errRevoked
	}
	return err
}

// lifeOf returns a context that ends with the server or, with the cause
// errRevoked, with the visit's token. Another process may revoke it, so that
// takes polling. A call is let finish when its token merely runs out; a
// standing connection is not.
func (rm *remote) lifeOf(v *visit, standing bool) (context.Context, context.CancelCauseFunc) {
	life, end := context.WithCancelCause(rm.life)
	go func() {
		for tick := time.Tick(rm.pace.recheck); ; {
			select {
			case <-life.Done():
				return
			case <-tick:
			}
			if errors.Is(rm.recheck(v), errRevoked) {
				if standing || v.who.Expires.IsZero() || time.Now().Before(v.who.Expires) {
					end(errRevoked)
				}
				return
			}
		}
	}()
	return life, end
}

func revoked(life context.Context) bool { return errors.Is(context.Cause(life), errRevoked) }
