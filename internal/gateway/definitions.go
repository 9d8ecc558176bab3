package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/mcpclient"
	"github.com/agentic/agentic/internal/private"
)

// definitions are what a server says of itself. They never change once made.
type definitions struct {
	Info struct {
		Name, Version, Description string
	} `json:"serverInfo"`
	Instructions string          `json:"instructions,omitempty"`
	Capabilities json.RawMessage `json:"capabilities"`
	Tools        []*tool         `json:"tools"`
	Skills       []Skill         `json:"skills,omitempty"`
	HasResources bool            `json:"hasResources,omitempty"`

	warnings []string // about tools that were left out
}

// tool is one of a server's tools.
type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations struct {
		ReadOnlyHint bool `json:"readOnlyHint,omitempty"`
	} `json:"annotations,omitzero"`

	headers mcpclient.HeaderParams
	// added runs a tool that the gateway adds to the server's own. It is nil for those.
	added func(context.Context, *mcpclient.Client, map[string]any, *mcpclient.Caller) (json.RawMessage, error)
}

func (d *definitions) offers(capability string) bool {
	var offered map[string]json.RawMessage
	return json.Unmarshal(d.Capabilities, &offered) == nil && offered[capability] != nil
}

func (d *definitions) tool(name string) *tool {
	if i := slices.IndexFunc(d.Tools, func(t *tool) bool { return t.Name == name }); i >= 0 {
		return d.Tools[i]
	}
	if !d.HasResources {
		return nil
	}
	for _, t := range resourceTools() {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// allTools returns the server's own tools, and then those added under names that it leaves free.
func (d *definitions) allTools() []*tool {
	all := slices.Clone(d.Tools)
	for _, t := range resourceTools() {
		if found := d.tool(t.Name); found != nil && found.added != nil {
			all = append(all, t)
		}
	}
	return all
}

// parseGreeting reads a server's answer to the handshake or, from a stateless server, to server/discover.
func parseGreeting(raw json.RawMessage, stateless bool) (*definitions, error) {
	var greeting struct {
		definitions
		Meta struct {
			Info json.RawMessage `json:"io.modelcontextprotocol/serverInfo"`
		} `json:"_meta"`
	}
	if err := mcpclient.Unmarshal(raw, &greeting); err != nil {
		return nil, err
	}
	if stateless {
		_ = json.Unmarshal(greeting.Meta.Info, &greeting.Info) // it is optional
	}
	greeting.Tools, greeting.Skills = nil, nil
	greeting.HasResources = greeting.offers("resources")
	return &greeting.definitions, nil
}

// listAll follows the cursors of a list until they end or repeat.
func listAll[T any](ctx context.Context, what string, list func(ctx context.Context, cursor string) (json.RawMessage, error)) ([]T, error) {
	const mostPages = 10_000
	var all []T
	size, cursor := 0, ""
	for seen := map[string]bool{}; !seen[cursor]; {
		if size > mcpclient.MaxMessage || len(seen) > mostPages {
			return nil, fmt.Errorf("its list of %s does not end", what)
		}
		seen[cursor] = true
		raw, err := list(ctx, cursor)
		if refusedWith(err, jsonrpc.CodeMethodNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools, Prompts, Resources, ResourceTemplates []T
			NextCursor                                   string
		}
		if err := mcpclient.Unmarshal(raw, &page); err != nil {
			return nil, err
		}
		all = append(all, slices.Concat(page.Tools, page.Prompts, page.Resources, page.ResourceTemplates)...)
		size += len(raw)
		cursor = page.NextCursor
	}
	return all, nil
}

// withTools returns d with the tools that the server has now.
func withTools(ctx context.Context, client *mcpclient.Client, d definitions) (*definitions, error) {
	client.ToolsChanged.Store(false)
	if !d.offers("tools") && (d.offers("prompts") || d.offers("resources")) {
		return &d, nil
	}
	tools, err := listAll[*tool](ctx, "tools", client.ListTools)
	seen := map[string]bool{"": true}
	d.Tools = slices.DeleteFunc(tools, func(t *tool) bool {
		if t == nil || seen[t.Name] {
			return true
		}
		seen[t.Name] = true
		return false
	})
	if client.StatelessHTTP() {
		d.readHeaderParams()
	}
	return &d, err
}

// readHeaderParams leaves out each tool whose headers cannot be sent, as the protocol requires.
func (d *definitions) readHeaderParams() {
	d.warnings = nil
	var valid []*tool
	for _, t := range d.Tools {
		var err error
		t.headers, err = mcpclient.ParseHeaderParams(t.InputSchema)
		if err != nil {
			d.warnings = append(d.warnings, fmt.Sprintf("the tool %q is left out: %v", t.Name, err))
			continue
		}
		valid = append(valid, t)
	}
	d.Tools = valid
}

func digest(value any) string {
	encoded, _ := json.Marshal(value) // it is given only strings
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:12])
}

// readCache returns nil for what is missing or damaged: the server is then asked.
func readCache(file string) *definitions {
	d := new(definitions)
	if raw, err := readLimited(file, mcpclient.MaxMessage); err != nil || json.Unmarshal(raw, d) != nil || slices.Contains(d.Tools, nil) {
		return nil
	}
	return d
}

// saveJSON replaces a file that only its owner may read.
func saveJSON(file string, value any) error {
	data, err := jsonline.Marshal(value)
	if err != nil {
		return err
	}
	return private.WriteFile(file, data)
}
