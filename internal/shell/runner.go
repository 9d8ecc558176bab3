// Package shell runs commands, one-shot or interactive, with clean and bounded
// output, and sees to it that nothing they start outlives the server.
package shell

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/sandbox"
)

// Options configure a Runner.
type Options struct {
	Environ []string               // the inherited environment
	Secret  func(name string) bool // the variables to withhold from it
	Log     *slog.Logger
	// Shell, a name or an absolute path, runs the commands that name none. "" is bash, or else the best that the system has.
	Shell string
	// MaxLines, unless 0, is the most lines of output that one read returns.
	MaxLines int
	// Folder is where the runner may keep files for its commands, which must be able to read there and not to write.
	Folder string
}

// Spec describes a command.
type Spec struct {
	Owner   string // whose sessions and leftovers it counts among
	Command string
	Dir     string
	Shell   string // a name or a path; "" is the default
	Login   bool
	TTY     bool
	Stdin   bool // without a terminal, keep a pipe open instead of an empty stdin

	Columns, Rows int           // of the terminal; 0 means 80 and 24
	Env           []string      // NAME=value, set last and as given
	Timeout       time.Duration // 0 means none
	SpillDir      string        // for output that was cut; created on need
	Session       bool          // it may become a session, so refuse it if there is no room

	// Program, a path and its arguments, runs without a shell, and Command only names it.
	// It is spoken to through Process.Pipes, so that Read has its stderr alone.
	Program []string

	Sandbox *sandbox.Profile // if set, the command runs confined by it or not at all
	Secrets *redact.Set      // masked in its output, with those that direnv adds
}

// Runner starts commands and keeps their sessions.
type Runner struct {
	options  Options
	log      *slog.Logger
	launcher proc.Launcher

	grace      time.Duration // between TERM and KILL
	stall      time.Duration // for a command to take its input
	loginLimit time.Duration

	warming sync.Once
	ready   chan struct{} // closed once env is set
	env     environment
	folder  ownFolder
	direnv  direnvCache
	gnupg   gnupg

	starting sync.RWMutex // shared by launches, so that End and Close miss none
	closed   chan struct{}

	mu       sync.Mutex
	running  map[*Process]bool
	sessions map[int]*Process
	kept     int // how many sessions there have been
}

// NewRunner returns a Runner that has started nothing.
func NewRunner(options Options) *Runner {
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Secret == nil {
		options.Secret = func(string) bool { return false }
	}
	return &Runner{
		options: options, log: log, launcher: proc.NewLauncher(log), folder: ownFolder{parent: options.Folder},
		grace: 2 * time.Second, stall: 5 * time.Second, loginLimit: 5 * time.Second,
		ready: make(chan struct{}), closed: make(chan struct{}),
		running: map[*Process]bool{}, sessions: map[int]*Process{},
	}
}

// Warm starts, in the background, what the first command would have to wait for.
func (r *Runner) Warm() {
	r.warming.Do(func() {
		go func() {
			defer close(r.ready)
			if err := r.whileOpen(r.launcher.Warm); err != nil {
				r.log.Debug("cannot prepare for commands", "error", err) // Start tries again, and reports
			}
			r.env = r.resolveEnvironment()
		}()
	})
}

// Environ returns the variables that commands start from, once the login shell has told its own.
func (r *Runner) Environ() []string {
	r.Warm()
	<-r.ready
	return slices.Clone(r.env.variables)
}

// KnownEnviron is Environ if the login shell has answered already, and otherwise the inherited variables.
func (r *Runner) KnownEnviron() []string {
	select {
	case <-r.ready:
		return slices.Clone(r.env.variables)
	default:
		return slices.Clone(r.options.Environ)
	}
}

// KnownSecrets returns the values in KnownEnviron that are secrets by their names, and those of withheld variables and of direnv.
func (r *Runner) KnownSecrets() []string {
	select {
	case <-r.ready:
		return slices.Concat(r.env.masked, r.direnv.knownSecrets())
	default:
		return redact.InEnviron(r.options.Environ)
	}
}

