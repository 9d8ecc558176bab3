package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/app"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/hooks"
)

const (
	leftMovedIn = "Left as they are (moved in from an ignored or outside place, so there may be no other copy)"
	passedOver  = "Passed over changes seen while a session ran, which may be yours (--uncertain takes them back)"
)

func undoCommand() *cobra.Command {
	var options checkpoints.UndoOptions
	var all bool
	command := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back the agent's last step",
		Long: `Take back the last call that changed files or Git's state here, or the one with that undo point,
and touch nothing else. Repeat it to go further back.

What you have changed since in the same files is kept if it merges; otherwise undo stops and
says where. It also stops at a step whose changes may be someone else's. Changes that were
only seen beside a running session are passed over.`,
		Example: "  agentic undo\n  agentic undo cp_k3x9q2mz7a --dry-run\n  agentic undo --turn\n  agentic undo --workspace ws_k3x9q2mz7a",
		Args:    cobra.MaximumNArgs(1),
		RunE: withDirectClient(func(d *directClient, args []string) error {
			if len(args) > 0 {
				if all || options.Turn || options.Since != "" {
					return fault.New(fault.InvalidArgument, "an ID chooses one step, so it cannot go with --all, --turn or --since").Hint("Give one of them.")
				}
				options.ID = args[0]
			}
			if all {
				return d.undoAll(options)
			}
			return d.undo(options)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&options.Turn, "turn", false, "take back all steps since the last message to the agent")
	flags.StringVar(&options.Since, "since", "", "take back the step with this `id` and all later ones")
	flags.BoolVar(&all, "all", false, "take back every step of the workspace named by --workspace")
	flags.BoolVar(&options.Uncertain, "uncertain", false, "also take back changes that may be someone else's")
	flags.BoolVar(&options.Skip, "skip", false, "go past a step whose changes may be someone else's")
	addUndoFlags(command, &options)
	command.MarkFlagsMutuallyExclusive("turn", "since", "all")
	command.MarkFlagsMutuallyExclusive("uncertain", "skip")
	command.MarkFlagsMutuallyExclusive("all", "dry-run")
	return command
}

func redoCommand() *cobra.Command {
	var options checkpoints.UndoOptions
	command := &cobra.Command{
		Use:     "redo",
		Short:   "Take back the last undo",
		Example: "  agentic redo",
		Args:    cobra.NoArgs,
		RunE:    withDirectClient(func(d *directClient, _ []string) error { return d.redo(options) }),
	}
	addUndoFlags(command, &options)
	return command
}

func addUndoFlags(command *cobra.Command, options *checkpoints.UndoOptions) {
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	command.Flags().BoolVarP(&options.Force, "force", "f", false, "also on another branch, over later changes that conflict, and commits that were pushed")
	addWorkspaceFlag(command)
}

func (d *directClient) undo(options checkpoints.UndoOptions) error {
	answer, err := d.history(app.HistoryRequest{Op: app.OpUndo, Undo: options})
	if len(answer.Undone) == 0 {
		return err
	}
	undone := answer.Undone[0]
	if undone.Doubtful.ID != "" && d.terminal && isTerminal(os.Stdin) {
		return d.askAboutDoubt(options, err)
	}
	d.tellFiles(passedOver, undone.Passed)
	switch {
	case err != nil:
		return err
	case undone.Of.ID == "" && options.ID != "":
		return fault.New(fault.NotFound, "%s has no effect any more, so nothing was changed", options.ID)
	case undone.Of.ID == "" && len(undone.Passed) > 0:
		return fault.New(fault.NotFound, "there is nothing else to undo in %s", answer.Top)
	case undone.Of.ID == "":
		return fault.New(fault.NotFound, "there is nothing to undo in %s", answer.Top)
	}
	verb := "Undid"
	if options.DryRun {
		verb = "Would undo"
	}
	for _, step := range undone.Steps {
		if len(step.Changes) > 0 || step.Git != "" {
			d.print("%s %s, from %s:", verb, visible(app.StepName(step)), clock(step.Created))
			d.step(step.Changes, step.Git)
		}
	}
	err = d.reportLeft(undone)
	if undone.Checkpoint != "" {
		d.tell("To redo: agentic redo%s", d.workspaceFlag())
	}
	// A restore would leave Git's state as it is.
	if undone.Checkpoint != "" && undone.Git == "" {
		d.tell("Or, to redo and drop all later changes: agentic checkpoints restore %s%s", undone.Checkpoint, d.workspaceFlag())
	}
	d.tellHookFailures(undone.Of)
	if len(answer.Elsewhere) > 0 {
		d.tell("The same turn also changed %s; run agentic undo --turn there too.", joinSome(answer.Elsewhere, 20))
	}
	return err
}

// tellHookFailures warns that a step may not have been the last, since a hook has failed after it.
func (d *directClient) tellHookFailures(undone checkpoints.Checkpoint) {
	failures, _ := hooks.Failures(d.cfg.StateDir) // doctor reports those that cannot be read
	for _, failure := range failures {
		if failure.Time.After(undone.Created) && undone.Host != "" {
			d.tell("A hook of %s failed at %s, so a later change may have no step; see agentic doctor.", failure.Host, clock(failure.Time))
		}
	}
}

// askAboutDoubt lets the person decide about the step in doubt that refusal tells of.
func (d *directClient) askAboutDoubt(options checkpoints.UndoOptions, refusal error) error {
	d.tell("%s.", visible(refusal.Error()))
	fmt.Fprint(d.err, "Take them back (y), go past them (s), or stop (N)? ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "y", "yes":
		options.Doubtful = true
	case "s", "skip":
		options.Skip = true
	default:
		return fault.New(fault.Cancelled, "nothing was undone")
	}
	return d.undo(options)
}

func (d *directClient) redo(options checkpoints.UndoOptions) error {
	answer, err := d.history(app.HistoryRequest{Op: app.OpRedo, Undo: options})
	if err != nil {
		return err
	}
	redone := answer.Undone[0]
	if redone.Of.ID == "" {
		return fault.New(fault.NotFound, "there is nothing to redo in %s", answer.Top)
	}
	verb := "Redid"
	if options.DryRun {
		verb = "Would redo"
	}
	d.print("%s %s:", verb, visible(app.StepName(redone.Of)))
	d.step(redone.Changes, redone.Git)
	return d.reportLeft(redone)
}

func (d *directClient) undoAll(options checkpoints.UndoOptions) error {
	if d.named == "" {
		return fault.New(fault.InvalidArgument, "--all needs --workspace, or it would take back every agent's work here").Hint("`agentic workspaces` lists them.")
	}
	answer, err := d.history(app.HistoryRequest{Op: app.OpUndoAll, Undo: options})
	var redo string
	var incomplete error
	movedGit := false
	for _, undone := range answer.Undone {
		if undone.Checkpoint != "" {
			redo = cmp.Or(redo, undone.Checkpoint)
			movedGit = movedGit || undone.Git != ""
			d.print("Undid %s:", visible(app.StepName(undone.Of)))
			d.step(undone.Changes, undone.Git)
		}
		incomplete = errors.Join(incomplete, d.reportLeft(undone))
		if undone.Of.ID == "" && err == nil {
			d.tellFiles(passedOver, undone.Passed)
		}
	}
	if movedGit {
		d.tell("To redo, once for each step: agentic redo%s", d.workspaceFlag())
	} else if redo != "" {
		d.tell("To redo: agentic checkpoints restore %s", redo)
	}
	if err == nil && incomplete == nil && redo == "" {
		return fault.New(fault.NotFound, "there is nothing to undo in %s", d.named)
	}
	return errors.Join(err, incomplete)
}

// reportLeft prints what an undo merged and left. It fails if that makes the undo incomplete.
func (d *directClient) reportLeft(undone checkpoints.Undone) error {
	d.tellFiles("Merged with later changes", undone.Combined)
	if len(undone.Changes) > 0 || undone.Git != "" {
		d.tellFiles(leftMovedIn, undone.MovedIn)
	}
	return app.Incomplete(undone, func(names []string) string { return joinSome(names, 20) })
}

// workspaceFlag repeats --workspace in a command that is suggested.
func (d *directClient) workspaceFlag() string {
	if d.named == "" {
		return ""
	}
	return " --workspace " + d.named
}
