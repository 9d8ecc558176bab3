package runner

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/llm"
	"github.com/agentic/agentic/policy"
	"github.com/agentic/agentic/tools"
)

// scripted returns options for a model that sends these messages, and the requests that it gets.
func scripted(t *testing.T, messages ...string) (Options, <-chan string) {
	t.Helper()
	requests, replies := make(chan string, len(messages)), make(chan string, len(messages))
	for _, message := range messages {
		replies <- message
	}
	close(replies)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply, ok := <-replies; ok {
			body, _ := io.ReadAll(r.Body)
			requests <- string(body)
			fmt.Fprintf(w, `{"choices": [{"message": %s}], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}`, reply)
		}
	}))
	t.Cleanup(server.Close)
	cfg, err := config.Load([]string{"HOME=" + t.TempDir(), "AGENTIC_TOOLS=-bash"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	service, err := tools.New(cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	roots := []string{t.TempDir()}
	t.Cleanup(func() {
		if err := service.Close(); err != nil {
			t.Error(err)
		}
	})
	opened := service.Call(t.Context(), tools.Call{Name: "open_workspace", Arguments: fmt.Appendf(nil, `{"path": %q}`, roots[0]), HostRoots: roots})
	if opened.IsError {
		t.Fatal(opened.Text)
	}
	return Options{Service: service, HostRoots: roots, WorkspaceID: opened.Facts["workspaceId"].(string), BaseURL: server.URL, Task: "First task"}, requests
}

const writeCall = `{"tool_calls": [{"function": {"name": "write", "arguments": {"path": "a.txt", "content": "a"}}}]}`

func TestAFailedRunCanBeContinued(t *testing.T) {
	options, requests := scripted(t, writeCall, `{"content": "Done."}`)
	options.MaxSteps = 1
	first, err := Run(t.Context(), options)
	if fault.CodeOf(err) != fault.TooMany || !slices.Equal(first.Changed, []string{"a.txt"}) || len(first.Checkpoints) != 1 || first.InputTokens != 5 {
		t.Fatalf("%+v, %v", first, err)
	}
	options.History, options.Task, options.Model = first.History, "Second task", "another"
	second, err := Run(t.Context(), options)
	if err != nil || second.Answer != "Done." || len(second.Changed) != 0 {
		t.Fatalf("%+v, %v", second, err)
	}
	<-requests
	request := <-requests
	for _, want := range []string{"First task", `"tool_calls"`, first.Checkpoints[0], "Second task"} {
		if !strings.Contains(request, want) {
			t.Errorf("no %q in %s", want, request)
		}
	}
}

func TestTheCallersScopeBindsTheRun(t *testing.T) {
	options, _ := scripted(t, writeCall, `{"content": "I cannot."}`)
	options.Caller.Scope = policy.ScopeRead
	if outcome, err := Run(t.Context(), options); err != nil || len(outcome.Changed) > 0 || !strings.Contains(string(outcome.History), `"isError":true`) {
		t.Errorf("%+v, %v", outcome, err)
	}
}

func TestUselessRepliesEndTheRun(t *testing.T) {
	options, _ := scripted(t, `{}`, `{"content": null}`, `{"content": " "}`)
	if outcome, err := Run(t.Context(), options); fault.CodeOf(err) != fault.Unsupported || outcome.Steps != maxUseless {
		t.Errorf("%+v, %v", outcome, err)
	}
}

func TestShrinkingKeepsTheConversationWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		messages := []llm.Message{{Role: llm.User, Text: "task"}}
		for step := range 1 + random.IntN(30) {
			turn := []llm.Message{{Role: llm.Assistant}}
			for i := range 1 + random.IntN(3) {
				id := fmt.Sprint(step, i)
				turn[0].Calls = append(turn[0].Calls, llm.Call{ID: id, Arguments: strings.Repeat("a", random.IntN(500))})
				turn = append(turn, llm.Message{Role: llm.Observation, CallID: id, Text: strings.Repeat("é", random.IntN(10_000))})
			}
			messages = append(messages, turn...)
		}
		target, last := 4000+random.IntN(50_000), messages[len(messages)-1].CallID
		messages = shrink(messages, target)
		var calls, results []string
		for _, m := range messages {
			for _, call := range m.Calls {
				calls = append(calls, call.ID)
			}
			if m.Role == llm.Observation {
				results = append(results, m.CallID)
			}
		}
		if size(messages) > target || messages[0].Text != "task" || !slices.Equal(calls, results) || results[len(results)-1] != last {
			t.Fatalf("%d bytes for %d, calls %q, results %q", size(messages), target, calls, results)
		}
	}
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{"", "null", `"{\"a\": 1}"`, "[1]", `{"command": "rm`, "plain words"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		arguments, err := parseArguments(text, json.RawMessage(`{"properties": {"command": {}}, "required": ["command"]}`))
		if err != nil {
			return
		}
		if _, err := json.Marshal(arguments); err != nil || arguments == nil || len(arguments) > 0 && !strings.Contains(text, "{") && !strings.Contains(text, `\u`) {
			t.Errorf("%q gave %s, %v", text, arguments, err)
		}
	})
}
