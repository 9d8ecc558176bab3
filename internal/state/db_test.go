package state

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// get unwraps the answer to a query that is not expected to fail.
func get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func openAt(t *testing.T, dir string) *DB {
	db := New(dir)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func at(seconds int64) time.Time { return time.Unix(seconds, 0) }

func TestOddPathsAndText(t *testing.T) {
	t.Chdir(t.TempDir())
	dirs := []string{"relative", filepath.Join(t.TempDir(), "a b#%41", "é")}
	if !portable.Windows {
		dirs = append(dirs, filepath.Join(t.TempDir(), "a?mode=ro", "\n"))
	}
	if runtime.GOOS == "linux" {
		dirs = append(dirs, filepath.Join(t.TempDir(), "\xff"))
	}
	for _, dir := range dirs {
		db := openAt(t, dir)
		equal(t, db.Exists(), false)
		call := Call{Folder: "/\xff'", Workspace: "007", At: at(1), Tool: "1e3", Summary: "\xfe\n", Changed: "a\x00b\x00\xff"}
		must(t, errors.Join(db.LogCall(call), db.Close()))
		equal(t, get(db.Calls(call.Folder, "", 5)), []Call{call})
		equal(t, get(db.Calls("/\xfe'", "", 5)), nil)
		if portable.Windows { // it has no Unix modes
			continue
		}
		equal(t, get(os.Stat(dir)).Mode().Perm(), 0o700)
		for _, name := range []string{"state.db", "state.db-wal"} {
			equal(t, get(os.Stat(filepath.Join(dir, name))).Mode().Perm(), 0o600)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	running := openAt(t, dir)
	must(t, running.Sync())
	must(t, openAt(t, dir).exec("PRAGMA user_version=99"))
	// A process from before the upgrade must not turn the version back.
	must(t, running.Sync())
	_, err := openAt(t, dir).Workspaces()
	if fault.CodeOf(err) != fault.Unsupported || !strings.Contains(fault.Explain(err), "format 99") {
		t.Fatalf("got %v", err)
	}
}

func TestAnUnusableFileSaysWhatToDo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "state.db")
	must(t, os.WriteFile(file, []byte(strings.Repeat("not a database", 100)), 0o600))
	for _, dir := range []string{file, filepath.Dir(file)} {
		if _, err := openAt(t, dir).Workspaces(); fault.CodeOf(err) != fault.IO || !strings.Contains(fault.HintOf(err), "AGENTIC_STATE_DIR") {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestAFullDiskHasItsCode(t *testing.T) {
	db := openAt(t, t.TempDir())
	must(t, db.exec("PRAGMA max_page_count=1"))
	equal(t, fault.CodeOf(db.LogCall(Call{Summary: strings.Repeat("x", 1<<20)})), fault.DiskFull)
}

func TestSeveralProcessesAtFirstUse(t *testing.T) {
	const variable, processes, each = "STATE_TEST_DIR", 6, 20
	if dir := os.Getenv(variable); dir != "" {
		db := openAt(t, dir)
		var group errgroup.Group
		for range each {
			group.Go(func() error {
				return db.PutCheckpoint(Checkpoint{ID: NewID("cp"), Status: Named, Created: at(1), Ended: at(1)})
			})
		}
		must(t, group.Wait())
		return
	}
	dir := filepath.Join(t.TempDir(), "new", "state")
	var group errgroup.Group
	for range processes {
		group.Go(func() error {
			command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			command.Env = append(os.Environ(), variable+"="+dir)
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	must(t, group.Wait())
	equal(t, len(get(openAt(t, dir).Checkpoints("", time.Time{}, -1))), processes*each)
}

func ids(records []Checkpoint, err error) string {
	var text string
	for _, c := range get(records, err) {
		text += c.ID
	}
	return text
}

func TestCheckpointsExpireByAge(t *testing.T) {
	db := openAt(t, t.TempDir())
	for i, status := range []Status{Named, Running, Writing, Done, Undone, Uncertain, Reversal} {
		c := Checkpoint{ID: fmt.Sprint(i), Folder: "f", Project: "p", Status: status, Created: at(1), Ended: at(int64(10 + i)), Pinned: i > 4}
		must(t, db.PutCheckpoint(c))
	}
	other := Checkpoint{"w", "worktree", "p", "ws", "host", Done, "tool", "about", at(1), at(13), "snapshot", 7, true, "cmd", Late, "turn", "changes", "git", "undoes"}
	must(t, errors.Join(db.PutCheckpoint(other), db.PutCheckpoint(Checkpoint{ID: "q", Project: "q", Status: Done, Ended: at(1)})))
	equal(t, ids(db.Checkpoints("f", at(13), 2)), "65")
	equal(t, ids(db.Pinned("f", at(1))), "56")

	equal(t, get(db.ExpireCheckpoints("p", at(0))), 0)
	equal(t, get(db.Checkpoint("w")), &other)
	equal(t, get(db.ExpireCheckpoints("p", at(15))), 3)
	equal(t, ids(db.Checkpoints("f", time.Time{}, -1)), "650")
	equal(t, ids(db.Unfinished("f")), "12")
	equal(t, get(db.Projects()), []string{"p", "q"})
}

func TestAWorkspaceTakesItsRecordsWithIt(t *testing.T) {
	db := openAt(t, t.TempDir())
	w := Workspace{"ws", "root", "folder", "p", "source", "worktree", "base", at(1), at(2)}
	first, second := Merge{"ws", at(3), "cp", "merge1"}, Merge{"ws", at(4), "", "merge2"}
	must(t, errors.Join(
		db.AddWorkspace(w), db.SetMark("ws", "open", Mark{"mark", at(1)}), db.AddMerge(first), db.AddMerge(second),
		db.See("ws", Seen{"a", "1"}), db.See("ws", Seen{"a", "2"}), db.SetPlan("ws", Plan{"1", "{}"}), db.SetPlan("ws", Plan{"2", "{}"}),
		db.PutCheckpoint(Checkpoint{ID: "cp", Project: "p", Workspace: "ws", Status: Done, Snapshot: "step"}),
	))
	equal(t, get(db.WorktreeAt("folder")), &w)
	equal(t, get(db.AllSeen("ws")), []Seen{{"a", "2"}})
	equal(t, get(db.Plan("ws")).ID, "2")
	equal(t, get(db.BareMerges("source")), []BareMerge{{first, ""}, {second, "merge1"}})
	equal(t, get(db.MarkedSnapshots("p")), []string{"mark", "merge1", "merge2"})
	equal(t, get(db.LastMerge("ws")), &second)

	must(t, errors.Join(db.ExpireWorkspaces("checkout", at(9)), db.UseWorkspace("ws", at(5)), db.ExpireWorkspaces("worktree", at(5))))
	equal(t, len(get(db.Workspaces())), 1)
	must(t, errors.Join(db.RemoveWorkspace("ws"), db.SetMark("ws", "open", Mark{"late", at(1)})))
	equal(t, len(get(db.MarkedSnapshots("p"))), 0)
	equal(t, get(db.History("p"))[0].Snapshot, "step")
	equal(t, []bool{get(db.Mark("ws", "open")) == nil, get(db.Plan("ws")) == nil, get(db.Seen("ws", "a")) == nil}, []bool{true, true, true})
}

func TestCallsExpire(t *testing.T) {
	db := openAt(t, t.TempDir())
	for i := range int64(6) {
		must(t, db.LogCall(Call{Workspace: fmt.Sprint(i % 2), At: at(i)}))
	}
	must(t, db.ExpireCalls(at(1)))
	equal(t, len(get(db.Calls("", "", 100))), 5)
	must(t, db.exec(`INSERT INTO log (seq, folder, workspace, at, tool, summary, outcome, checkpoint, changed) VALUES (100099, '', '', 0, '', '', '', '', '')`))
	equal(t, len(get(db.Calls("", "", 100))), 6)
	must(t, db.LogCall(Call{Workspace: "1", At: at(6)}))
	equal(t, get(db.Calls("", "1", 100)), []Call{{Workspace: "1", At: at(6)}})
}

func TestALongChatKeepsOnlyTheTurnsThatAreNamed(t *testing.T) {
	db := openAt(t, t.TempDir())
	turns := []string{"forgotten", "logged", "stepped", "current"}
	for _, turn := range turns {
		get(db.UpdateChat("chat", func(c *Chat) { c.Turn, c.Seen = turn, at(2) }))
	}
	must(t, errors.Join(db.LogCall(Call{Tool: "prompt", Turn: "logged"}), db.PutCheckpoint(Checkpoint{ID: "a", Turn: "stepped"}), db.ExpireChats(at(1))))
	var chats []string
	for _, turn := range turns {
		chats = append(chats, get(db.ChatOfTurn(turn)))
	}
	equal(t, chats, []string{"", "chat", "chat", "chat"})
}

// These queries are on the path of every step, which must not slow down as records gather.
func TestAStepReadsNoWholeTable(t *testing.T) {
	db := openAt(t, t.TempDir())
	get(db.Unfinished("f"))
	get(db.Checkpoints("f", at(1), -1))
	get(db.Pinned("f", at(1)))
	get(db.Mark("ws", "open"))
	get(db.Workspace("ws"))
	for query := range db.statements {
		plan := func(detail *string) []any { return []any{new(int), new(int), new(int), detail} }
		if strings.HasPrefix(query, "EXPLAIN") {
			continue
		}
		for _, detail := range get(all(db, plan, "EXPLAIN QUERY PLAN "+query, make([]any, strings.Count(query, "?"))...)) {
			if !strings.HasPrefix(detail, "SEARCH") {
				t.Errorf("%s\nneeds: %s", query, detail)
			}
		}
	}
}
