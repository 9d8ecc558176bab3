package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/consent"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/shell"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/subagents"
	"github.com/agentic/agentic/workspace"
)

// RunnerTurn is one prompt to a subagent whose provider is the built-in runner.
type RunnerTurn struct {
	Instructions, Prompt, Model, Thinking string
	History                               []byte
	Log                                   func(line string)
}

// RunnerOutcome is what such a turn came to, whether or not it failed.
type RunnerOutcome struct {
	Answer               string
	History              []byte
	Changed, Checkpoints []string
}

// agentTurn is one prompt to a subagent. Its action is the run's own, and outlives the call that started it.
type agentTurn struct {
	*Action
	active       *subagents.Active
	provider     *subagents.Provider
	program      string // "" for the built-in runner
	path         string // the program's PATH
	prompt       string
	conversation []byte // what the provider saved of earlier turns
	// opening is set if the turn has a new worktree, and setup says to make that ready.
	opening *workspace.Opening
	setup   bool
}

// check finds what would keep the turn from starting, while its caller can still be told.
func (t *agentTurn) check(caller *Action) (err error) {
	t.program, err = caller.locate(t.provider)
	if err != nil || t.program == "" {
		return err
	}
	t.path = caller.searchPath()
	profile, _, err := caller.confine()
	if profile != nil && !caller.App.Config.SandboxNetwork {
		return fault.New(fault.Unsupported, "%s needs the network to reach its model, and the sandbox denies that", t.provider.Name).
			Hint("Use the provider agentic, or ask the user to set AGENTIC_SANDBOX_NETWORK=1.")
	}
	return err
}

// take runs the turn to its end.
func (t *agentTurn) take(ctx context.Context) {
	var answer string
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			t.App.Log.Error("a subagent's run panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Internal, "it failed on a fault in the server").Hint("Tell the user; the server's log has the details.")
		}
		t.active.End(answer, err)
	}()
	t.active.Conceal(func(text string) string { return t.App.mask(t.Workspace, text) })
	t.prepareWorktree(ctx)
	if t.program == "" {
		answer, err = t.askRunner(ctx)
	} else {
		answer, err = t.askProgram(ctx)
	}
}

// prepareWorktree sets a new worktree up before the agent starts. Both the agent and its caller are told what it still lacks.
func (t *agentTurn) prepareWorktree(ctx context.Context) {
	if t.opening == nil {
		return
	}
	ready := t.Prepare(ctx, t.opening, SetupOptions{Supply: t.setup, Wait: Forever})
	lines := ready.Lines("--setup")
	t.note(lines...)
	t.prompt = paragraphs(t.prompt, strings.Join(lines, "\n"))
	if ready.Result != nil {
		t.Record(t.Workspace.Top, time.Now().Add(-ready.Result.Took), fmt.Sprintf("exit %d", ready.Result.ExitCode), ready.Result.Step)
	}
}

// note adds to the run's notes those that are not empty.
func (t *agentTurn) note(notes ...string) {
	t.active.Update(func(run *subagents.Run) { run.Notes = slices.Concat(run.Notes, notEmpty(notes)) })
}

