package scenario

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// An issuer is a running "agentic serve" that restarts on the same port, since tokens are bound to it.
type issuer struct {
	*home
	port, origin, password string
	server                 *exec.Cmd
}

// newIssuer serves a project whose check fails until sum.sh adds.
func newIssuer(t *testing.T) *issuer {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer free.Close()
	s := &issuer{home: newHome(t), origin: "http://" + free.Addr().String()}
	_, s.port, err = net.SplitHostPort(free.Addr().String())
	must(t, err)
	s.write("sum.sh", "echo $((2 - 2))\n")
	s.write("check.sh", "[ $(bash sum.sh) = 4 ]\n")
	s.env = append(s.env, "AGENTIC_OAUTH_ALLOWED_REDIRECT_HOSTS=localhost,agentic-test://app")
	s.password = strings.TrimSpace(s.sh("agentic token password"))
	must(t, free.Close())
	s.up()
	return s
}

func (s *issuer) up() {
	log, err := os.Create(s.path("~/serve.log"))
	must(s.t, err)
	defer log.Close()
	s.server = s.command(filepath.Join(binDir, "agentic"), "serve", "--port", s.port)
	s.server.Stdout, s.server.Stderr = log, log
	must(s.t, s.server.Start())
	s.t.Cleanup(s.down)
	s.await("grep -qe " + s.origin + "/mcp -e ^agentic: ~/serve.log")
	if log := s.read("~/serve.log"); !strings.Contains(log, s.origin+"/mcp") {
		s.t.Fatal(log)
	}
}

func (s *issuer) down() {
	if s.server.ProcessState != nil {
		return
	}
	must(s.t, s.server.Process.Signal(syscall.SIGTERM))
	err := s.server.Wait()
	if log := s.read("~/serve.log"); err != nil || s.t.Failed() || regexp.MustCompile(`agentic_(code|access|refresh)_`).MatchString(log) {
		s.t.Errorf("the server's exit: %v; its log, which must hold no token:\n%s", err, log)
	}
}

// consent does what the owner does in a browser.
func (s *issuer) consent(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	page, err := browser.Get(args.URL)
	if err != nil {
		return nil, err
	}
	defer page.Body.Close()
	text, err := io.ReadAll(page.Body)
	field := regexp.MustCompile(`name="request" value="([^"]*)"`).FindSubmatch(text)
	if field == nil {
		return nil, cmp.Or(err, fmt.Errorf("no consent form in %s", text))
	}
	answer, err := browser.PostForm(s.origin+"/authorize", url.Values{"request": {string(field[1])}, "password": {s.password}})
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	to, err := answer.Location()
	if err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: to.Query().Get("code"), State: to.Query().Get("state"), Iss: to.Query().Get("iss")}, nil
}

func (s *issuer) connect(config auth.AuthorizationCodeHandlerConfig) *process {
	s.t.Helper()
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
		Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Go client", RedirectURIs: []string{"http://127.0.0.1/cb"}},
	}
	handler, err := auth.NewAuthorizationCodeHandler(&config)
	must(s.t, err)
	session, err := s.newClient().Connect(s.t.Context(), &mcp.StreamableClientTransport{Endpoint: s.origin + "/mcp", OAuthHandler: handler}, nil)
	must(s.t, err)
	list, err := session.ListTools(s.t.Context(), nil)
	must(s.t, err)
	return &process{home: s.home, session: session, tools: list.Tools}
}

