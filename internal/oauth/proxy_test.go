package oauth

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// behindProxy gives the site a proxy that leads every name to the mock, and no other way out.
// The channel has the addresses that the proxy was asked for.
func (s *site) behindProxy(t *testing.T, mock *httptest.Server) <-chan string {
	asked := make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Host
		far, err := net.Dial("tcp", mock.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer near.Close()
		// An answer before the hijack would let the server's own reader take the client's first byte.
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	s.documents = newFetcher(func(netip.AddrPort) bool { return false })
	s.documents.proxyFor = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	s.documents.proxied.Timeout = 0
	transport := s.documents.proxied.Transport.(*http.Transport)
	transport.TLSHandshakeTimeout = 0
	transport.TLSClientConfig = mock.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	transport.TLSClientConfig.ServerName = "example.com" // The mock's certificate has that name.
	return asked
}

func TestAKnownHostsDocumentComesThroughTheProxy(t *testing.T) {
	mock, _ := publish(t, document)
	s := newSite(t)
	asked := s.behindProxy(t, mock)
	for _, host := range []string{"chatgpt.com", "claude.ai"} {
		client := "https://" + host + "/client.json"
		page := s.open(client, nil).want(t, 200, host+" <small>(publishes")
		s.accepts(s.redeem(client, s.submit(page, nil).get("code"), nil).want(t, 200).get("access_token"))
		if got := <-asked; got != host+":443" {
			t.Errorf("the proxy was asked for %s", got)
		}
	}
	s.open("https://claude.ai/moved", nil).want(t, 400, "could not be fetched")
}

// These addresses are only judged. Nothing connects to them.
func TestOnlyKnownHostsAreProxied(t *testing.T) {
	f := newFetcher(isPublicHTTPS)
	proxied := func(host string) (bool, error) {
		client, err := f.clientFor(&http.Request{URL: &url.URL{Scheme: "https", Host: host}})
		return client == f.proxied, err
	}
	f.proxyFor = func(*http.Request) (*url.URL, error) { return &url.URL{Host: "proxy.test"}, nil }
	for want, hosts := range map[bool]string{
		true:  "chatgpt.com Claude.ai:443 vscode.dev",
		false: "localhost localhost:443 10.0.0.1 intranet.test claude.ai:8443 claude.ai.test a.claude.ai",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if got, err := proxied(host); got != want || err != nil {
				t.Errorf("%s: %v, %v", host, got, err)
			}
		}
	}
	f.proxyFor = func(*http.Request) (*url.URL, error) { return nil, nil }
	if got, err := proxied("claude.ai"); got || err != nil {
		t.Errorf("with no proxy, the dial must be checked: %v", err)
	}
	f.proxyFor = func(*http.Request) (*url.URL, error) { return nil, errors.New("bad address me:password@") }
	if _, err := proxied("claude.ai"); err == nil || strings.Contains(err.Error(), "password") {
		t.Error(err)
	}
}

func TestThePageSaysWhatToDoWithoutTheDocument(t *testing.T) {
	mock, _ := publish(t, document)
	s := newSite(t)
	s.behindProxy(t, mock)
	s.open("https://claude.ai/missing", nil).want(t, 400, "HTTPS_PROXY", "agentic token create", "/mcp --bearer-token-env-var", "claude mcp add --transport http")
}
