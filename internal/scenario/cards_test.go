package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestCardsFollowTheSettingAndTheHost(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	if names := h.start("AGENTIC_TOOL_MODE=codex").toolNames(); len(names) != 5 {
		t.Errorf("a host without cards is offered %v", names)
	}
	for setting, want := range map[string]string{
		"full":    "apply_patch:change card_diff:[app] card_revert:[app] card_undo:[app] exec_command:command open_workspace:workspace read:file write_stdin:command",
		"changes": "apply_patch card_diff:[app] card_revert:[app] card_undo:[app] exec_command open_workspace:workspace read show_changes:review write_stdin",
		"off":     "apply_patch exec_command open_workspace read write_stdin",
	} {
		server := h.startForCards("AGENTIC_TOOL_MODE=codex", "AGENTIC_WIDGETS="+setting)
		var got []string
		for _, tool := range server.tools {
			ui, _ := tool.Meta["ui"].(map[string]any)
			switch uri := server.cardOf(tool.Name); {
			case uri != "":
				page, err := server.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
				must(t, err)
				if page.Contents[0].MIMEType != "text/html;profile=mcp-app" || tool.Meta["openai/outputTemplate"] != uri {
					t.Errorf("%s is %s, with %v", uri, page.Contents[0].MIMEType, tool.Meta)
				}
				got = append(got, tool.Name+":"+strings.TrimSuffix(strings.TrimPrefix(uri, "ui://agentic/"), ".html"))
			case ui != nil:
				got = append(got, fmt.Sprint(tool.Name, ":", ui["visibility"]))
			default:
				got = append(got, tool.Name)
			}
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %v", setting, got)
		}
	}
}

type cardPage struct {
	Files       []struct{ Path string }
	Lines       []string
	Total, Left int
}

func (p *process) cardPage(arguments args) (page cardPage) {
	p.home.t.Helper()
	must(p.home.t, json.Unmarshal([]byte(p.call("card_diff", arguments).text), &page))
	return page
}

func TestCardPagesAddUp(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	server := h.startForCards()
	server.call("open_workspace", args{"path": "."})
	// JSON makes these characters six times as long.
	h.write("~/long", strings.Repeat("\x01\"\u2028\n", 9000)+strings.Repeat("\x02", 50_000)+"\n")
	id := server.call("bash", args{"command": "cp ~/long .; for i in $(seq 1000 1600); do echo $i >z$i; done"}).facts["undo"]
	var files, lines []string
	for total := 1; len(files) < total; {
		page := server.cardPage(args{"id": id, "offset": len(files)})
		total = page.Total
		for _, file := range page.Files {
			files = append(files, file.Path)
		}
	}
	for left := 1; left > 0; {
		page := server.cardPage(args{"id": id, "file": 1, "offset": len(lines)})
		lines, left = append(lines, page.Lines...), page.Left
	}
	if files = slices.Compact(files); len(files) != 602 || len(lines) != 9002 || !strings.HasSuffix(lines[9001], "[46001 more bytes]") {
		t.Errorf("%d files and %d lines", len(files), len(lines))
	}
	for _, tool := range []string{"card_diff", "card_revert"} {
		for _, file := range []int{-1, 603} {
			if r, err := server.try(t.Context(), tool, args{"id": id, "file": file}); err != nil || r.facts["error"] != "invalid_argument" {
				t.Errorf("%s of file %d: %v, %v", tool, file, r, err)
			}
		}
	}
}

func TestCardsShowNoSecret(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(".env", "A=hunter2\n")
	h.write("id_rsa", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n")
	h.write("moved/.env", "C=hunter2\n")
	server := h.startForCards("AGENTIC_WIDGETS=changes")
	server.call("open_workspace", args{"path": "."})
	server.call("show_changes", nil)
	h.sh("echo B=hunter2 >>.env; echo hunter2 >>id_rsa; mv moved/.env moved/plain")
	id := server.call("show_changes", nil).facts["review"]
	for file := range 4 {
		for _, unchanged := range []int{0, 100} {
			if text := server.call("card_diff", args{"id": id, "file": file, "unchanged": unchanged}).text; strings.Contains(text, "hunter2") {
				t.Errorf("file %d: %s", file, text)
			}
		}
	}
}

func TestThePersonMayRevertBeyondThePlan(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("a.txt", "1\n")
	server := h.startForCards("AGENTIC_STRICT_PVDL=1")
	server.call("open_workspace", args{"path": "."})
	server.call("propose_plan", args{"goal": "Count", "filesToChange": []string{"a.txt"}})
	id := server.call("write", args{"path": "a.txt", "content": "2\n"}).facts["undo"]
	server.call("propose_plan", args{"goal": "Other", "filesToChange": []string{"b.txt"}})
	server.call("card_revert", args{"id": id, "file": 1})

	server.call("propose_plan", args{"goal": "Count", "filesToChange": []string{"a.txt"}})
	if r, err := server.try(t.Context(), "write", args{"path": "a.txt", "content": "3\n"}); err != nil || r.facts["error"] != "stale" || h.read("a.txt") != "1\n" {
		t.Errorf("writing over the revert gave %v, %v", r, err)
	}
	h.sh("agentic undo")
	if h.read("a.txt") != "2\n" {
		t.Error("the revert was not undone")
	}
}
