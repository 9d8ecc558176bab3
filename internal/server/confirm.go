package server

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	confirmKey = "confirm"
	// A question stays open for questionLife, while it is among the last maxQuestions.
	questionLife = 15 * time.Minute
	maxQuestions = 1000
)

var errAsked = errors.New("the question goes back as the reply")

// questions are those put to a person by replying with them. Each can be answered once.
type questions struct {
	mu   sync.Mutex
	open map[string]question // by request state
}

type question struct {
	call  string // the tool and the words asked
	asked time.Time
}

func (q *questions) add(call string) (state string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.open, func(_ string, old question) bool { return time.Since(old.asked) > questionLife })
	if q.open == nil || len(q.open) >= maxQuestions {
		q.open = map[string]question{}
	}
	state = rand.Text()
	q.open[state] = question{call, time.Now()}
	return state
}

func (q *questions) take(state, call string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	asked, ok := q.open[state]
	delete(q.open, state)
	return ok && asked.call == call && time.Since(asked.asked) <= questionLife
}

func showsForms(declared *mcp.ClientCapabilities) bool {
	return declared != nil && declared.Elicitation != nil && (declared.Elicitation.Form != nil || declared.Elicitation.URL == nil)
}

// confirmer returns how a call can ask the person, or nil if its host cannot.
// Where a question must go back as the reply, it is left in pending.
func (s *Server) confirmer(ctx context.Context, req *mcp.CallToolRequest, from peer, pending **mcp.CallToolResult) func(string) (bool, error) {
	if !showsForms(req.ClientCapabilities()) {
		return nil
	}
	if from.elicit == nil {
		from.elicit = req.Session.Elicit
	}
	return func(message string) (bool, error) {
		form := &mcp.ElicitParams{Mode: "form", Message: message, RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}}}
		if !stateless(req) {
			answer, err := from.elicit(ctx, form)
			return err == nil && answer.Action == "accept", err
		}
		call := req.Params.Name + "\x00" + message
		if s.questions.take(req.Params.RequestState, call) {
			answer, ok := req.Params.InputResponses[confirmKey].(*mcp.ElicitResult)
			return ok && answer.Action == "accept", nil
		}
		*pending = &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{confirmKey: form}, RequestState: s.questions.add(call)}
		return false, errAsked
	}
}
