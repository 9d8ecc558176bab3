package tools

const workflow = `Agentic gives you a coding workspace in which every change can be undone.

«open_workspace|- Call open_workspace once and reuse its workspaceId. Open again only for another folder or mode, when the id is unknown, or on request.
- Follow the instructions that it returns. Read a file from availableAgentsFiles before you work under its folder, and a skill's SKILL.md before you follow it.
»- Take the narrowest evidence: a known file, then a search for a symbol, then wider discovery. Stop when it is enough.«read_many| Use read_many for several files.»
«bash,exec_command|«!grep|- Search with rg, find and ls in «bash|bash»«!bash|exec_command».
»»«edit,write,apply_patch|- Change files with «apply_patch|apply_patch»«!apply_patch|«edit|edit«write| and »»«write|write»»«bash,exec_command|, and use the shell for tests, builds and inspection».
»«write_stdin|- A long command becomes a session; poll it or type into it with write_stdin.
»- After an interruption, go on from the evidence in hand.«checkpoint_restore| Use checkpoint_restore only to undo a change that was applied; each result names its undo point.»
«worktree_merge|- For isolated or parallel work, open a worktree, then bring it home with worktree_merge«close_workspace| and end it with close_workspace».
»«show_changes|- Call show_changes once, after the turn's last change.
»`

const strictGuidance = `- Strict mode is on: call propose_plan before any change.
`

// Instructions teach a model the workflow, naming only the tools that are on.
func (s *Service) Instructions() string {
	text := workflow
	if s.cfg.StrictPVDL {
		text += strictGuidance
	}
	return s.say(text)
}
