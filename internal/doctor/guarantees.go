package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/snip"
)

// guarantee is one line of the self-test. Its commands need only the shell and Git.
type guarantee struct {
	name, promise string
	check         func(*trial)
}

var guarantees = []guarantee{
	{"edit", "an edit changes its line, and a write outside the project is refused", tryEdit},
	{"patch", "a patch changes, adds and deletes files", tryPatch},
	{"command", "a command gets its text unchanged, and its files and exit code are reported", tryCommand},
	{"terminal", "a command has a terminal, and reads what is typed", tryTerminal},
	{"denied write", "a command can write in the project, and not outside it", tryDeniedWrite},
	{"case-only rename", "it is made, and undone without loss", tryCaseOnlyRename},
	{"ignored file", "one that a command overwrote comes back", tryIgnoredFile},
	{"Git's state", "a deleted branch comes back", tryGitState},
	{"undo", "steps are taken back in order, and your own change stays", tryUndo},
	{"worktree", "its work stays apart, and then merges", tryWorktree},
}

func editNotes(t *trial) {
	t.call("edit", arguments{"path": "notes.txt", "oldText": "two", "newText": "2"})
}

func applyPatch(t *trial, lines ...string) {
	t.call("apply_patch", arguments{"patch": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"})
}

func tryEdit(t *trial) {
	editNotes(t)
	t.holds("notes.txt", "one\n2\n")
	outside := t.attempt("write", arguments{"path": "../outside.txt", "content": "x"})
	t.expect(outside.isError, "a write outside the project gave: %s", outside)
}

func tryPatch(t *trial) {
	applyPatch(t, "*** Update File: notes.txt", "@@", "-one", "+1", " two", "*** Add File: new.txt", "+new", "*** Delete File: button.txt")
	t.holds("notes.txt", "1\ntwo\n")
	t.holds("new.txt", "new\n")
	t.lacks("button.txt")
}

func tryCommand(t *trial) {
	const text = `a\\b "c"`
	echoed := t.run("echo '" + text + "'")
	t.expect(strings.Contains(echoed.text, text), "echo of %s gave: %s", text, echoed)
	wrote := t.run("echo made > made.txt")
	t.expect(wrote.facts["undo"] != nil && t.lists("made.txt"), "a command that made a file gave: %s", wrote)
	failed := t.call("bash", arguments{"command": "exit 3"})
	t.expect(failed.facts["exitCode"] == float64(3), "`exit 3` gave: %s", failed)
}

func tryTerminal(t *trial) {
	script := `test -t 0 && read line && echo got-$line`
	switch {
	case strings.Contains(t.opening, "\nshell: PowerShell"):
		script = `echo "got-$(Read-Host)"`
	case strings.Contains(t.opening, "\nshell: cmd"):
		script = `set /p line= && call echo got-%^line%`
	}
	last := t.call("exec_command", arguments{"cmd": script, "tty": true, "yieldTimeMs": 250})
	session := last.facts["sessionId"]
	t.expect(session != nil, "the command did not wait for input: %s", last)
	last = t.call("write_stdin", arguments{"sessionId": session, "chars": "typed\n"})
	output := last.text
	for t.err == nil && last.facts["sessionId"] != nil {
		last = t.call("write_stdin", arguments{"sessionId": session})
		output += last.text
	}
	t.expect(strings.Contains(output, "got-typed"), "typing gave: %s", reply{text: output})
}

func tryDeniedWrite(t *trial) {
	switch {
	case runtime.GOOS == "windows":
		t.skipped = "Windows has no sandbox; WSL has"
		return
	case t.Sandbox == config.SandboxOff:
		t.skipped = "the sandbox is turned off"
		return
	}
	t.run("echo in > inside.txt")
	outside := filepath.Join(t.own, "outside.txt")
	denied := t.call("bash", arguments{"command": "echo out > " + snip.ShellQuoted(outside)})
	_, err := os.Stat(outside)
	t.expect(os.IsNotExist(err), "a command wrote outside the project")
	t.expect(strings.Contains(denied.text, "sandbox"), "the denial was not explained: %s", denied)
}

func tryCaseOnlyRename(t *trial) {
	isUndone := func() {
		t.undo()
		t.holds("button.txt", "button\n")
		t.lacks("Button.txt")
	}
	applyPatch(t, "*** Update File: button.txt", "*** Move to: Button.txt", "@@", "-button", "+Button")
	t.holds("Button.txt", "Button\n")
	t.lacks("button.txt")
	isUndone()
	t.run("git mv -f button.txt Button.txt")
	t.holds("Button.txt", "button\n")
	isUndone()
}

func tryIgnoredFile(t *trial) {
	t.run("echo lost > .env")
	t.undo()
	t.holds(".env", startingFiles[".env"])
}

func tryGitState(t *trial) {
	t.git("branch", "side")
	t.run("git branch -D side")
	t.expect(t.git("branch", "--list", "side") == "", "the branch was not deleted")
	t.undo()
	t.expect(t.git("branch", "--list", "side") == "side", "the branch did not come back")
}

func tryUndo(t *trial) {
	editNotes(t)
	t.write("mine.txt", "mine\n")
	t.run("echo lost > notes.txt")
	t.undo()
	t.holds("notes.txt", "one\n2\n")
	t.undo()
	t.holds("notes.txt", startingFiles["notes.txt"])
	t.holds("mine.txt", "mine\n")
}

func tryWorktree(t *trial) {
	t.workspace = t.call("open_workspace", arguments{"path": t.dir, "mode": "worktree"}).facts["workspaceId"]
	editNotes(t)
	t.run("git status")
	t.holds("notes.txt", startingFiles["notes.txt"])
	t.call("worktree_merge", arguments{})
	t.holds("notes.txt", "one\n2\n")
	t.call("close_workspace", arguments{})
}
