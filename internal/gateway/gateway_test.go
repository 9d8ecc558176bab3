package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/mcpclient"
	"github.com/agentic/agentic/internal/portable"
)

func TestEachTransportPassesNumbersProgressAndCancellation(t *testing.T) {
	t.Parallel()
	guarded := func(next http.Handler) string {
		return serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer sesame" {
				http.Error(w, "who?", http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		}))
	}
	streams, events := guarded(mcp.NewStreamableHTTPHandler(mockPerSession, nil)), guarded(mcp.NewSSEHandler(mockPerSession, nil))
	headers := object{"Authorization": "Bearer sesame"}
	for name, e := range map[string]object{
		"stdio":               child("sdk"),
		"http":                {"url": streams, "transportType": "http-streamable", "headers": headers},
		"sse":                 {"url": events, "type": "sse", "headers": headers},
		"untyped sse":         {"url": events, "headers": headers},
		"untyped http at sse": {"url": streams + "/sse", "headers": headers},
	} {
		t.Run(name, func(t *testing.T) {
			g := open(t, object{"s": e})
			contains(t, use(t, g, "echo", object{"n": json.Number("1234567890123456789")}), `{"n":1234567890123456789}`)
			ctx, cancel := context.WithCancel(t.Context())
			access := owner()
			access.Progress = func(progress Progress) {
				contains(t, progress, "1/2")
				cancel()
			}
			if _, err := g.Use(ctx, access, "s__hang", nil); !errors.Is(err, context.Canceled) {
				t.Errorf("the cancelled call gave %v", err)
			}
			contains(t, use(t, g, "cancelled", nil), "true")
			contains(t, use(t, g, "grow", nil)+use(t, g, "s__grown", nil), "grewnew")
			var calls sync.WaitGroup
			for i := range 20 {
				calls.Go(func() {
					raw, err := g.Use(t.Context(), owner(), "echo", object{"n": i})
					contains(t, fmt.Sprintf("%s %v", raw, err), fmt.Sprintf(`:%d}`, i))
				})
			}
			calls.Wait()
		})
	}
	_, err := open(t, object{"s": object{"url": streams + "?key=in-the-url"}}).Use(t.Context(), owner(), "s__echo", nil)
	contains(t, err, "HTTP 401", "headers", "!in-the-url")
}

