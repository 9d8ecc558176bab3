package subagents

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/snip"
)

// Version 1 of the Agent Client Protocol, and two of its error codes.
const (
	acpVersion     = 1
	authRequired   = -32000
	methodNotFound = -32601
)

type object = map[string]any

// acpClient asks one thing at a time. It offers the agent neither files nor terminals, so all that the agent does is confined with it.
type acpClient struct {
	Turn
	ctx     context.Context
	out     *bufio.Scanner
	writing sync.Mutex
	in      io.Writer
	asked   int

	prompted bool // before that, updates replay the conversation
	said     strings.Builder
	answer   string
}

type acpMessage struct {
	ID, Result json.RawMessage
	Method     string
	Error      *struct {
		Code    int
		Message string
		Data    json.RawMessage
	}
	Params struct {
		Update struct {
			SessionUpdate, Title string
			Content              struct{ Text string }
		}
		ToolCall acpToolCall
		Options  []struct{ OptionID, Kind string }
	}
}

type acpToolCall struct {
	Title, Kind string
	RawInput    struct{ Command any } // a line, or a program and its arguments
	Locations   []struct{ Path string }
}

type acpSession struct {
	SessionID     string
	ConfigOptions []struct {
		ID, Category string
		Options      []acpChoice
	}
}

// acpChoice is a value, or a group of them.
type acpChoice struct {
	Value, Name string
	Options     []acpChoice
}

func talkACP(ctx context.Context, t Turn, in io.WriteCloser, out io.Reader) (string, error) {
	c := &acpClient{Turn: t, ctx: ctx, in: in, out: lines(out)}
	session, err := c.open()
	if err != nil {
		return "", err
	}
	if err := c.choose(&session, "model", t.Model); err != nil {
		return "", err
	}
	// Many models have no levels, and the work is as good as asked for without one.
	if err := c.choose(&session, "thought_level", t.Thinking); err != nil {
		t.Log(err.Error())
	}
	defer context.AfterFunc(ctx, func() { c.send(object{"method": "session/cancel", "params": object{"sessionId": session.SessionID}}) })()
	var ended struct{ StopReason string }
	c.prompted = true
	err = c.call("session/prompt", object{"sessionId": session.SessionID, "prompt": []object{{"type": "text", "text": t.Prompt}}}, &ended)
	c.endMessage()
	if err == nil && ended.StopReason != "end_turn" {
		err = fmt.Errorf("it stopped early: %s", ended.StopReason)
	}
	return c.answer, err
}

func (c *acpClient) open() (session acpSession, err error) {
	var agent struct {
		ProtocolVersion   int
		AgentCapabilities struct {
			LoadSession         bool
			SessionCapabilities struct{ Resume *struct{} }
		}
	}
	if err := c.call("initialize", object{"protocolVersion": acpVersion, "clientCapabilities": object{}}, &agent); err != nil {
		return session, err
	}
	method, params := "session/load", object{"cwd": c.Dir, "mcpServers": []any{}, "sessionId": c.Session}
	switch can := agent.AgentCapabilities; {
	case agent.ProtocolVersion != acpVersion:
		return session, fmt.Errorf("it speaks version %d of the Agent Client Protocol, not %d", agent.ProtocolVersion, acpVersion)
	case c.Session == "":
		method = "session/new"
		delete(params, "sessionId")
	case can.SessionCapabilities.Resume != nil:
		method = "session/resume"
	case !can.LoadSession:
		return session, fault.New(fault.Unsupported, "this agent cannot continue a conversation").Hint("Start a new run, and tell it all that it needs.")
	}
	session.SessionID = c.Session
	if err := c.call(method, params, &session); err != nil {
		return session, err
	}
	c.Named(session.SessionID)
	return session, nil
}

// choose sets the session's option of a category to the value that has that id or name.
func (c *acpClient) choose(session *acpSession, category, wanted string) error {
	if wanted == "" {
		return nil
	}
	var offered []string
	for _, option := range session.ConfigOptions {
		if option.Category != category && option.ID != category {
			continue
		}
		for _, group := range option.Options {
			for _, choice := range append(group.Options, group) {
				if choice.Value == "" {
					continue
				} else if choice.Value == wanted || strings.EqualFold(choice.Name, wanted) {
					// The answer has the options anew, since one may depend on another.
					return c.call("session/set_config_option", object{"sessionId": session.SessionID, "configId": option.ID, "value": choice.Value}, session)
				}
				offered = append(offered, choice.Value)
			}
		}
	}
	failure := fault.New(fault.Unsupported, "the agent offers no %s %q", strings.ReplaceAll(category, "_", " "), wanted)
	if offered == nil {
		return failure.Hint("It offers no choice here; set one in its own configuration.")
	}
	return failure.Hint("It offers: %s.", strings.Join(offered[:min(len(offered), 40)], ", "))
}

