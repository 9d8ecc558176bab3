package scenario

import (
	"crypto/sha1"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// installFormat2 gives the home the committed state of format 2, with its project and worktree, as if all that
// had been written there today. It returns the state's token. Neither that state nor this function may change.
func installFormat2(t *testing.T, h *home) (token string) {
	dir := h.path("~/.local/share/agentic")
	must(t, errors.Join(os.CopyFS(dir, os.DirFS("testdata/format2")), os.Mkdir(filepath.Join(dir, "stores"), 0o700)))
	name := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(h.project), h.project))
	store := filepath.Join(dir, "stores", fmt.Sprintf("project-%x.git", name[:6]))
	must(t, errors.Join(os.Rename(filepath.Join(dir, "store"), store), os.Mkdir(filepath.Join(store, "incoming"), 0o700)))

	db, err := sql.Open("sqlite", filepath.Join(dir, "state.db"))
	must(t, err)
	var written int64
	must(t, db.QueryRow(`SELECT max(at) FROM log`).Scan(&written))
	shift := time.Now().Add(-time.Minute).UnixNano() - written
	for table, columns := range map[string]struct{ paths, times string }{
		"workspaces": {"root folder project source", "opened used"}, "history": {"folder project", "created ended"},
		"log": {"folder", "at"}, "spares": {"project", ""}, "identities": {"project", ""}, "chats": {"dir folder project", "seen"},
		"questions": {"dir", "asked"}, "marks": {"", "at"}, "merges": {"", "at"}, "transfers": {"", "at"},
		"board_agents": {"", "seen"}, "board_tasks": {"", "changed"},
	} {
		for column := range strings.FieldsSeq(columns.paths) {
			_, err := db.Exec(fmt.Sprintf(`UPDATE %s SET %[2]s = replace(%[2]s, '/home/ada', ?)`, table, column), h.dir)
			must(t, err)
		}
		for column := range strings.FieldsSeq(columns.times) {
			_, err := db.Exec(fmt.Sprintf(`UPDATE %s SET %[2]s = %[2]s + ?`, table, column), shift)
			must(t, err)
		}
	}
	var worktree string
	must(t, errors.Join(db.QueryRow(`SELECT root FROM workspaces WHERE source != ''`).Scan(&worktree), db.Close()))

	h.sh(fmt.Sprintf(`git init -q; printf 'one\r\n' >a.txt; seq 3 >b.txt; echo .env >.gitignore; git add .; git commit -qm start
		git branch side; git worktree add -q --detach %[1]q; printf '1\n2\nthree\n' | tee b.txt >%[1]q/b.txt; echo KEY=old >%[1]q/.env
		printf 'two\r\n' >a.txt; echo KEY=new >.env; echo true >run.sh; chmod 700 run.sh`, worktree))
	return h.read("~/.local/share/agentic/token")
}

// Every release must keep this test passing.
func TestAStateOfFormat2Opens(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	token := installFormat2(t, h)
	wantText(t, h.sh("agentic log"), "Add a script", "Count on", "branch side created")
	wantText(t, h.sh("agentic approve; agentic board"), "| git push --force ./nowhere main", "Count on")
	if reply := h.serve().fetch(token, "/mcp/tools", nil); len(reply.Tools) == 0 {
		t.Errorf("the token gave %d", reply.status)
	}

	server := h.start("AGENTIC_STRICT_PVDL=1", "AGENTIC_TOOL_MODE=full", "AGENTIC_WIDGETS=changes")
	ids := map[any]any{}
	for _, w := range server.call("list_workspaces", nil).facts["workspaces"].([]any) {
		ids[objectOf(w)["mode"]] = objectOf(w)["workspaceId"]
	}
	h.workspace.Store(ids["checkout"])
	for _, c := range server.call("checkpoint_list", nil).facts["checkpoints"].([]any) {
		ids[objectOf(c)["description"]] = objectOf(c)["id"]
	}
	h.requirePart(server.call("show_changes", args{"since": "open"}).text, "-one\r\n+two\r\n")
	h.requirePart(server.refused("write", args{"path": "other", "content": "x"}, "outside_plan"), "a.txt")

	// The steps are a host's own, a command that moved a branch and a kept file, an edit, a merge and the loss of a large file.
	h.sh("for step in 1 2 3 4 5; do agentic undo; done")
	h.requireText(h.sh("ls; cat a.txt b.txt .env; git branch; wc -c <large | tr -d ' '"), "a.txt\nb.txt\nlarge\none\r\n1\n2\n3\nKEY=old\n* main\n5000000\n")
	server.call("propose_plan", args{"workspaceId": ids["worktree"], "goal": "Merge again", "filesToChange": []string{"b.txt"}})
	server.call("worktree_merge", args{"workspaceId": ids["worktree"]})
	h.requireFile("b.txt", "1\n2\nthree\n")

	h.sh(fmt.Sprint("agentic gc; agentic checkpoints restore ", ids["loose"]))
	h.requireText(h.sh("cat a.txt; find run.sh -perm 700"), "two\r\nrun.sh\n")
	h.sh(fmt.Sprint("agentic checkpoints restore ", ids["packed"]))
	h.requireText(h.sh("cat a.txt; ls; git --git-dir ~/.local/share/agentic/stores/project-*.git fsck --strict --no-dangling"), "one\r\na.txt\nb.txt\nlarge\n")

	fresh := newHome(t)
	fresh.start().call("open_workspace", args{"path": "."})
	if old, current := tablesOf(t, h), tablesOf(t, fresh); old != current {
		t.Errorf("the tables changed without a migration:\n%s\n\nwant:\n%s", old, current)
	}
}
