package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// startForCards is start for a host that says that it renders cards.
func (h *home) startForCards(env ...string) *process {
	h.t.Helper()
	p := &process{home: h, command: h.command(filepath.Join(binDir, "agentic"), "stdio")}
	p.command.Env = append(p.command.Env, env...)
	capabilities := &mcp.ClientCapabilities{}
	capabilities.AddExtension("io.modelcontextprotocol/ui", map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}})
	client := mcp.NewClient(&mcp.Implementation{Name: "cards", Version: "1"}, &mcp.ClientOptions{Capabilities: capabilities})
	var err error
	p.session, err = client.Connect(h.t.Context(), &mcp.CommandTransport{Command: p.command, TerminateDuration: patience}, nil)
	must(h.t, err)
	h.t.Cleanup(p.stop)
	list, err := p.session.ListTools(h.t.Context(), nil)
	must(h.t, err)
	p.tools = list.Tools
	return p
}

// appBridge returns the path of the official host library, which it bundles once into the user's cache.
var appBridge = sync.OnceValues(func() (string, error) {
	const version = "2.2.0"
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	bundle := filepath.Join(cache, "agentic-test", "app-bridge-"+version+".js")
	if _, err := os.Stat(bundle); err == nil {
		return bundle, nil
	}
	if err := os.MkdirAll(filepath.Dir(bundle), 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(filepath.Dir(bundle), "npm-")
	if err != nil {
		return "", err
	}
	command := exec.Command("sh", "-ec", `echo '{}' >package.json
		npm install --ignore-scripts --no-audit --no-fund @modelcontextprotocol/ext-apps@`+version+` esbuild@0.28.2
		echo 'export * from "@modelcontextprotocol/ext-apps/app-bridge"' | node_modules/.bin/esbuild --bundle --minify --global-name=Apps --outfile=out.js
		mv out.js "$0"`, bundle)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("bundling AppBridge: %w\n%s", err, output)
	}
	return bundle, errors.Join(err, os.RemoveAll(dir))
})

// A chat is a browser that shows one card at a time, for a real server.
type chat struct {
	*tab
	server *process
	// strip removes _meta from every result; deaf names the ways of telling the model that the host lacks.
	strip bool
	deaf  []string
}

func newChat(t *testing.T, env ...string) *chat {
	t.Helper()
	browser := startBrowser(t)
	bundle, err := appBridge()
	must(t, err)
	c := &chat{tab: &tab{home: newHome(t), ctx: browser, fitsFirst: true}}
	c.server = c.startForCards(env...)

	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "../widgets/testdata/host.html") })
	mux.HandleFunc("/bridge.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, bundle) })
	mux.HandleFunc("/call", c.forward)
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	must(t, chromedp.Do(browser, chromedp.EmulateViewport(760, 800), chromedp.Navigate(site.URL)))
	return c
}

// forward passes a card's call to the server.
func (c *chat) forward(w http.ResponseWriter, r *http.Request) {
	var call mcp.CallToolParams
	var reply *mcp.CallToolResult
	err := json.NewDecoder(r.Body).Decode(&call)
	if err == nil {
		reply, err = c.server.session.CallTool(r.Context(), &mcp.CallToolParams{Name: call.Name, Arguments: call.Arguments})
	}
	if err == nil {
		err = json.NewEncoder(w).Encode(reply)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

// A keptCall is what a host keeps of a tool call, to show its card again.
type keptCall map[string]any

// run calls a tool, and shows the card that the tool names.
func (c *chat) run(tool string, arguments args) keptCall {
	c.t.Helper()
	input, err := c.server.withWorkspace(tool, arguments)
	must(c.t, err)
	reply, err := c.server.session.CallTool(c.ctx, &mcp.CallToolParams{Name: tool, Arguments: input})
	must(c.t, err)
	if facts, _ := reply.Meta["agentic/result"].(map[string]any); facts["workspaceId"] != nil {
		c.workspace.Store(facts["workspaceId"])
	}
	page, err := c.server.session.ReadResource(c.ctx, &mcp.ReadResourceParams{URI: c.server.cardOf(tool)})
	must(c.t, err)
	one := keptCall{"html": page.Contents[0].Text, "input": input, "result": reply}
	c.show(one)
	return one
}

func (p *process) cardOf(tool string) string {
	ui, _ := p.tools[slices.Index(p.toolNames(), tool)].Meta["ui"].(map[string]any)
	uri, _ := ui["resourceUri"].(string)
	return uri
}

func (c *chat) show(one keptCall) {
	c.t.Helper()
	one["strip"], one["deaf"] = c.strip, c.deaf
	evaluate[chromedp.Void](c.tab, "mount(...given)", one)
}

// heard returns the last thing that the model was told.
func (c *chat) heard() string { return evaluate[string](c.tab, "heard.at(-1) ?? ''") }

// shoot checks that the card fits and follows the theme, and with AGENTIC_TEST_SCREENSHOTS saves its pictures in that folder.
func (c *chat) shoot(name string) {
	c.t.Helper()
	dir := os.Getenv("AGENTIC_TEST_SCREENSHOTS")
	for _, look := range []struct {
		name, theme string
		width       int64
	}{{"", "dark", 760}, {"narrow", "light", 360}, {"", "light", 760}} {
		must(c.t, chromedp.Do(c.ctx, chromedp.EmulateViewport(look.width, 800, chromedp.EmulateScale(1))))
		evaluate[chromedp.Void](c.tab, "setTheme(...given)", look.theme)
		c.until(".card", false, func(s sight) bool { return (s.Color == "rgb(255, 255, 255)") == (look.theme == "light") })
		if dir != "" && !c.strip {
			picture, err := chromedp.Run(c.ctx, chromedp.Screenshot(chromedp.CSS("body"), chromedp.NodeVisible))
			must(c.t, err)
			must(c.t, os.WriteFile(filepath.Join(dir, name+"-"+cmp.Or(look.name, look.theme)+".png"), picture, 0o644))
		}
	}
}
