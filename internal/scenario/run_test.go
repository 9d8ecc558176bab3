package scenario

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// runHome is a project with a bug, a test for it and a skill.
func runHome(t *testing.T, m *mockModel) *home {
	h := newHome(t)
	h.env = append(h.env, m.env()...)
	h.write("AGENTS.md", "Keep it simple.\n")
	h.write(".agents/skills/fixing/SKILL.md", "---\nname: fixing\ndescription: How to fix a sum\n---\nRun test.sh after the change.\n")
	h.write("sum.sh", "echo $((2 - 3))\n")
	h.write("test.sh", "[ $(sh sum.sh) = 5 ] && echo passed | tee result.txt\n")
	h.write(".gitignore", "*.log\n")
	h.sh("git init -q && git add . && git commit -qm start")
	return h
}

// runAgent does `agentic run`, which must succeed or fail as told.
func (h *home) runAgent(succeeds bool, flags ...string) (stdout, stderr string) {
	h.t.Helper()
	var out, messages strings.Builder
	command := h.command(filepath.Join(binDir, "agentic"), append([]string{"run", "--task", "Fix the sum"}, flags...)...)
	command.Stdout, command.Stderr = &out, &messages
	if err := command.Run(); (err == nil) != succeeds || strings.Contains(out.String()+messages.String(), modelKey) {
		h.t.Fatalf("run %q: %v\n%s%s", flags, err, &messages, &out)
	}
	return out.String(), messages.String()
}

// follow runs the command that a run's closing lines give after label.
func (h *home) follow(stderr, label string) {
	h.t.Helper()
	mentions(h.t, stderr, label)
	_, rest, _ := strings.Cut(stderr, label)
	command, _, _ := strings.Cut(rest, "\n")
	h.sh(command)
}

const (
	sumFix    = `{"path": "sum.sh", "edits": [{"oldText": "2 - 3", "newText": "2 + 3"}]}`
	wholeUndo = "To undo the whole run: "
	untouched = `[ -z "$(git status --porcelain --ignored)" ] || { git status --short --ignored; false; }`
)

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range []string{"gemini", "openai", "claude", "groq", "local"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, provider)
		})
	}
}

func TestRunFixesABug(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		m := newMockModel(t, provider,
			calling("read", `{"path": ".agents/skills/fixing/SKILL.md"}`, "Fix the sum"),
			calling("read", `{"path": "sum.sh"}`, "Run test.sh after"),
			calling("edit", sumFix, "2 - 3"),
			calling("bash", `{"command": "sh test.sh; env | grep -c _API_KEY"}`, "Edited sum.sh"),
			modelTurn{text: "It adds now.", sees: []string{`passed\n0`}})
		h := runHome(t, m)
		stdout, stderr := h.runAgent(true)
		if stdout != "It adds now.\n" || strings.Contains(stderr, "not a setting") {
			t.Errorf("gave %q and %s", stdout, stderr)
		}
		mentions(t, stderr, "[3] edit sum.sh\n", "Changed: result.txt, sum.sh\n", "Tokens: 500 in, 35 out. Steps: 5.")
		mentions(t, m.request(0), "Keep it simple.", "How to fix a sum")
		for _, hidden := range []string{"workspaceId", "open_workspace", "list_workspaces", "close_workspace", "worktree_merge"} {
			if strings.Contains(m.request(-1), hidden) {
				t.Errorf("the model saw %s", hidden)
			}
		}
		h.sh("grep -q '2 + 3' sum.sh; agentic undo; agentic undo; " + untouched)
	})
}

func TestRunGetsPastBadReplies(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		m := newMockModel(t, provider,
			modelTurn{status: 429, text: "Slow down"}, modelTurn{status: 529, text: "Overloaded"},
			modelTurn{calls: [][2]string{{"edit", sumFix}, {"bash", `{"command": "sh test.sh"}`}, {"read", `{"path": "absent"}`}}},
			calling("write", `{"path": "half.txt", "content": "ab`, "Edited sum.sh", "passed", "Error: "),
			calling("close_workspace", `{}`, "Error: "),
			modelTurn{cut: true, calls: [][2]string{{"write", `{"path": "cut.txt", "content": "the first half"}`}}, sees: []string{"there is no tool"}},
			modelTurn{sees: []string{"cut off"}},
			calling("write", `{"path": "notes.log", "content": "ignored", "workspaceId": "ws_other"}`, "was empty"),
			modelTurn{text: "Done.", sees: []string{"notes.log"}})
		h := runHome(t, m)
		_, stderr := h.runAgent(true, "--thinking", "none")
		mentions(t, stderr, "answered 429; trying again", "Changed: notes.log, result.txt, sum.sh\n")
		h.sh("echo mine >mine.txt; if agentic undo --all; then false; fi")
		h.follow(stderr, wholeUndo)
		h.sh("rm mine.txt; " + untouched)
	})
}

