package scenario

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func (h *home) read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.path(name))
	must(h.t, err)
	return string(data)
}

// expect runs a tool from any goroutine, and marks the test failed if it does not succeed.
func (p *process) expect(tool string, arguments args) result {
	r, err := p.try(p.home.t.Context(), tool, arguments)
	if err != nil || r.isError {
		p.home.t.Errorf("%s %v failed: %v\n%s", tool, arguments, err, r.text)
	}
	return r
}

func TestParallelEditsAllLand(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	const keys = 60
	var before, after string
	for i := range keys {
		before, after = before+fmt.Sprintf("k%02d=0\n", i), after+fmt.Sprintf("k%02d=1\n", i)
	}
	h.write("keys.txt", before)
	h.sh("ln -s keys.txt alias")
	// The third server shares no state, and so no lock, with the others.
	servers := []*process{h.start(), h.start(), h.start("AGENTIC_STATE_DIR=" + h.path("~/other"))}
	var ids []any
	for _, server := range servers {
		ids = append(ids, server.call("open_workspace", args{"path": "."}).facts["workspaceId"])
	}
	var edits sync.WaitGroup
	for i := range keys {
		edits.Go(func() {
			servers[i%3].expect("edit", args{
				"workspaceId": ids[i%3], "path": []string{"keys.txt", "alias"}[i%2],
				"oldText": fmt.Sprintf("k%02d=0", i), "newText": fmt.Sprintf("k%02d=1", i),
			})
		})
	}
	edits.Wait()
	if got := h.read("keys.txt"); got != after {
		t.Errorf("edits were lost:\n%s", got)
	}
}

func TestCancellingEndsTheCommand(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(".gitignore", "*.log\n")
	server := h.start()
	server.call("open_workspace", args{"path": "."})
	ctx, cancel := context.WithCancel(t.Context())
	var call sync.WaitGroup
	call.Go(func() {
		if _, err := server.try(ctx, "bash", args{"command": "echo half >work.txt; sleep 400 & echo $! >pid.log; wait"}); err == nil {
			t.Error("the cancelled call succeeded")
		}
	})
	h.await("[ -s pid.log ]")
	// A running command holds no lock.
	server.call("write", args{"path": "other.txt", "content": "beside\n"})
	cancel()
	call.Wait()
	h.await("! kill -0 $(cat pid.log) 2>/dev/null")
	h.await("agentic log | grep -q cancelled")
	if got := h.sh("agentic undo >/dev/null 2>&1; ls"); got != "other.txt\npid.log\n" {
		t.Errorf("after undoing the command, the folder holds %q", got)
	}
}

func TestShownChangesApplyToACleanCopy(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh(`seq 100 >long.txt; printf 'a\r\nb\r\n' >dos.txt; printf 'ol\xe9\n' >latin.txt; echo old >old.txt; echo x >kind; printf '\0' >blob
		git init -q; git add .; git commit -qm start; git clone -q . ../clean`)
	server := h.start("AGENTIC_WIDGETS=changes")
	server.call("open_workspace", args{"path": "."})
	server.call("bash", args{"command": `seq 100 | sed '/5/d' >long.txt; printf 'a\r\nc' >dos.txt; printf '\xe9\n' >latin.txt; mv old.txt $'new\tné.txt'
		rm kind; ln -s long.txt kind; chmod +x long.txt; : >empty; printf '\0\0' >blob; mkdir -p a/b; echo '-- x' >'a/b/c d'`})
	h.write("~/shown.diff", server.call("show_changes", nil).text)
	if got := h.sh("cd ../clean; git apply ../shown.diff 2>/dev/null; diff -rq -x .git . ../project | cut -d' ' -f2; [ -x long.txt -a -L kind ]"); got != "./blob\n./latin.txt\n" {
		t.Errorf("only what a result cannot carry should differ, but these do:\n%s", got)
	}
}

func TestEightWorktreesMergeBack(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh("seq -f 'line %g.' 0 79 >shared.txt; git init -q; git add .; git commit -qm start")
	servers := []*process{h.start(), h.start()}
	var agents sync.WaitGroup
	for i := range 8 {
		agents.Go(func() {
			server := servers[i%2]
			id := server.expect("open_workspace", args{"path": ".", "mode": "worktree"}).facts["workspaceId"]
			server.expect("edit", args{"workspaceId": id, "path": "shared.txt", "oldText": fmt.Sprintf("line %d.", 10*i), "newText": fmt.Sprint("agent ", i)})
			server.expect("write", args{"workspaceId": id, "path": fmt.Sprint("new/", i), "content": "new\n"})
			server.expect("worktree_merge", args{"workspaceId": id})
			server.expect("close_workspace", args{"workspaceId": id})
		})
	}
	agents.Wait()
	if got := strings.Fields(h.sh("grep -c agent shared.txt; ls new | wc -l; git worktree list | wc -l")); strings.Join(got, " ") != "8 8 1" {
		t.Errorf("edits, new files and work trees: %v", got)
	}
}

func TestNoRootIsExplained(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	project := h.project
	h.project = h.dir
	r, err := h.start().try(t.Context(), "open_workspace", args{"path": project})
	if err != nil || r.facts["error"] != "outside_root" || !strings.Contains(r.text, "AGENTIC_ALLOWED_ROOTS") {
		t.Errorf("a server started in the home gave %v, %v", r, err)
	}
	if _, err := os.Stat(h.path("~/.local")); err == nil {
		t.Error("the state was created before its first use")
	}
}

func TestDiscoverySkipsIgnoredFoldersAndIsBounded(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	for i := range 60 {
		h.write(fmt.Sprintf("p%02d/.gitignore", i), "build/\n")
		h.write(fmt.Sprintf("p%02d/AGENTS.md", i), "Rules.\n")
		h.write(fmt.Sprintf("p%02d/build/AGENTS.md", i), "Generated.\n")
	}
	text := h.start().call("open_workspace", args{"path": "."}).text
	if strings.Contains(text, "build/") || strings.Count(text, "AGENTS.md") != 50 || !strings.Contains(text, "10 more are not listed") {
		t.Error(text)
	}
}
