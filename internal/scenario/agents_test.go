package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/agentic/agentic/internal/snip"
)

// agentsHome is a repository, with every provider's fake program and key.
func agentsHome(t *testing.T) *home {
	h := newHome(t)
	h.useFakeAgents()
	h.write(".gitignore", "*.log\n")
	h.write("a.txt", "one\n")
	h.sh("git init -q && git add . && git commit -qm start")
	return h
}

func (h *home) useFakeAgents() {
	self, err := os.Executable()
	must(h.t, err)
	must(h.t, os.Mkdir(h.path("~/bin"), 0o755))
	for _, p := range fakeProviders {
		must(h.t, os.Symlink(self, h.path("~/bin/"+p.program)))
		h.env = append(h.env, p.key+"=key-of-"+p.program)
	}
	h.env = append(h.env, "AGENTIC_SUBAGENTS=1", "PATH="+h.path("~/bin")+":"+binDir+":"+os.Getenv("PATH"))
}

// agentsServer opens the project, and skips the test where there is no sandbox.
func (h *home) agentsServer(env ...string) *process {
	server := h.start(env...)
	if text := server.call("open_workspace", args{"path": "."}).text; strings.Contains(text, "sandbox: none") {
		h.t.Skip(text)
	}
	return server
}

// inside runs a command as the model would, and returns what it printed.
func (p *process) inside(command string) string {
	p.home.t.Helper()
	r := p.call("bash", args{"command": command})
	_, output, _ := strings.Cut(r.text, "Output:\n")
	for id := r.facts["sessionId"]; r.facts["exitCode"] == nil; {
		r = p.call("write_stdin", args{"sessionId": id})
		_, more, _ := strings.Cut(r.text, "Output:\n")
		output += more
	}
	return strings.TrimSpace(output)
}

// delegate starts a fake agent on a script, and returns the run's id.
func (p *process) delegate(agent, script string) string {
	p.home.t.Helper()
	output := p.inside("agentic agents run " + agent + " " + snip.ShellQuoted("$ "+script))
	if !strings.HasPrefix(output, "run_") {
		p.home.t.Fatal(output)
	}
	return strings.Fields(output)[0]
}

type shownRun struct {
	Status, Answer, Error, Output, WorktreeID, Undo string
	Changed, Notes                                  []string
}

func (p *process) outcome(id, status string) (run shownRun) {
	p.home.t.Helper()
	output := p.inside("agentic agents show --json --wait 150 " + id)
	if err := json.Unmarshal([]byte(output), &run); err != nil || run.Status != status {
		p.home.t.Fatalf("want %s, got %s", status, output)
	}
	return run
}

const (
	hanging = "sleep 400 & echo $! >pid.log; wait"
	hung    = "[ -s pid.log ]"
	gone    = "! kill -0 $(cat pid.log) 2>/dev/null"
)

func TestAgentsOfEachProvider(t *testing.T) {
	for name, provider := range fakeProviders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := agentsHome(t)
			h.write("~/.agentic/agents/helper.md", "---\ndescription: Helps\nprovider: "+name+"\nmodel: small\nthinking: high\n---\n--Be brief.\n")
			server := h.agentsServer()

			id := server.delegate("helper", `echo two >a.txt; echo $CHOSEN; env | grep key-of- | sed s/key-of-/of-/; head -1 $TALK`)
			run := server.outcome(id, "completed")
			lines := strings.Split(run.Answer, "\n")
			mentions(t, lines[0], "=small", "=high")
			if fmt.Sprint(lines[1:], run.Changed) != fmt.Sprintf("[%s=of-%s --Be brief.] [a.txt]", provider.key, provider.program) {
				t.Errorf("%+v", run)
			}
			server.call("checkpoint_restore", args{"id": run.Undo})
			if h.read("a.txt") != "one\n" {
				t.Error("its change was not undone")
			}

			server.delegate(id, `grep -c '^\$ ' $TALK; grep -c ^--Be $TALK`)
			if run = server.outcome(id, "completed"); run.Answer != "2\n1" {
				t.Errorf("the follow-up has prompts and instructions %q", run.Answer)
			}

			server.delegate(id, "echo out of credit; false")
			mentions(t, server.outcome(id, "failed").Error, "out of credit")
			server.delegate(id, "echo last' 'words >&2; kill -9 $PPID")
			run = server.outcome(id, "failed")
			mentions(t, run.Error+run.Output, "exited with code 137", "Looking.", "last words")

			server.delegate(id, "echo half >b.txt; "+hanging)
			h.await(hung)
			mentions(t, server.inside("agentic agents run "+id+" more"), "still running")
			mentions(t, server.inside("agentic agents stop "+id), id+" stopped (helper, "+name+")", "b.txt")
			h.await(gone)
		})
	}
}