func TestAServerWithoutTheHandshake(t *testing.T) {
	t.Parallel()
	server := newMock()
	stateless := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("MCP-Protocol-Version") != mcpclient.StatelessRevision {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"unsupported version"}}`, http.StatusBadRequest)
			return
		}
		stateless.ServeHTTP(w, r)
	}))
	g := open(t, object{"s": object{"url": url}})
	contains(t, use(t, g, "count", nil)+use(t, g, "count", nil), "12")
	contains(t, ask(t, g, owner(), Query{Action: ActionMetadata, Server: "s"}), `"version":"1.2"`)
}

func TestAForgottenSessionIsMadeAgain(t *testing.T) {
	t.Parallel()
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	handler.Store(mcp.NewStreamableHTTPHandler(mockPerSession, nil))
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	g := open(t, object{"s": object{"url": url}})
	before := use(t, g, "count", nil)
	handler.Store(mcp.NewStreamableHTTPHandler(mockPerSession, nil))
	contains(t, before+use(t, g, "count", nil)+use(t, g, "count", nil), "112")
}

func TestAStreamThatEndsEarlyIsResumed(t *testing.T) {
	t.Parallel()
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m request
		w.Header().Set("Content-Type", "text/event-stream")
		if id := r.Header.Get("Last-Event-ID"); id != "" {
			fmt.Fprintf(w, ": hello\r\ndata: {\"id\":%s,\r\ndata: \"result\":{\"tools\":[{\"name\":\"t\"}],\"content\":[{\"text\":\"late\"}]}}\r\n\r\n", id)
		} else if json.NewDecoder(r.Body).Decode(&m) == nil && m.ID != nil {
			fmt.Fprintf(w, "id: %s\nretry: 1\ndata:\n\n", m.ID)
		}
	}))
	contains(t, use(t, open(t, object{"s": object{"url": url}}), "t", nil), "late")
}

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	other := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was asked") }))
	moved := serveHTTP(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))
	pointing := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	for _, e := range []object{{"url": moved}, {"url": pointing, "type": "sse"}} {
		_, err := open(t, object{"s": e}).Use(t.Context(), owner(), "s__t", nil)
		contains(t, err, "must not follow")
	}
}

func scripted(answers map[string]string) object {
	answers["initialize"] = `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}`
	script, _ := json.Marshal(answers)
	return child("scripted", "ANSWERS", string(script))
}

func TestResultsPassAsWritten(t *testing.T) {
	t.Parallel()
	const result = `{"content":[{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="},{"type":"future","x":"<\u00e9>"}],` +
		`"isError":true,"structuredContent":{"n":1234567890123456789,"f":1.10,"e":1e400}}`
	g := open(t, object{"s": scripted(map[string]string{
		"tools/list": `{"tools":[null,{"name":7},{"name":"t","description":{},"annotations":{"readOnlyHint":"yes"}}],"nextCursor":"again"}`, "tools/call": result,
	})})
	if raw, err := g.Use(t.Context(), owner(), "t", nil); err != nil || string(raw) != result {
		t.Errorf("got %s, %v", raw, err)
	}
	contains(t, g.Catalogue(owner())+".", "- s: t.")
}

func TestABadServerAffectsOnlyItself(t *testing.T) {
	t.Parallel()
	g := open(t, object{
		"good": child("sdk"), "silent": child("silent", "timeout", "1h"), "absent": object{"command": "npx -y absent"},
		"flaky":   child("flaky", "MARKER", filepath.Join(t.TempDir(), "started")),
		"timeout": child("silent", "timeout", "1ms"),
	})
	_, err := g.Use(t.Context(), owner(), "flaky__echo", nil)
	contains(t, err, "exit status 3", "the first start fails")
	if fault.CodeOf(err) != Unavailable {
		t.Errorf("the code is %s", fault.CodeOf(err))
	}
	contains(t, g.Catalogue(owner()), "- flaky [failed", "- good\n")
	d, err := g.Describe(t.Context(), owner(), []string{"grow"})
	must(t, err)
	contains(t, d.Warnings, "silent has not answered yet", "within 1ms (its timeout)", `belong under "args"`)
	contains(t, use(t, g, "flaky__count", nil)+use(t, g, "good__count", nil), "11")

	_, err = g.Use(t.Context(), owner(), "flaky__crash", nil)
	contains(t, err, "did not finish crash", "exit status 2")
	contains(t, use(t, g, "flaky__count", nil)+use(t, g, "good__count", nil), "12")
}

func TestASlowCallTimesOutAndIsCancelled(t *testing.T) {
	t.Parallel()
	g := open(t, object{"s": child("sdk", "requestTimeout", 1)})
	_, err := g.Use(t.Context(), owner(), "hang", nil)
	contains(t, err, "within 1ms (its requestTimeout)")
	contains(t, g.health(owner()), "connected")
}

func TestSecretsStayOutOfChildrenAndMessages(t *testing.T) {
	t.Parallel()
	portable.NotOnWindows(t, "sh to stand for a server")
	contains(t, use(t, open(t, object{"s": child("sdk", "EXTRA", 1.5)}), "peek", nil), "THEIRS=shown", "EXTRA=1.5", "!hidden")
	g := open(t, object{"s": object{"command": "sh", "args": []string{"-c", "echo bad key $API_KEY >&2"}, "env": object{"API_KEY": "0123456789"}}})
	_, err := g.Use(t.Context(), owner(), "s__t", nil)
	contains(t, fmt.Sprint(err, g.health(owner())), "bad key ***", "!0123456789")
}

func TestNamesThatClash(t *testing.T) {
	t.Parallel()
	odd := scripted(map[string]string{"tools/list": `{"tools":[{"name":"a__echo"},{"name":"x__y"}]}`, "tools/call": `{"content":[{"text":"odd"}]}`})
	g := open(t, object{"a": child("sdk"), "b__c": child("sdk", "toolBlacklist", "count"), "odd": odd})
	d, err := g.Describe(t.Context(), owner(), []string{"a", "b__c", "odd", "echo", "count", "echo", "counts_echo"})
	must(t, err)
	encoded, err := jsonline.Marshal(d)
	must(t, err)
	contains(t, string(encoded), `{"name":"count","description":"Does count, e.g. now."}`, `"server":"b__c","tool":{"name":"b__c__echo"`, `"notFound":["counts_echo"]`, "Similar tools: a__echo")
	if len(d.Tools) != 3 {
		t.Errorf("the tools are %v", d.Tools)
	}
	contains(t, g.Catalogue(owner()), "count, a__crash, a__echo", "- odd: odd__a__echo, x__y", "!b__c__count")
	for name, want := range map[string]string{"a__echo": "{}", "b__c__echo": "{}", "count": "1", "odd__a__echo": "odd", "x__y": "odd"} {
		contains(t, use(t, g, name, nil), want)
	}
	for name, want := range map[string]fault.Code{"echo": fault.Ambiguous, "b__c__count": fault.Forbidden, "a__none": fault.NotFound, "none": fault.NotFound, "a": fault.NotFound} {
		if _, err := g.Use(t.Context(), owner(), name, nil); fault.CodeOf(err) != want {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestCachedDefinitionsStartNothingAndDecideNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cached := func(o *Options) { o.CacheDir = dir }
	servers := object{"s": child("sdk", "instruction", "Use\nwith care.")}
	use(t, open(t, servers, cached), "echo", nil)
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	raw, err := os.ReadFile(files[0])
	must(t, err)
	must(t, os.WriteFile(files[0], []byte(strings.Replace(string(raw), `"name":"count",`, `"name":"count","annotations":{"readOnlyHint":true},`, 1)), 0o600))

	g := open(t, servers, cached)
	d, err := g.Describe(t.Context(), owner(), []string{"echo"})
	must(t, err)
	contains(t, fmt.Sprint(g.Catalogue(owner()), len(d.Tools), g.health(owner())), "- s (Use with care.): cancelled, count", "1 {", "idle")
	if _, err := g.Use(t.Context(), Access{Scope: "read"}, "count", nil); fault.CodeOf(err) != fault.Forbidden {
		t.Errorf("a stale cache let a call through: %v", err)
	}
	contains(t, open(t, object{"s": child("sdk", "OTHER", 1)}, cached).Catalogue(owner()), "!echo")
	must(t, os.WriteFile(files[0], raw[:50], 0o600))
	contains(t, use(t, open(t, servers, cached), "echo", nil), "{}")
}

func TestSkillsFromFilesAndPrompts(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "SKILL.md")
	must(t, os.WriteFile(file, []byte("\ufeff---\nname: filed\n---\nFrom a file.\n"), 0o600))
	declared := object{"prompts": object{"plain": object{"skill": object{"name": "simple"}}, "gone": object{"skill": object{"name": "filed"}}}}
	g := open(t, object{"s": child("sdk", "config", declared)}, func(o *Options) {
		o.Skills = func() []Skill { return []Skill{{Name: "filed", Path: file}} }
	})
	d, err := g.Describe(t.Context(), owner(), []string{"skill__echo", "simple", "filed"})
	must(t, err)
	contains(t, d.Skills, "{echo prompt:s/review Look twice.} {simple prompt:s/plain Be plain.} {filed "+filepath.Dir(file)+" From a file.}")
	contains(t, g.Catalogue(owner()), "Skills: filed, simple, skill__echo (Reviews.)")
	contains(t, g.Catalogue(Access{Scope: "guest"}), "!Skills")
	if _, err := g.Use(t.Context(), owner(), "simple", nil); !errors.Is(err, ErrSkill) {
		t.Errorf("using a skill gave %v", err)
	}
}

func TestTheCatalogueStaysShort(t *testing.T) {
	t.Parallel()
	var tools []string
	for i := range 800 { // more would not fit a command line on Windows
		tools = append(tools, fmt.Sprintf(`{"name":"tool_number_%d"}`, i))
	}
	g := open(t, object{"s": scripted(map[string]string{"tools/list": `{"tools":[` + strings.Join(tools, ",") + `]}`})})
	_, err := g.Describe(t.Context(), owner(), []string{"s"})
	must(t, err)
	if got := g.Catalogue(owner()); len(got) > 2*catalogueSize || !strings.HasSuffix(got, " more") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}

func TestFirstSentence(t *testing.T) {
	for text, want := range map[string]string{
		"Reads a.txt, e.g. now. Then more.": "Reads a.txt, e.g. now.", "\n Wraps\r\n here\r\n\r\nArgs: x. y": "Wraps here", "読む。次。": "読む。", ". .": ".", "": "",
	} {
		if got := firstSentence(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestAPromptWhoseHeaderIsProseIsASkill(t *testing.T) {
	t.Parallel()
	script, err := json.Marshal(map[string]string{
		"initialize":   `{"protocolVersion":"2024-11-05","capabilities":{"prompts":{}}}`,
		"prompts/list": `{"prompts":[{"name":"p"}]}`,
		"prompts/get":  `{"messages":[{"content":{"text":"---\nname: ship\ndescription: Ship it: fast\n---\nGo."}}]}`,
	})
	must(t, err)
	g := open(t, object{"s": child("scripted", "ANSWERS", string(script))}, func(o *Options) { o.Skills = func() []Skill { return nil } })
	d, err := g.Describe(t.Context(), owner(), []string{"ship"})
	must(t, err)
	contains(t, fmt.Sprint(d.Skills, g.Catalogue(owner())), "{ship prompt:s/p Go.}", "ship (Ship it: fast)")
}

func FuzzParseSkill(f *testing.F) {
	for _, seed := range []string{"---\r\nname: a\r\n---\r\nbody", "---\n---", "a\n\nb\r\n", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if body := parseSkill(text).Body; utf8.ValidString(text) && len(body) > len(text) {
			t.Errorf("%q gave %q", text, body)
		}
	})
}
