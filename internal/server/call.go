package server

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/tools"
)

const (
	factsKey = "agentic/result"
	// firstStateless is the first revision without initialize. Revisions are
	// dates, so they compare as strings.
	firstStateless = "2026-07-28"
)

// callResult is the wire form of a tool's result. mcp.CallToolResult nests
// custom marshallers, each of which scans and copies the whole text again.
type callResult struct {
	mcp.ResultBase
	ResultType string    `json:"resultType,omitempty"`
	Content    []content `json:"content"`
	IsError    bool      `json:"isError,omitempty"`
}

type content struct {
	Type     string  `json:"type"`
	Text     *string `json:"text,omitempty"`
	MIMEType string  `json:"mimeType,omitempty"`
	Data     []byte  `json:"data,omitzero"`
}

func (s *Server) callTool(ctx context.Context, req *mcp.CallToolRequest, roots *hostRoots) mcp.Result {
	call := tools.Call{Name: req.Params.Name, Arguments: req.Params.Arguments}
	if roots != nil {
		var question *mcp.CallToolResult
		if call.HostRoots, question = roots.forCall(ctx, req); question != nil {
			return question
		}
	}
	if token := req.Params.GetProgressToken(); token != nil {
		var stop func()
		call.Progress, stop = s.progress(ctx, req.Session, token)
		defer stop()
	}
	var question *mcp.CallToolResult
	call.Confirm = s.confirmer(ctx, req, &question)
	result := s.render(call.Name, s.catalogue.Call(ctx, call))
	if question != nil {
		return question
	}
	if stateless(req) {
		result.ResultType = "complete"
	}
	return result
}

func stateless(req *mcp.CallToolRequest) bool {
	revision, _ := req.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
	return revision >= firstStateless
}

func (s *Server) render(tool string, from tools.Result) *callResult {
	result := &callResult{IsError: from.IsError}
	if from.Text != "" || len(from.Images) == 0 {
		result.Content = append(result.Content, content{Type: "text", Text: &from.Text})
	}
	for _, image := range from.Images {
		result.Content = append(result.Content, content{Type: "image", MIMEType: image.MIMEType, Data: image.Data})
	}
	if len(from.Facts) == 0 {
		return result
	}
	// The call has had its effect, so its text must arrive even if its facts cannot.
	facts, err := json.Marshal(from.Facts)
	if err != nil {
		s.log.Error("cannot encode a result's facts", "tool", tool, "error", err)
		return result
	}
	result.Meta = mcp.Meta{factsKey: json.RawMessage(facts)}
	return result
}

// progress returns a function that sends progress for one call, and another
// that silences it, because none may follow the call's reply.
func (s *Server) progress(ctx context.Context, session *mcp.ServerSession, token any) (report func(string), stop func()) {
	var (
		mu      sync.Mutex
		count   float64
		stopped bool
	)
	report = func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if stopped {
			return
		}
		count++
		params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message}
		if err := session.NotifyProgress(ctx, params); err != nil {
			s.log.Debug("progress not sent", "error", err)
		}
	}
	stop = func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
	return report, stop
}
