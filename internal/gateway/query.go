package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/snip"
)

// The actions of a Query, each with the type of its answer's data. The last two are the daemon's alone.
const (
	ActionMetadata      = "metadata"       // Metadata
	ActionList          = "list"           // Listing
	ActionSchema        = "schema"         // Schema
	ActionCall          = "call"           // the tool's result
	ActionSessions      = "session-list"   // Sessions
	ActionCreateSession = "session-create" // Session
	ActionCloseSession  = "session-close"  // Session
	ActionSwitchSession = "session-switch" // Session
	ActionHealth        = "health"         // Health
	ActionReload        = "reload"         // Reloaded
	ActionStop          = "stop"           // Health
)

// Query is one command of the CLI.
type Query struct {
	Action    string         `json:"action"`
	Server    string         `json:"server,omitempty"`
	Tool      string         `json:"tool,omitempty"`
	Params    map[string]any `json:"params,omitempty"`
	SessionID string         `json:"sessionId,omitempty"`
	ClientID  string         `json:"clientId,omitempty"`
}

// Answer is the result of a Query.
type Answer[T any] struct {
	Data      T      `json:"data"`
	SessionID string `json:"sessionId,omitempty"`
}

// Metadata is the first layer: what a server is.
type Metadata struct {
	Name         string          `json:"name"`
	Version      string          `json:"version"`
	Description  string          `json:"description,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Capabilities json.RawMessage `json:"capabilities"`
}

// Listing is the second layer: a server's tools in brief.
type Listing struct {
	Tools []Brief `json:"tools"`
	Count int     `json:"count"`
}

// Sessions lists a caller's sessions.
type Sessions struct {
	Sessions []Session `json:"sessions"`
	Count    int       `json:"count"`
}

// Health is how the servers stand.
type Health struct {
	Status   string   `json:"status"`
	PID      int      `json:"pid"`
	Config   string   `json:"config,omitempty"`
	Servers  []Status `json:"servers"`
	Warnings []string `json:"warnings,omitempty"`
}

func (g *Gateway) health(access Access) Health {
	health := Health{Status: "running", PID: os.Getpid(), Servers: []Status{}}
	for _, s := range g.visible(access) {
		health.Servers = append(health.Servers, s.global.status(s))
	}
	return health
}

// Ask answers a query with an encoded Answer.
func (g *Gateway) Ask(ctx context.Context, access Access, q Query) (json.RawMessage, error) {
	var answer Answer[any]
	var err error
	switch q.Action {
	case ActionHealth:
		answer.Data = g.health(access)
	case ActionSessions:
		list := slices.DeleteFunc(g.listSessions(access), func(one Session) bool { return q.Server != "" && one.Server != q.Server })
		if len(list) == 0 && q.Server != "" {
			_, err = g.server(access, q.Server)
		}
		answer.Data = Sessions{list, len(list)}
	case ActionCloseSession:
		answer.Data, err = g.closeSession(access, q.SessionID)
		answer.SessionID = q.SessionID
	case ActionSwitchSession:
		answer.Data, err = g.switchSession(access, q.SessionID)
		answer.SessionID = q.SessionID
	case ActionMetadata, ActionList, ActionSchema, ActionCall, ActionCreateSession:
		answer, err = g.askServer(ctx, access, q)
	case ActionReload, ActionStop:
		err = fault.New(fault.Forbidden, "a workspace's command cannot %s the gateway, which belongs to its server", q.Action).Hint("Ask the user to restart the server.")
	default:
		err = fault.New(fault.InvalidArgument, "there is no action %q", snip.Marked(q.Action, 60))
	}
	if err != nil {
		return nil, err
	}
	return jsonline.Marshal(answer)
}

func (g *Gateway) askServer(ctx context.Context, access Access, q Query) (answer Answer[any], err error) {
	s, err := g.server(access, q.Server)
	if err != nil {
		return answer, err
	}
	if q.Action == ActionCreateSession {
		created, err := g.createSession(ctx, access, s, q.ClientID)
		return Answer[any]{created, created.ID}, err
	}
	c, id, done, err := g.enter(access, s, q.SessionID)
	if err != nil {
		return answer, err
	}
	defer done()
	switch q.Action {
	case ActionCall:
		result, err := s.call(ctx, access, c, q.Tool, q.Params, true)
		return Answer[any]{result, id}, err
	case ActionSchema:
		_, t, err := s.find(ctx, access, c, q.Tool)
		if err != nil {
			return answer, err
		}
		return Answer[any]{Data: Schema{t.Name, t.Description, t.InputSchema}}, nil
	}
	get := c.get
	if q.Action == ActionMetadata {
		get = c.confirm
	}
	a, err := get(ctx, s, access)
	if err != nil {
		return answer, err
	}
	d := a.defs.Load()
	if q.Action == ActionList {
		briefs := s.briefs(access, d, func(t *tool) string { return t.Name })
		briefs = slices.DeleteFunc(briefs, func(b Brief) bool { return d.tool(b.Name).added != nil })
		return Answer[any]{Data: Listing{briefs, len(briefs)}}, nil
	}
	return Answer[any]{Data: Metadata{cmp.Or(d.Info.Name, s.name), d.Info.Version, cmp.Or(s.description, d.Info.Description), s.instruction, d.Capabilities}}, nil
}
