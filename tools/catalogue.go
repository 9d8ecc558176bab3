package tools

import (
	"reflect"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
)

// effect is the most that a tool can do.
type effect int

const (
	reads   effect = iota // changes nothing that the person owns
	records               // adds to the server's own records, or makes or removes its worktrees
	writes                // changes the workspace's files
	runs                  // runs a command
)

// tool is one entry of the catalogue. Lists, schemas, hints and docs derive from it.
type tool struct {
	name, title string
	// description may hold conditions; see Service.say.
	description string
	effect      effect
	destructive bool // it may remove or overwrite; true of all that writes or runs
	global      bool // it takes no workspaceId
	modes       []string

	handler
}

// handler is a tool's function with the type of its arguments.
type handler struct {
	args reflect.Type
	run  func(r *request, args any) (reply, error)
}

func handle[A any](run func(*request, A) (reply, error)) handler {
	return handler{reflect.TypeFor[A](), func(r *request, args any) (reply, error) { return run(r, args.(A)) }}
}

func allModes() []string       { return append(editingModes(), config.ModeCodex) }
func editingModes() []string   { return append(assistantModes(), config.ModeMinimal) }
func assistantModes() []string { return []string{config.ModeAssistant, config.ModeFull} }

// catalogue is every tool, in the order in which hosts list them.
func catalogue() []tool {
	return slices.Concat(
		[]tool{openWorkspaceTool(), readTool(), readManyTool()}, searchTools(), projectTools(), contextTools(),
		[]tool{
			writeTool(), editTool(), editDryRunTool(), applyPatchTool(), bashTool(), execCommandTool(), writeStdinTool(), proposePlanTool(),
			checkpointSaveTool(), checkpointListTool(), checkpointRestoreTool(), showChangesTool(),
			listWorkspacesTool(), worktreeMergeTool(), closeWorkspaceTool(),
		},
	)
}

// selected returns the tools that the settings turn on.
func selected(cfg config.Config) ([]tool, error) {
	all, on := catalogue(), map[string]bool{}
	for _, t := range all {
		on[t.name] = slices.Contains(t.modes, cfg.ToolMode)
	}
	on["show_changes"] = cfg.Widgets == config.WidgetsChanges
	on["propose_plan"] = on["propose_plan"] || cfg.StrictPVDL
	for _, adjustment := range cfg.Tools {
		if _, known := on[adjustment[1:]]; !known {
			return nil, fault.New(fault.InvalidArgument, "AGENTIC_TOOLS names the unknown tool %q", adjustment[1:]).
				Hint("Valid tools: %s.", names(all))
		}
		on[adjustment[1:]] = adjustment[0] == '+'
	}
	if cfg.StrictPVDL && !on["propose_plan"] {
		return nil, fault.New(fault.InvalidArgument, "AGENTIC_TOOLS removes propose_plan, which AGENTIC_STRICT_PVDL needs").
			Hint("Change one of the two.")
	}
	return slices.DeleteFunc(all, func(t tool) bool { return !on[t.name] }), nil
}

func names(tools []tool) string {
	list := make([]string, len(tools))
	for i, t := range tools {
		list[i] = t.name
	}
	return strings.Join(list, ", ")
}

// say keeps text from naming a tool that is off. "«a|text»" stays if tool a is on,
// "«a,b|text»" if either is, and "«!a|text»" if it is off. Conditions nest.
func (s *Service) say(text string) string {
	for {
		start := strings.LastIndex(text, "«")
		if start < 0 {
			return text
		}
		inner, rest, _ := strings.Cut(text[start+len("«"):], "»")
		condition, body, _ := strings.Cut(inner, "|")
		condition, negated := strings.CutPrefix(condition, "!")
		if slices.ContainsFunc(strings.Split(condition, ","), s.has) == negated {
			body = ""
		}
		text = text[:start] + body + rest
	}
}

func (s *Service) has(name string) bool { return s.find(name) != nil }

func (s *Service) find(name string) *tool {
	for i := range s.tools {
		if s.tools[i].name == name {
			return &s.tools[i]
		}
	}
	return nil
}

// Tools lists the tools that are on.
func (s *Service) Tools() []Info {
	infos := make([]Info, len(s.tools))
	for i, t := range s.tools {
		infos[i] = Info{
			Name: t.name, Title: t.title, Description: s.say(t.description), Schema: s.schema(t),
			ReadOnly: t.effect == reads, Destructive: t.destructive || t.effect >= writes, OpenWorld: t.effect == runs,
		}
	}
	return infos
}