func notEmpty(texts []string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func paragraphs(texts ...string) string { return strings.Join(notEmpty(texts), "\n\n") }

// limits tells the agent what strict mode allows it.
func (t *agentTurn) limits() string {
	if t.RequirePlan() != nil {
		t.note("Strict mode kept it from changing anything, since there was no plan. Call propose_plan, then continue the run.")
		return "The workspace is read-only for you. Say what you would change."
	}
	if t.plan == nil || len(t.plan.FilesToChange) == 0 {
		return ""
	}
	return "Change only these files, and say so if others need a change: " + strings.Join(t.plan.FilesToChange, ", ")
}

// askRunner needs no confinement of its own, because each of the model's calls is guarded.
func (t *agentTurn) askRunner(ctx context.Context) (string, error) {
	run := t.active.Run()
	defer t.App.endSessionsOfRun(run.ID)
	outcome, err := t.App.Runner(ctx, t.Action, RunnerTurn{
		Instructions: run.Instructions, Prompt: paragraphs(t.prompt, t.limits()), Model: run.Model, Thinking: run.Thinking,
		History: t.conversation, Log: t.active.Log,
	})
	t.active.Remember(outcome.History)
	if len(outcome.Checkpoints) > 0 {
		t.active.Changed(outcome.Checkpoints[0], outcome.Changed)
	}
	return outcome.Answer, err
}

// askProgram runs the provider's program, and records its changes as one step.
func (t *agentTurn) askProgram(ctx context.Context) (answer string, err error) {
	run, cfg, root := t.active.Run(), t.App.Config, t.Workspace.Root
	t.active.Withhold(t.provider.Keys(cfg.Getenv))
	if len(t.conversation) > 0 {
		run.Instructions = "" // the conversation has them
	}
	turn := subagents.Turn{
		Prompt: paragraphs(run.Instructions, t.prompt, t.limits()), Model: run.Model, Thinking: run.Thinking,
		Dir: root, Session: string(t.conversation), Confined: t.isConfined(),
		Allow: func(command string) bool { return t.allows(ctx, command) },
		Named: func(id string) { t.active.Remember([]byte(id)) }, Log: t.active.Log,
	}
	client, bin, err := t.programClient()
	if err != nil {
		return "", err
	}
	spec := shell.Spec{
		Owner: run.ID, Command: t.provider.Name, Program: append([]string{t.program}, t.provider.Args(turn)...), Dir: root,
		Env: slices.Concat(client.Environment(), t.provider.Env(turn, cfg.Getenv), []string{"PATH=" + withBin(t.path, bin)}),
	}
	started := time.Now()
	p, err := t.start(ctx, spec, t.provider.Own(cfg.Home, cfg.Getenv)...)
	if err != nil {
		t.Record(t.Workspace.Top, started, subagents.Failed, checkpoints.Step{})
		return "", err
	}
	defer func() { t.recordChanges(ctx, p, started, err) }()
	return t.converse(ctx, p, turn)
}

// allows judges a command on a copy of the action, because the turn's log entry must not get one command's verdict.
func (t *agentTurn) allows(ctx context.Context, command string) bool {
	action := *t.Action
	err := action.judge(ctx, command, command, shell.Spec{Dir: t.Workspace.Root})
	// The agent hears only a no, so its caller is told of a question that is still open.
	if fault.CodeOf(err) == fault.CommandDenied && action.Consent != consent.Refused {
		t.note(fmt.Sprintf("A rule stopped %q. The user can allow it once with `agentic approve %s`; then continue the run.",
			snip.Marked(command, 200), action.Approval))
	}
	return err == nil
}

// converse returns once the program and all that it started have ended.
func (t *agentTurn) converse(ctx context.Context, p *watchedProcess, turn subagents.Turn) (answer string, err error) {
	const timeToSave = 5 * time.Second // its conversation, after it has answered
	in, out := p.process.Pipes()
	talked := make(chan struct{})
	go func() {
		answer, err = t.provider.Talk(ctx, turn, in, out)
		_ = in.Close() // a pipe, perhaps closed already
		close(talked)
		_, _ = io.Copy(io.Discard, out)
	}()
	select {
	case <-talked:
		p.process.Wait(ctx, timeToSave)
	case <-ctx.Done():
		p.process.Wait(context.Background(), t.provider.Grace)
	}
	t.App.shell.End(p.spec.Owner)
	<-talked
	if err == nil {
		return answer, nil
	}
	output := p.process.Read(4000)
	t.active.Log(output.Text)
	if errors.Is(err, subagents.ErrNoAnswer) {
		err = fmt.Errorf("%s exited with code %d before it answered", t.provider.Name, output.ExitCode)
	}
	t.note(p.denial(output))
	return answer, err
}

func (t *agentTurn) recordChanges(ctx context.Context, p *watchedProcess, started time.Time, failure error) {
	effects := p.collect(ctx, false)
	if len(effects.Reverted) > 0 {
		t.note("Strict mode put back the permissions of " + t.PathList(effects.Reverted) + ".")
	}
	t.note(effects.Gap())
	t.Workspace.Follow(effects.Step)
	t.note(t.Warnings(effects.Step, true)...)
	t.active.Changed(effects.Step.Checkpoint, t.Shown(Paths(effects.Step.Changes), MaxRecorded))
	if err := t.addSharedChanges(started); err != nil {
		t.note("The list of its changes may be incomplete: " + fault.Explain(err))
	}
	outcome := subagents.Completed
	if failure != nil && ctx.Err() != nil {
		outcome = subagents.Stopped
	} else if failure != nil {
		outcome = subagents.Failed
	}
	t.Record(t.Workspace.Top, started, outcome, effects.Step)
}

// addSharedChanges lists what other commands in the same folder were found to have changed meanwhile.
// Whichever ends first gets a change in its step, even a command that only waited for this run.
func (t *agentTurn) addSharedChanges(started time.Time) error {
	steps, err := t.App.db.Checkpoints(t.Workspace.Top, started, -1)
	if err != nil {
		return err
	}
	meanwhile := map[string]bool{}
	for _, step := range steps {
		meanwhile[step.ID] = true
	}
	calls, err := t.App.loggedCalls(t.Workspace.Top, "", 1000)
	var shared []string
	for _, call := range slices.Backward(calls) {
		if t.App.RunsCommands(call.Tool) && meanwhile[call.Undo] && len(call.Changed) > 0 {
			shared = append(shared, call.Changed...)
			t.active.Changed(call.Undo, t.Shown(call.Changed, MaxRecorded))
		}
	}
	if len(shared) > 0 {
		slices.Sort(shared)
		t.note("Other commands ran in the folder meanwhile, so these changes may be theirs, and are undone with them: " + t.PathList(slices.Compact(shared)) + ".")
	}
	return err
}
