package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/policy"
)

// commandBridge lets the agentic program, run by one of our commands, call the service.
type commandBridge struct {
	service *Service

	mu           sync.Mutex
	server       *bridge.Server
	bin          string // a folder in which agentic is found
	closed       bool
	capabilities map[holder]string
	grants       map[string]grant
}

// holder is what a capability stands for.
type holder struct {
	workspace string
	scope     policy.Scope
	run       string // the subagent, by which depth is counted
}

type grant struct {
	holder
	hostRoots []string
}

// bridgeEnv returns the variables with which a command can reach the server.
func (r *request) bridgeEnv() ([]string, error) {
	if r.cfg.Gateway == "" && !r.cfg.Subagents {
		return nil, nil
	}
	client, bin, err := r.bridgeClient()
	if err != nil {
		return nil, err
	}
	path := ""
	for _, entry := range r.shell.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name == "PATH" {
			path = value
		}
	}
	return append(client.Environment(), "PATH="+withBin(path, bin)), nil
}

// withBin puts bin last, because commands may be able to write there, and must not replace each other's programs.
func withBin(path, bin string) string {
	if path == "" {
		return bin
	}
	return path + string(filepath.ListSeparator) + bin
}

// bridgeClient returns the way in for this workspace and caller, and a folder in which agentic is found.
func (r *request) bridgeClient() (client bridge.Client, bin string, err error) {
	b, err := part(r.Service, func() (*commandBridge, error) {
		return &commandBridge{service: r.Service, capabilities: map[holder]string{}, grants: map[string]grant{}}, nil
	})
	if err != nil {
		return client, "", err
	}
	return b.admit(grant{holder{r.ws.ID, r.call.Caller.Scope, r.call.Caller.run}, r.call.HostRoots})
}

// admit returns the way in for a grant, and starts to listen if need be.
func (b *commandBridge) admit(g grant) (client bridge.Client, bin string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return client, "", context.Canceled
	}
	if b.server == nil || !b.server.Reachable() {
		if err := b.listen(); err != nil {
			return client, "", err
		}
	}
	capability := b.capabilities[g.holder]
	if capability == "" {
		capability = rand.Text()
		b.capabilities[g.holder] = capability
	}
	b.grants[capability] = g
	return bridge.Client{Address: b.server.Address(), Capability: capability}, b.bin, nil
}

func (b *commandBridge) listen() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server, err := bridge.Listen(b.service.cfg.Getenv("TMPDIR"), b.serve)
	if err != nil {
		return err
	}
	// One that lost its socket still answers the calls that it has.
	b.service.parts.mu.Lock()
	b.service.parts.closers = append(b.service.parts.closers, server)
	b.service.parts.mu.Unlock()
	b.server, b.bin = server, filepath.Dir(server.Address())
	if runtime.GOOS == "windows" || os.Symlink(self, filepath.Join(b.bin, "agentic")) != nil {
		b.bin = filepath.Dir(self)
	}
	return nil
}

// Close admits no more commands. The sockets close as parts of their own.
func (b *commandBridge) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	return nil
}

func (b *commandBridge) serve(ctx context.Context, asked bridge.Request, progress func(string)) bridge.Result {
	b.mu.Lock()
	g, known := b.grants[asked.Capability]
	b.mu.Unlock()
	if !known {
		return bridge.Failure(fault.New(fault.Forbidden, "the server does not know this capability").Hint("Run it from a new command."))
	}
	// Any script in the project can get here, and must not merge, restore or open what the sandbox keeps from it.
	if t := b.service.tools.find(asked.Tool); t == nil || t.audience != forCommands && t.name != "describe_tools" && t.name != "use_tool" {
		return bridge.Failure(fault.New(fault.UnknownTool, "this server does not offer %q to commands", snip.Marked(asked.Tool, 60)).
			Hint("Ask the user to turn that feature on for the server."))
	}
	var arguments map[string]json.RawMessage
	if len(asked.Arguments) > 0 && json.Unmarshal(asked.Arguments, &arguments) != nil {
		return bridge.Failure(fault.New(fault.InvalidArgument, "the arguments must be an object"))
	}
	forced := map[string]any{}
	for name, value := range arguments {
		forced[name] = value
	}
	forced[workspaceArgument] = g.workspace
	encoded, err := json.Marshal(forced)
	if err != nil {
		return bridge.Failure(err)
	}
	result := b.service.Call(ctx, Call{
		Name: asked.Tool, Arguments: encoded, Caller: Caller{Scope: g.scope, command: true, run: g.run}, HostRoots: g.hostRoots, Progress: progress,
	})
	return bridge.Result{Text: result.Text, Facts: result.Facts, Raw: result.Raw, IsError: result.IsError}
}
