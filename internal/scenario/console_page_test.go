package scenario

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// A runningConsole is "agentic ui".
type runningConsole struct {
	url, code string
	newCode   func() string
	stop      func()
	process   *process // only its command is set
}

func (h *home) startConsole(flags ...string) *runningConsole {
	h.t.Helper()
	command := h.command(filepath.Join(binDir, "agentic"), append([]string{"ui"}, flags...)...)
	keys, err := command.StdinPipe()
	must(h.t, err)
	printed, err := command.StderrPipe()
	must(h.t, err)
	must(h.t, command.Start())
	lines := bufio.NewScanner(printed)
	lastWord := func() string {
		if !lines.Scan() {
			h.t.Fatal("the console has ended")
		}
		return lines.Text()[strings.LastIndex(lines.Text(), " ")+1:]
	}
	c := &runningConsole{url: lastWord(), code: lastWord(), process: &process{home: h, command: command}}
	lastWord()
	c.newCode = func() string {
		fmt.Fprintln(keys)
		return lastWord()
	}
	c.stop = sync.OnceFunc(func() {
		must(h.t, command.Process.Signal(os.Interrupt))
		for lines.Scan() {
			h.t.Errorf("the console printed %q", lines.Text())
		}
		must(h.t, command.Wait())
	})
	h.t.Cleanup(c.stop)
	return c
}

// A consolePage is the console in a browser.
type consolePage struct {
	*tab
	console *runningConsole
}

// pageProbe lets a test look at the page, and notes what goes wrong there.
const pageProbe = `
window.problems = [];
addEventListener('error', event => problems.push(event.message));
addEventListener('unhandledrejection', event => problems.push(String(event.reason)));
addEventListener('securitypolicyviolation', event => problems.push('blocked by ' + event.violatedDirective));
window.look = async (selector, reveal) => {
  await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const all = [...document.querySelectorAll(selector)].filter(node => node.checkVisibility());
  if (reveal) all[0]?.scrollIntoView({block: 'center'});
  const box = all[0]?.getBoundingClientRect(), x = box?.x + box?.width / 2 || 0, y = box?.y + box?.height / 2 || 0;
  return {
    texts: all.map(node => node.textContent), x, y, problems, loading: !all[0]?.contains(document.elementFromPoint(x, y)),
    fits: [...document.querySelectorAll('html, .folder-main, .diffs, .questions, dialog')].every(node => node.scrollWidth <= node.clientWidth),
    color: all[0] && getComputedStyle(all[0]).backgroundColor,
  };
};`

// newConsolePage starts a console and a browser, and signs in unless told otherwise.
func newConsolePage(t *testing.T, signIn bool) *consolePage {
	t.Helper()
	p := &consolePage{tab: &tab{ctx: startBrowser(t), home: newHome(t)}}
	p.console = p.startConsole("--no-open")
	must(t, chromedp.Do(p.ctx, chromedp.EmulateViewport(1360, 860)))
	_, err := chromedp.Call(p.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: pageProbe})
	must(t, err)
	_, err = chromedp.Call(p.ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	must(t, err)
	address := p.console.url
	if signIn {
		address += "#code=" + p.console.code
	}
	must(t, chromedp.Do(p.ctx, chromedp.Navigate(address)))
	return p
}

// hosted starts a server for a client of that name, and opens the project.
func (h *home) hosted(client string, open args, env ...string) (server *process, workspace any) {
	h.client = client
	server = h.start(env...)
	return server, server.call("open_workspace", open).facts["workspaceId"]
}

func (p *consolePage) run(script string) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, chromedp.Evaluate[chromedp.Void](script)))
}

// shoot checks that the screen fits and follows the theme, and with AGENTIC_TEST_SCREENSHOTS saves its pictures in that folder.
func (p *consolePage) shoot(name string) {
	p.t.Helper()
	dir := os.Getenv("AGENTIC_TEST_SCREENSHOTS")
	for _, look := range []struct {
		name, theme string
		width       int64
	}{{"narrow", "light", 390}, {"dark", "dark", 1360}, {"light", "light", 1360}} {
		must(p.t, chromedp.Do(p.ctx, chromedp.EmulateViewport(look.width, 860)))
		theme := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.theme}}}
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, theme)
		must(p.t, err)
		p.until(".frame", false, func(s sight) bool { return s.Fits && (s.Color == "rgb(255, 255, 255)") == (look.theme == "light") })
		if dir != "" {
			picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
			must(p.t, err)
			must(p.t, os.WriteFile(filepath.Join(dir, "console-"+name+"-"+look.name+".png"), picture, 0o644))
		}
	}
}
