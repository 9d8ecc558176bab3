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

	_ "modernc.org/sqlite"
)

// installFormat1 gives the home the committed state of format 1, as if it had been
// written for its project today. Neither that state nor this function may change.
func installFormat1(t *testing.T, h *home) {
	dir := h.path("~/.local/share/agentic")
	must(t, errors.Join(os.CopyFS(dir, os.DirFS("testdata/format1")), os.Mkdir(filepath.Join(dir, "stores"), 0o700)))
	name := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(h.project), h.project))
	store := filepath.Join(dir, "stores", fmt.Sprintf("project-%x.git", name[:6]))
	must(t, errors.Join(os.Rename(filepath.Join(dir, "store"), store), os.Mkdir(filepath.Join(store, "incoming"), 0o700)))

	db, err := sql.Open("sqlite", filepath.Join(dir, "state.db"))
	must(t, err)
	for _, change := range []string{
		`UPDATE workspaces SET root = ?1, folder = ?1, project = ?1, used = ?2`,
		`UPDATE checkpoints SET folder = ?1, project = ?1, ended = ended + ?2 - (SELECT max(at) FROM calls)`,
		`UPDATE spares SET project = ?1 WHERE ?2`,
		`UPDATE calls SET folder = ?1, at = ?2`,
	} {
		_, err := db.Exec(change, h.project, time.Now().UnixNano())
		must(t, err)
	}
	must(t, db.Close())
}

func tablesOf(t *testing.T, h *home) (tables string) {
	db, err := sql.Open("sqlite", h.path("~/.local/share/agentic/state.db"))
	must(t, err)
	defer db.Close()
	must(t, db.QueryRow(`SELECT group_concat(sql, char(10)) FROM (SELECT sql FROM sqlite_schema ORDER BY name)`).Scan(&tables))
	return tables
}

// Every release must keep this test passing.
func TestAStateOfFormat1Opens(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	installFormat1(t, h)
	server := h.start("AGENTIC_STRICT_PVDL=1", "AGENTIC_BOARD=1", "AGENTIC_WIDGETS=changes")
	h.workspace.Store(server.call("list_workspaces", nil).facts["workspaces"].([]any)[0].(map[string]any)["workspaceId"])
	ids := map[any]string{}
	for _, c := range server.call("checkpoint_list", nil).facts["checkpoints"].([]any) {
		ids[c.(map[string]any)["description"]] = c.(map[string]any)["id"].(string)
	}

	h.sh("agentic checkpoints restore " + ids["loose"])
	if got := h.sh(`cat link sub/%b; find run.sh -perm 700; ls -d empty`); got != "two\r\nb\nrun.sh\nempty\n" {
		t.Errorf("restored %q", got)
	}
	if text := server.call("show_changes", args{"since": "open"}).text; !strings.Contains(text, "-one\r\n+two\r\n") {
		t.Errorf("the starting point gave:\n%s", text)
	}
	// The stored plan allows this one file.
	server.call("checkpoint_restore", args{"id": ids["packed"]})
	if h.read("a.txt") != "one\r\n" {
		t.Errorf("restored %q", h.read("a.txt"))
	}
	h.sh(`agentic log | grep -q 'Count on'; agentic board | grep -q 'Count on'; agentic token list | grep -q dashboard
		agentic gc; git --git-dir ~/.local/share/agentic/stores/project-*.git fsck --strict`)

	fresh := newHome(t)
	fresh.start().call("open_workspace", args{"path": "."})
	if old, current := tablesOf(t, h), tablesOf(t, fresh); old != current {
		t.Errorf("the tables changed without a migration:\n%s\n\nwant:\n%s", old, current)
	}
}
