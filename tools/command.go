package tools

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/app"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/patch"
	"github.com/agentic/agentic/internal/shell"
)

const (
	defaultTimeout = 600 * time.Second
	// maxWait keeps a call within the minute after which hosts give up.
	maxWait      = 45 * time.Second
	defaultYield = 10 * time.Second
	minYield     = 250 * time.Millisecond
)

const newShell = "Each call is a new shell: cd, source and exports do not carry over."

type bashArgs struct {
	Command          string  `arg:"command,required,words" alias:"cmd script"`
	WorkingDirectory string  `arg:"workingDirectory" alias:"workdir cwd dir"`
	Timeout          float64 `arg:"timeout" alias:"timeout_seconds" doc:"Seconds; default 600{{if .write_stdin}}, none for a session{{end}}"`
	Background       bool    `arg:"background" alias:"run_in_background is_background" with:"write_stdin" doc:"Return a session at once, as for a server"`
}

func (a bashArgs) summary() string { return a.Command }

func bashTool() tool {
	return tool{
		name: "bash", title: "Run a command", effect: runs, core: true, modes: editingModes(), card: commandCard,
		description: "Run a bash command in the workspace root, with stdin closed. For tests, builds, Git and inspection. " + newShell +
			"{{if .write_stdin}} One still running after 45 s becomes a session for write_stdin.{{end}}",
		describe: describeShell, handler: handle(bash),
	}
}

func bash(r *request, args bashArgs) (reply, error) {
	c := app.Command{Wait: app.Forever, MaxOutput: maxBody, Spec: shell.Spec{Command: args.Command, Dir: args.WorkingDirectory, Timeout: defaultTimeout}}
	if args.Timeout > 0 {
		c.Timeout, c.KeepTimeout = max(time.Duration(args.Timeout*float64(time.Second)), time.Millisecond), true
	}
	switch {
	case args.Background && !r.has("write_stdin"):
		return reply{}, fault.New(fault.Unsupported, "background needs sessions, which are off here").
			Hint("Start it as `COMMAND >LOG 2>&1 &` instead, and read the log.")
	case args.Background:
		c.Wait, c.Stdin, c.Session = 0, true, true
	case r.has("write_stdin"):
		c.Wait = maxWait
	}
	return r.runCommand(c)
}

type execArgs struct {
	Cmd              string `arg:"cmd,required,words" alias:"command"`
	TTY              bool   `arg:"tty" doc:"Use a terminal, for interactive programs"`
	WorkingDirectory string `arg:"workingDirectory" alias:"workdir cwd dir"`
	YieldTimeMs      int    `arg:"yieldTimeMs" doc:"How long to wait; default 10000"`
	MaxOutputTokens  int    `arg:"maxOutputTokens" doc:"Default 10000"`
	Columns          int    `arg:"columns" alias:"cols"`
	Rows             int    `arg:"rows"`
	Shell            string `arg:"shell" doc:"Default bash"`
	Login            bool   `arg:"login" doc:"Start a login shell; its environment is there anyway"`
}

func (a execArgs) summary() string { return a.Cmd }

func execCommandTool() tool {
	return tool{
		name: "exec_command", title: "Run a command", effect: runs, core: true, modes: []string{config.ModeCodex}, card: commandCard,
		description: "Run a shell command in the workspace root. Returns when it exits{{if .write_stdin}}, or with a session ID for write_stdin when the wait ends{{end}}. " + newShell,
		describe:    describeShell, handler: handle(execCommand),
	}
}

func execCommand(r *request, args execArgs) (reply, error) {
	c := app.Command{
		Wait: yield(args.YieldTimeMs, defaultYield), MaxOutput: outputSize(args.MaxOutputTokens),
		Spec: shell.Spec{
			Command: args.Cmd, Shell: args.Shell, Login: args.Login, TTY: args.TTY, Columns: args.Columns, Rows: args.Rows,
			Dir: args.WorkingDirectory, Stdin: true, Session: true,
		},
	}
	if !r.has("write_stdin") {
		c.Wait, c.Timeout, c.Stdin, c.Session = app.Forever, defaultTimeout, false, false
	}
	return r.runCommand(c)
}

func yield(milliseconds int, usual time.Duration) time.Duration {
	if milliseconds == 0 {
		return usual
	}
	return min(max(time.Duration(milliseconds)*time.Millisecond, minYield), maxWait)
}

