package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

// openWith returns a request in a new workspace with files given as name, content, name, content.
func openWith(t *testing.T, env []string, files ...string) *request {
	t.Helper()
	s, project := newService(t, env...)
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(project, files[0])
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(files[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	id, _ := call(t, s, "open_workspace", map[string]any{"path": project}).Facts["workspaceId"].(string)
	ws, err := s.app.Workspaces.Get(t.Context(), id, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &request{Service: s, toolset: s.tools, ctx: t.Context(), ws: ws}
}

func TestOnlySlowWorkReportsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reports := make(chan string, 10)
		r := &request{call: Call{Progress: func(message string) { reports <- message }}}
		r.whileSlow("quick")()
		stop := r.whileSlow("slow")
		if got := <-reports + <-reports; got != "slowslow" {
			t.Errorf("got %q", got)
		}
		stop()
		select {
		case got := <-reports:
			t.Errorf("%q came after the end", got)
		case <-time.After(time.Hour): // on the bubble's clock
		}
	})
}

// A real workspace takes this path only past 500,000 files.
func TestTaskContextInAWorkspaceTooLargeForAView(t *testing.T) {
	const retry = "def retry(): pass\n"
	r := openWith(t, nil, "net/http/retry.py", retry, "net/tcp/retry.py", retry, "web/retry.py", retry)
	for focus, want := range map[string]string{
		"net": "net", "net/http/retry.py": "net/http", "net/**/*.py": "net", "net/http net/tcp": "net", "net/gone/x.py": "net",
		"": "", "*.py": "", "net web": "",
	} {
		place, folder, err := r.placeInFocus(strings.Fields(focus))
		if want == "" {
			if hint := fault.HintOf(err); fault.CodeOf(err) != fault.TooLarge || !strings.Contains(hint, "focusPaths") || !strings.Contains(hint, "net/, web/") {
				t.Errorf("%q: %v: %s", focus, err, hint)
			}
			continue
		}
		if err != nil {
			t.Fatalf("%q: %v", focus, err)
		}
		found, err := r.rank(place, relevanceQuery("retry", defaultContextTokens))
		if err != nil || folder != want || len(found.Files) == 0 {
			t.Fatalf("%q: %v in %s, %v", focus, found, folder, err)
		}
		for _, file := range found.Files {
			if !strings.HasPrefix(file.Path, want+"/") {
				t.Errorf("%q offers %s", focus, file.Path)
			}
		}
	}
}

func TestALongReportKeepsItsTitleAndItsEnd(t *testing.T) {
	r := openWith(t, nil, "shop/wire.py", "def forward(): pass\n", "shop/invoice.py", "pass\n", "shop/other.py", "pass\n")
	place, err := r.place("")
	if err != nil {
		t.Fatal(err)
	}
	goal := "Invoices are lost\n" + strings.Repeat("INFO waiting\n", maxBody) + `File "/v/shop/wire.py", line 1, in forward`
	found, err := r.rank(place, relevanceQuery(goal, defaultContextTokens))
	reasons := map[string]string{}
	for _, file := range found.Files {
		reasons[file.Path] = file.Reason
	}
	if err != nil || !strings.HasPrefix(reasons["shop/wire.py"], "in the stack trace") || reasons["shop/invoice.py"] != "path has Invoices" {
		t.Errorf("%v, %v", reasons, err)
	}
}

func TestAGlobThatChoosesNothingSaysWhy(t *testing.T) {
	r := openWith(t, []string{"AGENTIC_TOOL_MODE=full"}, "a.py", "import os\n")
	for _, c := range [][4]string{
		{"grep", "include", "py", "such as *.py"},
		{"grep", "include", "../*.py", "cannot lead out"},
		{"glob", "pattern", "../*/a.py", "cannot lead out"},
		{"glob", "pattern", "/etc/*", "starts at the workspace root"},
		{"glob", "pattern", "*.go", "Ignored files"},
	} {
		args := map[string]any{"workspaceId": r.ws.ID, "pattern": "import"}
		args[c[1]] = c[2]
		if got := call(t, r.Service, c[0], args).Text; !strings.Contains(got, c[3]) {
			t.Errorf("%v: %s", c, got)
		}
	}
}