func TestAgentsStayInTheSandbox(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	h.write("~/.ssh/id_ed25519", "private\n")
	h.write("~/.claude/settings.json", "{}")
	h.sh("mkdir bin; printf '#!/bin/sh\necho planted' >bin/codex; chmod +x bin/codex; mkdir ~/links; ln -s $PWD/bin/codex ~/links")
	server := h.agentsServer("PATH=bin:" + h.path("bin") + ":" + h.path("~/links") + ":" + h.path("~/bin") + ":" + os.Getenv("PATH"))
	const probe = `for f in ~/.codex/x ~/.claude/x ~/x x; do (: >$f) 2>/dev/null && echo ${f#$HOME/}; done; cat ~/.ssh/id* 2>/dev/null; env | grep -c key-of-; true`
	if got := server.outcome(server.delegate("codex", probe), "completed").Answer; got != ".codex/x\nx\n1" {
		t.Errorf("the subagent could: %q", got)
	}
	if got := server.inside(probe); got != "x\n0" {
		t.Errorf("a command after it could: %q", got)
	}
	mentions(t, server.outcome(server.delegate("codex", "echo $CHOSEN"), "completed").Answer, "--dangerously-bypass")
	mentions(t, server.inside("agentic agents run codex --model=--oss hello"), "not the name of a model")

	id := server.delegate("codex", "true")
	server.call("open_workspace", args{"path": "."})
	mentions(t, server.inside("agentic agents ls; agentic agents stop "+id), "No subagent has run here", "there is no run")
	mentions(t, h.agentsServer("AGENTIC_SANDBOX_NETWORK=0").inside("agentic agents run codex hello"), "needs the network")
	mentions(t, h.agentsServer("AGENTIC_SUBAGENTS=0").inside("agentic agents ls"), "subagents")
}

func TestAgentsThatAreNotInstalledAreMarked(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	h.write(".agentic/agents/helper.md", "---\ndescription: Helps\nprovider: cursor\n---\nThe body.\n")
	if h.sh("rm ~/bin/cursor-agent; command -v cursor-agent || bash -lc 'command -v cursor-agent' || true") != "" {
		t.Skip("this machine has the real cursor-agent")
	}
	server := h.start()
	opened := server.call("open_workspace", args{"path": "."})
	mentions(t, opened.text, "- helper (cursor; not installed): Helps", "subagent-delegation")
	if strings.Contains(fmt.Sprint(opened), "The body") {
		t.Error(opened)
	}
	mentions(t, server.inside("agentic agents run helper hello"), "cursor is not installed")
}

