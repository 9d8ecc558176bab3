package signin

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/agentic/agentic/internal/config"
)

// authority is who signs users in to a server. The SDK's handler finds the same, but keeps it to itself.
type authority struct {
	*oauthex.AuthServerMeta
	resource string // the server's name for itself
	location string // of the document that says so, or ""
}

// discover finds a server's authority. With no document at all, revision 2025-03-26 has it at the server's origin.
func discover(ctx context.Context, web *http.Client, server *url.URL, challenge []string) (authority, error) {
	origin := server.Scheme + "://" + server.Host
	found := authority{resource: origin + server.EscapedPath()}
	issuer := origin
	document, location, err := resourceDocument(ctx, web, server, challengeParam(challenge, "resource_metadata"))
	switch {
	case err != nil:
		return found, err
	case document != nil && len(document.AuthorizationServers) > 0:
		found.resource, found.location = document.Resource, location
		issuer = document.AuthorizationServers[0]
	}
	found.AuthServerMeta, err = auth.GetAuthServerMetadata(ctx, issuer, web)
	if err == nil && found.AuthServerMeta == nil {
		found.AuthServerMeta = &oauthex.AuthServerMeta{Issuer: issuer}
	}
	return found, err
}

// resourceDocument returns the server's protected resource metadata, or nil if it has and names none.
// The SDK takes only a document about the exact URL, where servers also name their origin, or differ in a last slash.
func resourceDocument(ctx context.Context, web *http.Client, server *url.URL, named string) (*oauthex.ProtectedResourceMetadata, string, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin, path := server.Scheme+"://"+server.Host, strings.TrimSuffix(server.EscapedPath(), "/")
	resources := slices.Compact([]string{server.String(), origin + path, origin + path + "/", origin, origin + "/"})
	locations := slices.Compact([]string{origin + wellKnown + path, origin + wellKnown})
	if named != "" {
		locations = slices.Compact(slices.Insert(locations, 0, named))
	}
	var failure error
	for _, location := range locations {
		for _, resource := range resources {
			document, err := oauthex.GetProtectedResourceMetadata(ctx, location, resource, web)
			if err == nil {
				return document, location, nil
			}
			if location == named && resource == origin+path {
				failure = err
			}
		}
	}
	return nil, "", failure
}

// challengeParam returns a parameter of WWW-Authenticate, or "".
func challengeParam(header []string, name string) string {
	// One line that cannot be read, such as a proxy's, must not hide the others.
	for _, line := range header {
		challenges, _ := oauthex.ParseWWWAuthenticate([]string{line}) // the well-known addresses do without it
		for _, challenge := range challenges {
			if challenge.Scheme == "bearer" && challenge.Params[name] != "" {
				return challenge.Params[name]
			}
		}
	}
	return ""
}

// discoveryClient keeps the SDK's guard against private addresses, unless the person chose a server that has only such.
func discoveryClient(ctx context.Context, server *url.URL) *http.Client {
	web := &http.Client{Timeout: requestLimit}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", server.Hostname()) // behind a proxy, names need not resolve
	if len(addresses) > 0 && !slices.ContainsFunc(addresses, isOutside) {
		web.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: new(net.Dialer).DialContext}
	}
	return web
}

// isOutside reports an address that is on neither a private network nor the range that VPNs share with carriers.
func isOutside(address netip.Addr) bool {
	address = address.Unmap()
	return !address.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address)
}

func isLoopback(u *url.URL) bool {
	return config.IsLoopback(strings.ToLower(u.Hostname()))
}

// isSecure reports an address to which a token may be sent.
func isSecure(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http" && isLoopback(u))
}
