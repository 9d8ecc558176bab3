package tools

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/policy"
)

// planArgs is stored as JSON.
type planArgs struct {
	Goal             string   `json:"goal" arg:"goal,required"`
	FilesToChange    []string `json:"filesToChange,omitempty" arg:"filesToChange" doc:"Paths or globs"`
	FilesToRead      []string `json:"filesToRead,omitempty" arg:"filesToRead"`
	RiskAreas        []string `json:"riskAreas,omitempty" arg:"riskAreas"`
	VerificationPlan []string `json:"verificationPlan,omitempty" arg:"verificationPlan" doc:"Checks to run"`
}

func (a planArgs) summary() string { return a.Goal }

func proposePlanTool() tool {
	return tool{
		name: "propose_plan", title: "Propose a plan", effect: records, modes: assistantModes(),
		description: "Record a plan, replacing any earlier one. Returns how much care the change calls for.",
		handler:     handle(proposePlan),
	}
}

const maxPlan = 1 << 20

func proposePlan(r *request, args planArgs) (reply, error) {
	if strings.TrimSpace(args.Goal) == "" {
		return reply{}, fault.New(fault.InvalidArgument, "the goal is empty").Hint("Say in a sentence what you mean to change.")
	}
	body, err := json.Marshal(args)
	if err != nil {
		return reply{}, err
	}
	if len(body) > maxPlan {
		return reply{}, fault.New(fault.TooLarge, "the plan is %d bytes, and the limit is %d", len(body), maxPlan).Hint("Use globs for long lists of files.")
	}
	plan := state.Plan{ID: state.NewID("plan"), Body: string(body)}
	if err := r.db.SetPlan(r.ws.ID, plan); err != nil {
		return reply{}, err
	}
	level, reason := policy.Assess(args.Goal+" "+strings.Join(args.RiskAreas, " "), args.FilesToChange)
	return reply{
		head:  fmt.Sprintf("Recorded %s. Level %s: %s.", plan.ID, level, reason),
		facts: map[string]any{"planId": plan.ID, "level": level},
	}, nil
}

// requirePlan fails in strict mode until the workspace has a plan.
func (r *request) requirePlan() error {
	if !r.cfg.StrictPVDL {
		return nil
	}
	plan, err := r.db.Plan(r.ws.ID)
	if err == nil && plan == nil {
		return fault.New(fault.PlanRequired, "strict mode allows no change before a plan").
			Hint("Call propose_plan with the goal and filesToChange, then repeat this call.")
	}
	return err
}
