package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/mcpclient"
	"github.com/agentic/agentic/internal/snip"
)

// relay passes on what a server sends during one call: its progress and its questions.
type relay struct {
	server *server
	access Access
	clock  *requestClock

	mu      sync.Mutex
	unasked error // why a question did not reach the person
}

func (r *relay) caller() *mcpclient.Caller {
	return &mcpclient.Caller{
		Progress: r.progress, Roots: r.server.roots(r.access), Ask: r.ask, Modes: r.access.AskModes,
		Identity: string(r.access.Scope) + " " + r.access.Owner + " " + r.access.Grant,
	}
}

// ExpectQuestions says that some caller may be able to ask the person. Until then, servers are
// not told that questions can be asked, so one that can do without them does.
func (g *Gateway) ExpectQuestions() { g.options.expectsQuestions.Store(true) }

// offer is what a connection declares that this caller begins.
func (s *server) offer(first Access) mcpclient.Offer {
	questions := len(first.AskModes) > 0 || s.options.expectsQuestions.Load()
	return mcpclient.Offer{Roots: !s.noRoots, FirstRoots: s.roots(first), Questions: questions, Listen: true}
}

func (e *entry) roots(access Access) []string {
	if e.noRoots {
		return nil
	}
	return access.Roots
}

func (r *relay) progress(progress mcpclient.Progress) {
	r.clock.renew()
	if r.access.Progress != nil {
		r.access.Progress(progress)
	}
}

// ask puts the server's name before its question, so that it cannot pass for one of Agentic's own.
func (r *relay) ask(ctx context.Context, params json.RawMessage) (answer json.RawMessage, err error) {
	var question struct {
		Mode            string          `json:"mode"`
		Message         string          `json:"message"`
		RequestedSchema json.RawMessage `json:"requestedSchema,omitempty"`
		URL             string          `json:"url,omitempty"`
		ElicitationID   string          `json:"elicitationId,omitempty"`
	}
	if err := mcpclient.Unmarshal(params, &question); err != nil {
		return nil, fmt.Errorf("its question cannot be read: %w", err)
	}
	if question.Mode == "" {
		question.Mode = "form"
	}
	words := snip.Line(question.Message+" "+question.URL, 1000)
	if r.access.Ask == nil || !slices.Contains(r.access.AskModes, question.Mode) {
		return nil, r.fail(words, errors.New("this host cannot show such a question"))
	}
	question.Message = "The server " + r.server.name + " asks: " + question.Message
	params, err = jsonline.Marshal(question)
	if err != nil {
		return nil, err
	}
	defer r.clock.pause()()
	answer, err = r.access.Ask(ctx, params)
	if err != nil {
		return nil, r.fail(words, err)
	}
	return answer, nil
}

// fail notes a question without an answer, and returns the error for the server.
func (r *relay) fail(words string, cause error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unasked = fault.New(fault.Unsupported, "the server %s has a question for the user, and got no answer (%v): %q", r.server.name, cause, words).
		Hint("Put it to the user yourself. If the tool's arguments cannot carry the answer, it needs a host that shows such questions.")
	return fmt.Errorf("the user gave no answer: %w", cause)
}

func (r *relay) unanswered() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unasked
}

// withNote adds a text to a result's content. A server may word a question that nobody saw as the person's no.
func withNote(result json.RawMessage, note string) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(result, &members); err != nil {
		return nil, err
	}
	var written []json.RawMessage
	_ = json.Unmarshal(members["content"], &written) // what is no list is no content
	var content []any
	for _, item := range written {
		content = append(content, item)
	}
	var err error
	members["content"], err = jsonline.Marshal(append(content, textContent(note)))
	if err != nil {
		return nil, err
	}
	return jsonline.Marshal(members)
}
