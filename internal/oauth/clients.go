package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/state"
)

const (
	// maxIdleClients counts registrations without a grant. The oldest makes way,
	// since refusing the newest would let a stranger stop every sign-in.
	maxIdleClients = 1000
	maxRedirects   = 10
	maxName        = 60

	authNone  = "none"
	authPost  = "client_secret_post"
	authBasic = "client_secret_basic"

	redirectHint = "The owner can allow a host with AGENTIC_OAUTH_ALLOWED_REDIRECT_HOSTS."
)

// metadata is what a client says of itself, in a registration or a document.
type metadata struct {
	ID         string   `json:"client_id"`
	Name       string   `json:"client_name"`
	Redirects  []string `json:"redirect_uris"`
	AuthMethod string   `json:"token_endpoint_auth_method"`
}

// parseMetadata keeps the redirects that are allowed: hosts list several, and use one.
func parseMetadata(body []byte, allowed allowlist) (metadata, error) {
	var m metadata
	if json.Unmarshal(body, &m) != nil {
		return m, refuse("invalid_client_metadata", "The client's metadata must be a JSON object, with redirect_uris as a list of strings.")
	}
	if len(m.Redirects) == 0 || len(m.Redirects) > maxRedirects {
		return m, refuse("invalid_redirect_uri", "A client needs from 1 to %d redirect_uris.", maxRedirects)
	}
	example := m.Redirects[0]
	m.Redirects = slices.DeleteFunc(m.Redirects, func(uri string) bool { return !allowed.allows(uri) })
	if len(m.Redirects) == 0 {
		return m, refuse("invalid_redirect_uri", "The redirect URI %s is not allowed. It must use HTTPS or loopback, and have no fragment. %s", quote(example), redirectHint)
	}
	m.Name = cmp.Or(cleanName(m.Name), "Unnamed client")
	return m, nil
}

// cleanName leaves one short line, with nothing invisible that could reorder or hide the text around it.
func cleanName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, name)
	return snip.Line(name, maxName)
}

func (s *Server) register(r *http.Request) (any, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	m, err := parseMetadata(body, s.redirects)
	if err != nil {
		return nil, err
	}
	client := state.Client{ID: "client_" + strings.ToLower(rand.Text()), Name: m.Name, Redirects: strings.Join(m.Redirects, " ")}
	reply := map[string]any{
		"client_id": client.ID, "client_id_issued_at": s.now().Unix(), "client_name": m.Name, "redirect_uris": m.Redirects,
		"grant_types": []string{grantCode, grantRefresh}, "response_types": []string{"code"}, "token_endpoint_auth_method": authNone,
	}
	// Only a client that asks for a secret is held to one. PKCE binds them all.
	if m.AuthMethod == authPost || m.AuthMethod == authBasic {
		secret := newSecret("secret")
		client.Secret = hash(secret)
		reply["token_endpoint_auth_method"], reply["client_secret"], reply["client_secret_expires_at"] = m.AuthMethod, secret, 0
	}
	return reply, s.db.AddClient(client, maxIdleClients)
}

func isDocument(clientID string) bool { return strings.Contains(clientID, "://") }

// findClient returns a registered client, or the one whose id is the URL of its metadata.
func (s *Server) findClient(ctx context.Context, id string) (state.Client, error) {
	if isDocument(id) {
		return s.documentClient(ctx, id)
	}
	client, err := s.db.Client(id)
	if err != nil {
		return state.Client{}, err
	}
	if client == nil {
		return state.Client{}, refuse("invalid_client", "This client is not registered here. Remove the connection in your app, then add it again.")
	}
	return *client, nil
}

// authenticate returns the id of the client that sent a form, having checked its secret if it has one.
func (s *Server) authenticate(r *http.Request, form url.Values) (string, error) {
	id, secret := form.Get("client_id"), form.Get("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		// OAuth escapes both parts. Our secrets have nothing to escape, but a URL as id does.
		user, err := url.QueryUnescape(user)
		if err != nil || id != "" && id != user {
			return "", refuse("invalid_request", "The Authorization header and client_id name different clients.")
		}
		id, secret = user, cmp.Or(password, secret)
	}
	if id == "" {
		return "", refuse("invalid_request", "The parameter client_id is missing.")
	}
	if isDocument(id) {
		return id, nil
	}
	client, err := s.db.Client(id)
	if err != nil {
		return "", err
	}
	if client == nil || client.Secret != "" && !equal(client.Secret, hash(secret)) {
		return "", refuse("invalid_client", "The client is unknown, or its secret is wrong. Register again.").with(http.StatusUnauthorized)
	}
	return id, nil
}
