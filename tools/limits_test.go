package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/portable"
)

// opencode splits a result at each line feed, and drops what follows the 2,000th part.
func TestResultsStayUnder2000LinesAndSayHowToGoOn(t *testing.T) {
	s, project := newService(t, "AGENTIC_TOOL_MODE=full", "AGENTIC_WIDGETS=changes")
	write := func(name, text string) {
		t.Helper()
		name = filepath.Join(project, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	short := strings.Repeat("x\n", 5000)
	write("AGENTS.md", short)
	write("CLAUDE.md", "y\n"+short)
	write("a.md", strings.Repeat("# h\n", 3000))
	write("sparse.txt", strings.Repeat("z\n\n\n\n\n", 2000))
	var id any
	check := func(name string, args map[string]any, want string) {
		t.Helper()
		args["workspaceId"] = id
		r := call(t, s, name, args)
		if lines := strings.Count(r.Text, "\n") + 1; r.IsError || lines >= 2000 || !strings.Contains(r.Text, want) || strings.Contains(r.Text, "Ask for less") {
			t.Errorf("%s gave %d lines, without %q or cut blindly:\n%.400s\n…\n%s", name, lines, want, r.Text, r.Text[max(0, len(r.Text)-300):])
		}
		if name == "open_workspace" {
			id = r.Facts["workspaceId"]
		}
	}
	check("open_workspace", map[string]any{"path": project}, "Read the rest of CLAUDE.md, from startLine")
	for i := range 120 {
		write(fmt.Sprintf(".claude/rules/always%03d.md", i), fmt.Sprintln(i)+short)
		write(fmt.Sprintf(".cursor/rules/%03d.mdc", i), fmt.Sprintf("---\nglobs: *.%d\n---\nText.", i))
		write(fmt.Sprintf(".claude/skills/%03d/SKILL.md", i), "---\ndescription: "+strings.Repeat("word ", 100)+"\n---\n")
	}
	check("open_workspace", map[string]any{"path": project}, "[32 more are not listed, from .claude/rules/always088.md on.]")
	for i := range 2500 {
		write(fmt.Sprintf("d/%d", i), "q\n")
	}
	check("read", map[string]any{"path": "AGENTS.md"}, "continue with startLine 1901")
	check("read", map[string]any{"path": "AGENTS.md", "endLine": 4000}, "continue with startLine 1901")
	check("read", map[string]any{"path": "d", "limit": 4000}, "continue with startLine 1901")
	check("read", map[string]any{"path": "a.md", "outline": true}, "continue with startLine 1901")
	check("read_many", map[string]any{"paths": []string{"AGENTS.md", "missing", "CLAUDE.md"}}, "continue with startLine")
	check("grep", map[string]any{"pattern": "x", "limit": 4000}, "continue with offset")
	check("grep", map[string]any{"pattern": "q", "limit": 4000}, "continue with offset")
	check("grep", map[string]any{"pattern": "z", "limit": 4000, "context": 1}, "continue with offset")
	check("glob", map[string]any{"pattern": "d/*", "limit": 4000}, "continue with offset 1900")
	check("ls", map[string]any{"path": "d", "limit": 4000}, "continue with offset 1900")
	check("edit_dry_run", map[string]any{"path": "AGENTS.md", "oldText": short, "newText": "w\n"}, "The diff goes on")
	check("show_changes", map[string]any{}, "for the whole diff")
	check("bash", map[string]any{"command": `printf '%s\n' {1..3000}`}, "\n2999\n3000\n")
	last := 300000
	if portable.UnderWine() { // bash writes each line by itself, which is slow there
		last = 30000
	}
	check("bash", map[string]any{"command": fmt.Sprintf(`printf '%%s\n' {1..%d}`, last)}, fmt.Sprintf("\n%d\n%d\n", last-1, last))
}

func TestWhatIsStillTooLongKeepsBothEnds(t *testing.T) {
	for _, filler := range []string{strings.Repeat("\n", 1997), strings.Repeat("a\n", 9000), strings.Repeat("語", maxResult)} {
		text := cutMiddle("start\n"+filler+"\nend", maxResultLines)
		if len(text) > maxResult || strings.Count(text, "\n")+1 >= 2000 || !strings.HasPrefix(text, "start\n") || !strings.HasSuffix(text, "\nend") {
			t.Errorf("%d bytes in %d lines", len(text), strings.Count(text, "\n")+1)
		}
	}
}
