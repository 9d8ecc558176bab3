package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/app"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/workspace"
)

func listWorkspacesTool() tool {
	return tool{
		name: "list_workspaces", title: "List workspaces", effect: reads, manages: true, global: true, modes: assistantModes(),
		description: "List open workspaces, newest first, with their running sessions and unmerged work.",
		handler:     handle(listWorkspaces),
	}
}

type workspaceFact struct {
	ID       string `json:"workspaceId"`
	Root     string `json:"root"`
	Mode     string `json:"mode"`
	Source   string `json:"source,omitempty"`
	Sessions []int  `json:"sessions"`
	Unmerged bool   `json:"unmerged,omitempty"`
}

// maxIdleCheckouts bounds the list, since every chat leaves a checkout's id behind.
const maxIdleCheckouts = 30

// unmergedPatience is how long the list may take to look into worktrees.
const unmergedPatience = 20 * time.Second

func listWorkspaces(r *request, _ struct{}) (reply, error) {
	all, err := r.app.Workspaces.List(r.call.HostRoots)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := context.WithTimeout(r.ctx, unmergedPatience)
	defer cancel()
	unmerged := app.Unmerged(ctx, all)
	var lines []string
	facts, idle := []workspaceFact{}, 0
	for _, w := range all {
		running := r.app.Sessions(w.ID)
		if w.Mode == workspace.Checkout && len(running) == 0 {
			idle++
			if idle > maxIdleCheckouts {
				continue
			}
		}
		fact := workspaceFact{ID: w.ID, Root: w.Root, Mode: w.Mode, Source: w.Source, Sessions: []int{}}
		line := fmt.Sprintf("%s %s %s", w.ID, w.Mode, snip.Quoted(w.Root))
		if w.Source != "" {
			line += " of " + snip.Quoted(w.Source)
		}
		lines = append(lines, line+", opened "+timestamp(w.Opened))
		if i := slices.IndexFunc(unmerged, func(work app.UnmergedWork) bool { return work.Workspace == w }); i >= 0 {
			lines, fact.Unmerged = append(lines, "  "+unmergedText(unmerged[i])), unmerged[i].Err == nil
		}
		for _, s := range running {
			lines, fact.Sessions = append(lines, fmt.Sprintf("  session %d: %s", s.ID, oneLine(s.Command, 100))), append(fact.Sessions, s.ID)
		}
		facts = append(facts, fact)
	}
	if idle > maxIdleCheckouts {
		lines = append(lines, fmt.Sprintf("[Not listed: %s without sessions.]", count(idle-maxIdleCheckouts, "older checkout")))
	}
	if len(all) == 0 {
		lines = append(lines, "No workspace is open.")
	}
	return reply{body: strings.Join(lines, "\n"), facts: map[string]any{"workspaces": facts}}, nil
}

type mergeArgs struct {
	DryRun  bool `arg:"dryRun" doc:"Only report what would happen"`
	Resolve bool `arg:"resolve" doc:"Bring the source's changes here instead, with conflict markers"`
}

func (a mergeArgs) effect() effect {
	if a.DryRun {
		return reads
	}
	return writes
}

func worktreeMergeTool() tool {
	return tool{
		name: "worktree_merge", title: "Merge a worktree", effect: writes, manages: true, modes: assistantModes(),
		description: "Merge a worktree's work, committed or not, into the files of its source checkout. A conflict changes nothing. Repeatable.",
		handler:     handle(worktreeMerge),
	}
}

func worktreeMerge(r *request, args mergeArgs) (reply, error) {
	if args.Resolve {
		return worktreeResolve(r, args.DryRun)
	}
	merged, err := r.ws.Merge(r.ctx, r.actor(), args.DryRun)
	if err != nil {
		answer, paths := reply{}, r.action.Shown(merged.Marked, maxListedFacts)
		for _, conflict := range merged.Conflicts {
			conflict.Path = r.ws.Show(conflict.Path)
			answer.body, paths = answer.body+"\n"+conflict.String(), append(paths, conflict.Path)
		}
		if len(paths) > 0 {
			answer.facts = map[string]any{"conflicts": paths}
		}
		return answer, err
	}
	answer := reply{step: merged.Step, elsewhere: true}
	switch source := snip.Quoted(r.ws.Source); {
	case len(merged.Changes) == 0 && len(merged.Left)+len(merged.Ignored)+len(merged.Overruled) > 0:
		answer.head = "Nothing more can be merged into " + source + "."
	case len(merged.Changes) == 0:
		answer.head = "Nothing to merge: " + source + " has all of the work."
	case args.DryRun:
		answer.head = "Would merge cleanly into " + source + ": " + r.changeList(merged.Changes, 100)
	default:
		answer.head = "Merged into " + source + ", where the undo point applies. Nothing was staged or committed."
	}
	r.noteMerged(&answer, merged)
	return answer, nil
}

