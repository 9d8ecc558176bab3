package tools

import (
	"fmt"
	"strings"

	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/workspace"
)

type openArgs struct {
	Path    string `arg:"path,required" alias:"file_path folder directory dir root cwd" doc:"The project's folder"`
	Mode    string `arg:"mode" enum:"checkout worktree" doc:"checkout (default) works in the folder; worktree in a new, isolated Git worktree"`
	BaseRef string `arg:"baseRef" alias:"ref base" doc:"Where a worktree starts; default HEAD"`
}

func (a openArgs) summary() string { return a.Path }

func (a openArgs) effect() effect {
	if a.Mode == workspace.Worktree {
		return records
	}
	return reads
}

func openWorkspaceTool() tool {
	return tool{
		name: "open_workspace", title: "Open a workspace", effect: records, mayOnlyRead: true, global: true, modes: allModes(),
		description: "Open a project. Returns the workspaceId for all other calls, the project's instructions and its skills. Call it once and reuse the id.",
		handler:     handle(openWorkspace),
	}
}

const (
	maxNested     = 50
	maxSkillBytes = 8000
)

func openWorkspace(r *request, args openArgs) (reply, error) {
	if r.has("bash") || r.has("exec_command") {
		r.shell.Warm()
	}
	o, err := r.workspaces.Open(r.ctx, workspace.Request{
		Path: args.Path, Mode: args.Mode, BaseRef: strings.TrimSpace(args.BaseRef), HostRoots: r.call.HostRoots, Progress: r.call.Progress,
	})
	if err != nil {
		return reply{}, err
	}
	r.ws = o.Workspace
	answer := reply{
		head:  fmt.Sprintf("workspaceId: %s\nroot: %s\nmode: %s\ngit: %s", o.ID, quoted(o.Root), o.Mode, gitState(o)),
		facts: map[string]any{"workspaceId": o.ID, "root": o.Root, "mode": o.Mode, "dirtySource": o.DirtySource},
		notes: o.Notes,
	}
	if o.Mode == workspace.Worktree {
		answer.head += "\nsource: " + quoted(o.Source)
	}
	if r.has("bash") || r.has("exec_command") {
		answer.head += "\nsandbox: " + r.sandboxLine()
	}
	if o.DirtySource {
		answer.note("The source has uncommitted changes, which this worktree does not have.")
	}
	if o.Top != o.Root {
		answer.note("Paths are relative to the root. Commands and checkpoints cover the whole repository, %s.", quoted(o.Top))
	}
	if r.cfg.StrictPVDL {
		answer.note("Strict mode: call propose_plan before you change anything.")
	}
	lists := r.nestedSection(o.Nested) + r.skillSection(o) + r.profileSection(answer.facts)
	answer.body = strings.TrimSuffix(r.instructionSection(o.Instructions, maxBody-len(lists))+lists, "\n")
	if len(o.Nested) > 0 {
		answer.facts["availableAgentsFiles"] = o.Nested[:min(len(o.Nested), maxListedFacts)]
	}
	return answer, nil
}

func gitState(o *workspace.Opening) string {
	switch head := o.Head; {
	case !o.Git:
		return "none"
	case head.Branch == "" && head.Commit == "":
		return "unknown"
	case head.Commit == "":
		return "branch " + head.Branch + ", no commit yet"
	case head.Branch == "":
		return fmt.Sprintf("detached at %.7s", head.Commit)
	default:
		return fmt.Sprintf("branch %s at %.7s", head.Branch, head.Commit)
	}
}

func (r *request) instructionSection(files []workspace.Instruction, budget int) string {
	needs := make([]int, len(files))
	for i, file := range files {
		needs[i] = len(file.Text)
	}
	var out strings.Builder
	for i, share := range shares(needs, budget) {
		file := files[i]
		kept := cutLines(file.Text, share)
		fmt.Fprintf(&out, "\n<instructions path=%q>\n%s\n", file.Path, strings.TrimRight(kept, "\n"))
		if len(kept) < len(file.Text) {
			fmt.Fprintf(&out, "[Cut here: %d more bytes. Read the rest of %s, from startLine %d, before you work.]\n",
				len(file.Text)-len(kept), file.Path, strings.Count(kept, "\n")+1)
		}
		out.WriteString("</instructions>\n")
	}
	return out.String()
}

func (r *request) nestedSection(files []string) string {
	if len(files) == 0 {
		return ""
	}
	text := "\navailableAgentsFiles (read one before you work under its folder):\n"
	for i, file := range files {
		if i == maxNested || len(text) > 4000 {
			return text + fmt.Sprintf("[%d more are not listed; a result names each when you reach its folder.]\n", len(files)-i)
		}
		text += "- " + quoted(file) + "\n"
	}
	return text
}

func (r *request) skillSection(o *workspace.Opening) string {
	var out strings.Builder
	if len(o.Skills) > 0 {
		out.WriteString("\nSkills (read the SKILL.md before you follow one):\n")
		// Descriptions shrink first, so that as many skills as can be are named.
		needs, budget := make([]int, len(o.Skills)), maxSkillBytes
		for i, skill := range o.Skills {
			needs[i], budget = len(skill.Description), budget-len(skill.Name)-len(skill.Path)
		}
		for i, share := range shares(needs, budget) {
			skill := o.Skills[i]
			if out.Len() > 2*maxSkillBytes {
				fmt.Fprintf(&out, "[%d more are not listed, from %s on.]\n", len(o.Skills)-i, quoted(skill.Path))
				break
			}
			fmt.Fprintf(&out, "- %s: %s (%s)\n", skill.Name, snip.Marked(skill.Description, max(share, 80)), quoted(skill.Path))
		}
	}
	for i, skipped := range o.Skipped {
		if i == 0 {
			out.WriteString("\nSkipped skills:\n")
		} else if i == maxListed {
			fmt.Fprintf(&out, "[%d more are not listed.]\n", len(o.Skipped)-i)
			break
		}
		fmt.Fprintf(&out, "- %s: %s\n", quoted(skipped.Path), oneLine(skipped.Reason, 200))
	}
	return out.String()
}

// pointAtInstructions names the unread instruction files that apply to paths, relative to the top.
func (r *request) pointAtInstructions(answer *reply, paths ...string) {
	var unread []string
	for _, name := range paths {
		if name != "" && !r.onlooker() {
			unread = append(unread, r.ws.Unread(name)...)
		}
	}
	if len(unread) > 0 {
		answer.note("Instructions apply here that you have not read: %s", list(unread))
	}
}
