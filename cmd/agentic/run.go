package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/runner"
	"github.com/agentic/agentic/tools"
	"github.com/agentic/agentic/workspace"
)

// runFlags are what `agentic run` was told.
type runFlags struct {
	runner.Options
	packs              config.PackChoice
	manifest           string
	mcpCommand         string
	mcpArgs            []string
	worktree, verbose  bool
	uncommitted, setup bool
}

func runCommands() []*cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run --task TEXT",
		Short: "Have a model do a task in this folder",
		Long: `Have a model do a task in this folder, with the same sandbox, rules and undo as under a host.
Steps go to standard error, and the answer to standard output.

The key comes from GEMINI_API_KEY, OPENAI_API_KEY, ANTHROPIC_API_KEY or GROQ_API_KEY.
AGENTIC_RUN_PROVIDER, AGENTIC_RUN_MODEL and AGENTIC_RUN_BASE_URL stand in for their flags.`,
		Example: `  agentic run --task "Fix the failing test"
  agentic run -p claude --worktree -t "Upgrade the router"
  agentic run -u http://localhost:11434 -d qwen3 -t "Explain main.go"
  agentic run -t "Close the stale tickets" -c npx -- -y some-mcp-server`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && f.mcpCommand == "" {
				return fault.New(fault.InvalidArgument, "unexpected argument %q", args[0]).
					Hint("Give the task in quotes after --task, and repeat --pack or --registry for each value.")
			}
			return nil
		},
		RunE: withDirectClient(func(d *directClient, args []string) error {
			f.mcpArgs = append(f.mcpArgs, args...)
			f.worktree = f.worktree || f.uncommitted || f.setup
			return d.runTask(f)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&f.Task, "task", "t", "", "the `text` of the task; - reads it from standard input")
	flags.StringVarP(&f.Provider, "provider", "p", "", "the provider's `name`: gemini (default), openai, claude or groq")
	flags.StringVarP(&f.Model, "model", "d", "", "the model's `name` (default: the provider's)")
	flags.StringVarP(&f.BaseURL, "base-url", "u", "", "the `URL` of a compatible server, with or without /v1")
	flags.StringVar(&f.Thinking, "thinking", "", "the reasoning `level`: none, minimal, low, medium, high, xhigh or max")
	flags.BoolVar(&f.TextProtocol, "text-protocol", false, "use Action: and Final Answer: lines, for a model without tool calls")
	flags.IntVarP(&f.MaxSteps, "max-steps", "s", runner.DefaultMaxSteps, "fail if the model has not answered after this `count` of replies")
	flags.BoolVar(&f.worktree, "worktree", false, "work in a new Git worktree, and leave this folder as it is")
	addWorktreeFlags(command, &f.uncommitted, &f.setup)
	flags.StringSliceVar(&f.packs.Names, "pack", nil, "the `name` of a skill pack, in place of detection (repeatable)")
	flags.StringArrayVar(&f.packs.Folders, "registry", nil, "a local pack's `folder`, which wins over the others (repeatable)")
	flags.StringVar(&f.manifest, "registry-manifest", "", "the `file` that names the packs, in place of AGENTIC_REGISTRY")
	flags.StringVarP(&f.mcpCommand, "mcp-command", "c", "", "the `program` of an MCP server to attach")
	flags.StringArrayVarP(&f.mcpArgs, "mcp-args", "a", nil, "an `argument` for that program (repeatable, or list them after --)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show each tool's whole result")
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("task"), command.MarkFlagDirname("registry"), command.MarkFlagFilename("registry-manifest")))
	return []*cobra.Command{command}
}

func addWorktreeFlags(command *cobra.Command, uncommitted, setup *bool) {
	command.Flags().BoolVar(uncommitted, "uncommitted", false, "start the worktree with this folder's uncommitted work (implies --worktree)")
	command.Flags().BoolVar(setup, "setup", false, "give the worktree its dependencies, env files, submodules and hooks (implies --worktree)")
}

// whileHosting sets up the signals of a process that hosts a run's commands. A hang-up ends the context too.
func whileHosting(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, syscall.SIGHUP)
	// A second signal ends the process at once, and a closed pipe must not end it before its commands.
	context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt, syscall.SIGTERM) })
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return ctx, stop
}

func (d *directClient) runTask(f runFlags) (err error) {
	ctx, stop := whileHosting(d.ctx)
	defer stop()
	options, err := d.runOptions(ctx, f)
	if err != nil {
		return err
	}
	cfg, err := d.runConfig(f)
	if err != nil {
		return err
	}
	if f.mcpCommand != "" {
		if cfg.Gateway, err = d.attachServer(f.mcpCommand, f.mcpArgs); err != nil {
			return err
		}
		cfg.Proxy.NoCache = true
		defer func() { err = errors.Join(err, os.Remove(cfg.Gateway)) }()
	}
	if options.Service, err = runner.NewService(cfg, cfg.Logger(d.err)); err != nil {
		return err
	}
	if err := d.openForRun(ctx, &options, f); err != nil {
		return errors.Join(err, options.Service.Close())
	}
	outcome, err := runner.Run(ctx, options)
	if outcome.Answer != "" {
		if d.terminal {
			outcome.Answer = visibleLines(outcome.Answer)
		}
		d.print("%s", outcome.Answer)
	}
	// Closing ends the run's sessions, and records what they changed.
	err = errors.Join(err, d.flush(), options.Service.Close())
	d.ctx, d.named = context.WithoutCancel(ctx), options.WorkspaceID
	return errors.Join(err, d.reportRun(outcome, f.worktree))
}

// runOptions finds every mistake that it can before anything is opened.
func (d *directClient) runOptions(ctx context.Context, f runFlags) (runner.Options, error) {
	options := f.Options
	switch {
	case f.MaxSteps < 1:
		return options, fault.New(fault.InvalidArgument, "--max-steps is %d, and must be at least 1", f.MaxSteps)
	case len(f.mcpArgs) > 0 && f.mcpCommand == "":
		return options, fault.New(fault.InvalidArgument, "--mcp-args needs --mcp-command")
	case f.Task == "-":
		task, err := textOnStdin(ctx)
		if err != nil {
			return options, err
		}
		options.Task = task
	}
	options.Getenv = d.cfg.Getenv
	options.Step = func(line string) { d.tell("%s", visible(line)) }
	if f.verbose {
		options.Detail = func(text string) { d.tell("    %s", strings.ReplaceAll(visibleLines(text), "\n", "\n    ")) }
	}
	if isTerminal(os.Stdin) && isTerminal(d.err) {
		prompt := &terminalPrompt{printer: d.printer}
		options.Confirm = func(question string) (bool, error) { return prompt.ask(ctx, question) }
	}
	return options, runner.Check(options)
}

func (d *directClient) openForRun(ctx context.Context, options *runner.Options, f runFlags) error {
	mode := workspace.Checkout
	if f.worktree {
		mode = workspace.Worktree
	}
	arguments, _ := json.Marshal(map[string]any{"path": d.cfg.WorkDir, "mode": mode, "uncommitted": f.uncommitted, "setup": f.setup}) // These always encode.
	opened := options.Service.Call(ctx, tools.Call{Name: "open_workspace", Arguments: arguments, Progress: d.progress})
	if opened.IsError {
		return opened.Err
	}
	options.WorkspaceID, _ = opened.Facts["workspaceId"].(string)
	options.Context = opened.Text
	// The head says where the run works, how it is confined, and what could not be loaded.
	d.tell("%s", visibleLines(opened.Head))
	return nil
}

// visibleLines is visible, but keeps line ends and tabs.
func visibleLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = visible(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}
