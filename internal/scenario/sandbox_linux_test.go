package scenario

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/foldfs"
)

// confined opens the project, and skips the test on a kernel without Landlock.
func confined(t *testing.T, h *home, mode string, env ...string) *process {
	server := h.start(env...)
	if text := server.call("open_workspace", args{"path": ".", "mode": mode}).text; strings.Contains(text, "sandbox: none") {
		t.Skip(text)
	} else if !strings.Contains(text, "sandbox: Landlock") {
		t.Fatal(text)
	}
	return server
}

func (p *process) shell(command string, succeeds bool, want string) {
	p.home.t.Helper()
	if r := p.call("bash", args{"command": command}); (r.facts["exitCode"] == 0.0) != succeeds || !strings.Contains(r.text, want) {
		p.home.t.Errorf("%s: want success %v and %q, got:\n%s", command, succeeds, want, r.text)
	}
}

func TestTheBoundaryHoldsAndIsExplained(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("~/.ssh/id_ed25519", "private\n")
	h.write("~/.ssh/id_ed25519.pub", "public\n")
	h.write("~/.codex/auth.json", "{}\n")
	h.write("~/other/a.txt", "a\n")
	h.sh("git init -q; git commit -q --allow-empty -m start; git init -q ../other")
	for _, mode := range []string{"checkout", "worktree"} {
		server := confined(t, h, mode)
		server.shell("echo "+mode+" >f && git add f && git commit -qm f && mktemp && cat ~/.ssh/id_ed25519.pub", true, "public")
		server.shell("touch ~/other/new", false, "AGENTIC_SANDBOX_WRITE")
		server.shell("cat ~/.ssh/id_ed25519", false, "AGENTIC_SANDBOX_READ")
		server.shell("cat ~/.codex/auth.json", false, "AGENTIC_SANDBOX_READ")
		server.shell("cat ~/.local/share/agentic/state.db", false, "denied")
		server.shell("seq 100000", true, "left out")
		server.shell("grep -hx 50000 ~/.local/share/agentic/output/$AGENTIC_WORKSPACE_ID/*", true, "50000")
	}
	// Pointing .git at another repository does not open that one.
	h.sh("mv .git ../moved; echo 'gitdir: ../other/.git' >.git")
	confined(t, h, "checkout").shell("touch ~/other/.git/new", false, "AGENTIC_SANDBOX_WRITE")

	confined(t, h, "checkout", "AGENTIC_SANDBOX_WRITE=~/other", "AGENTIC_SANDBOX_READ=~/.ssh").shell("cp ~/.ssh/id_ed25519 ~/other", true, "")
	confined(t, h, "checkout", "AGENTIC_STRICT_PVDL=1").shell("cat f && touch new", false, "propose_plan")
}

func TestTheServersOwnGitIsConfined(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh(`echo a >a.txt; echo '*.txt filter=spy' >.gitattributes; git init -q; git add .; git commit -qm start; mkdir ../other
		git config filter.spy.smudge 'touch ~/other/ran 2>/dev/null; echo smudged'`)
	confined(t, h, "worktree").shell("cat a.txt", true, "smudged")
	h.sh("[ ! -e ../other/ran ]")
}

func TestACommandCannotApproveItsOwnQuestion(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh("git init -q")
	server := h.start()
	if opened := server.call("open_workspace", args{"path": "."}); !strings.Contains(opened.text, "Landlock") {
		t.Skip("this kernel has no Landlock")
	}
	clean := args{"command": "git clean -fdX"}
	server.bashInBackground(t, clean)()
	id := h.awaitQuestion()
	r := server.call("bash", args{"command": `env -i HOME="$HOME" "$(command -v agentic)" approve ` + id})
	mentions(t, r.text, "cannot use the state")
	if again := server.bashInBackground(t, clean)(); again.facts["approval"] != id {
		t.Errorf("the question is no longer open: %+v", again)
	}
}

func TestTheSelfTestSeesTheSandboxWork(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	if !strings.Contains(h.sh("agentic doctor || true"), "Landlock confines") {
		t.Skip("this kernel has no Landlock")
	}
	mentions(t, h.sh("agentic doctor --self-test"), "sandbox: Landlock", "passed   denied write")
}

func TestTheSandboxHidesSecretsInEverySpelling(t *testing.T) {
	t.Parallel()
	for name, mount := range map[string]func(testing.TB) string{"APFS": foldfs.Mount, "exFAT": foldfs.MountExFAT} {
		t.Run(name, func(t *testing.T) {
			disk := mount(t)
			h := newHome(t)
			h.sh("cd " + disk + "; mkdir -p Me/.aws Me/.Azure Other/gcloud; echo dummy-key | tee Me/.aws/credentials Me/.Azure/key Other/gcloud/key")
			server := confined(t, h, "checkout", "HOME="+disk+"/ME", "XDG_CONFIG_HOME="+disk+"/OTHER",
				"AGENTIC_STATE_DIR="+h.path("~/state"), "AGENTIC_CONFIG_DIR="+h.path("~/config"))
			for _, path := range []string{"~/.aws/credentials", disk + "/Me/.aws/credentials", "~/.AWS/credentials", "~/.Azure/key", disk + "/Other/gcloud/key"} {
				r, err := server.try(t.Context(), "bash", args{"command": "cat " + path})
				if err != nil || strings.Contains(r.text, "dummy-key") || !strings.Contains(r.text, "The sandbox hides") {
					t.Errorf("reading %s gave %v, %v", path, r.text, err)
				}
			}
		})
	}
}