// whileOpen runs launch, unless the runner is closed, and holds off End and Close meanwhile.
func (r *Runner) whileOpen(launch func() error) error {
	r.starting.RLock()
	defer r.starting.RUnlock()
	if r.isClosed() {
		return fault.New(fault.Cancelled, "the server is shutting down")
	}
	return launch()
}

func (r *Runner) isClosed() bool {
	select {
	case <-r.closed:
		return true
	default:
		return false
	}
}

// Start runs a command. The context covers only the start: the command outlives it.
func (r *Runner) Start(ctx context.Context, spec Spec) (*Process, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	r.Warm()
	select {
	case <-r.ready:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if spec.Session {
		r.mu.Lock()
		err := r.checkRoom(spec.Owner)
		r.mu.Unlock()
		if err != nil {
			return nil, err
		}
	}
	spec.Columns, spec.Rows = cmp.Or(spec.Columns, 80), cmp.Or(spec.Rows, 24)
	spec.Env = append(r.gnupgEnv(spec.Sandbox), spec.Env...)
	folder, note := r.folderEnv(ctx, &spec)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var p *Process
	err := r.whileOpen(func() error {
		prog, s, err := r.prepare(&spec, folder)
		if err != nil {
			return err
		}
		j, err := startJob(r.launcher, spec.Owner, prog, s)
		if err != nil {
			return startError(prog, err)
		}
		p = r.track(j, spec, folder.secrets, note)
		return nil
	})
	return p, err
}

func (r *Runner) track(j *job, spec Spec, folderSecrets []string, note string) *Process {
	p := &Process{
		job: j, tty: spec.TTY, columns: spec.Columns, rows: spec.Rows, grace: r.grace, stall: r.stall,
		info:    SessionInfo{Owner: spec.Owner, Command: string(spec.Secrets.With(redact.InCommand(spec.Command)...).Hide([]byte(spec.Command))), Started: time.Now()},
		backlog: backlog{spillDir: spec.SpillDir, maxLines: r.options.MaxLines, log: r.log},
		writing: make(chan struct{}, 1), done: make(chan struct{}),
		given: spec.Secrets, folderSecrets: folderSecrets, note: note,
	}
	p.masker = redact.Stream{Secrets: spec.Secrets.With(folderSecrets...), Emit: p.backlog.add}
	p.cleaner.emit = p.masker.Write
	if j.console != nil {
		p.cleaner.screen, p.masker.Width = &screen{columns: spec.Columns}, spec.Columns
	}
	if spec.Timeout > 0 {
		p.setTimeout(spec.Timeout)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[p] = true
	go p.watch(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, p)
	})
	return p
}

// End ends the owner's commands and whatever they left in the background, forgets its sessions, and waits.
func (r *Runner) End(owner string) {
	r.starting.Lock()
	processes := r.release(func(p *Process) bool { return p.info.Owner == owner })
	r.starting.Unlock()
	r.launcher.End(owner, r.grace)
	killAll(processes)
}

// Close ends every command and all their descendants, and waits. Nothing starts after it.
func (r *Runner) Close() error {
	r.starting.Lock()
	if !r.isClosed() {
		close(r.closed)
	}
	processes := r.release(func(*Process) bool { return true })
	r.starting.Unlock()
	err := r.launcher.Close()
	killAll(processes)
	r.warming.Do(func() { close(r.ready) })
	<-r.ready
	return errors.Join(err, r.gnupg.close(), r.folder.remove())
}

// release forgets the sessions that match, and returns the running commands that do.
func (r *Runner) release(match func(*Process) bool) (processes []*Process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, p := range r.sessions {
		if match(p) {
			delete(r.sessions, id)
		}
	}
	for p := range r.running {
		if match(p) {
			p.noteKill()
			processes = append(processes, p)
		}
	}
	return processes
}

func killAll(processes []*Process) {
	var wg sync.WaitGroup
	for _, p := range processes {
		wg.Go(p.Kill)
	}
	wg.Wait()
}