func outputSize(tokens int) int {
	if tokens == 0 {
		return maxBody
	}
	return min(tokens*bytesPerToken, maxBody)
}

// runCommand takes c.Dir as the model gave it.
func (r *request) runCommand(c app.Command) (answer reply, err error) {
	if strings.TrimSpace(c.Command) == "" {
		return reply{}, fault.New(fault.InvalidArgument, "the command is empty")
	}
	if c.Dir, err = r.ws.Dir(c.Dir); err != nil {
		return reply{}, err
	}
	if text, cd, ok := patch.FromCommand(c.Command); ok {
		return r.patchCommand(text, c.Dir, cd)
	}
	result, err := r.action.RunCommand(r.ctx, c)
	if errors.As(err, new(app.SnapshotError)) {
		answer.note("The command was not run.")
	}
	if err != nil {
		return answer, err
	}
	answer = r.commandReply(result, "")
	if r.ctx.Err() != nil {
		answer.outcome = string(fault.Cancelled)
	}
	return answer, nil
}

// patchCommand applies an apply_patch heredoc under the rules for a patch.
func (r *request) patchCommand(text, dir, cd string) (reply, error) {
	if err := r.action.RequirePlan(); err != nil {
		return reply{}, err
	}
	if cd != "" && !filepath.IsAbs(cd) && cd[0] != '~' {
		cd = dir + "/" + cd
	}
	if cd != "" {
		var err error
		if dir, err = r.ws.Dir(cd); err != nil {
			return reply{}, err
		}
	}
	if dir == r.ws.Root {
		dir = ""
	}
	answer, err := r.applyPatch(text, dir)
	if err == nil {
		answer.head, answer.facts = "Process exited with code 0\n"+answer.head, map[string]any{"exitCode": 0}
		answer.card = commandView{}
	}
	return answer, err
}

// commandReply takes what the call did to a session, as its card says it, or "".
func (r *request) commandReply(result app.CommandResult, did string) reply {
	answer := reply{head: fmt.Sprintf("Wall time: %.3f seconds\n", result.Took.Seconds()), step: result.Step}
	if result.Exited {
		answer.head += fmt.Sprintf("Process exited with code %d", result.ExitCode)
		answer.facts, answer.outcome = map[string]any{"exitCode": result.ExitCode}, fmt.Sprintf("exit %d", result.ExitCode)
	} else {
		answer.head += fmt.Sprintf("Process running with session ID %d", result.SessionID)
		answer.facts, answer.outcome = map[string]any{"sessionId": result.SessionID}, fmt.Sprintf("session %d", result.SessionID)
	}
	if len(result.Reverted) > 0 {
		answer.note("Strict mode put back the permissions of %s. Call propose_plan first.", r.pathList(result.Reverted))
	}
	for _, note := range []string{result.Note, result.Denial, result.MaskedOver} {
		if note != "" {
			answer.note("%s", note)
		}
	}
	if gap := result.Gap(); gap != "" {
		answer.note("%s", gap)
	}
	if result.Stopped {
		answer.outcome = "stopped by the user"
		answer.note("The user stopped this command. Ask before you run it again.")
	}
	if result.Repeat {
		answer.note("The session had already finished.")
	} else if result.TimedOut {
		answer.facts["timedOut"] = true
		answer.note("It timed out after %g s and was ended.%s", result.Timeout.Seconds(), r.say("{{if .bash}} Give a larger timeout{{if .write_stdin}}, or use background{{end}}.{{end}}"))
	}
	switch {
	case result.SpillPath != "":
		answer.facts["outputFile"] = result.SpillPath
		what := "all of it"
		if result.SpillCapped {
			what = "much more of both ends"
		}
		answer.note("%d bytes of output are left out; read %s for %s.", result.Omitted, result.SpillPath, what)
	case result.Omitted > 0:
		answer.note("%d bytes of output are left out, and could not be saved.", result.Omitted)
	}
	if result.NoSession != nil {
		answer.note("It could not become a session: %s", result.NoSession)
	}
	answer.body = "Output:\n" + result.Text
	answer.card = commandView{
		Running: !result.Exited, ExitCode: result.ExitCode, Seconds: result.Took.Seconds(), Output: span{1, diff.CountLines(result.Text)},
		Command: result.Command, Did: did, Stopped: result.Stopped || did == "Ended" && result.Exited && !result.Repeat,
	}
	return answer
}
