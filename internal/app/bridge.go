package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/policy"
)

// CommandCall is a call that the agentic program makes from inside one of the app's commands.
type CommandCall struct {
	Caller
	WorkspaceID string
	Tool        string
	Arguments   json.RawMessage
	Progress    func(message string)
}

// CommandAnswer is the result of a CommandCall.
type CommandAnswer struct {
	Text  string
	Facts map[string]any
	Raw   json.RawMessage
	Err   error
	// Failed says that Raw is a failure of another server's tool.
	Failed bool
}

// commandBridge lets commands call the app. Each gets a capability that stands for its workspace and its caller.
type commandBridge struct {
	mu      sync.Mutex
	servers []*bridge.Server // the last is current; one that lost its socket still answers the calls that it has
	bin     string           // a folder in which agentic is found, unless another program embeds it
	closed  bool
	grants  map[string]grant // by capability
	issued  map[holder]string

	// What hooks and the console are offered, and where; see OfferViews.
	offered     bridge.Client
	offerFile   string
	offerFailed bool
}

// holder is what a capability stands for.
type holder struct {
	workspace string
	scope     policy.Scope
	run       string
}

type grant struct {
	Caller
	workspace string
}

// bridgeEnv returns the variables with which a command can reach the app.
func (a *Action) bridgeEnv() ([]string, error) {
	client, bin, err := a.programClient()
	if err != nil || bin == "" {
		return client.Environment(), err
	}
	return append(client.Environment(), "PATH="+withBin(a.App.commandPath(), bin)), nil
}

// programClient is bridgeClient for a program that is worth running without a way in.
// Where no socket can be made, only the client's calls fail, and they say why.
func (a *Action) programClient() (client bridge.Client, bin string, err error) {
	client, bin, err = a.bridgeClient()
	if err == nil || errors.Is(err, context.Canceled) {
		return client, bin, err
	}
	a.App.Log.Warn("commands cannot reach the server", "error", err)
	client.NoSocket = snip.OneLine(err.Error())
	self, err := os.Executable()
	if err == nil && !a.App.Config.Embedded {
		bin = filepath.Dir(self)
	}
	return client, bin, nil
}

func (a *App) commandPath() string { return proc.Env(a.shell.Environ()).Get("PATH") }

// withBin puts bin last, because commands may be able to write there, and must not replace each other's programs.
func withBin(path, bin string) string {
	if path == "" || bin == "" {
		return path + bin
	}
	return path + string(filepath.ListSeparator) + bin
}

// bridgeClient returns the way in for this workspace and caller, and a folder in which agentic is found.
func (a *Action) bridgeClient() (client bridge.Client, bin string, err error) {
	b := &a.App.bridge
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return client, "", context.Canceled
	}
	if err := b.ensureListening(a.App); err != nil {
		return client, "", err
	}
	who := holder{a.Workspace.ID, a.Scope, a.Run}
	if b.issued[who] == "" {
		b.issued[who] = rand.Text()
	}
	b.grants[b.issued[who]] = grant{a.Caller, a.Workspace.ID}
	return bridge.Client{Address: b.current().Address(), Capability: b.issued[who]}, b.bin, nil
}

func (b *commandBridge) current() *bridge.Server { return b.servers[len(b.servers)-1] }

func (b *commandBridge) ensureListening(a *App) error {
	if len(b.servers) > 0 && b.current().Reachable() {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server, err := bridge.Listen(a.Config.Getenv("TMPDIR"), a.serveCommand)
	if err != nil {
		return err
	}
	b.servers = append(b.servers, server)
	if a.Config.Embedded {
		return nil
	}
	b.bin = filepath.Dir(server.Address())
	if runtime.GOOS == "windows" || os.Symlink(self, filepath.Join(b.bin, "agentic")) != nil {
		b.bin = filepath.Dir(self)
	}
	return nil
}

func (b *commandBridge) close() (err error) {
	b.mu.Lock()
	servers := b.servers
	b.servers, b.closed = nil, true
	if b.offerFile != "" {
		err = removeOffer(b.offerFile)
	}
	b.mu.Unlock()
	for _, server := range servers {
		err = errors.Join(err, server.Close())
	}
	return err
}

func (a *App) serveCommand(ctx context.Context, asked bridge.Request, progress func(string)) bridge.Result {
	a.bridge.mu.Lock()
	g, known := a.bridge.grants[asked.Capability]
	isOffered := asked.Capability != "" && asked.Capability == a.bridge.offered.Capability
	a.bridge.mu.Unlock()
	switch {
	case isOffered && asked.Tool == listCall:
		return a.serveList()
	case isOffered && asked.Tool == stopCall:
		return a.serveStop(asked.Arguments)
	case isOffered:
		return a.serveHook(ctx, asked.Arguments, progress)
	case !known:
		return bridge.Failure(fault.New(fault.Forbidden, "the server does not know this capability").Hint("Run it from a new command."))
	}
	answer := a.AnswerCommand(ctx, CommandCall{Caller: g.Caller, WorkspaceID: g.workspace, Tool: asked.Tool, Arguments: asked.Arguments, Progress: progress})
	if answer.Err != nil {
		return bridge.Failure(answer.Err)
	}
	return bridge.Result{Text: answer.Text, Facts: answer.Facts, Raw: answer.Raw, IsError: answer.Failed}
}
