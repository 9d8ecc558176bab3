package scenario

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// fakeProviders gives each provider's program, its key and a folder of its own.
var fakeProviders = map[string]struct{ program, key, folder string }{
	"codex":    {"codex", "OPENAI_API_KEY", ".codex"},
	"claude":   {"claude", "ANTHROPIC_API_KEY", ".claude"},
	"opencode": {"opencode", "OPENCODE_API_KEY", ".local/share/opencode"},
	"cursor":   {"cursor-agent", "CURSOR_API_KEY", ".cursor"},
	"copilot":  {"copilot", "COPILOT_GITHUB_TOKEN", ".copilot"},
}

// Under a provider's name, the test binary is that provider's program.
func init() {
	for name, p := range fakeProviders {
		if filepath.Base(os.Args[0]) != p.program {
			continue
		}
		f := &fakeAgent{name: name, folder: filepath.Join(os.Getenv("HOME"), p.folder), session: fmt.Sprint("s-", os.Getpid())}
		fmt.Println("A banner that is no JSON.")
		switch name {
		case "codex":
			f.codex()
		case "claude":
			f.claude()
		default:
			f.acp()
		}
		os.Exit(0)
	}
}

// fakeAgent runs the last line of its prompt that starts with "$ ", and answers with the output.
// The script finds the conversation so far in the file $TALK, and the agent's settings in $CHOSEN.
type fakeAgent struct {
	name, folder, session string
	chosen                []string
}

func (f *fakeAgent) require(holds bool, what any) {
	if !holds {
		fmt.Fprintln(os.Stderr, f.name, "rejects", what)
		os.Exit(2)
	}
}

func emit(message args) { fmt.Println(jsonText(message)) }

func scriptOf(prompt string) string {
	script, _, _ := strings.Cut(prompt[strings.LastIndex("\n"+prompt, "\n$ ")+2:], "\n")
	return script
}

func (f *fakeAgent) work(prompt string) (answer string, failed bool) {
	talk := filepath.Join(f.folder, f.session)
	before, _ := os.ReadFile(talk)
	err := os.MkdirAll(f.folder, 0o700)
	f.require(err == nil && os.WriteFile(talk, append(before, prompt+"\n"...), 0o600) == nil, "a folder that it cannot write")
	command := exec.Command("bash", "-c", scriptOf(prompt))
	command.Env, command.Stderr = append(os.Environ(), "TALK="+talk, "CHOSEN="+strings.Join(f.chosen, " ")), os.Stderr
	output, err := command.Output()
	return string(output), err != nil
}

func (f *fakeAgent) prompt() string {
	prompt, err := io.ReadAll(os.Stdin)
	f.require(err == nil, err)
	return string(prompt)
}

func (f *fakeAgent) codex() {
	f.chosen = os.Args[1:]
	f.require(f.chosen[0] == "exec" && slices.Contains(f.chosen, "--json") && f.chosen[len(f.chosen)-1] == "-", f.chosen)
	if i := slices.Index(f.chosen, "resume"); i >= 0 {
		f.session = f.chosen[i+1]
	}
	prompt := f.prompt()
	emit(args{"type": "thread.started", "thread_id": f.session})
	emit(args{"type": "turn.started"})
	emit(args{"type": "error", "message": "Reconnecting... 1/5"})
	emit(args{"type": "item.completed", "item": args{"id": "item_0", "type": "agent_message", "text": "Looking."}})
	emit(args{"type": "item.started", "item": args{"id": "item_1", "type": "command_execution", "command": scriptOf(prompt), "status": "in_progress"}})
	answer, failed := f.work(prompt)
	if failed {
		emit(args{"type": "turn.failed", "error": args{"message": answer}})
		os.Exit(1)
	}
	emit(args{"type": "item.completed", "item": args{"id": "item_2", "type": "agent_message", "text": answer}})
	emit(args{"type": "turn.completed", "usage": args{"input_tokens": 1, "output_tokens": 1}})
}

