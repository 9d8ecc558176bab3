package tools

import (
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/widgets"
)

func cardTools() []tool {
	tools := []tool{cardDiffTool(), cardRevertTool(), cardUndoTool()}
	for i := range tools {
		tools[i].audience = forCards
		tools[i].when = func(s *Service) (bool, error) { return s.cfg.Widgets != config.WidgetsOff, nil }
	}
	return tools
}

// card returns the card that shows a tool's results, or "", and what ChatGPT says while it runs and after.
func (s *Service) card(name string) (card widgets.Card, during, after string) {
	switch name {
	case "open_workspace":
		card, during, after = widgets.Workspace, "Opening the workspace", "Opened the workspace"
	case "show_changes":
		card, during, after = widgets.Review, "Gathering changes", "Changes"
	case "read", "read_many":
		card, during, after = widgets.File, "Reading", "Read"
	case "write", "edit", "apply_patch", "checkpoint_restore":
		card, during, after = widgets.Change, "Changing files", "Changed files"
	case "bash", "exec_command", "write_stdin":
		card, during, after = widgets.Command, "Running a command", "Ran a command"
	}
	if s.cfg.Widgets == config.WidgetsFull || s.cfg.Widgets == config.WidgetsChanges && (card == widgets.Workspace || card == widgets.Review) {
		return card, during, after
	}
	return "", "", ""
}

// cardMeta returns a tool's _meta, which attaches its card or hides it from the model.
func (s *Service) cardMeta(t tool) map[string]any {
	if t.audience == forCards {
		return map[string]any{"ui": map[string]any{"visibility": []string{"app"}}, "openai/visibility": "private", "openai/widgetAccessible": true}
	}
	card, during, after := s.card(t.name)
	if card == "" {
		return nil
	}
	return map[string]any{
		"ui":                    map[string]any{"resourceUri": card.URI()},
		"openai/outputTemplate": card.URI(), "openai/toolInvocation/invoking": during, "openai/toolInvocation/invoked": after,
	}
}

// Resources lists the cards that tools refer to.
func (s *Service) Resources() []Resource {
	var list []Resource
	listed := map[widgets.Card]bool{"": true}
	for _, t := range s.tools {
		card, _, _ := s.card(t.name)
		if listed[card] {
			continue
		}
		listed[card] = true
		none := []string{}
		list = append(list, Resource{
			URI: card.URI(), Name: string(card) + "-card", MIMEType: widgets.MIMEType, Text: card.HTML(),
			Meta: map[string]any{
				"ui":                         map[string]any{"prefersBorder": false, "csp": map[string]any{"connectDomains": none, "resourceDomains": none}},
				"openai/widgetPrefersBorder": false, "openai/widgetCSP": map[string]any{"connect_domains": none, "resource_domains": none},
			},
		})
	}
	return list
}

// addCard tells a card what its call was about, however the model spelled the arguments.
// The card takes the rest from the result, and fetches a diff only when it is to be seen.
func (r *request) addCard(result *Result, _ reply) {
	if !r.call.Caller.Cards || r.tool == nil || r.ws == nil {
		return
	}
	if card, _, _ := r.card(r.tool.name); card != "" {
		result.Meta = map[string]any{"agentic/card": map[string]string{"workspaceId": r.ws.ID, "summary": r.summary}}
	}
}
