package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/policy"
)

const (
	lockPoll    = 10 * time.Millisecond
	addressFile = "address.json"
	loadedFile  = "loaded.json" // the digest of the configuration in use
)

// Daemon is the process that keeps one file's servers connected between commands.
//
// Its folder in the state directory holds its address and credential, and two locks.
// The daemon holds "alive" while it lives. Whoever tests that lock holds "turn" first,
// and keeps it until a daemon that it starts is ready, so that two never start.
type Daemon struct {
	cfg       config.Config
	file, dir string
}

// NewDaemon names the daemon of a configuration file, running or not.
func NewDaemon(cfg config.Config, file string) *Daemon {
	folder, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		folder = filepath.Dir(file)
	}
	id := digest([]string{folder, filepath.Base(file), cfg.Getenv("MCP_DAEMON_SESSION")})
	return &Daemon{cfg, file, filepath.Join(cfg.StateDir, "gateway", "daemon-"+id)}
}

func (d *Daemon) path(name string) string { return filepath.Join(d.dir, name) }

// Client returns the way to the daemon. If none runs, it starts one with start, which
// must lead to Run; or, if start is nil, it returns nil. Warnings come from a daemon just started.
func (d *Daemon) Client(ctx context.Context, start *exec.Cmd) (client *bridge.Client, warnings []string, err error) {
	if _, err := os.Stat(d.dir); err != nil && start == nil {
		return nil, nil, nil
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return nil, nil, err
	}
	turn, alive := flock.New(d.path("turn")), flock.New(d.path("alive"))
	if _, err := turn.TryLockContext(ctx, lockPoll); err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, turn.Unlock()) }()
	for {
		free, err := alive.TryLock()
		err = errors.Join(err, alive.Unlock())
		if err != nil || free && start == nil {
			return nil, nil, err
		}
		if free {
			// One that was killed left its socket. If this fails, so much stays in the temporary folder.
			if stale := d.published(); stale != nil && os.Remove(stale.Address) == nil {
				_ = os.Remove(filepath.Dir(stale.Address))
			}
			if warnings, err = d.spawn(ctx, start); err != nil {
				return nil, nil, err
			}
			start = nil
		}
		// A daemon without an address is on its way out, or is making a new socket.
		client = d.published()
		if client != nil {
			if _, err := os.Lstat(client.Address); err == nil {
				return client, warnings, nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func (d *Daemon) published() *bridge.Client {
	client := new(bridge.Client)
	if raw, err := os.ReadFile(d.path(addressFile)); err != nil || json.Unmarshal(raw, client) != nil {
		return nil
	}
	return client
}

// spawn returns once the daemon has written the line that says how its start went.
func (d *Daemon) spawn(ctx context.Context, command *exec.Cmd) (warnings []string, err error) {
	log, err := os.OpenFile(d.path("log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stderr = log
	command.SysProcAttr = proc.Detached()
	ready, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	defer ready.Close()
	defer context.AfterFunc(ctx, func() { _ = ready.Close() })()
	var started bridge.Result
	if err := json.NewDecoder(ready).Decode(&started); err != nil {
		return nil, fault.New(fault.Internal, "the daemon did not start: %w", err).Hint("See %s.", log.Name())
	}
	if started.IsError {
		return nil, started.Err()
	}
	err = errors.Join(json.Unmarshal(started.Raw, &warnings), command.Process.Release())
	return warnings, err
}

// AwaitExit returns once the daemon at an address and its servers have ended.
func (d *Daemon) AwaitExit(ctx context.Context, client *bridge.Client) error {
	for {
		now, _, err := d.Client(ctx, nil)
		if err != nil || now == nil || now.Capability != client.Capability {
			return err
		}
		time.Sleep(lockPoll)
	}
}

// running is a daemon seen from inside.
type running struct {
	*Daemon
	gateway    *Gateway
	credential string
	stop       context.CancelFunc

	mu       sync.Mutex // orders reloads
	warnings []string
}

// Run is the daemon. It writes one line to ready, and serves until it is stopped or ctx ends.
func (d *Daemon) Run(ctx context.Context, ready io.Writer, log *slog.Logger) (err error) {
	defer func() {
		if err != nil {
			_ = json.NewEncoder(ready).Encode(bridge.Failure(err)) // only a failed start has a reader
		}
	}()
	c, err := Load(d.file, d.cfg.Environ)
	if err != nil {
		return err
	}
	alive := flock.New(d.path("alive"))
	if free, err := alive.TryLock(); err != nil || !free {
		return errors.Join(err, fault.New(fault.Conflict, "cannot become the daemon of %s", d.file).Hint("Use agentic daemon start."))
	}
	defer func() { err = errors.Join(err, alive.Unlock()) }()
	r := &running{Daemon: d, credential: rand.Text(), warnings: c.Warnings}
	ctx, r.stop = context.WithCancel(ctx)
	defer r.stop()
	r.gateway = New(c, OptionsOf(d.cfg, log))
	defer func() { err = errors.Join(err, r.gateway.Close()) }()
	if err := saveJSON(d.path(loadedFile), c.digest); err != nil {
		return err
	}
	server, err := r.listen()
	if err != nil {
		return err
	}
	r.connectAll()
	warnings, _ := jsonline.Marshal(c.Warnings)                     // strings always encode
	_ = json.NewEncoder(ready).Encode(bridge.Result{Raw: warnings}) // whoever started it may have left
	return r.serve(ctx, server)
}

func (r *running) listen() (*bridge.Server, error) {
	server, err := bridge.Listen(r.cfg.Getenv("TMPDIR"), r.answer)
	if err != nil {
		return nil, err
	}
	if err := saveJSON(r.path(addressFile), bridge.Client{Address: server.Address(), Capability: r.credential}); err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return server, nil
}

// serve mends a socket that was cleaned away, and ends if its state is gone, since nobody could then stop it.
func (r *running) serve(ctx context.Context, server *bridge.Server) error {
	watch := time.NewTicker(2 * time.Second)
	defer watch.Stop()
	for {
		select {
		case <-ctx.Done():
			return errors.Join(os.Remove(r.path(addressFile)), server.Close())
		case <-watch.C:
		}
		_, err := os.Stat(r.path(addressFile))
		if now := r.published(); errors.Is(err, os.ErrNotExist) || now != nil && now.Capability != r.credential {
			return server.Close()
		}
		if !server.Reachable() {
			if err := server.Close(); err != nil {
				return err
			}
			if server, err = r.listen(); err != nil {
				return err
			}
		}
	}
}

func (r *running) connectAll() {
	for _, s := range r.gateway.servers() {
		s.global.begin(s, Access{})
	}
}

// answer takes the action from the request's tool, and the rest of the Query from its arguments.
func (r *running) answer(ctx context.Context, request bridge.Request, progress func(string)) bridge.Result {
	if subtle.ConstantTimeCompare([]byte(request.Capability), []byte(r.credential)) != 1 {
		return bridge.Failure(fault.New(fault.Forbidden, "the daemon wants the credential in its state folder"))
	}
	var q Query
	decoder := json.NewDecoder(bytes.NewReader(request.Arguments))
	decoder.UseNumber()
	if err := decoder.Decode(&q); err != nil && !errors.Is(err, io.EOF) {
		return bridge.Failure(fault.New(fault.InvalidArgument, "the arguments are not a query: %w", err))
	}
	q.Action = request.Tool
	access := Access{Scope: policy.ScopeAgentic}
	if progress != nil {
		access.Progress = func(p Progress) { progress(p.String()) }
	}
	raw, err := r.ask(ctx, access, q)
	if err != nil {
		return bridge.Failure(err)
	}
	return bridge.Result{Raw: raw}
}

func (r *running) ask(ctx context.Context, access Access, q Query) (json.RawMessage, error) {
	if q.Action != ActionHealth && q.Action != ActionStop && q.Action != ActionReload {
		return r.gateway.Ask(ctx, access, q)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if q.Action == ActionReload {
		c, err := Load(r.file, r.cfg.Environ)
		if err == nil {
			err = saveJSON(r.path(loadedFile), c.digest)
		}
		if err != nil {
			return nil, fault.New(fault.CodeOf(err), "%w", err).Hint("Nothing was changed.")
		}
		if c.unset {
			c.Warnings = append(c.Warnings, "the daemon keeps the variables that it started with; to give it new ones, run agentic daemon stop")
		}
		defer r.connectAll()
		r.warnings = c.Warnings
		return jsonline.Marshal(Answer[Reloaded]{Data: r.gateway.reload(c)})
	}
	health := r.gateway.health(access)
	health.Config, health.Warnings = r.file, r.warnings
	if q.Action == ActionStop {
		health.Status, health.Servers = "stopped", []Status{}
		r.stop()
	}
	return jsonline.Marshal(Answer[Health]{Data: health})
}