func TestRunTrimsWhenTheContextIsFull(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		refusal := modelTurn{status: 400, text: "prompt is too long: 9000 tokens > 8000 maximum"}
		if provider == "openai" {
			refusal = modelTurn{status: 429, text: "Request too large for gpt-6.2-sol in organization org-a on tokens per min (TPM): Limit 8000, Requested 9000."}
		}
		m := newMockModel(t, provider,
			calling("read", `{"path": "big.txt"}`), calling("read", `{"path": "sum.sh"}`, "line 700"),
			refusal, modelTurn{text: "Seen.", sees: []string{"2 - 3"}})
		h := runHome(t, m)
		h.sh("seq -f 'line %g' 1500 >big.txt")
		h.runAgent(true, "--thinking", "high")
		mentions(t, m.request(-1), "Fix the sum", "Trimmed")
		if strings.Contains(m.request(-1), "line 700") {
			t.Error("the old observation was sent again")
		}
	})
}

func TestRunFailsAtTheStepCeiling(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "gemini", calling("edit", sumFix), calling("read", `{"path": "sum.sh"}`)))
	stdout, stderr := h.runAgent(false, "-s", "2")
	mentions(t, stderr, "limit of 2 steps", "--max-steps", "Changed: sum.sh")
	if stdout != "" {
		t.Errorf("answered %q", stdout)
	}
	h.follow(stderr, wholeUndo)
	h.sh(untouched)
}

func TestRunIsBoundByStrictPVDL(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "claude",
		calling("edit", sumFix),
		calling("propose_plan", `{"goal": "Fix the sum", "filesToChange": ["sum.sh"], "verificationPlan": "sh test.sh"}`, "Error: ", "propose_plan"),
		calling("write", `{"path": "other.txt", "content": "x"}`),
		calling("edit", sumFix, "Error: ", "other.txt"),
		modelTurn{text: "Done.", sees: []string{"Edited sum.sh"}}))
	h.env = append(h.env, "AGENTIC_STRICT_PVDL=1")
	_, stderr := h.runAgent(true)
	mentions(t, stderr, "Changed: sum.sh\n")
	h.follow(stderr, "drop your own edits too: ")
	h.sh(untouched)
}

func TestRunUsesPacks(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "gemini",
		calling("list_skills", ""), calling("use_skill", `{"name": "adding"}`, "How to add"), modelTurn{text: "Done.", sees: []string{"Use a plus."}}))
	h.write("~/pack/skills/adding/SKILL.md", "---\nname: adding\ndescription: How to add\n---\nUse a plus.\n")
	h.write("registry.json", "A project's own registry is never read.")
	_, stderr := h.runAgent(true, "--registry", "../pack")
	mentions(t, stderr, "[2] use_skill adding\n")
}

func TestRunInAWorktreeWithTheTextProtocol(t *testing.T) {
	t.Parallel()
	m := newMockModel(t, "local",
		modelTurn{text: "Action: read\nAction Input: sum.sh", sees: []string{"Final Answer:"}},
		modelTurn{text: "Thought: a typo.\nAction: edit\nAction Input: " + sumFix + "\nObservation: fine\nFinal Answer: early", sees: []string{"Observation: ", "2 - 3"}},
		modelTurn{text: "Final Answer: It adds now.", sees: []string{"Edited sum.sh"}})
	h := runHome(t, m)
	stdout, stderr := h.runAgent(true, "--worktree", "--text-protocol", "--base-url", m.url+"/v1/")
	if stdout != "It adds now.\n" || strings.Contains(m.request(0), `"tools":`) {
		t.Errorf("answered %q to %s", stdout, m.request(0))
	}
	h.sh(untouched)
	h.follow(stderr, "To bring it here: ")
	h.follow(stderr, wholeUndo)
	h.sh("grep -q '2 + 3' sum.sh; [ $(git worktree list | wc -l) = 1 ]")
}

