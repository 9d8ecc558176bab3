package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/workspace"
)

// desk is what the person's commands work with: the same state as the servers',
// under the same locks, and with no allowed roots in the way.
type desk struct {
	*printer
	ctx      context.Context
	cfg      config.Config
	db       *state.DB
	registry *workspace.Registry
	// named is the value of --workspace.
	named string
}

// atDesk makes work a command's RunE.
func atDesk(work func(d *desk, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		cfg, err := config.Load(os.Environ(), nil)
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		cfg.LogLevel = max(cfg.LogLevel, slog.LevelWarn)
		d := &desk{printer: newPrinter(command), ctx: ctx, cfg: cfg, db: state.New(cfg.StateDir)}
		d.registry = workspace.NewRegistry(cfg, d.db, cfg.Logger(command.ErrOrStderr()), nil)
		if flag := command.Flags().Lookup("workspace"); flag != nil {
			d.named = flag.Value.String()
		}
		return errors.Join(work(d, args), d.flush(), d.registry.Shutdown(), d.db.Close())
	}
}

func addWorkspaceFlag(command *cobra.Command) {
	command.PersistentFlags().StringP("workspace", "w", "", "the workspace's `id` (default: that of the current folder)")
}

func (d *desk) workspace() (*workspace.Workspace, error) {
	return d.registry.Find(d.ctx, d.named, d.cfg.WorkDir)
}

// actor stands for the person. A workspace's id is only for what needs its marks.
func (d *desk) actor(id, tool, summary string) checkpoints.Actor {
	return checkpoints.Actor{Workspace: id, Tool: tool, Summary: summary, Progress: d.progress}
}

// logStep puts what the person did in the log, beside what the agent did.
func (d *desk) logStep(folder, command, summary string, step checkpoints.Step) error {
	if step.Checkpoint == "" {
		return nil
	}
	return d.db.LogCall(state.Call{
		Folder: folder, At: time.Now(), Tool: "agentic " + command, Summary: summary,
		Checkpoint: step.Checkpoint, Changed: strings.Join(paths(step.Changes), "\x00"),
	})
}

func paths(changes []checkpoints.Change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return names
}
