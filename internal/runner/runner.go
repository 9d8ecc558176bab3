// Package runner drives a model through the tools, with no host in between.
package runner

import (
	"context"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/tools"
)

// Options describe one run.
type Options struct {
	Service     *tools.Service
	Caller      tools.Caller
	HostRoots   []string
	WorkspaceID string
	// Context goes into the system prompt: the text of open_workspace, or a profile's instructions.
	Context string

	Task, Provider, Model, BaseURL, Thinking string
	// TextProtocol is for models that have no tool calls.
	TextProtocol bool
	MaxSteps     int
	Getenv       func(string) string
	// History, from an earlier Outcome, continues that conversation.
	History []byte
	// Step, if not nil, is told what the run does, a line at a time.
	Step func(line string)
}

// Outcome is what a run came to, whether or not it failed.
type Outcome struct {
	Answer                           string
	History                          []byte
	Changed, Checkpoints             []string
	InputTokens, OutputTokens, Steps int
}

// Run asks the model and calls its tools until it answers.
func Run(_ context.Context, o Options) (Outcome, error) {
	return Outcome{History: o.History}, fault.New(fault.Unsupported, "no provider %q", o.Provider)
}
