package lsp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/snip"
)

// cacheMark, in a spec's environment, stands for a folder that the server may write although the project is read-only.
const cacheMark = "<cache>"

// session is one run of a server.
type session struct {
	server Server
	log    *slog.Logger
	// life ends, with the cause, when the server must. stopped is closed once it has, and outcome is then set.
	life    context.Context
	end     context.CancelCauseFunc
	stopped chan struct{}
	outcome error

	// These are set when ready is closed.
	ready        chan struct{}
	conn         *jsonrpc2.Conn
	stream       *stream
	capabilities capabilities

	inbox  inbox
	nextID atomic.Uint64
	warm   atomic.Bool
	// unanswered is when the server was first asked something since its last word, in Unix nanoseconds, or 0.
	unanswered atomic.Int64

	// turn is held by the one Client, and guards documents.
	turn turn
	documents

	// The pool's lock guards these.
	users    int
	owners   map[string]bool
	used     time.Time
	idle     *time.Timer
	installs string
}

func newSession(server Server, log *slog.Logger) *session {
	s := &session{
		server: server, log: log, owners: map[string]bool{},
		stopped: make(chan struct{}), ready: make(chan struct{}), turn: turn{held: make(chan struct{}, 1)},
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.open = map[string]*document{}
	s.inbox.init(server)
	return s
}

// run starts the program, and stops it when the session's life ends.
func (s *session) run(project *Project) {
	name := s.server.Name()
	process, err := s.launch(project)
	if err != nil {
		s.end(err)
		s.outcome = fault.New(fault.Unsupported, "%s could not start: %w", name, err).Hint("Tell the user, and go on without it.")
		return
	}
	s.stream = newStream(s.life, process, s.end)
	s.conn = jsonrpc2.NewConn(s.life, s.stream, &s.inbox, jsonrpc2.SetLogger(slog.NewLogLogger(s.log.Handler(), slog.LevelDebug)),
		jsonrpc2.OnRecv(func(*jsonrpc2.Request, *jsonrpc2.Response) { s.unanswered.Store(0) }))
	err = s.initialize()
	if err == nil {
		close(s.ready)
	} else if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		s.end(fmt.Errorf("refused to start: %s", snip.Line(project.Hide(refusal.Message), 300)))
	} else {
		s.end(errGarbled)
	}
	<-s.life.Done()

	closing := errors.Join(process.Input.Close(), process.Output.Close())
	code, stderr := process.Stop()
	cause := context.Cause(s.life)
	s.log.Debug("a language server ended", "server", name, "cause", cause, "code", code, "stderr", stderr, "pipes", closing)
	what, hint := cause.Error(), "Try again; if it fails again, tell the user and go on without it."
	if errors.Is(cause, errExited) {
		what += fmt.Sprintf(" with code %d", code)
	}
	// A server that has been told nothing yet has none of the project's text to repeat.
	if firstLine, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n"); err != nil && firstLine != "" {
		what += ": " + strings.TrimSuffix(snip.Line(firstLine, 200), ".")
	}
	if err != nil && s.server.spec.install != "" && !s.server.spec.configured {
		hint = "The user can install it again: " + s.server.spec.install
	}
	s.outcome = fault.New(fault.IO, "%s %s", name, what).Hint("%s", hint)
}

func (s *session) launch(project *Project) (*Process, error) {
	var err error
	if s.view, err = project.View(s.life); err != nil {
		return nil, err
	}
	environ := proc.Env(project.Environ())
	caches := environ.Get("XDG_CACHE_HOME")
	if !filepath.IsAbs(caches) {
		caches = filepath.Join(environ.Get("HOME"), ".cache")
	}
	cache := filepath.Join(caches, "agentic-lsp", fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.server.root))))
	var env proc.Env
	for _, entry := range s.server.spec.env {
		env = append(env, strings.ReplaceAll(entry, cacheMark, cache))
	}
	return project.Start(s.life, append([]string{s.server.program}, s.server.spec.command[1:]...), s.server.root, env)
}

