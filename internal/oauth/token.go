package oauth

import (
	"net/http"
	"net/url"
	"time"

	"github.com/agentic/agentic/internal/state"
)

const (
	grantCode    = "authorization_code"
	grantRefresh = "refresh_token"

	codeLife    = 5 * time.Minute
	accessLife  = time.Hour
	refreshLife = 30 * 24 * time.Hour
	// reuseWindow spares a host that refreshes twice at once, or retries after a lost reply.
	reuseWindow = time.Minute
)

func (s *Server) token(r *http.Request) (any, error) {
	form, err := readForm(r)
	if err != nil {
		return nil, err
	}
	kind, parameter, window := state.TokenCode, "code", time.Duration(0)
	switch form.Get("grant_type") {
	case grantCode:
	case grantRefresh:
		kind, parameter, window = state.TokenRefresh, "refresh_token", reuseWindow
	case "":
		return nil, refuse("invalid_request", "The parameter grant_type is missing.")
	default:
		return nil, refuse("unsupported_grant_type", "The grant_type must be %s or %s.", grantCode, grantRefresh)
	}
	if form.Get(parameter) == "" {
		return nil, refuse("invalid_request", "The parameter %s is missing.", parameter)
	}
	client, err := s.authenticate(r, form)
	if err != nil {
		return nil, err
	}
	now, offered := s.now(), hash(form.Get(parameter))
	dead := refuse("invalid_grant", "The %s is unknown, expired, revoked or meant for another client or address. Sign in again.", parameter)
	g, err := s.db.GrantOf(kind, offered, now)
	if err != nil {
		return nil, err
	}
	if g == nil || g.Client != client || !isResourceOf(g.Origin, s.origin(r)) {
		return nil, dead
	}
	if err := checkResources(g.Origin, form["resource"]); err != nil {
		return nil, err
	}
	// Proof comes before spending, or whoever saw a code could revoke its grant.
	if kind == state.TokenCode {
		if err := checkProof(g.Grant, form); err != nil {
			return nil, err
		}
	}

	access, storedAccess := newToken(state.TokenAccess, now.Add(accessLife))
	refresh, storedRefresh := newToken(state.TokenRefresh, now.Add(refreshLife))
	switch outcome, err := s.db.ExchangeToken(offered, now, window, storedAccess, storedRefresh); {
	case err != nil:
		return nil, err
	case outcome == state.Replayed:
		s.log.Warn("grant revoked, since a spent token came back and may be stolen", "grant", g.ID, "client", g.Name, "kind", kind)
		return nil, refuse("invalid_grant", "The %s was already used, so its grant is revoked. Sign in again.", parameter)
	case outcome == state.TokenGone:
		return nil, dead
	}
	// A scope in the request is ignored: hosts repeat what they first asked for, even if the owner gave less.
	return map[string]any{
		"access_token": access, "token_type": "Bearer", "expires_in": int(accessLife / time.Second),
		"refresh_token": refresh, "scope": g.Scope,
	}, nil
}

// checkProof requires that whoever brings a code is who asked for it.
func checkProof(g state.Grant, form url.Values) error {
	switch verifier := form.Get("code_verifier"); {
	case len(verifier) < 43 || len(verifier) > 128:
		return refuse("invalid_grant", "The code_verifier must have from 43 to 128 characters.")
	case !equal(hash(verifier), g.Challenge):
		return refuse("invalid_grant", "The code_verifier does not match the code_challenge.")
	case form.Get("redirect_uri") != "" && form.Get("redirect_uri") != g.Redirect:
		return refuse("invalid_grant", "The redirect_uri is not the one that the code was sent to.")
	}
	return nil
}

// revoke ends the whole grant of either of its tokens. An unknown token is no error (RFC 7009).
func (s *Server) revoke(r *http.Request) (any, error) {
	form, err := readForm(r)
	if err != nil {
		return nil, err
	}
	if form.Get("token") == "" {
		return nil, refuse("invalid_request", "The parameter token is missing.")
	}
	g, err := grantOfToken(s.db, form.Get("token"), s.now())
	if err != nil || g == nil {
		return struct{}{}, err
	}
	// A script's token has no client: holding it is enough.
	if g.Client != "" {
		client, err := s.authenticate(r, form)
		if err != nil {
			return nil, err
		}
		if client != g.Client {
			return nil, refuse("invalid_grant", "The token belongs to another client.")
		}
	}
	if err := s.db.RemoveGrant(g.ID); err != nil {
		return nil, err
	}
	s.log.Info("grant revoked by its client", "grant", g.ID, "client", g.Name)
	return struct{}{}, nil
}
