package server

import (
	"log/slog"
	"strings"
	"testing"
)

func TestHostsThatRenderCards(t *testing.T) {
	const declared = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	for _, c := range []struct{ capabilities, client, meta, want string }{
		{"{}", "t", `"_meta":{}`, "cards=false"},
		{`{"extensions":{"other":{}}}`, "codex-mcp-client", `"_meta":{"other":1}`, "cards=false"},
		{declared, "t", `"_meta":{}`, "cards=true"},
		{"{}", "openai-mcp", `"_meta":{}`, "cards=true"},
		{"{}", "ChatGPT", `"_meta":{}`, "cards=true"},
		{"{}", "t", `"_meta":{"openai/session":"s"}`, "cards=true"},
		{"{}", "t", meta(firstStateless, declared), "cards=true"},
	} {
		withHost(t, false, func(h *host) {
			h.ask(request(0, "initialize", `"protocolVersion":"2025-11-25","capabilities":`+c.capabilities+`,"clientInfo":{"name":"`+c.client+`"}`), "Be brief.")
			h.ask(call(1, "caller", c.meta), c.want, `"card":1`)
		})
	}
}

func TestRawResultsPassUnchanged(t *testing.T) {
	const raw = `{"z":1234567890123456789012,"content":[{"type":"new","n":1.10}],"_meta":{"a":1}}`
	withHost(t, false, func(h *host) {
		h.start()
		h.ask(call(1, "raw", `"arguments":`+raw), `"result":`+raw+"}")
		typed := meta(firstStateless, "{}")
		h.ask(call(1, "raw", `"arguments":`+raw, typed), `"result":{"resultType":"complete",`+raw[1:]+"}")
		h.ask(call(1, "raw", `"arguments":{ }`, typed), `"result":{"resultType":"complete"}`)
		h.ask(call(1, "raw", `"arguments":{"a":1,"resultType":"complete"}`, typed), `"result":{"a":1,"resultType":"complete"}`)
		h.ask(call(1, "raw", "\"arguments\":{\r\"a\": 1}"), `"result":{"a":1}`)
		h.ask(call(1, "raw", `"arguments":[1]`, typed), "its text")
	})
}

func TestResourcesAndPrompts(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		h.ask(request(1, "tools/list", ""), `"_meta":{"card":"ui://card"}`)
		h.ask(request(1, "resources/list", ""), `"uri":"ui://card"`, `"name":"Card"`)
		h.ask(request(1, "resources/read", `"uri":"ui://card"`), `"mimeType":"text/html"`, `"_meta":{"ui":"framed"}`, `"text":"`)
		h.ask(request(1, "resources/read", `"uri":"ui://none"`), `"code":-32602`, `"uri":"ui://none"`)
		h.ask(request(1, "resources/templates/list", ""), `"resourceTemplates":[]`)
		h.ask(request(1, "prompts/list", meta(firstStateless, "{}")), `"prompts":[]`, `"resultType":"complete"`)
	})
}

func TestNamed(t *testing.T) {
	for name, want := range map[string]string{"": `"name":"agentic"`, "hub": `"name":"hub"`} {
		var out strings.Builder
		in := strings.NewReader(request(1, "initialize", `"protocolVersion":"2025-11-25"`))
		if err := New(&catalogue{}, "1", slog.New(slog.DiscardHandler)).Named(name).ServeStdio(t.Context(), in, &out); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("got %s, %v, want %s", &out, err, want)
		}
	}
}
