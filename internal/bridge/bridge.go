// Package bridge carries calls between our own processes on one machine: from a
// command to the server that started it, and from the CLI to the gateway's daemon.
//
// Each message is one line of JSON on an owner-only socket. A request is
// {capability, tool, arguments}. Any number of {progress} lines come back, then
// one {text, facts, raw, isError, message}. Closing the connection cancels the request.
package bridge

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"github.com/agentic/agentic/internal/fault"
)

// The variables that a server gives its commands.
const (
	workspaceVariable  = "AGENTIC_WORKSPACE_ID"
	socketVariable     = "AGENTIC_WORKSPACE_SOCKET"
	capabilityVariable = "AGENTIC_WORKSPACE_CAPABILITY"
	noSocketVariable   = "AGENTIC_WORKSPACE_NO_SOCKET"
)

const (
	maxRequest = 16 << 20
	maxResult  = 256 << 20
)

// Request asks for one call. Its capability says who is asking.
type Request struct {
	Capability string          `json:"capability"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
}

// Result is the answer to a Request.
type Result struct {
	Text    string          `json:"text,omitempty"`
	Facts   map[string]any  `json:"facts,omitempty"` // a client gets numbers as json.Number
	Raw     json.RawMessage `json:"raw,omitempty"`
	IsError bool            `json:"isError,omitempty"`
	// Message is a failure's message and hint.
	Message string `json:"message,omitempty"`
}

// Failure returns the Result that reports err.
func Failure(err error) Result {
	message := fault.Explain(err)
	return Result{Text: "Error: " + message, Message: message, Facts: map[string]any{"error": fault.CodeOf(err)}, IsError: true}
}

// Err returns a failed result as an error with its code, or nil.
func (r Result) Err() error {
	if !r.IsError {
		return nil
	}
	code, _ := r.Facts["error"].(string)
	if code == "" {
		code = string(fault.Internal)
	}
	return fault.New(fault.Code(code), "%s", cmp.Or(r.Message, r.Text))
}

// frame is a line from the server: progress, or else the result.
type frame struct {
	Progress *string `json:"progress,omitempty"`
	Result
}

func writeLine(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func lines(r io.Reader, longest int) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, longest)
	return scanner
}
