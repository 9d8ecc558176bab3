package workspace

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/sandbox"
	"github.com/agentic/agentic/internal/userfile"
)

// Sandbox says how this machine can confine commands.
func (r *Registry) Sandbox() sandbox.Status { return r.sandbox.Status() }

// SandboxIn says how commands are confined in a workspace whose top is that folder. It is on only once it has been seen to work there.
func (r *Registry) SandboxIn(top string) (sandbox.Status, error) {
	return r.sandbox.StatusIn(r.writable(top))
}

// Confinement returns the sandbox for one of the workspace's commands, or nil if there is none.
// A subagent's program may also write its own configuration.
func (w *Workspace) Confinement(readOnly bool, own ...string) (*sandbox.Profile, error) {
	writable := w.registry.writable(w.Top)
	if status, err := w.registry.sandbox.StatusIn(writable); err != nil || !status.On {
		return nil, err
	}
	// Only what exists can be granted, and output may be saved there later.
	if _, made := w.visited.LoadOrStore(w.OutputDir(), true); !made {
		if err := errors.Join(os.MkdirAll(w.OutputDir(), 0o700), os.MkdirAll(w.registry.shellFolder(), 0o700)); err != nil {
			return nil, err
		}
	}
	return w.registry.sandbox.Profile(sandbox.Request{
		Writable: writable, ReadOnly: readOnly, Own: own, Readable: append(w.registry.packFolders(), w.OutputDir(), w.registry.shellFolder()),
	})
}

func (r *Registry) shellFolder() string { return filepath.Join(r.stateDir, config.ShellFolder) }

// startGit confines the server's own git, since a repository's settings can name programs to run.
func (r *Registry) startGit(cmd *exec.Cmd) error {
	top := realPath(cmd.Dir)
	if repo := gitcli.Find(top); repo != nil && repo.Top != r.home {
		top = repo.Top
	}
	writable := r.writable(top)
	if slices.Contains(cmd.Args, "worktree") {
		writable = append([]string{r.worktreeRoot}, writable...)
	}
	profile, err := r.sandbox.Profile(sandbox.Request{Writable: writable})
	if err != nil {
		return err
	}
	return profile.Start(cmd)
}

// writable returns a folder and the Git folders that belong to it.
func (r *Registry) writable(top string) []string {
	dirs := []string{top}
	repo := gitcli.Find(top)
	if repo == nil || repo.Top != top && repo.Top == r.home {
		return dirs
	}
	gitDir, common := realPath(repo.GitDir), realPath(repo.CommonDir)
	// A command can rewrite .git to point anywhere, so a folder elsewhere must point back.
	switch {
	case paths.Contains(top, gitDir):
	case gitDir == filepath.Join(repo.Top, ".git"), gitDir == common && pointsBack(gitDir, "config", configWorktree(), repo.Top):
		dirs = append(dirs, gitDir)
	case filepath.Dir(gitDir) == filepath.Join(common, "worktrees") && pointsBack(gitDir, "gitdir", gitdirTarget(), repo.Top):
		dirs = append(dirs, gitDir, common)
	}
	return dirs
}

// Every command in a worktree or a submodule needs one of these.
var (
	configWorktree = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*worktree = (.+)$`) })
	gitdirTarget   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(.+)/\.git\s*$`) })
)

// pointsBack reports whether a file of gitDir names top as its work tree.
func pointsBack(gitDir, file string, pattern *regexp.Regexp, top string) bool {
	data, _ := userfile.ReadSmall(filepath.Join(gitDir, file), 1) // what cannot be read names nothing
	found := pattern.FindSubmatch(data)
	if found == nil {
		return false
	}
	target, err := paths.Resolve(gitDir, strings.Trim(string(found[1]), "\" \r"), false)
	return err == nil && target == top
}
