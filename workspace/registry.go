// Package workspace opens checkouts and worktrees within the allowed roots, and
// confines file access to them.
package workspace

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/packs"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/sandbox"
	"github.com/agentic/agentic/internal/secrets"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

// The modes of a workspace.
const (
	Checkout = "checkout"
	Worktree = "worktree"
)

const (
	// checkoutLife is how long a checkout's id lasts unused. A worktree lasts until it is closed.
	checkoutLife = 30 * 24 * time.Hour
	// keptWorkspaces is how many stay in memory. Any other is made again from its record.
	keptWorkspaces = 256
)

// Registry is the workspaces of one user. It is safe for concurrent use.
type Registry struct {
	cfg     config.Config
	db      *state.DB
	engine  *checkpoints.Engine
	git     gitcli.Git
	log     *slog.Logger
	sandbox *sandbox.Sandbox
	packs   *packs.Library
	// The user's home and the server's own folders, with links resolved.
	home, stateDir, configDir, worktreeRoot string

	gitWorks atomic.Bool

	// reading keeps parallel reads of a file from losing each other's lines.
	reading sync.Mutex

	mu   sync.Mutex
	live []*Workspace // the last used at the end
	// secrets has an index for each root, since a host's hooks make a new Workspace for every event.
	secrets map[string]*secrets.Index
}

// NewRegistry returns the registry that cfg describes. It creates nothing yet.
// If there will be commands, environ returns the variables that they get.
//
// Deprecated: it takes internal types. Use Open in the module's root package.
func NewRegistry(cfg config.Config, db *state.DB, log *slog.Logger, environ func() []string) *Registry {
	r := &Registry{
		cfg: cfg, db: db, log: log,
		git: gitcli.Git{Environ: slices.DeleteFunc(slices.Clone(cfg.Environ), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return cfg.Withholds(name)
		})},
		home: realPath(cfg.Home), stateDir: realPath(cfg.StateDir), configDir: realPath(cfg.ConfigDir), worktreeRoot: realPath(cfg.WorktreeRoot),
	}
	// The sandbox goes by the names that folders list. It follows the links itself.
	listedHome := cfg.Home
	if filepath.IsAbs(listedHome) {
		listedHome = paths.Spell("", listedHome)
	}
	r.sandbox = sandbox.New(sandbox.Options{
		Off: cfg.Sandbox == config.SandboxOff, Home: listedHome, Environ: r.git.Environ, Login: environ,
		Hidden: []string{r.stateDir, r.configDir}, Write: cfg.SandboxWrite, Reveal: cfg.SandboxRead, Network: cfg.SandboxNetwork,
	})
	if environ != nil {
		// A desktop host's PATH lacks the person's own git, and the filters that it runs.
		r.git.Path = sync.OnceValue(func() string { return proc.Env(environ()).Get("PATH") })
	}
	// Clones need the user's credentials and network, so their git is not confined.
	r.packs = packs.New(cfg, r.git)
	r.git.Start = r.startGit
	options := tree.Options{Git: r.git, Home: cfg.Home, NoWatch: cfg.ShortLived, Exclude: []string{r.stateDir, r.configDir, r.worktreeRoot}}
	options.Kept = tree.KeptOptions{Keep: cfg.UndoKeep, Skip: cfg.UndoSkip}
	r.engine = checkpoints.New(db, r.stateDir, options, log)
	r.engine.SetBudget(cfg.UndoBudget)
	return r
}

// Home is the user's home, with links resolved.
func (r *Registry) Home() string { return r.home }

// Shutdown ends background work. Workspaces stay open for the next start.
func (r *Registry) Shutdown() error {
	r.packs.Close()
	return errors.Join(r.engine.Close(), r.sandbox.Close())
}

