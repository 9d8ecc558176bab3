package scenario

import (
	"strings"
	"testing"
)

func TestAgentsLeftByAnotherAreSeenAndStopped(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	server := h.agentsServer()
	for _, agent := range []string{"codex", "codex --worktree"} {
		parent := server.delegate(agent, "agentic agents run codex '$ sleep 400'")
		run := server.outcome(parent, "completed")
		child := run.Answer
		mentions(t, strings.Join(run.Notes, " "), child+", which is still running")
		for _, listed := range []string{server.inside("agentic agents ls"), h.sh("agentic agents ls")} {
			if strings.Count(listed, child+"  running") != 1 {
				t.Errorf("%s is not listed once:\n%s", child, listed)
			}
		}
		mentions(t, server.inside("agentic agents stop "+parent), parent+" completed", "Stopped "+child)
		server.outcome(child, "stopped")
		if run.WorktreeID != "" {
			mentions(t, server.inside("agentic agents run "+child+" more"), "started in the workspace "+run.WorktreeID)
		}
	}
}

func TestAgentsReportNoKey(t *testing.T) {
	t.Parallel()
	server := agentsHome(t).agentsServer()
	const leak = "echo bad $OPENAI_API_KEY; echo sent $OPENAI_API_KEY >&2"
	mentions(t, server.outcome(server.delegate("codex", leak), "completed").Answer, "bad [key]")
	run := server.outcome(server.delegate("codex", leak+"; false"), "failed")
	mentions(t, run.Error+run.Output, "bad [key]", "sent ***")
}

func TestAgentsReportNoSecretOfTheWorkspace(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	h.write(".env", "PAY_KEY=made0up0for0tests\n")
	server := h.agentsServer()
	id := server.delegate("codex", "cat .env")
	server.outcome(id, "completed")
	mentions(t, h.sh("agentic agents show "+id), "PAY_KEY=***")
}

func TestAgentsSayWhatWentWrong(t *testing.T) {
	t.Parallel()
	h := agentsHome(t)
	h.sh(`rm ~/bin/claude; printf '#!/bin/sh\nexit 3\n' >~/bin/claude; chmod +x ~/bin/claude`)
	server := h.agentsServer()
	mentions(t, server.inside("agentic agents run codex '--dry-run is broken'"), "Put -- before")

	id := server.delegate("claude", "true")
	server.outcome(id, "failed")
	mentions(t, server.inside("agentic agents run "+id+" 'Go on'"), "knows only this prompt")

	id = server.delegate("codex --worktree", "sleep 400")
	// The id comes at once, and the worktree after it.
	h.await("agentic agents show --wait 0 " + id + " | grep -q Worktree:")
	mentions(t, server.inside("agentic agents show --wait 0 "+id), "only once the run has ended")
	worktree := strings.Fields(server.inside("agentic agents ls | grep " + id))[3]
	server.kill()
	mentions(t, h.sh("agentic agents show "+id), "agentic diff --workspace "+worktree, "restore the checkpoint")
}
