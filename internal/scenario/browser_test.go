package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A tab is a page in Chromium. The page must define look(selector, reveal), which returns a sight.
type tab struct {
	*home
	ctx context.Context
	// fitsFirst makes every wait last until the page fits, as a card does once it has sized its frame.
	fitsFirst bool
}

// startBrowser returns a tab of a new browser that reaches only loopback, or skips the test.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	browser := os.Getenv("AGENTIC_TEST_CHROMIUM")
	if browser == "" {
		t.Skip("set AGENTIC_TEST_CHROMIUM to Chromium's program; the first run also needs npm and its registry")
	}
	// Clicks reach a frame in another process only after that has painted, which cannot be waited for.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-features", "IsolateSandboxedIframes"), chromedp.Flag("disable-site-isolation-trials", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(patience))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 3*patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { stopTab(); stopBrowser(); stopWaiting() })
	return ctx
}

// evaluate runs a script in the page, with values in the array "given".
func evaluate[T any](p *tab, script string, values ...any) T {
	p.t.Helper()
	given, err := json.Marshal(values)
	must(p.t, err)
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf("(given => %s)(%s)", script, given), chromedp.EvalAwaitPromise))
	must(p.t, err)
	return result
}

// A sight is the visible elements that match a selector, with the middle and colour of the first.
type sight struct {
	Texts    []string `json:"texts"`
	X        float64  `json:"x"`
	Y        float64  `json:"y"`
	Color    string   `json:"color"`
	Fits     bool     `json:"fits"`
	Loading  bool     `json:"loading"` // it is covered, or the answer to a call may yet move it
	Problems []string `json:"problems"`
}

// until waits for a sight that holds. With reveal, the first element is scrolled into view.
func (p *tab) until(selector string, reveal bool, holds func(sight) bool) sight {
	p.t.Helper()
	for start := time.Now(); ; {
		seen := evaluate[sight](p, "look(...given)", selector, reveal)
		if len(seen.Problems) == 0 && (seen.Fits || !p.fitsFirst) && holds(seen) {
			return seen
		}
		if len(seen.Problems) > 0 || time.Since(start) > patience {
			p.t.Fatalf("%s is %.300v\nin the page %.3000q", selector, seen, evaluate[sight](p, "look('body')").Texts)
		}
	}
}

// see waits until the elements' texts, joined by "|", hold each of wanted.
func (p *tab) see(selector string, wanted ...string) {
	p.t.Helper()
	p.until(selector, false, func(s sight) bool {
		return len(s.Texts) > 0 && !slices.ContainsFunc(wanted, func(text string) bool { return !strings.Contains(strings.Join(s.Texts, "|"), text) })
	})
}

func (p *tab) count(selector string, n int) {
	p.t.Helper()
	p.until(selector, false, func(s sight) bool { return len(s.Texts) == n })
}

func (p *tab) press(keys string) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, chromedp.KeyEvent(keys)))
}

// click waits until the element stands still, with nothing over it.
func (p *tab) click(selector string) {
	p.t.Helper()
	var last sight
	p.until(selector, true, func(s sight) bool {
		still := len(s.Texts) > 0 && s.X == last.X && s.Y == last.Y && !s.Loading && !last.Loading
		last = s
		return still
	})
	must(p.t, chromedp.Do(p.ctx, chromedp.MouseClickXY(last.X, last.Y)))
}
