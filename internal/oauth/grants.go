package oauth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/policy"
)

// scopes go from the widest to the narrowest.
var scopes = [...]policy.Scope{policy.ScopeAgentic, policy.ScopeRead, policy.ScopeGuest}

// newSecret returns at least 128 random bits, behind a prefix that says what a leaked one is.
func newSecret(kind string) string { return "agentic_" + kind + "_" + rand.Text() }

func looksGenerated(kind, secret string) bool {
	random, ok := strings.CutPrefix(secret, "agentic_"+kind+"_")
	return ok && len(random) >= 26 && strings.Trim(random, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

// hash is what is stored of a secret, and also PKCE's S256. Random secrets need no slow hash.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func newToken(kind state.TokenKind, expires time.Time) (string, state.Token) {
	secret := newSecret(string(kind))
	return secret, state.Token{Hash: hash(secret), Kind: kind, Expires: expires}
}

// never is the last time that the state can hold.
func never() time.Time { return time.Unix(0, math.MaxInt64) }

// Grant is a script's token or an OAuth sign-in, as the owner sees it.
type Grant struct {
	ID       string       `json:"id"`
	Kind     string       `json:"kind"` // "token" or "oauth"
	Name     string       `json:"name"`
	Scope    policy.Scope `json:"scope"`
	Redirect string       `json:"redirectHost,omitempty"`
	Resource string       `json:"resource,omitempty"`
	Created  time.Time    `json:"created"`
	Used     time.Time    `json:"lastUsed,omitzero"`
	Expires  time.Time    `json:"expires,omitzero"`
}

func describe(g state.LiveGrant) Grant {
	shown := Grant{ID: g.ID, Kind: "token", Name: g.Name, Scope: policy.Scope(g.Scope), Created: g.Created, Used: g.Used}
	if g.Client != "" {
		shown.Kind, shown.Redirect, shown.Resource = "oauth", destination(g.Redirect), g.Origin+resourcePath
	}
	if g.Expires.Before(never()) {
		shown.Expires = g.Expires
	}
	return shown
}

// CreateToken makes a token for a script, good at every address of the server.
// With a lifetime of 0 it lasts until it is revoked.
func CreateToken(db *state.DB, scope policy.Scope, name string, lifetime time.Duration) (token string, _ Grant, _ error) {
	if !slices.Contains(scopes[:], scope) {
		return "", Grant{}, fault.New(fault.InvalidArgument, "%q is not a scope", scope).
			Hint("Use agentic (every tool), read (what changes nothing) or guest (no file or shell tool).")
	}
	now, expires := time.Now(), never()
	if lifetime != 0 && lifetime < expires.Sub(now) {
		expires = now.Add(lifetime)
	}
	g := state.Grant{ID: state.NewID("grant"), Name: cmp.Or(cleanName(name), "script"), Scope: string(scope), Created: now}
	token, stored := newToken(state.TokenAccess, expires)
	if err := db.AddGrant(g, stored); err != nil {
		return "", Grant{}, err
	}
	return token, describe(state.LiveGrant{Grant: g, Expires: expires}), nil
}

// Grants returns all that has access, oldest first.
func Grants(db *state.DB) ([]Grant, error) {
	shown := []Grant{}
	if !db.Exists() {
		return shown, nil
	}
	live, err := db.Grants(time.Now())
	for _, g := range live {
		shown = append(shown, describe(g))
	}
	return shown, err
}

// FindGrant returns the grant with an id, a token, or a name that no other has.
func FindGrant(db *state.DB, key string) (Grant, error) {
	grants, err := Grants(db)
	if err != nil {
		return Grant{}, err
	}
	if i := slices.IndexFunc(grants, func(g Grant) bool { return g.ID == key }); i >= 0 {
		return grants[i], nil
	}
	if len(grants) > 0 {
		if g, err := grantOfToken(db, key, time.Now()); err != nil {
			return Grant{}, err
		} else if g != nil {
			return describe(*g), nil
		}
	}
	switch named := slices.DeleteFunc(grants, func(g Grant) bool { return g.Name != key }); {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return Grant{}, fault.New(fault.Ambiguous, "%d grants are named %q", len(named), key).Hint("Give an id from 'agentic token list'.")
	case strings.HasPrefix(key, "agentic_"):
		return Grant{}, fault.New(fault.NotFound, "that token is unknown, expired or already revoked").Hint("'agentic token list' shows what has access.")
	}
	return Grant{}, fault.New(fault.NotFound, "no grant has the id or name %q", key).Hint("'agentic token list' shows what has access.")
}

func grantOfToken(db *state.DB, token string, now time.Time) (*state.LiveGrant, error) {
	g, err := db.GrantOf(state.TokenAccess, hash(token), now)
	if g != nil || err != nil {
		return g, err
	}
	return db.GrantOf(state.TokenRefresh, hash(token), now)
}
