package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

// Client calls a Server.
type Client struct {
	Address    string `json:"address"`
	Capability string `json:"capability"`
	// NoSocket says why the server has no address.
	NoSocket string `json:"-"`
	// Progress, if not nil, is told what a slow call is doing.
	Progress func(message string) `json:"-"`
}

// FromEnvironment returns the client of the server that runs this command, or nil
// outside a command. If that server offers no bridge, the client's calls say so.
func FromEnvironment(environ []string) *Client {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	if values[workspaceVariable] == "" && values[socketVariable] == "" && values[noSocketVariable] == "" {
		return nil
	}
	return &Client{Address: values[socketVariable], Capability: values[capabilityVariable], NoSocket: values[noSocketVariable]}
}

// Environment returns the variables from which FromEnvironment makes c.
func (c *Client) Environment() []string {
	environ := []string{socketVariable + "=" + c.Address, capabilityVariable + "=" + c.Capability}
	if c.NoSocket != "" {
		environ = append(environ, noSocketVariable+"="+c.NoSocket)
	}
	return environ
}

// Call runs a tool with args, which must encode as a JSON object or be nil.
// An error means that no answer came; a refusal is a Result.
func (c *Client) Call(ctx context.Context, tool string, args any) (Result, error) {
	if c.Address == "" {
		reason := cmp.Or(c.NoSocket, "it was given no address")
		return Result{}, fault.New(fault.Unsupported, "this runs inside a workspace's command, which cannot reach its server: %s", reason).
			Hint("Ask the user to run this in their own terminal.")
	}
	arguments, err := json.Marshal(args)
	if err != nil {
		return Result{}, fault.New(fault.InvalidArgument, "cannot encode the arguments: %w", err)
	}
	if len(arguments) > maxRequest-1024 {
		return Result{}, errTooLarge()
	}
	result, err := c.exchange(ctx, Request{Capability: c.Capability, Tool: tool, Arguments: arguments})
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	}
	return Result{}, fault.New(fault.IO, "no answer from the server: %w", err).Hint("It may have stopped. Run the command again.")
}

// Answers reports whether a server listens at the address.
func (c *Client) Answers() bool {
	conn, err := net.DialTimeout("unix", c.Address, time.Second)
	return err == nil && conn.Close() == nil
}

func (c *Client) exchange(ctx context.Context, request Request) (Result, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Address)
	if err != nil {
		return Result{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := writeLine(conn, request); err != nil {
		return Result{}, err
	}
	in := lines(conn, maxResult)
	for in.Scan() {
		var got frame
		decoder := json.NewDecoder(bytes.NewReader(in.Bytes()))
		decoder.UseNumber()
		if err := decoder.Decode(&got); err != nil || got.Progress == nil {
			return got.Result, err
		}
		if c.Progress != nil {
			c.Progress(*got.Progress)
		}
	}
	return Result{}, cmp.Or(in.Err(), io.ErrUnexpectedEOF)
}