// send does not wait, because the agent may read only once we have read. If the write fails, its output ends too.
func (c *acpClient) send(message object) {
	message["jsonrpc"] = "2.0"
	go func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		_ = json.NewEncoder(c.in).Encode(message)
	}()
}

func (c *acpClient) call(method string, params object, result any) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.asked++
	c.send(object{"id": c.asked, "method": method, "params": params})
	for {
		switch m, err := next[acpMessage](c.out, c.Log); {
		case err != nil:
			return err
		case m.Method != "":
			c.serve(m)
		case string(m.ID) != fmt.Sprint(c.asked):
		case m.Error != nil && m.Error.Code == authRequired:
			return fault.New(fault.Forbidden, "%s", m.Error.Message).Hint("Ask the user to log in with the agent's own program.")
		case m.Error != nil:
			return errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %s %.1000s", method, m.Error.Message, m.Error.Data)))
		default:
			_ = json.Unmarshal(m.Result, result) // what is missing or of another type stays empty
			return nil
		}
	}
}

func (c *acpClient) serve(m acpMessage) {
	switch update := m.Params.Update; {
	case m.Method == "session/request_permission":
		kinds, outcome := []string{"reject_once", "reject_always"}, object{"outcome": "cancelled"}
		if c.permits(m.Params.ToolCall) {
			kinds = []string{"allow_once"} // "always" would be saved in the person's configuration
		} else {
			c.Log("Refused: " + m.Params.ToolCall.Title)
		}
		for _, kind := range slices.Backward(kinds) {
			for _, option := range m.Params.Options {
				if option.Kind == kind && c.ctx.Err() == nil {
					outcome = object{"outcome": "selected", "optionId": option.OptionID}
				}
			}
		}
		c.send(object{"id": m.ID, "result": object{"outcome": outcome}})
	case m.ID != nil:
		c.send(object{"id": m.ID, "error": object{"code": methodNotFound, "message": "Method not found"}})
	case m.Method != "session/update" || !c.prompted:
	case update.SessionUpdate == "agent_message_chunk" && c.said.Len() <= maxAnswer:
		c.said.WriteString(update.Content.Text)
	case update.SessionUpdate == "tool_call":
		c.endMessage()
		c.Log(update.Title)
	}
}

// endMessage makes what the agent last said its answer, unless it says more.
func (c *acpClient) endMessage() {
	if text := strings.TrimSpace(c.said.String()); text != "" {
		c.answer = text
		c.Log(text)
	}
	c.said.Reset()
}

// command returns what the call would run, if anything. Some agents give that only as the title.
func (call acpToolCall) command() (line string) {
	switch given := call.RawInput.Command.(type) {
	case string:
		line = given
	case []any:
		for _, word := range given {
			line += snip.ShellQuoted(fmt.Sprint(word)) + " "
		}
	}
	if line == "" && call.Kind == "execute" {
		return strings.Trim(call.Title, "`")
	}
	return strings.TrimSpace(line)
}

// staysIn reports whether a write to path would land in dir. It says no to ".." and to a broken link, whose ends it cannot tell.
func staysIn(path, dir string) bool {
	if !filepath.IsAbs(path) || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return false
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
	}
	actual, err := filepath.EvalSymlinks(path)
	return err == nil && paths.Contains(dir, actual)
}

// permits leaves the rest to the sandbox. Without one, it allows only work on the workspace's files.
func (c *acpClient) permits(call acpToolCall) bool {
	if c.Confined {
		command := call.command()
		return command == "" || c.Allow(command)
	}
	for _, location := range call.Locations {
		if !staysIn(location.Path, c.Dir) {
			return false
		}
	}
	return len(call.Locations) > 0 && slices.Contains([]string{"read", "search", "edit", "delete", "move"}, call.Kind)
}