// status is what the server answers to a token.
func (s *issuer) status(token string) int {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.origin+"/mcp/tools", nil)
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestOAuthWithTheGoClient(t *testing.T) {
	t.Parallel()
	s := newIssuer(t)
	var client *oauth2.Config
	var first *oauth2.Token
	p := s.connect(auth.AuthorizationCodeHandlerConfig{
		AuthorizationCodeFetcher: s.consent,
		NewTokenSource: func(ctx context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			client, first = config, token
			return config.TokenSource(ctx, token), nil
		},
	})
	check := func(want float64) {
		t.Helper()
		if r := p.call("bash", args{"command": "bash check.sh"}); r.facts["exitCode"] != want {
			t.Fatalf("want exit code %v: %s", want, r.text)
		}
	}
	p.call("open_workspace", args{"path": s.project})
	check(1)
	edit := p.call("edit", args{"path": "sum.sh", "oldText": "2 - 2", "newText": "2 + 2"})
	check(0)
	p.stop()

	s.down()
	s.up()
	expired := *first
	expired.Expiry = time.Unix(1, 0)
	tokens := client.TokenSource(t.Context(), &expired)
	p = s.connect(auth.AuthorizationCodeHandlerConfig{
		InitialTokenSource: tokens,
		AuthorizationCodeFetcher: func(context.Context, *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return nil, fmt.Errorf("the client had to sign in again")
		},
	})
	p.call("checkpoint_restore", args{"id": edit.facts["undo"]})
	check(1)
	p.stop()
	second, err := tokens.Token()
	must(t, err)
	if second.RefreshToken == first.RefreshToken || s.status(first.AccessToken) != http.StatusOK {
		t.Error("the refresh token did not rotate, or the first access token died early")
	}

	if list := s.sh("agentic token list"); !regexp.MustCompile(`\ngrant_\w+ +Go client +agentic +oauth \(127.0.0.1\) +20.*\n$`).MatchString(list) {
		t.Error(list)
	}
	s.sh("agentic token revoke 'Go client'")
	if status := s.status(second.AccessToken); status != http.StatusUnauthorized {
		t.Errorf("a revoked token got %d", status)
	}
}

func TestOAuthWithTypeScriptAndChromium(t *testing.T) {
	t.Parallel()
	modules := os.Getenv("AGENTIC_TEST_NODE_MODULES")
	for _, name := range []string{"@modelcontextprotocol/sdk", "playwright-core"} {
		if _, err := os.Stat(filepath.Join(modules, name)); modules == "" || err != nil {
			t.Skipf("set AGENTIC_TEST_NODE_MODULES to a node_modules folder that holds %s", name)
		}
	}
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("AGENTIC_TEST_CHROMIUM"), "chromium"))
	if err != nil {
		t.Skipf("set AGENTIC_TEST_CHROMIUM to the browser: %v", err)
	}
	script, err := os.ReadFile("testdata/signin.mjs")
	must(t, err)
	s := newIssuer(t)
	s.write("~/signin.mjs", string(script))
	must(t, os.Symlink(modules, s.path("~/node_modules")))

	node := s.command("node", s.path("~/signin.mjs"), s.origin, s.password, s.project, chromium)
	var failure strings.Builder
	node.Stderr = &failure
	in, err := node.StdinPipe()
	must(t, err)
	out, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line == "restart\n" {
		s.down()
		s.up()
	}
	fmt.Fprintln(in)
	if err := node.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &failure)
	}
}

func TestTokenCommandsActOnARunningServer(t *testing.T) {
	t.Parallel()
	s := newIssuer(t)
	create := func(flags string) string {
		return strings.TrimSuffix(s.sh("agentic token create "+flags+" 2>/dev/null"), "\n")
	}
	ci, other := create("--scope read --name ci --expires 30d"), create("--scope GUEST")
	var listed []struct {
		ID, Name, Scope  string
		Created, Expires time.Time
	}
	must(t, json.Unmarshal([]byte(s.sh("agentic token list --json")), &listed))
	if len(listed) != 2 || listed[0].Name != "ci" || listed[0].Expires.Sub(listed[0].Created) != 30*24*time.Hour ||
		listed[1].Scope != "guest" || !listed[1].Expires.IsZero() {
		t.Fatalf("%+v", listed)
	}
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(s.status(ci), s.status(other)); got != want {
			t.Errorf("statuses %s, want %s", got, want)
		}
	}
	for command, want := range map[string]string{
		"create": "needs a scope", "create --scope root": "not a scope", "create --scope read --expires 0d": "such as 90m",
		"create --scope read --expires 999999d": "such as 90m", "revoke": "say what", "revoke ci --all": "say what", "bogus": "unknown command",
	} {
		if got, err := s.trySh("agentic token " + command); err == nil || !strings.Contains(got, want) {
			t.Errorf("%s: %v, %s", command, err, got)
		}
	}
	expect("200 200")
	if got, err := s.trySh("agentic token revoke mistyped " + listed[0].ID); err == nil || !strings.Contains(got, "mistyped") {
		t.Errorf("%v, %s", err, got)
	}
	expect("401 200")
	s.sh("agentic token revoke --all")
	expect("401 401")
}
