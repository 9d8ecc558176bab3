package main

import (
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/subagents"
)

func agentsCommands() []*cobra.Command {
	ls := &cobra.Command{
		Use: "ls", Aliases: []string{"list"}, Short: "List this workspace's runs", Example: "  agentic agents ls --json",
		Args: cobra.NoArgs, RunE: withAgents((*agentsClient).list),
	}
	var wait float64
	show := &cobra.Command{
		Use: "show ID", Short: "Wait briefly for a run, then show its status, answer and changed files",
		Example: "  agentic agents show run_k3x9q2mz7a --wait 40", Args: cobra.ExactArgs(1),
		RunE: withAgents(func(a *agentsClient, args []string) error { return a.show(args[0], wait) }),
	}
	show.Flags().Float64Var(&wait, "wait", 10, "the most `seconds` to wait for its end")
	stop := &cobra.Command{
		Use: "stop ID", Short: "End a run, and keep what it changed", Example: "  agentic agents stop run_k3x9q2mz7a",
		Args: cobra.ExactArgs(1), RunE: withAgents((*agentsClient).stop),
	}
	command := &cobra.Command{
		Use: "agents", Short: "Start and follow subagents",
		Example: "  agentic agents run reviewer \"Review the last commit\"\n  agentic agents show run_k3x9q2mz7a",
		Args:    cobra.NoArgs, RunE: ls.RunE,
	}
	addWorkspaceFlag(command)
	command.PersistentFlags().Bool("json", false, "print JSON")
	command.AddCommand(ls, agentsRunCommand(), show, stop)
	return []*cobra.Command{command}
}

func agentsRunCommand() *cobra.Command {
	var model, thinking string
	var worktree, uncommitted, setup bool
	command := &cobra.Command{
		Use:   "run PROFILE|PROVIDER|ID PROMPT",
		Short: "Start a subagent and print its id, or continue a run's conversation",
		Long: `Start a subagent and print its id, or continue a run's conversation.
The providers are codex, claude, opencode, cursor, copilot and agentic.
A prompt of - is read from standard input. Put -- before one that starts with a dash.`,
		Example: `  agentic agents run codex --worktree "Add tests for the parser"
  agentic agents run run_k3x9q2mz7a "Cover empty input too"`,
		Args: cobra.MinimumNArgs(2),
		RunE: withAgents(func(a *agentsClient, args []string) error {
			prompt := strings.Join(args[1:], " ")
			if prompt == "-" {
				text, err := textOnStdin(a.ctx)
				if err != nil {
					return err
				}
				prompt = text
			}
			return a.run(args[0], map[string]any{
				"agent": args[0], "prompt": prompt, "model": model, "thinking": thinking, "worktree": worktree, "uncommitted": uncommitted, "setup": setup,
			})
		}),
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fault.New(fault.InvalidArgument, "%.200s", err.Error()).
			Hint("Put -- before a prompt that starts with a dash. The flags are --worktree, --uncommitted, --setup, --model, --thinking and --json.")
	})
	command.Flags().BoolVar(&worktree, "worktree", false, "give it a new Git worktree, to merge when it is done")
	addWorktreeFlags(command, &uncommitted, &setup)
	command.Flags().StringVar(&model, "model", "", "the model's `name` (default: the profile's, else the provider's)")
	command.Flags().StringVar(&thinking, "thinking", "", "the reasoning `level`: none, minimal, low, medium, high, xhigh or max")
	return command
}

// withAgents makes work a command's RunE. Inside a workspace's command it touches neither settings nor state.
func withAgents(work func(*agentsClient, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a := &agentsClient{asJSON: command.Flag("json").Value.String() == "true"}
		client := bridge.FromEnvironment(os.Environ())
		if client == nil {
			return withDirectClient(func(d *directClient, args []string) error {
				a.printer, a.ctx, a.direct, a.runs = d.printer, d.ctx, d, d.app.Agents.Runs
				return work(a, args)
			})(command, args)
		}
		if command.Flag("workspace").Changed {
			return fault.New(fault.Forbidden, "inside a workspace's command, only that workspace can be used").Hint("Leave out --workspace.")
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		a.printer, a.ctx, a.server = newPrinter(command), ctx, client.Call
		return errors.Join(work(a, args), a.flush())
	}
}

func (a *agentsClient) list([]string) error {
	runs, err := a.listed()
	if err != nil {
		return err
	} else if a.asJSON {
		return a.json(runs)
	} else if len(runs) == 0 {
		a.tell("No subagent has run here.")
	}
	var rows [][]string
	for _, run := range runs {
		rows = append(rows, []string{run.ID, run.Status, run.Profile, run.Worktree, brief(run.Task)})
	}
	return a.table(rows)
}

func (a *agentsClient) show(id string, seconds float64) (err error) {
	if !(seconds >= 0 && seconds <= 1e6) {
		return fault.New(fault.InvalidArgument, "--wait must be from 0 to 1000000 seconds")
	}
	var run subagents.Run
	if a.server != nil {
		err = a.ask("agents_show", map[string]any{"id": id, "wait": seconds}, &run)
	} else {
		run, err = a.runs.Get(a.ctx, id, time.Duration(seconds*float64(time.Second)))
	}
	if err != nil {
		return err
	}
	return a.describe(run)
}

func (a *agentsClient) stop(args []string) (err error) {
	var run subagents.Run
	if a.server != nil {
		err = a.ask("agents_stop", map[string]any{"id": args[0]}, &run)
	} else {
		run, err = a.runs.Stop(a.ctx, args[0])
	}
	if err != nil {
		return err
	}
	return a.describe(run)
}

func (a *agentsClient) run(agent string, arguments map[string]any) error {
	if a.direct != nil {
		return a.runForPerson(agent, arguments)
	}
	return a.start(arguments)
}

// start prints the id alone, so that a script can keep it.
func (a *agentsClient) start(arguments map[string]any) error {
	var run subagents.Run
	if err := a.ask("agents_run", arguments, &run); err != nil {
		return err
	} else if a.asJSON {
		return a.json(run)
	}
	a.print("%s", run.ID)
	if run.Worktree != "" {
		a.tell("It works in the worktree %s.", run.Worktree)
	}
	for _, note := range run.Notes {
		a.tell("%s", visible(note))
	}
	return nil
}

func (a *agentsClient) describe(run subagents.Run) error {
	if a.asJSON {
		return a.json(run)
	}
	who := run.Profile
	if who != run.Provider {
		who += ", " + run.Provider
	}
	a.print("%s %s (%s)", run.ID, a.paint(map[string]string{subagents.Completed: green, subagents.Failed: red}[run.Status], run.Status), who)
	// An agent's text must not get to steer a terminal.
	passage := func(label, text string) {
		if a.terminal {
			text = visibleLines(text)
		}
		if text != "" {
			a.print("%s%s", label, text)
		}
	}
	passage("Error: ", run.Error)
	if run.Worktree != "" && run.Status == subagents.Running {
		a.print("Worktree: %s (merge it only once the run has ended)", run.Worktree)
	} else if run.Worktree != "" {
		a.print("Worktree: %s (merge it by this workspace id)", run.Worktree)
	}
	passage("Changed: ", joinSome(run.Changed, 100))
	passage("Undo point: ", run.Undo)
	passage("", strings.Join(run.Notes, "\n"))
	passage("Last output:\n", run.Output)
	passage("Answer:\n", run.Answer)
	return nil
}
