package tools

import (
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/policy"
)

const workflow = `Agentic gives you a coding workspace in which every change can be undone.

«open_workspace|- Call open_workspace once and reuse its workspaceId. Open again only for another folder or mode, when the id is unknown, or on request.
- Follow the instructions that it returns. Read a file from availableAgentsFiles before you work under its folder, and a skill's SKILL.md before you follow it.
»- Take the narrowest evidence: a known file, then a search for a symbol, then wider discovery«task_context| (task_context)». Stop when it is enough.«read_many| Use read_many for several files.»
«grep|- Search with grep«glob|, and find files with glob».
»«bash,exec_command|«!grep|- Search with rg, find and ls in «bash|bash»«!bash|exec_command».
»»«edit,write,apply_patch|- Change files with «apply_patch|apply_patch»«!apply_patch|«edit|edit«write| and »»«write|write»»«bash,exec_command|, and use the shell for tests, builds and inspection».
»«write_stdin|- A long command becomes a session; poll it or type into it with write_stdin.
»- After an interruption, go on from the evidence in hand.«checkpoint_restore| Use checkpoint_restore only to undo a change that was applied; each result names its undo point.»
«worktree_merge|- For isolated or parallel work, open a worktree, then bring it home with worktree_merge«close_workspace| and end it with close_workspace».
»«show_changes|- Call show_changes once, after the turn's last change.
»`

const features = `«describe_tools|- For other servers' tools, get the schema from describe_tools«use_tool|, then call use_tool».
»«use_skill|- Load a pack's skill with use_skill before you follow it.
»«get_next_task|- To share out work with other agents«register_agent|, call register_agent once, then» take tasks with get_next_task«complete_task| and end each with complete_task».
»`

const levels = `
Match your care to the risk (plan, verify, do, log), and escalate when discovery shows more:
- QUICK (labels, CSS, comments, small conditions, config tweaks): change it directly, run at most the cheapest targeted check, and make no plan, dry-run or checkpoint calls.
- STANDARD (several files, or behaviour): plan«propose_plan| (propose_plan)»«edit_dry_run|, dry-run (edit_dry_run)»«checkpoint_save| and checkpoint (checkpoint_save)» where that helps. Run static checks and nearby tests first«suggest_checks| (suggest_checks)»; build when imports, shared types, build configuration or dependencies changed.
- CRITICAL (authentication, permissions, migrations and destructive data work, security policy, CI and release, dependencies): do all of that, review the change, and verify strongly.
`

const turboLevels = `
Be quick: make changes directly and run the cheapest check that fits. Escalate for CRITICAL work (authentication, permissions, migrations, security, CI, dependencies): plan it and verify strongly.
`

const strictLevels = `
Strict mode is on (plan, verify, do, log). Look around, then call propose_plan before any change, however small; until then commands cannot write. Only its filesToChange may change: plan again, and escalate, when discovery shows more. It reports the level:
- QUICK (labels, CSS, comments, small conditions, config tweaks): run at most the cheapest targeted check.
- STANDARD (several files, or behaviour): run static checks and nearby tests first; build when imports, shared types, build configuration or dependencies changed.
- CRITICAL (authentication, permissions, migrations and destructive data work, security policy, CI and release, dependencies):«edit_dry_run| dry-run (edit_dry_run),»«checkpoint_save| checkpoint (checkpoint_save),» review the change, and verify strongly.
`

// Instructions teach a model the workflow, naming only the tools that are on.
func (s *Service) Instructions(caller Caller) string {
	set := s.offered(caller)
	switch {
	case !set.has("open_workspace") && !set.has("read"):
		return set.say(features)
	case caller.Scope == policy.ScopeRead:
		return set.say(workflow + features)
	case s.cfg.StrictPVDL:
		return set.say(workflow + features + strictLevels)
	case s.cfg.SpeedMode == config.SpeedTurbo:
		return set.say(workflow + features + turboLevels)
	}
	return set.say(workflow + features + levels)
}