// Get returns the workspace with that id, having finished whatever a crash left half done in it.
func (r *Registry) Get(ctx context.Context, id string, hostRoots []string) (*Workspace, error) {
	var record *state.Workspace
	var err error
	if r.db.Exists() {
		if record, err = r.db.Workspace(id); err != nil {
			return nil, err
		}
	}
	if record == nil || expired(*record) {
		return nil, fault.New(fault.UnknownWorkspace, "there is no workspace %q; it may have been closed or have expired", id)
	}
	if roots := r.roots(hostRoots); !contains(roots, record.Project) {
		return nil, outsideRoots(record.Project, roots)
	}
	if err := requireUnlinked(record.Folder); err != nil {
		return nil, err
	}
	if time.Since(record.Used) > time.Minute {
		if err := r.db.UseWorkspace(id, time.Now()); err != nil {
			// Reading must go on when the disk is full.
			r.log.Warn("cannot record the use of a workspace", "error", err)
		}
	}
	w := r.workspace(*record)
	return w, w.Checkpoints.Settle(ctx)
}

// requireUnlinked fails if a folder's path, which was real when it was allowed, now leads somewhere else.
func requireUnlinked(folder string) error {
	if now, err := paths.Resolve(folder, folder, false); err != nil || now != folder {
		return fault.New(fault.OutsideRoot, "%s has been replaced by a link since it was opened", folder).
			Hint("Put the folder back, or open a new workspace where it is now.")
	}
	return nil
}

// List returns the open workspaces within the allowed roots, the newest first.
func (r *Registry) List(hostRoots []string) ([]*Workspace, error) {
	all, err := r.All()
	roots := r.roots(hostRoots)
	return slices.DeleteFunc(all, func(w *Workspace) bool { return !contains(roots, w.record.Project) }), err
}

// All returns every open workspace, the newest first. It is for the person, not for a model.
func (r *Registry) All() ([]*Workspace, error) {
	if !r.db.Exists() {
		return nil, nil
	}
	records, err := r.db.Workspaces()
	var all []*Workspace
	for _, record := range slices.DeleteFunc(records, expired) {
		all = append(all, r.workspace(record))
	}
	return all, err
}

// Collect forgets expired workspaces and checkpoints, and frees their space.
func (r *Registry) Collect(ctx context.Context) ([]checkpoints.Collected, error) {
	if !r.db.Exists() {
		return nil, nil
	}
	if err := r.expire(); err != nil {
		return nil, err
	}
	return r.engine.Collect(ctx)
}

// Tidy is the part of Collect that a server does unasked, for projects that only hooks use.
func (r *Registry) Tidy(ctx context.Context) error {
	return errors.Join(r.expire(), r.engine.Tidy(ctx))
}

func expired(record state.Workspace) bool {
	return record.Mode == Checkout && time.Since(record.Used) > checkoutLife
}

// expire forgets unused checkouts, and removes old files of the state directory.
func (r *Registry) expire() error {
	if err := r.db.ExpireWorkspaces(Checkout, time.Now().Add(-checkoutLife)); err != nil {
		return err
	}
	return r.removeLeftovers()
}

func (r *Registry) outputRoot() string { return filepath.Join(r.stateDir, "output") }

func (r *Registry) workspace(record state.Workspace) *Workspace {
	r.mu.Lock()
	defer r.mu.Unlock()
	var w *Workspace
	if i := slices.IndexFunc(r.live, func(w *Workspace) bool { return w.ID == record.ID && w.record.Project == record.Project }); i >= 0 && record.ID != "" {
		w = r.live[i]
		r.live = slices.Delete(r.live, i, i+1)
	} else {
		prefix, _ := paths.Relative(record.Folder, record.Root)
		w = &Workspace{
			ID: record.ID, Root: record.Root, Top: record.Folder, Mode: record.Mode, Source: record.Source, Opened: record.Opened,
			Checkpoints: r.engine.Folder(record.Folder, record.Project), registry: r, record: record, prefix: prefix,
		}
	}
	r.live = append(slices.Delete(r.live, 0, max(len(r.live)+1-keptWorkspaces, 0)), w)
	return w
}

// Workspace is one opening of a folder. It is safe for concurrent use.
type Workspace struct {
	ID     string
	Root   string // the folder that was opened, which the file tools cannot leave
	Top    string // what commands and checkpoints cover: Root, or the top of its repository
	Mode   string
	Source string // the folder that a worktree merges into
	Opened time.Time

	Checkpoints *checkpoints.Folder

	registry *Registry
	record   state.Workspace
	prefix   string   // Root within Top, with slashes; "." if they are the same
	visited  sync.Map // folders that have been made, and what nested.go knows of instruction files
}
