// Rest opens a folder on a running "agentic serve" and reads a file in it, with plain HTTP.
//
//	TOKEN=$(agentic token create --scope read) go run ./examples/rest http://127.0.0.1:7676 ~/src/shop README.md
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

func main() {
	if err := run(os.Args[1:], os.Getenv("TOKEN")); err != nil {
		fmt.Fprintln(os.Stderr, "rest:", err)
		os.Exit(1)
	}
}

func run(args []string, token string) error {
	if len(args) != 3 || token == "" {
		return errors.New("usage: TOKEN=... rest ORIGIN FOLDER FILE")
	}
	server := client{origin: strings.TrimSuffix(args[0], "/"), token: token}
	opened, err := server.call("open_workspace", map[string]any{"path": args[1]})
	if err != nil {
		return err
	}
	file, err := server.call("read", map[string]any{"workspaceId": opened.Meta.Facts["workspaceId"], "path": args[2]})
	for _, part := range file.Content {
		fmt.Println(part.Text)
	}
	return err
}

type client struct{ origin, token string }

// A result has text for a model, and facts for a program.
type result struct {
	Content []struct{ Text string }
	Meta    struct {
		Facts map[string]any `json:"agentic/result"`
	} `json:"_meta"`
}

func (c client) call(tool string, arguments map[string]any) (result, error) {
	body, err := json.Marshal(map[string]any{"arguments": arguments})
	if err != nil {
		return result{}, err
	}
	request, err := http.NewRequest(http.MethodPost, c.origin+"/mcp/tools/"+tool, bytes.NewReader(body))
	if err != nil {
		return result{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return result{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, err := io.ReadAll(response.Body)
		return result{}, errors.Join(fmt.Errorf("%s: %s: %s", tool, response.Status, bytes.TrimSpace(refusal)), err)
	}
	var reply struct{ Result result }
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply.Result, err
}