func worktreeResolve(r *request, dryRun bool) (reply, error) {
	resolved, err := r.ws.Resolve(r.ctx, r.actor(), dryRun)
	if err != nil {
		return reply{}, err
	}
	answer := reply{step: resolved.Step, head: "Brought the source's changes into the worktree. The source is unchanged."}
	switch {
	case len(resolved.Changes)+len(resolved.Conflicts)+len(resolved.Left)+len(resolved.Withheld) == 0:
		answer.head = "Nothing to bring in: the worktree has all of the source's changes."
	case dryRun:
		answer.head = "Would bring into the worktree: " + cmp.Or(r.changeList(resolved.Changes, 100), "no file")
	case len(resolved.Changes) == 0:
		answer.head = "No file of the worktree was changed, so there is no step to undo."
	}
	r.noteMerged(&answer, resolved)
	var paths []string
	for _, conflict := range resolved.Conflicts {
		conflict.Path = r.ws.Show(conflict.Path)
		paths = append(paths, conflict.Path)
		if len(paths) <= maxListed {
			answer.note("%s", conflict.Resolved())
		}
	}
	if len(paths) > 0 {
		answer.facts = map[string]any{"conflicts": paths}
	}
	if len(paths) > 0 && !dryRun {
		answer.note("Settle %s here, test, then merge again without resolve. The source's versions are under %s.", count(len(paths), "file"), snip.Quoted(r.ws.Source))
	}
	return answer, nil
}

func (r *request) noteMerged(answer *reply, merged checkpoints.Merged) {
	if len(merged.Discarded) > 0 {
		answer.note("This discards changes that the source had, since the worktree dropped them: %s. If that is not meant, tell the user: `agentic undo` in the source brings them back.", r.pathList(merged.Discarded))
	}
	if len(merged.Spared) > 0 {
		answer.note("The source keeps its own changes that were dropped here, as by a stash or reset: %s. To remove them there, bring them back with resolve, then edit them out or rm the file.", r.pathList(merged.Spared))
	}
	if len(merged.Combined) > 0 {
		answer.note("Changed on both sides, and combined: %s", r.pathList(merged.Combined))
	}
	if len(merged.Left) > 0 {
		answer.note("Not merged (too large or unreadable): %s", r.pathList(merged.Left))
	}
	if len(merged.Overruled) > 0 {
		answer.note("Not merged (the merge driver keeps the source's version): %s", r.pathList(merged.Overruled))
	}
	if len(merged.Withheld) > 0 {
		answer.note("Not brought in (changed by commits that the source's branch lacks): %s", r.pathList(merged.Withheld))
	}
	if len(merged.Ignored) > 0 {
		answer.note("Not merged (ignored by Git): %s", r.pathList(merged.Ignored))
	}
}

type closeArgs struct {
	Force bool `arg:"force" doc:"Save unmerged work on a branch, and close"`
}

func closeWorkspaceTool() tool {
	return tool{
		name: "close_workspace", title: "Close a workspace", effect: records, manages: true, destructive: true, modes: assistantModes(),
		description: "Close a workspace and end its sessions. A worktree is removed, but not while it has unmerged work.",
		handler:     handle(closeWorkspace),
	}
}

func closeWorkspace(r *request, args closeArgs) (reply, error) {
	ended := len(r.app.Sessions(r.ws.ID))
	notes, err := r.ws.Close(r.ctx, r.actor(), args.Force, func() {
		r.app.Agents.StopIn(r.ws.ID)
		r.app.EndSessions(r.ws.ID)
		if r.ws.Source != "" {
			r.app.DropIndexes(r.ws.Top)
		}
	})
	if err != nil {
		return reply{}, err
	}
	answer := reply{head: "Closed " + r.ws.ID + ".", notes: notes}
	if ended > 0 {
		answer.head += " Ended " + count(ended, "session") + "."
	}
	return answer, nil
}