func (s *session) initialize() error {
	var result struct{ Capabilities capabilities }
	err := s.call(s.life, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "agentic"}, "rootUri": toURI(s.server.root), "workspaceFolders": s.inbox.folders(),
		"capabilities": clientCapabilities(), "initializationOptions": merged(s.server.spec.options, nil),
	}, &result)
	if err != nil {
		return err
	}
	s.capabilities = result.Capabilities
	s.notify("initialized", object{})
	// A server that never asks for its settings waits for them.
	if s.server.spec.takesPython || s.server.spec.configured && len(s.inbox.settings) > 0 {
		s.notify("workspace/didChangeConfiguration", object{"settings": s.inbox.settings})
	}
	return nil
}

// failure says why the session ended.
func (s *session) failure(ctx context.Context) error {
	select {
	case <-s.stopped:
		return s.outcome
	case <-ctx.Done():
		return fault.New(fault.IO, "%s %w", s.server.Name(), context.Cause(s.life)).Hint("Try again; if it fails again, tell the user and go on without it.")
	}
}

func (s *session) use(ctx context.Context, project *Project, inBackground bool, work Work) error {
	select {
	case <-s.ready:
	case <-s.life.Done():
		return s.life.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
	inTurn := func(ctx context.Context) error {
		c := &Client{s, project}
		if err := c.catchUp(ctx); err != nil {
			return err
		}
		defer c.closeOldest()
		return work(ctx, c)
	}
	if inBackground {
		return s.turn.inBackground(ctx, inTurn)
	}
	return s.turn.forCall(ctx, inTurn)
}

func (s *session) silentFor() time.Duration {
	since := s.unanswered.Load()
	if since == 0 {
		return 0
	}
	return time.Since(time.Unix(0, since))
}

// notify needs no error, since one ends the session, and the next call then fails.
func (s *session) notify(method string, params any) {
	s.stream.resetFloodCount()
	if err := s.conn.Notify(s.life, method, params); err != nil {
		s.end(errExited)
	}
}

// call asks again for as long as the server says that the question came at a bad moment.
func (s *session) call(ctx context.Context, method string, params, result any) error {
	const requestCancelled, serverCancelled = -32800, -32802 // between them lies "content modified"
	for pause := 5 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 500*time.Millisecond) {
		id := s.nextID.Add(1)
		s.stream.resetFloodCount()
		s.unanswered.CompareAndSwap(0, time.Now().UnixNano())
		asked := time.Now()
		err := s.conn.Call(ctx, method, params, result, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
		s.log.Debug("asked a language server", "server", s.server.Name(), "method", method, "took", time.Since(asked), "failed", err != nil)
		if ctx.Err() != nil {
			s.notify("$/cancelRequest", object{"id": id})
			return ctx.Err()
		}
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		if !refused || refusal.Code > requestCancelled || refusal.Code < serverCancelled {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// ask is call, with an error that can be shown.
func (c *Client) ask(ctx context.Context, method string, params, result any) error {
	err := c.call(ctx, method, params, result)
	refusal, refused := errors.AsType[*jsonrpc2.Error](err)
	switch {
	case refused && refusal.Code == jsonrpc2.CodeMethodNotFound:
		return fault.New(fault.Unsupported, "%s does not offer %s", c.server.Name(), method).Hint("Search for the name instead.")
	case refused:
		return fault.New(fault.Conflict, "%s refused: %s", c.server.Name(), c.shorten(refusal.Message, 500)).Hint("Nothing was changed. Deal with that first.")
	case err != nil && ctx.Err() == nil:
		return fault.New(fault.IO, "%s gave an answer that cannot be read: %w", c.server.Name(), err).Hint("Tell the user, and go on without it.")
	}
	return err
}

// shorten puts a server's message on one line, with its paths relative to the root.
func (c *Client) shorten(message string, limit int) string {
	message = strings.ReplaceAll(snip.Head(c.project.Hide(message), 8*limit), c.project.Root+string(filepath.Separator), "")
	return snip.Line(message, limit)
}
