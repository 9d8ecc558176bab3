package oauth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/config"
)

const maxURL = 512

// parseAddress accepts only absolute URLs that a browser and net/url read alike.
func parseAddress(text string) (*url.URL, bool) {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`\#"<>`, r) }
	if len(text) > maxURL || strings.ContainsFunc(text, odd) {
		return nil, false
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.Opaque != "" || u.User != nil || strings.Contains(u.Host, "%") ||
		strings.ContainsFunc(u.Host, odd) || isWeb(u) && u.Hostname() == "" {
		return nil, false
	}
	u.Host = strings.ToLower(u.Host)
	return u, true
}

func isWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// An allowlist says where a code may be sent: to hosts, to "*.domain", and to apps
// as "scheme://host", or "scheme://" for any address of the app.
type allowlist []string

func newAllowlist(entries []string) allowlist {
	if entries == nil {
		return allowlist{
			"localhost", "claude.ai", "claude.com", "chatgpt.com", "vscode.dev", "insiders.vscode.dev",
			"www.cursor.com", "cursor://anysphere.cursor-mcp",
		}
	}
	var list allowlist
	for _, entry := range entries {
		entry = strings.ToLower(entry)
		if u, ok := parseAddress(entry); ok && isWeb(u) {
			entry = u.Hostname()
		} else if ok {
			entry = u.Scheme + "://" + u.Host
		}
		list = append(list, strings.Trim(entry, "[]"))
	}
	return list
}

func (a allowlist) allows(redirect string) bool {
	u, ok := parseAddress(redirect)
	switch {
	case !ok, slices.Contains([]string{"javascript", "data", "file", "blob", "vbscript"}, u.Scheme):
		return false
	case !isWeb(u):
		// Any app can claim any host, so a host alone never admits one.
		return slices.Contains(a, u.Scheme+"://"+u.Host) || slices.Contains(a, u.Scheme+"://")
	case config.IsLoopback(u.Hostname()):
		return slices.ContainsFunc(a, config.IsLoopback)
	}
	return u.Scheme == "https" && slices.ContainsFunc(a, func(entry string) bool {
		return entry == u.Hostname() || strings.HasPrefix(entry, "*.") && strings.HasSuffix(u.Hostname(), entry[1:])
	})
}

// sameRedirect is equality, except that a program on loopback gets whatever port is free.
func sameRedirect(registered, asked string) bool {
	a, okA := parseAddress(registered)
	b, okB := parseAddress(asked)
	if !okA || !okB || !isWeb(a) || !config.IsLoopback(a.Hostname()) {
		return registered == asked
	}
	return a.Scheme == b.Scheme && a.Hostname() == b.Hostname() && a.RequestURI() == b.RequestURI()
}

// destination is the part of a redirect URI that says who gets the code.
func destination(redirect string) string {
	u, ok := parseAddress(redirect)
	switch {
	case !ok:
		return ""
	case isWeb(u):
		return u.Host
	}
	return u.Scheme + "://" + u.Host
}

// isResourceOf reports whether a URL names the server at origin. Clients send
// the URL as it was typed, so every spelling of it counts.
func isResourceOf(origin, resource string) bool {
	if origin == resource {
		return true
	}
	a, okA := parseAddress(origin)
	b, okB := parseAddress(resource)
	if !okA || !okB {
		return false
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[a.Scheme]
	path := strings.TrimSuffix(b.Path, "/")
	return a.Scheme == b.Scheme && strings.TrimSuffix(a.Host, usual) == strings.TrimSuffix(b.Host, usual) &&
		(path == "" || path == resourcePath || path == resourcePath+"/ws")
}

// checkResources accepts a request that names no resource: it can only mean this one.
func checkResources(origin string, resources []string) error {
	for _, resource := range resources {
		if resource != "" && !isResourceOf(origin, resource) {
			return refuse("invalid_target", "The resource must be %s, not %s.", origin+resourcePath, quote(resource))
		}
	}
	return nil
}
