package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/workspace"
)

func logCommand() *cobra.Command {
	var limit int
	var asJSON bool
	command := &cobra.Command{
		Use:     "log",
		Short:   "Show what agents called here, when, and what it changed",
		Long:    "Show what agents called in this folder, oldest first. With --workspace, only that workspace's calls.",
		Example: "  agentic log\n  agentic log --limit 500 --json",
		Args:    cobra.NoArgs,
		RunE:    atDesk(func(d *desk, _ []string) error { return d.log(limit, asJSON) }),
	}
	command.Flags().IntVarP(&limit, "limit", "n", 50, "show the newest `count`; 0 for all")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addWorkspaceFlag(command)
	return command
}

type logEntry struct {
	Time      time.Time `json:"time"`
	Workspace string    `json:"workspaceId,omitempty"`
	Tool      string    `json:"tool"`
	Summary   string    `json:"summary,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	Changed   []string  `json:"changed,omitempty"`
	Undo      string    `json:"undo,omitempty"`
}

// noLimit turns a --limit of 0 into what the state takes for all.
func noLimit(limit int) int {
	if limit <= 0 {
		return -1
	}
	return limit
}

// calls returns the newest calls, with the steps that no call reported: those of a
// session that ended unpolled, and of a command whose server was killed.
func (d *desk) calls(w *workspace.Workspace, limit int) ([]state.Call, error) {
	calls, err := d.db.Calls(w.Top, d.named, noLimit(limit))
	if err != nil {
		return nil, err
	}
	steps, err := w.Checkpoints.List(noLimit(limit))
	if err != nil {
		return nil, err
	}
	reported := map[string]bool{}
	for _, call := range calls {
		reported[call.Checkpoint] = true
	}
	for _, step := range steps {
		if step.Status != state.Uncertain || reported[step.ID] || len(step.Changes) == 0 || d.named != "" && d.named != step.Workspace {
			continue
		}
		place := slices.IndexFunc(calls, func(call state.Call) bool { return call.At.Before(step.Created) })
		if place < 0 {
			place = len(calls)
		}
		calls = slices.Insert(calls, place, state.Call{
			Workspace: step.Workspace, At: step.Created, Tool: step.Tool, Summary: step.Description, Outcome: "uncertain",
			Checkpoint: step.ID, Changed: strings.Join(paths(step.Changes), "\x00"),
		})
	}
	if limit > 0 {
		calls = calls[:min(len(calls), limit)]
	}
	return calls, nil
}

func (d *desk) log(limit int, asJSON bool) error {
	w, err := d.workspace()
	if err != nil {
		return err
	}
	calls, err := d.calls(w, limit)
	if err != nil {
		return err
	}
	entries := []logEntry{}
	var rows [][]string
	for _, call := range slices.Backward(calls) {
		entry := logEntry{call.At, call.Workspace, call.Tool, call.Summary, call.Outcome, nil, call.Checkpoint}
		what := brief(call.Summary)
		if call.Outcome != "" {
			what += " [" + visible(call.Outcome) + "]"
		}
		if call.Changed != "" {
			entry.Changed = strings.Split(call.Changed, "\x00")
			if call.Summary == call.Changed {
				what = ""
			}
			what += " -> " + joinSome(entry.Changed, 5) + " (undo point " + call.Checkpoint + ")"
		}
		entries, rows = append(entries, entry), append(rows, []string{clock(call.At), call.Workspace, call.Tool, strings.TrimSpace(what)})
	}
	if asJSON {
		return d.json(entries)
	}
	return d.table(rows)
}