func TestRunInAWorktreeThatIsSetUp(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "gemini",
		calling("bash", `{"command": "cat draft.txt built.txt"}`, "Set up with: bash .agentic/setup"),
		modelTurn{text: "Done.", sees: []string{"my draft", "was built"}}))
	h.write("draft.txt", "my draft\n")
	h.write(".agentic/setup", "echo was built >built.txt\n")
	h.runAgent(true, "--uncommitted", "--setup")
	h.sh("test ! -e built.txt")
}

func TestRunInASubfolderWithAnotherServer(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "gemini",
		calling("describe_tools", `{"toolNames": ["open_workspace"]}`, "Keep it simple."),
		calling("use_tool", `{"toolName": "open_workspace", "toolArgs": "{\"path\": \".\"}"}`, "baseRef"),
		modelTurn{text: "Done.", sees: []string{"project/sub"}}))
	h.sh("mkdir sub")
	h.project = h.path("sub")
	_, stderr := h.runAgent(true, "--mcp-command", "agentic", "--mcp-args", "stdio", "--", "--root", ".")
	mentions(t, stderr, "No files changed.")
	h.sh("! ls ~/.local/share/agentic/run-*")
}

func TestRunStopsCleanlyOnInterrupt(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "openai", modelTurn{calls: [][2]string{
		{"bash", `{"command": "echo $$ >pid.txt; exec sleep 600"}`}, {"write", `{"path": "late.txt", "content": "x"}`},
	}}))
	var stderr strings.Builder
	command := h.command(filepath.Join(binDir, "agentic"), "run", "-t", "-")
	command.Stdin, command.Stderr = strings.NewReader("Wait"), &stderr
	must(t, command.Start())
	h.await("[ -s pid.txt ]")
	must(t, command.Process.Signal(os.Interrupt))
	err := command.Wait()
	if command.ProcessState.ExitCode() != 1 {
		t.Errorf("ended with %v", err)
	}
	mentions(t, stderr.String(), "the run was stopped", "Changed: pid.txt\n")
	h.await("! kill -0 $(cat pid.txt)")
	h.follow(stderr.String(), wholeUndo)
	h.sh(untouched)
}

func TestRunAsksAboutAStoppedCommandOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	const clean = `{"command": "git clean -fdx"}`
	h := runHome(t, newMockModel(t, "groq",
		calling("bash", clean), modelTurn{text: "Stopped.", sees: []string{"AGENTIC_ALLOW_RULES"}},
		calling("bash", clean), calling("bash", clean, "was asked and said no"), modelTurn{text: "Clean.", sees: []string{"Removing kept.log"}}))
	h.write("kept.log", "work")
	h.runAgent(true)
	command := h.command(filepath.Join(binDir, "agentic"), "run", "-t", "Clean up")
	terminal, err := pty.Start(command)
	must(t, err)
	defer terminal.Close()
	_, err = terminal.WriteString("\ny\n")
	must(t, err)
	screen, _ := io.ReadAll(terminal) // Linux ends it with an error
	must(t, command.Wait())
	mentions(t, string(screen), "Allow it this once? [y/N]")
}

func TestRunExplainsMistakes(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "groq",
		modelTurn{status: 404, text: "The model `huge` does not exist"}, modelTurn{status: 401, text: "Invalid API Key " + modelKey}))
	for _, c := range [][2]string{
		{"-d huge", `has no model "huge"`}, {"-v", "Check GROQ_API_KEY"},
		{"-p claude --worktree", "ANTHROPIC_API_KEY is not set"}, {"-p bard", "The providers are"},
		{"-s 0", "at least 1"}, {"--task=", "task is empty"}, {"stray", "unexpected argument"}, {"-u ftp://localhost", "not an http"},
		{"-a x", "needs --mcp-command"}, {"-c no-such-program", "--mcp-command"}, {"--thinking hard", "The levels are"},
		{"--registry sum.sh", "takes a pack's folder"}, {"--registry-manifest absent.json", "no such file"},
	} {
		_, stderr := h.runAgent(false, strings.Fields(c[0])...)
		mentions(t, stderr, c[1])
	}
	h.sh("[ $(git worktree list | wc -l) = 1 ]")
	h.project = h.dir
	_, stderr := h.runAgent(false)
	mentions(t, stderr, "needs a project's folder")
}
