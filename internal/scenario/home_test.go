package scenario

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/portable"
)

// patience turns a hang into a failure that names its step.
const patience = 3 * time.Minute

// Background maintenance would outlive the test that set it off.
const gitConfig = `[user]
	name = Ada Tester
	email = ada@example.com
[init]
	defaultBranch = main
[maintenance]
	auto = false
`

// A home is a scratch home folder, shared by the servers and commands of one test.
type home struct {
	t       *testing.T
	dir     string
	project string // where servers and commands start
	tmp     string
	env     []string
	roots   []string // the folders that the client offers
	// The client's protocol revision and its answer to questions, if set.
	revision string
	client   string // its name, if not "scenario"
	elicit   func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error)
	// patience is how long a program that starts now may run.
	patience time.Duration
	// workspace is the id last opened, by any server.
	workspace atomic.Value
}

func newHome(t *testing.T) *home {
	t.Helper()
	portable.NotOnWindows(t, "Unix shell and paths, which the scenarios are written in")
	must(t, build())
	goEnv, err := goSettings()
	must(t, err)
	bash, err := exec.LookPath("bash")
	must(t, err)

	// The paths of t.TempDir are too long to hold a socket.
	base, err := os.MkdirTemp("", "agentic-")
	must(t, err)
	t.Cleanup(func() { removeAll(t, base) })
	base, err = filepath.EvalSymlinks(base)
	must(t, err)

	h := &home{t: t, patience: patience, dir: filepath.Join(base, "home"), tmp: filepath.Join(base, "tmp")}
	h.project = filepath.Join(h.dir, "project")
	must(t, errors.Join(os.MkdirAll(h.project, 0o755), os.Mkdir(h.tmp, 0o755)))
	h.env = slices.Concat(goEnv, []string{
		"HOME=" + h.dir, "TMPDIR=" + h.tmp, "SHELL=" + bash, "TZ=UTC", "LC_ALL=C",
		"PATH=" + strings.Join([]string{binDir, stubDir(), os.Getenv("PATH")}, string(os.PathListSeparator)),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"AGENTIC_LSP=off", // results must not depend on the servers that the machine has
	})
	h.write("~/.gitconfig", gitConfig)
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// removeAll also removes what a test made read-only.
// mentions fails unless text holds each of the parts, and none that follows a "!".
func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		sought, unwanted := strings.CutPrefix(part, "!")
		if strings.Contains(text, sought) == unwanted {
			t.Errorf("want %q in:\n%.8000s", part, text)
		}
	}
}

func removeAll(t *testing.T, dir string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		t.Logf("cleaning up: %v", err)
	}
}

// path resolves a name under the project or, after "~/", under the home.
func (h *home) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(h.dir, rest)
	}
	return filepath.Join(h.project, name)
}

func (h *home) write(name, content string) {
	h.t.Helper()
	must(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	must(h.t, os.WriteFile(h.path(name), []byte(content), 0o644))
}

// command prepares a program to run in the project, for a limited time.
func (h *home) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), h.patience)
	h.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = h.project, slices.Clone(h.env), 10*time.Second
	return command
}

// trySh runs a script and returns its stdout and stderr together.
func (h *home) trySh(script string) (string, error) {
	output, err := h.command("bash", "-ec", "umask 022; "+script).CombinedOutput()
	return string(output), err
}

// sh runs a script that must succeed.
func (h *home) sh(script string) string {
	h.t.Helper()
	output, err := h.trySh(script)
	if err != nil {
		h.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// await returns once a shell condition holds.
func (h *home) await(condition string) {
	h.t.Helper()
	h.sh("until " + condition + "; do sleep 0.01; done")
}