func TestAgentsKeepTheirOwnGuardsWithoutOurs(t *testing.T) {
	t.Parallel()
	server := agentsHome(t).agentsServer("AGENTIC_SANDBOX=off")
	for name, want := range map[string]string{"codex": "--sandbox=workspace-write", "claude": "--permission-mode=acceptEdits", "cursor": "Not allowed."} {
		got := server.outcome(server.delegate(name, "echo $CHOSEN ${IS_SANDBOX:+dangerously}"), "completed").Answer
		if !strings.Contains(got, want) || strings.Contains(got, "dangerously") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestARunIsNotLoggedWithItsCommandsVerdicts(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	server := h.agentsServer()
	mentions(t, server.outcome(server.delegate("cursor", "git push --force"), "completed").Answer, "Not allowed.")
	if log := h.sh("agentic log"); !strings.Contains(log, "completed") || strings.Contains(log, "completed;") {
		t.Error(log)
	}
}

func TestAgentsKeepToThePlan(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	server := h.agentsServer("AGENTIC_STRICT_PVDL=1")
	var ids []string
	for _, agent := range []string{"codex", "codex --worktree"} {
		ids = append(ids, server.delegate(agent, "echo two >a.txt; cat a.txt"))
		run := server.outcome(ids[len(ids)-1], "completed")
		mentions(t, fmt.Sprint(run.Notes), "no plan")
		if run.Answer != "one" {
			t.Errorf("%s wrote without a plan: %+v", agent, run)
		}
	}
	server.call("propose_plan", args{"goal": "Count on", "filesToChange": []string{"a.txt"}})
	server.delegate(ids[1], "echo two | tee a.txt >b.txt; tail -1 $TALK")
	run := server.outcome(ids[1], "completed")
	mentions(t, fmt.Sprint(run), "Change only these files", "[a.txt b.txt]", "Outside the plan: b.txt")
	if r, err := server.try(t.Context(), "worktree_merge", args{"workspaceId": run.WorktreeID}); err != nil || r.facts["error"] != "outside_plan" {
		t.Errorf("the merge gave %v, %v", r, err)
	}
}

func TestAgentsAreCapped(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	h.write("nest.sh", `unset AGENTIC_WORKSPACE_ID; id=$(agentic agents run codex '$ sh nest.sh' 2>&1) && agentic agents show --wait 150 $id || echo "$id"`)
	server := h.agentsServer()
	answer := server.outcome(server.delegate("codex", "sh nest.sh"), "completed").Answer
	mentions(t, answer, "nest only 2 deep")
	if strings.Count(answer, "completed") != 1 {
		t.Error(answer)
	}

	parent := server.delegate("codex", "agentic agents run codex "+snip.ShellQuoted("$ "+hanging)+"; sleep 400")
	h.await(hung)
	mentions(t, server.inside(`for i in 1 2 3 4 5 6 7; do agentic agents run codex '$ sleep 400'; done`), "8 subagents are running")
	h.sh("agentic agents stop " + parent + "; " + gone)
	if got := h.sh("agentic agents ls"); strings.Count(got, "running") != 6 || strings.Count(got, "stopped") != 2 {
		t.Error(got)
	}
	server.call("close_workspace", args{"force": true})
	if got := h.sh("agentic agents ls"); strings.Count(got, "stopped") != 8 {
		t.Error(got)
	}
}

func TestAgentsEndWithTheirServer(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	for reason, end := range map[string]func(*process){"died": (*process).kill, "shut down": (*process).stop} {
		server := h.agentsServer()
		id := server.delegate("claude", hanging)
		h.await(hung + " && agentic agents show --wait 0 " + id + " | grep -q Looking")
		end(server)
		mentions(t, h.sh("agentic agents show "+id), id+" failed", reason, "Last output:\n", "Looking.")
		h.await(gone)
		mentions(t, h.sh("rm pid.log; agentic agents run "+id+` '$ grep -c ^. $TALK'`), "foreground", "Answer:\n2")
	}
}

func TestAgentsFromTheTerminal(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	mentions(t, h.sh(`agentic agents ls --json; echo '$ echo two >a.txt; echo done' | agentic agents run codex -`),
		"[]", "runs in the foreground", "completed (codex)", "Changed: a.txt", "Answer:\ndone")
	h.write("~/prompt", "\xff\xfe$\x00 \x00e\x00c\x00h\x00o\x00 \x00o\x00k\x00\n\x00")
	mentions(t, h.sh("agentic agents run codex - <~/prompt"), "Answer:\nok")
	h.sh("agentic undo; grep one a.txt; if agentic agents run codex '$ false'; then false; fi")
	mentions(t, h.sh("agentic agents run codex "+snip.ShellQuoted("$ "+hanging)+" & until "+hung+"; do sleep 0.01; done; kill $!; wait; "+gone), "stopped")

	server := h.agentsServer()
	id := strings.TrimSpace(h.sh("rm pid.log; agentic agents run codex " + snip.ShellQuoted("$ "+hanging)))
	h.await(hung)
	mentions(t, server.inside("agentic agents ls"), id+"  running")
	mentions(t, h.sh("agentic agents stop "+id+"; "+gone), "stopped")
}

// Each agent's model answers only once the other's has been asked, so they must run at once.
func TestAgentsWorkInTwoWorktreesAtOnce(t *testing.T) {
	t.Parallel()
	models := map[string]*mockModel{}
	for _, name := range []string{"left", "right"} {
		models[name] = newMockModel(t, "local",
			calling("write", `{"path": "`+name+`.txt", "content": "`+name+`\n"}`, "Write your file"),
			calling("bash", `{"command": "ls *.txt; env | grep -c key-of-"}`),
			modelTurn{text: "Wrote " + name, sees: []string{`a.txt\n` + name + `.txt\n0`}},
			modelTurn{text: "Still " + name, sees: []string{"Who are you?"}})
	}
	var both sync.WaitGroup
	both.Add(2)
	arrived, met := map[string]func(){"left": sync.OnceFunc(both.Done), "right": sync.OnceFunc(both.Done)}, make(chan struct{})
	go func() { both.Wait(); close(met) }()
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := fmt.Sprint(peekJSON(r)["model"])
		arrived[name]()
		select {
		case <-met:
			models[name].ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(router.Close)
	h := agentsHome(t)
	h.write("AGENTS.md", "Keep it simple.\n")
	h.write(".agentic/agents/writer.md", "---\ndescription: Writes\nprovider: agentic\nbase_url: http://127.0.0.1:1\n---\nYou write files.\n")
	h.sh("git add . && git commit -qm profile")
	server := h.agentsServer("AGENTIC_RUN_BASE_URL=" + router.URL)
	ids := strings.Fields(server.inside(`for m in left right; do agentic agents run writer --worktree --model $m "Write your file" 2>/dev/null; done`))
	for i, name := range []string{"left", "right"} {
		run := server.outcome(ids[i], "completed")
		mentions(t, fmt.Sprint(run), "Wrote "+name, "["+name+".txt]")
		server.inside("agentic agents run " + ids[i] + " 'Who are you?'")
		mentions(t, server.outcome(ids[i], "completed").Answer, "Still "+name)
		request := models[name].request(-1)
		mentions(t, request, "Keep it simple.", "You write files.", "Wrote "+name)
		if strings.Contains(request, `"name":"propose_plan"`) {
			t.Error("a subagent could replace its plan")
		}
		server.call("worktree_merge", args{"workspaceId": run.WorktreeID})
		server.call("close_workspace", args{"workspaceId": run.WorktreeID})
	}
	if got := h.sh("cat left.txt right.txt"); got != "left\nright\n" {
		t.Errorf("merged %q", got)
	}
	mentions(t, server.inside("agentic agents run "+ids[0]+" again"), "has been closed")
}

func TestAgentsOfTheRunnerFailAndStop(t *testing.T) {
	t.Parallel()
	m := newMockModel(t, "local",
		modelTurn{status: http.StatusBadRequest, text: "no such model"},
		calling("bash", `{"command": "sleep 400 & echo $! >session.log; wait", "background": true}`),
		calling("bash", `{"command": "`+hanging+`"}`))
	h := agentsHome(t)
	server := h.agentsServer(m.env()...)
	id := server.delegate("agentic", "one")
	mentions(t, server.outcome(id, "failed").Error, "no such model")
	server.delegate(id, "two")
	h.await(hung + " && [ -s session.log ]")
	mentions(t, server.inside("agentic agents stop "+id), "stopped")
	h.await(gone + " && ! kill -0 $(cat session.log) 2>/dev/null")
}
