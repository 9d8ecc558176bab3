package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitstate"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/sandbox"
	"github.com/agentic/agentic/internal/shell"
	"github.com/agentic/agentic/internal/tree"
)

// SnapshotError says that a program was not started, because the state before it could not be saved.
type SnapshotError struct{ error }

func (e SnapshotError) Unwrap() error { return e.error }

// start is the one way to run a program for an agent. It takes the sandbox, the rules, the snapshot and the spawn
// in that order, and collect later makes the step. The program may also write in the folders that own names.
func (a *Action) start(ctx context.Context, spec shell.Spec, own ...string) (p *watchedProcess, err error) {
	p = &watchedProcess{app: a.App, workspace: a.Workspace, run: a.Run}
	if spec.Sandbox, p.readOnly, err = a.confine(own...); err != nil {
		return nil, err
	}
	// A subagent's program has no text to judge. The rules apply to each command that it asks to run.
	if spec.Program == nil {
		if err := a.judge(ctx, spec.Command, spec.Command, spec); err != nil {
			return nil, err
		}
	}
	worktreeEnv, err := a.worktreeEnv(spec.Env)
	if err != nil {
		return nil, err
	}
	spec.Env = append(spec.Env, worktreeEnv...)
	actor := a.Actor()
	actor.GitTrace = a.gitTrace(spec.Sandbox)
	if p.watch, err = a.Workspace.Checkpoints.Begin(ctx, actor); err != nil {
		return nil, SnapshotError{err}
	}
	if actor.GitTrace != "" {
		spec.Env = append(spec.Env, gitstate.TraceEnv(actor.GitTrace)...)
	}
	spec.Env = append(spec.Env, "AGENTIC_WORKSPACE_ID="+a.Workspace.ID, "AGENTIC_WORKSPACE_ROOT="+a.Workspace.Root)
	p.secrets = a.App.secretsOf(a.Workspace)
	spec.Secrets = p.secrets.Values
	p.spec, p.started = spec, time.Now()
	fileClock := tree.FileClock()
	if spec.Program == nil {
		err = a.checkNoMaskTyped(spec.Command)
	}
	if err == nil {
		p.process, err = a.App.shell.Start(ctx, spec)
		a.waited += time.Since(p.started) // direnv can take half of a call's time
	}
	if err != nil {
		_, endErr := p.watch.Collect(context.WithoutCancel(ctx), false)
		return nil, errors.Join(err, endErr)
	}
	a.App.runTimes.add(a.Workspace.ID, fileClock, p.process.Drained())
	return p, nil
}

// gitTrace returns a new path in which a program's gits can note themselves. It is "" if the person traces
// Git already, or there is no temporary folder outside the workspace. All that moves in Git is then the program's.
func (a *Action) gitTrace(profile *sandbox.Profile) string {
	environ := proc.Env(a.App.shell.Environ())
	dir := cmp.Or(proc.Env(profile.Env()).Get("TMPDIR"), environ.Get("TMPDIR"), os.TempDir())
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return ""
	}
	if environ.Get("GIT_TRACE2") != "" || paths.Contains(a.Workspace.Top, filepath.Clean(dir)) {
		return ""
	}
	return filepath.Join(dir, "agentic-git-"+rand.Text())
}

// isConfined reports whether the workspace's programs run in a sandbox that has been seen to work.
func (a *Action) isConfined() bool {
	status, err := a.App.Workspaces.SandboxIn(a.Workspace.Top)
	return err == nil && status.On
}

// confine returns the sandbox for a program, and whether it keeps the workspace read-only.
func (a *Action) confine(own ...string) (profile *sandbox.Profile, readOnly bool, err error) {
	if err := a.checkRequiredSandbox(); err != nil {
		return nil, false, err
	}
	if err := a.RequirePlan(); err != nil {
		if fault.CodeOf(err) != fault.PlanRequired || !a.isConfined() {
			return nil, false, err
		}
		readOnly = true
	}
	profile, err = a.Workspace.Confinement(readOnly, own...)
	return profile, readOnly, err
}

// checkRequiredSandbox fails if the settings allow no program without a sandbox, and there is none.
func (a *Action) checkRequiredSandbox() error {
	if a.App.Config.Sandbox != config.SandboxRequired {
		return nil
	}
	status, err := a.App.Workspaces.SandboxIn(a.Workspace.Top)
	if err != nil || status.On {
		return err
	}
	return fault.New(fault.Unsupported, "commands need a sandbox here, and there is none: %s", status.Reason).
		Hint("Go on without commands, or ask the user to set AGENTIC_SANDBOX=auto.")
}
