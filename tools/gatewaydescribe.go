package tools

import (
	"encoding/json"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gateway"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/snip"
)

type describeArgs struct {
	ToolNames []string `arg:"toolNames,required" alias:"toolName tools names name server" doc:"Names of tools, servers or skills"`
}

func describeTools(r *request, args describeArgs) (reply, error) {
	const mostNames = 100
	if len(args.ToolNames) == 0 || len(args.ToolNames) > mostNames {
		return reply{}, fault.New(fault.InvalidArgument, "toolNames must hold from 1 to %d names", mostNames)
	}
	d, err := r.app.Gateway.Describe(r.ctx, r.access(), args.ToolNames)
	if err != nil {
		return reply{}, err
	}
	text, err := fitDescription(d)
	if err != nil {
		return reply{}, err
	}
	// The text must stay whole JSON, so it passes by the rendering that would prefix or cut it.
	result := map[string]any{"content": []any{map[string]string{"type": "text", "text": text}}}
	if d.Empty() {
		code := fault.NotFound
		if len(d.NotFound) == 0 {
			code = gateway.Unavailable
		}
		result["isError"], result["_meta"] = true, map[string]any{"agentic/result": map[string]any{"error": code}}
	}
	raw, err := json.Marshal(result)
	return reply{body: text, raw: raw}, err
}

// fitDescription leaves out the last entries until the rest fits, and says which. One entry always stays.
func fitDescription(d *gateway.Description) (string, error) {
	var later []string
	size := 0
	fits := func(name string, entry any) bool {
		text, _ := descriptionJSON(entry) // the whole is encoded below
		if size > 0 && size+len(text) > maxBody {
			later = append(later, name)
			return false
		}
		size += len(text)
		return true
	}
	kept := gateway.Description{NotFound: d.NotFound, NextSteps: d.NextSteps}
	for _, warning := range d.Warnings[:min(len(d.Warnings), maxListed)] {
		kept.Warnings = append(kept.Warnings, snip.Marked(warning, 4000))
	}
	for _, server := range d.Servers {
		if text, _ := descriptionJSON(server); len(text) > maxBody {
			for i := range server.Tools {
				server.Tools[i].Description = ""
			}
		}
		if fits(server.Name, server) {
			kept.Servers = append(kept.Servers, server)
		}
	}
	for _, t := range d.Tools {
		if fits(t.Tool.Name, t) {
			kept.Tools = append(kept.Tools, t)
		}
	}
	for _, skill := range d.Skills {
		if len(skill.Instructions) > maxBody {
			skill.Instructions = cutLines(skill.Instructions, maxBody) + "[Cut here; the rest is at its location.]"
		}
		if fits(skill.Name, skill) {
			kept.Skills = append(kept.Skills, skill)
		}
	}
	if len(later) > 0 {
		kept.NextSteps = append(kept.NextSteps, "There was no room for "+list(later)+"; ask for those again.")
	}
	return descriptionJSON(kept)
}

func descriptionJSON(value any) (string, error) {
	encoded, err := jsonline.Marshal(value)
	return string(encoded), err
}