func (f *fakeAgent) claude() {
	f.chosen = os.Args[1:]
	for _, flag := range []string{"--print", "--output-format=stream-json", "--verbose"} {
		f.require(slices.Contains(f.chosen, flag), f.chosen)
	}
	if session, ok := strings.CutPrefix(f.chosen[len(f.chosen)-1], "--resume="); ok {
		f.session = session
	}
	prompt := f.prompt()
	emit(args{"type": "system", "subtype": "init", "session_id": f.session})
	emit(args{"type": "assistant", "message": args{"content": []args{
		{"type": "text", "text": "Looking."}, {"type": "tool_use", "name": "Bash", "input": args{"command": scriptOf(prompt)}},
	}}})
	answer, failed := f.work(prompt)
	emit(args{"type": "user", "message": args{"content": answer}})
	emit(args{"type": "result", "subtype": "success", "is_error": failed, "result": answer, "session_id": f.session})
}

// acp has the agent resume a session, or load it, which replays it.
func (f *fakeAgent) acp() {
	f.require(slices.Contains([]string{"acp", "--acp --stdio"}, strings.Join(os.Args[1:], " ")), os.Args)
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(nil, 8<<20)
	read := func() (message args) {
		if !in.Scan() {
			os.Exit(0)
		}
		f.require(json.Unmarshal(in.Bytes(), &message) == nil && message["jsonrpc"] == "2.0", in.Text())
		return message
	}
	send := func(message args) {
		message["jsonrpc"] = "2.0"
		emit(message)
	}
	update := func(update args) {
		send(args{"method": "session/update", "params": args{"sessionId": f.session, "update": update}})
	}
	say := func(text string) {
		update(args{"sessionUpdate": "agent_message_chunk", "content": args{"type": "text", "text": text}})
	}
	for {
		message := read()
		params := objectOf(message["params"])
		result := args{"configOptions": []args{
			{"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "big", "options": []args{
				{"group": "all", "name": "All", "options": []args{{"value": "big", "name": "Big"}, {"value": "small", "name": "Small"}}},
			}},
			{"id": "t", "name": "Effort", "category": "thought_level", "type": "select", "currentValue": "high", "options": []args{{"value": "high", "name": "High"}}},
		}}
		switch method := message["method"]; method {
		case "initialize":
			f.require(params["protocolVersion"] == 1.0, params)
			result = args{"protocolVersion": 1, "agentCapabilities": args{"loadSession": true}}
			if f.name == "opencode" {
				result["agentCapabilities"] = args{"sessionCapabilities": args{"resume": args{}}}
			}
		case "session/new", "session/load", "session/resume":
			f.require(filepath.IsAbs(fmt.Sprint(params["cwd"])) && listOf(params["mcpServers"]) != nil, params)
			if method == "session/new" {
				result["sessionId"] = f.session
				break
			}
			f.require((method == "session/resume") == (f.name == "opencode"), method)
			f.session = params["sessionId"].(string)
			if method == "session/load" {
				say("An old answer.")
			}
		case "session/set_config_option":
			f.chosen = append(f.chosen, fmt.Sprint(params["configId"], "=", params["value"]))
		case "session/prompt":
			f.require(params["sessionId"] == f.session, params)
			prompt := objectOf(listOf(params["prompt"])[0])["text"].(string)
			call := args{"sessionUpdate": "tool_call", "toolCallId": "c", "title": scriptOf(prompt), "kind": "execute", "rawInput": args{"command": scriptOf(prompt)}}
			say("Looking.")
			update(call)
			send(args{"id": message["id"], "method": "_vendor/question", "params": args{}})
			f.require(objectOf(read()["error"])["code"] == -32601.0, "an answer to an unknown method")
			send(args{"id": "p", "method": "session/request_permission", "params": args{"sessionId": f.session, "toolCall": call, "options": []args{
				{"optionId": "ever", "name": "Always", "kind": "allow_always"}, {"optionId": "yes", "name": "Yes", "kind": "allow_once"},
				{"optionId": "no", "name": "No", "kind": "reject_once"},
			}}})
			answer, failed := "Not allowed.", false
			if objectOf(objectOf(read()["result"])["outcome"])["optionId"] == "yes" {
				answer, failed = f.work(prompt)
			}
			if failed {
				send(args{"id": message["id"], "error": args{"code": -32603, "message": answer}})
				continue
			}
			say(answer[:len(answer)/2])
			say(answer[len(answer)/2:])
			result = args{"stopReason": "end_turn"}
		default:
			continue
		}
		send(args{"id": message["id"], "result": result})
	}
}
