package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md and the pinned schemas")

func golden(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || !bytes.Equal(want, got) {
		t.Errorf("%s is stale (%v); run go test ./tools -update\n%s", path, err, diff.Diff(path, want, "generated", got))
	}
}

// Hosts and scripts rely on these names and types, so a change must be deliberate.
func TestSchemasArePinned(t *testing.T) {
	var out bytes.Buffer
	for _, info := range everyTool(t).Tools(Caller{Cards: true}) {
		line, err := json.Marshal(info)
		if err != nil {
			t.Fatal(err)
		}
		out.Write(append(line, '\n'))
	}
	golden(t, "testdata/schemas.jsonl", out.Bytes())
}

func TestDocsAreCurrent(t *testing.T) {
	intro, err := os.ReadFile("testdata/intro.md")
	if err != nil {
		t.Fatal(err)
	}
	s := everyTool(t)
	s.tools = slices.DeleteFunc(s.tools, func(t tool) bool { return t.audience != forModel })
	out := bytes.NewBuffer(intro)
	out.WriteString("\n## Tools by mode\n\n| Tool | Effect | minimal | assistant | full | codex |\n|---|---|---|---|---|---|\n")
	for _, tool := range s.tools {
		fmt.Fprintf(out, "| [`%s`](#%[1]s) | %s |", tool.name, [...]string{"read", "record", "write", "exec"}[tool.effect])
		for _, mode := range []string{"minimal", "assistant", "full", "codex"} {
			out.WriteString(map[bool]string{true: " ✓ |", false: " |"}[slices.Contains(tool.modes, mode)])
		}
		out.WriteString("\n")
	}
	for _, tool := range s.tools {
		first, example, _ := strings.Cut(s.tools.say(tool.description), "\n")
		fmt.Fprintf(out, "\n## %s\n\n%s\n", tool.name, first)
		if example != "" {
			fmt.Fprintf(out, "\n```text\n%s\n```\n", example)
		}
		if node := s.tools.toolNode(tool); len(node.Properties) > 0 {
			out.WriteString("\n| Argument | Type | Notes |\n|---|---|---|\n")
			writeArguments(out, node, "")
		}
	}
	golden(t, "../docs/tools.md", out.Bytes())
}

func writeArguments(out *bytes.Buffer, node schemaNode, prefix string) {
	for _, p := range node.Properties {
		kind, note := cmp.Or(strings.Join(p.Enum, ", "), p.Type), strings.ReplaceAll(p.Description, "|", `\|`)
		if p.Items != nil {
			kind = p.Items.Type + "[]"
		}
		if slices.Contains(node.Required, p.name) {
			note = strings.TrimSpace("Required. " + note)
		}
		fmt.Fprintf(out, "| `%s%s` | %s | %s |\n", prefix, p.name, kind, note)
		if p.Items != nil {
			writeArguments(out, *p.Items, p.name+"[].")
		}
	}
}
