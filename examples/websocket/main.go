// Websocket opens a folder on a running "agentic serve" and runs a command in it, with JSON-RPC over a WebSocket.
//
//	TOKEN=$(agentic token create --scope agentic) go run ./examples/websocket ws://127.0.0.1:7676/mcp/ws ~/src/shop "git status"
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Getenv("TOKEN")); err != nil {
		fmt.Fprintln(os.Stderr, "websocket:", err)
		os.Exit(1)
	}
}

type object = map[string]any

func run(ctx context.Context, args []string, token string) (err error) {
	if len(args) != 3 || token == "" {
		return errors.New("usage: TOKEN=... websocket URL FOLDER COMMAND")
	}
	// A browser does the same: new WebSocket(url, ["mcp", "bearer." + token]).
	socket, _, err := websocket.Dial(ctx, args[0], &websocket.DialOptions{Subprotocols: []string{"mcp", "bearer." + token}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, socket.Close(websocket.StatusNormalClosure, "")) }()
	socket.SetReadLimit(16 << 20)
	server := &client{socket: socket}

	hello := object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "example", "version": "1"}}
	if _, err := server.request(ctx, "initialize", hello); err != nil {
		return err
	}
	if err := wsjson.Write(ctx, socket, object{"jsonrpc": "2.0", "method": "notifications/initialized"}); err != nil {
		return err
	}
	opened, err := server.request(ctx, "tools/call", object{"name": "open_workspace", "arguments": object{"path": args[1]}})
	if err != nil {
		return err
	}
	ran, err := server.request(ctx, "tools/call", object{"name": "bash", "arguments": object{"workspaceId": opened.Meta.Facts["workspaceId"], "command": args[2]}})
	for _, part := range ran.Content {
		fmt.Println(part.Text)
	}
	return err
}

type client struct {
	socket *websocket.Conn
	lastID int
}

// A result has text for a model, and facts for a program.
type result struct {
	Content []struct{ Text string }
	IsError bool
	Meta    struct {
		Facts object `json:"agentic/result"`
	} `json:"_meta"`
}

func (c *client) request(ctx context.Context, method string, params object) (result, error) {
	c.lastID++
	if err := wsjson.Write(ctx, c.socket, object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params}); err != nil {
		return result{}, err
	}
	for {
		var message struct {
			Method string
			Result result
			Error  *struct{ Message string }
		}
		switch err := wsjson.Read(ctx, c.socket, &message); {
		case err != nil:
			return result{}, err
		case message.Method != "": // A notification, such as that the board changed.
			fmt.Fprintln(os.Stderr, message.Method)
		case message.Error != nil:
			return result{}, errors.New(message.Error.Message)
		case message.Result.IsError:
			return result{}, fmt.Errorf("the tool failed: %v", message.Result.Content)
		default:
			return message.Result, nil
		}
	}
}
