package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

const modelKey = "key-that-must-stay-hidden"

// A modelTurn is one scripted reply of a model.
type modelTurn struct {
	// sees must all be in what was added to the conversation since the model last spoke.
	sees  []string
	text  string
	calls [][2]string // names and arguments
	cut   bool
	// status, if set, rejects the request with text as the message.
	status int
}

func calling(name, arguments string, sees ...string) modelTurn {
	return modelTurn{calls: [][2]string{{name, arguments}}, sees: sees}
}

// mockModel is a provider on loopback that follows a script, and rejects what the real one rejects.
type mockModel struct {
	t             *testing.T
	provider, url string

	mu       sync.Mutex
	script   []modelTurn
	requests []string
	// bound maps each signature that Claude has given to the conversation before it.
	bound map[string]string
}

func newMockModel(t *testing.T, provider string, script ...modelTurn) *mockModel {
	m := &mockModel{t: t, provider: provider, script: script, bound: map[string]string{}}
	server := httptest.NewServer(m)
	m.url = server.URL
	t.Cleanup(func() {
		server.Close()
		if len(m.script) > 0 && !t.Skipped() {
			t.Errorf("%d replies were never asked for", len(m.script))
		}
	})
	return m
}

// env points a provider's own variables at the mock.
func (m *mockModel) env() []string {
	if m.provider == "local" {
		return []string{"AGENTIC_RUN_BASE_URL=" + m.url, "AGENTIC_RUN_MODEL=small"}
	}
	name := strings.ToUpper(strings.Replace(m.provider, "claude", "anthropic", 1))
	return []string{"AGENTIC_RUN_PROVIDER=" + m.provider, name + "_BASE_URL=" + m.url, name + "_API_KEY=" + modelKey}
}

func (m *mockModel) request(i int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[(i+len(m.requests))%len(m.requests)]
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	reject := func(status int, message string) {
		var body any = args{"error": args{"message": message}}
		if m.provider == "gemini" {
			body = []any{body}
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		fmt.Fprint(w, jsonText(body))
	}
	var body map[string]any
	err := json.NewDecoder(r.Body).Decode(&body)
	m.requests = append(m.requests, jsonText(body))
	check := &wireCheck{}
	check.that(err == nil && len(m.script) > 0, "no JSON, or no reply is left")
	check.that(!strings.Contains(jsonText(body), modelKey), "the key is in the conversation")
	news := m.inspect(check, r, body)
	if len(check.faults) > 0 {
		m.t.Errorf("%s rejects request %d: %s", m.provider, len(m.requests), strings.Join(check.faults, "; "))
		reject(http.StatusBadRequest, check.faults[0])
		return
	}
	next := m.script[0]
	m.script = m.script[1:]
	for _, want := range next.sees {
		if !strings.Contains(news, want) {
			m.t.Errorf("request %d lacks %q in %s", len(m.requests), want, news)
		}
	}
	if next.status != 0 {
		reject(next.status, next.text)
		return
	}
	if body["stream"] == true {
		streamMessage(w, m.reply(next, body))
		return
	}
	fmt.Fprint(w, jsonText(m.reply(next, body)))
}

// streamMessage sends one of Claude's replies as events, with each block's content in a delta.
func streamMessage(w http.ResponseWriter, reply args) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event args) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, jsonText(event))
	}
	send("message_start", args{"message": args{"content": []any{}, "usage": reply["usage"]}})
	for i, part := range listOf(reply["content"]) {
		block := part.(args)
		var delta args
		switch block["type"] {
		case "thinking":
			delta, block["signature"] = args{"type": "signature_delta", "signature": block["signature"]}, ""
		case "tool_use":
			delta, block["input"] = args{"type": "input_json_delta", "partial_json": jsonText(block["input"])}, args{}
		default:
			delta, block["text"] = args{"type": "text_delta", "text": block["text"]}, ""
		}
		send("content_block_start", args{"index": i, "content_block": block})
		send("content_block_delta", args{"index": i, "delta": delta})
		send("content_block_stop", args{"index": i})
	}
	send("message_delta", args{"delta": args{"stop_reason": reply["stop_reason"]}})
	send("message_stop", args{})
}

func (m *mockModel) reply(next modelTurn, request map[string]any) args {
	id := func(i int) string { return fmt.Sprintf("id_%d_%d", len(m.requests), i) }
	var parts []any
	switch m.provider {
	case "claude":
		m.bound[id(0)] = claudePrefix(request, len(listOf(request["messages"])))
		parts = []any{args{"type": "thinking", "thinking": "", "signature": id(0)}, args{"type": "text", "text": next.text}}
		stop := "end_turn"
		for i, call := range next.calls {
			input := json.RawMessage(call[1])
			if !json.Valid(input) {
				input = json.RawMessage("{}")
			}
			parts, stop = append(parts, args{"type": "tool_use", "id": id(i), "name": call[0], "input": input}), "tool_use"
		}
		if next.cut {
			stop = "max_tokens"
		}
		return args{"content": parts, "stop_reason": stop, "usage": args{"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 7}}
	case "openai":
		reasoning := args{"type": "reasoning", "id": "rs_" + id(0), "summary": []any{}}
		if strings.Contains(jsonText(request["include"]), "reasoning.encrypted_content") {
			reasoning["encrypted_content"] = "sealed"
		}
		parts = []any{reasoning}
		if next.text != "" {
			parts = append(parts, args{"type": "message", "id": "msg_" + id(0), "role": "assistant", "content": []any{args{"type": "output_text", "text": next.text}}})
		}
		for i, call := range next.calls {
			parts = append(parts, args{"type": "function_call", "id": "fc_" + id(i), "call_id": id(i), "name": call[0], "arguments": call[1]})
		}
		body := args{"status": "completed", "output": parts, "usage": args{"input_tokens": 100, "output_tokens": 7}}
		if next.cut {
			body["status"], body["incomplete_details"] = "incomplete", args{"reason": "max_output_tokens"}
		}
		return body
	}
	message := args{"role": "assistant", "content": next.text}
	for i, call := range next.calls {
		part := args{"id": id(i), "type": "function", "function": args{"name": call[0], "arguments": call[1]}}
		if m.provider == "gemini" && i == 0 {
			part["extra_content"] = args{"google": args{"thought_signature": "signed"}}
		} else if m.provider == "local" {
			delete(part, "id")
		}
		parts = append(parts, part)
		message["tool_calls"] = parts
	}
	if m.provider == "groq" {
		message["reasoning"] = "Let me think."
	}
	finish := "stop" // also with calls, as Gemini has it
	if next.cut {
		finish = "length"
	}
	return args{"choices": []any{args{"message": message, "finish_reason": finish}}, "usage": args{"prompt_tokens": 100, "completion_tokens": 7}}
}

func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func objectOf(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}
