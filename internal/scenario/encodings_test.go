package scenario

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
)

func TestFilesSavedOnWindowsReadTheSame(t *testing.T) {
	t.Parallel()
	wide := func(order binary.AppendByteOrder) func(string) string {
		return func(text string) string {
			var raw []byte
			for _, r := range "\ufeff" + text {
				raw = order.AppendUint16(raw, uint16(r))
			}
			return string(raw)
		}
	}
	for name, encode := range map[string]func(string) string{
		"CRLF": strings.Clone, "BOM": func(text string) string { return "\ufeff" + text },
		"UTF-16LE": wide(binary.LittleEndian), "UTF-16BE": wide(binary.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			for file, text := range map[string]string{
				".gitignore":                   "*.local\n",
				".worktreeinclude":             "*.local  \n# Not these:\n!big.local\ndraft.txt\n",
				"AGENTS.md":                    "Be brief.\nSay olé.\n",
				".agents/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships it\n---\nGo.\n",
				"Claude.md":                    "Follow @notes.md\n",
				"notes.md":                     "Use tabs.\n",
				".cursor/rules/go.MDC":         "---\nGlobs: *.go\nDescription: Café rules\n---\nVet it.\n",
				"package.json":                 "{\"scripts\":\n{\"test\": \"vitest\"}}\n",
			} {
				h.write(file, encode(strings.ReplaceAll(text, "\n", "\r\n")))
			}
			h.sh("git init -q; git add .; git commit -qm start; touch né.local big.local draft.txt")
			h.write(".env", encode("API_TOKEN=4eC39HqLyjWDarjtT1zdp7dc\r\n"))
			server := h.start("AGENTIC_TOOL_MODE=full")
			server.call("open_workspace", args{"path": "."})
			if got := server.call("ls", nil).text; !strings.Contains(got, "Ignored: big.local, né.local") {
				t.Errorf("the ignore file leaves:\n%s", got)
			}
			if got := server.call("bash", args{"command": "cat .env"}).text; !strings.Contains(got, "API_TOKEN=***") {
				t.Errorf("the env file shows as:\n%s", got)
			}
			opened := server.call("open_workspace", args{"path": ".", "mode": "worktree"})
			told := opened.text + server.call("workspace_summary", nil).text
			for _, want := range []string{"Be brief.\nSay olé.", "ship: Ships it (", "npm test", "Use tabs.", "for *.go (Café rules)"} {
				if !strings.Contains(told, want) {
					t.Errorf("%q is not in:\n%s", want, told)
				}
			}
			if got := h.sh(fmt.Sprintf("ls %q", opened.facts["root"])); got != "AGENTS.md\nClaude.md\nnotes.md\nné.local\npackage.json\n" {
				t.Errorf("the worktree holds %q", got)
			}
		})
	}
}
