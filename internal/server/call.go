package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	fastjson "github.com/segmentio/encoding/json"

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

func (s *Server) callTool(ctx context.Context, req *mcp.CallToolRequest, from peer) mcp.Result {
	growStack()
	call := tools.Call{Name: req.Params.Name, Arguments: req.Params.Arguments, Caller: callerOf(req, from), Turn: turnOf(req.Params.Meta)}
	call.Client = cmp.Or(from.client, clientName(req.ClientInfo()))
	if from.roots != nil {
		var question *mcp.CallToolResult
		call.HostRoots, question = from.roots.forCall(ctx, req)
		if question != nil {
			return question
		}
	}
	if token := req.Params.GetProgressToken(); token != nil {
		progress := &progress{ctx: ctx, session: req.Session, token: token, log: s.log}
		call.Progress, call.Relay.Progress = progress.next, progress.at
		defer progress.stop()
	}
	var question *mcp.CallToolResult
	var result tools.Result
	call.Relay.Modes, call.Relay.Grant = questionModes(req.ClientCapabilities()), from.grant
	if s.catalogue.Relays(call.Name) {
		result, question = s.relay(ctx, req, from, call)
	} else {
		call.Confirm = s.confirmer(ctx, req, from, &question)
		result = s.catalogue.Call(ctx, call)
	}
	if question != nil {
		return question
	}
	if from.called != nil {
		from.called(call.Name, result)
	}
	if from.challenge != "" && beyondScope(result) {
		result.Meta = with(result.Meta, challengeKey, []string{from.challenge})
	}
	rendered := s.render(call.Name, result, stateless(req))
	if raw, ok := rendered.(*rawResult); ok {
		raw.data = from.large.swapForTicket(raw.data)
	}
	return rendered
}

// turnOf returns the host's id of the turn, which Codex sends, as an object or as its JSON.
func turnOf(meta mcp.Meta) string {
	fields, _ := meta["x-codex-turn-metadata"].(map[string]any)
	if text, isText := meta["x-codex-turn-metadata"].(string); isText {
		_ = json.Unmarshal([]byte(text), &fields) // what is not JSON names no turn
	}
	id, _ := fields["turn_id"].(string)
	return id
}

func stateless(req *mcp.CallToolRequest) bool {
	revision, _ := req.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
	return revision >= firstStateless
}

// rawResult is another server's result. Decoding it would round large integers
// and drop the fields that the SDK does not know.
type rawResult struct {
	mcp.ResultBase
	data json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.data, nil }

// passOn returns nil unless raw is a JSON object.
func passOn(raw json.RawMessage, typed bool) *rawResult {
	var known struct {
		ResultType json.RawMessage `json:"resultType"`
	}
	// It was parsed on its way in, so most results need no second look.
	trimmed := bytes.TrimSpace(raw)
	if len(trimmed) < 2 || trimmed[0] != '{' || trimmed[len(trimmed)-1] != '}' ||
		typed && bytes.Contains(raw, []byte(`"resultType"`)) && fastjson.Unmarshal(raw, &known) != nil {
		return nil
	}
	if !typed || known.ResultType != nil {
		return &rawResult{data: raw}
	}
	head, members := `{"resultType":"complete"`, bytes.TrimSpace(trimmed[1:])
	if members[0] != '}' {
		head += ","
	}
	return &rawResult{data: append([]byte(head), members...)}
}

// render gives a result its wire form, with a resultType if the revision is typed.
func (s *Server) render(tool string, from tools.Result, typed bool) mcp.Result {
	if from.Raw != nil {
		if result := passOn(from.Raw, typed); result != nil {
			return result
		}
		s.log.Error("another server's result is not a JSON object; sending its text", "tool", tool)
	}
	result := &callResult{IsError: from.IsError}
	if typed {
		result.ResultType = "complete"
	}
	if from.Text != "" || len(from.Images) == 0 {
		result.Content = append(result.Content, content{Type: "text", Text: &from.Text})
	}
	for _, image := range from.Images {
		result.Content = append(result.Content, content{Type: "image", MIMEType: image.MIMEType, Data: image.Data})
	}
	result.Meta = mcp.Meta{}
	// The call has had its effect, so its text must arrive even if the rest cannot.
	add := func(key string, value any) {
		if data, err := json.Marshal(value); err != nil {
			s.log.Error("cannot encode part of a result", "tool", tool, "key", key, "error", err)
		} else {
			result.Meta[key] = json.RawMessage(data)
		}
	}
	for key, value := range from.Meta {
		add(key, value)
	}
	if len(from.Facts) > 0 {
		add(factsKey, from.Facts)
	}
	return result
}
