package subagents

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxLine is the longest message of a program; one may hold a picture.
const maxLine = 32 << 20

// ErrNoAnswer says that a program's output ended before its turn did.
var ErrNoAnswer = errors.New("it ended without an answer")

func lines(out io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(out)
	scanner.Buffer(nil, maxLine)
	return scanner
}

// next decodes the next JSON object, as far as its fields have the types that we know. Other lines are logged.
func next[T any](in *bufio.Scanner, log func(string)) (message T, err error) {
	for in.Scan() {
		line := bytes.TrimSpace(in.Bytes())
		var mistyped *json.UnmarshalTypeError
		if len(line) == 0 {
			continue
		} else if err := json.Unmarshal(line, &message); line[0] == '{' && (err == nil || errors.As(err, &mistyped)) {
			return message, nil
		}
		log(string(line))
	}
	if in.Err() != nil {
		return message, fmt.Errorf("its output cannot be read: %w", in.Err())
	}
	return message, ErrNoAnswer
}

// feed is for a program that reads its prompt to the end. One that does not take it says why by itself.
func feed(in io.WriteCloser, prompt string) {
	_, _ = io.WriteString(in, prompt)
	_ = in.Close()
}

// name passes on a conversation's id, unless a later turn's program could take it for a flag.
func (t Turn) name(session string) {
	if isWord(session, "._-:", 200) {
		t.Named(session)
	}
}

func codexArgs(t Turn) []string {
	args := []string{"exec", "--json", "--skip-git-repo-check", "--sandbox=workspace-write"}
	if t.Confined {
		args[len(args)-1] = "--dangerously-bypass-approvals-and-sandbox"
	}
	if t.Model != "" {
		args = append(args, "--model="+t.Model)
	}
	if t.Thinking != "" {
		args = append(args, "--config=model_reasoning_effort="+t.Thinking)
	}
	if t.Session != "" {
		args = append(args, "resume", t.Session)
	}
	return append(args, "-")
}

type codexEvent struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Error         struct{ Message string }
	Item          struct{ Type, Text, Command, Message string }
}

func talkCodex(_ context.Context, t Turn, in io.WriteCloser, out io.Reader) (answer string, err error) {
	go feed(in, t.Prompt)
	for events := lines(out); ; {
		switch e, err := next[codexEvent](events, t.Log); {
		case err != nil:
			return "", err
		case e.Type == "thread.started":
			t.name(e.ThreadID)
		case e.Type == "turn.completed":
			return answer, nil
		case e.Type == "turn.failed":
			return "", errors.New(cmp.Or(e.Error.Message, "its turn failed"))
		case e.Type == "error": // it may yet try again
			t.Log(e.Message)
		case e.Type == "item.started" && e.Item.Command != "":
			t.Log("$ " + e.Item.Command)
		case e.Type == "item.completed" && e.Item.Type == "agent_message":
			answer = e.Item.Text
			t.Log(answer)
		case e.Type == "item.completed" && e.Item.Type == "error":
			t.Log(e.Item.Message)
		}
	}
}

func claudeArgs(t Turn) []string {
	// A project's settings could add hooks and servers, or send the key elsewhere. Its instructions go with them.
	args := []string{
		"--print", "--output-format=stream-json", "--verbose", "--setting-sources=user", "--strict-mcp-config",
		"--append-system-prompt=If the project has a CLAUDE.md or an AGENTS.md, read it first.",
	}
	if t.Confined {
		args = append(args, "--dangerously-skip-permissions", `--settings={"sandbox":{"enabled":false}}`)
	} else {
		args = append(args, "--permission-mode=acceptEdits")
	}
	if t.Model != "" {
		args = append(args, "--model="+t.Model)
	}
	if t.Thinking == "none" || t.Thinking == "minimal" {
		t.Thinking = "low"
	}
	if t.Thinking != "" {
		args = append(args, "--effort="+t.Thinking)
	}
	if t.Session != "" {
		args = append(args, "--resume="+t.Session)
	}
	return args
}

type claudeEvent struct {
	Type, Subtype, Result string
	SessionID             string `json:"session_id"`
	IsError               bool   `json:"is_error"`
	Errors                []string
	Message               struct {
		Content []struct {
			Text, Name string
			Input      struct {
				Command  string
				FilePath string `json:"file_path"`
			}
		}
	}
}

func talkClaude(_ context.Context, t Turn, in io.WriteCloser, out io.Reader) (string, error) {
	go feed(in, t.Prompt)
	for events := lines(out); ; {
		switch e, err := next[claudeEvent](events, t.Log); {
		case err != nil:
			return "", err
		case e.Type == "system" && e.Subtype == "init":
			t.name(e.SessionID)
		case e.Type == "assistant":
			for _, part := range e.Message.Content {
				t.Log(cmp.Or(part.Text, part.Name+" "+part.Input.Command+part.Input.FilePath))
			}
		case e.Type == "result" && !e.IsError && e.Subtype == "success":
			t.name(e.SessionID)
			return e.Result, nil
		case e.Type == "result":
			return "", errors.New(cmp.Or(e.Result, cmp.Or(e.Errors...), e.Subtype, "its turn failed"))
		}
	}
}
