// Package packs composes skills from the Git repositories and folders that a
// registry names, and asks its context providers about the project.
package packs

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/paths"
)

const (
	// FetchLimit is the longest that one clone may take.
	FetchLimit = 5 * time.Minute
	// retryAfter keeps each call from trying a source that has just failed.
	retryAfter = time.Minute
)

// Library is the user's packs. It is safe for concurrent use.
type Library struct {
	cfg            config.Config
	cache          cache
	names, folders []string
	registry       func() (*registry, error)

	ctx     context.Context // of the clones, which outlive the call that asked
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	fetches map[string]*fetch // by folder in the cache
	loaded  map[*entry]*contents
}

// fetch is a first clone. Its err and ended may be read once done is closed.
type fetch struct {
	started, ended time.Time
	done           chan struct{}
	err            error
}

// Wanted reports whether the settings ask for packs.
func Wanted(cfg config.Config) bool {
	return cfg.Skills && (cfg.Registry != "" || cfg.Packs.Starter || len(cfg.Packs.Names)+len(cfg.Packs.Folders) > 0)
}

// New returns the library that cfg describes. It touches nothing yet.
func New(cfg config.Config, git gitcli.Git) *Library {
	l := &Library{cfg: cfg, cache: cache{cfg.PackCache, git}, fetches: map[string]*fetch{}, loaded: map[*entry]*contents{}}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	for _, names := range cfg.Packs.Names {
		l.names = append(l.names, strings.FieldsFunc(names, func(r rune) bool { return r == ',' })...)
	}
	for i, name := range l.names {
		l.names[i] = strings.TrimSpace(name)
	}
	for _, dir := range cfg.Packs.Folders {
		dir = paths.ExpandHome(cfg.Home, dir)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(cfg.WorkDir, dir)
		}
		dir = filepath.Clean(dir)
		if !slices.Contains(l.folders, dir) {
			l.folders = append(l.folders, dir)
		}
	}
	l.registry = sync.OnceValues(l.readRegistry)
	return l
}

func (l *Library) readRegistry() (r *registry, err error) {
	switch {
	case !Wanted(l.cfg):
		return &registry{}, nil
	case l.cfg.Registry != "":
		r, err = readRegistry(l.cfg.Registry, l.cfg.Home)
	case l.cfg.Packs.Starter || len(l.names) > 0:
		r, err = parseRegistry([]byte(Starter), "", l.cfg.Home)
	default:
		r = &registry{}
	}
	if err != nil {
		return nil, err
	}
	for _, name := range l.names {
		name = strings.TrimPrefix(name, "-")
		if r.find(name) == "" {
			return nil, r.unknown(name)
		}
	}
	for _, dir := range l.folders {
		if !paths.IsDir(dir) {
			return nil, fault.New(fault.NotFound, "--registry names %s, which is not a folder", dir).
				Hint("Give a folder of skills; a registry file goes with --registry-manifest.")
		}
	}
	return r, nil
}

func (r *registry) unknown(name string) error {
	return fault.New(fault.InvalidArgument, "the registry has no pack %q", name).Hint("Its packs are: %s.", cmp.Or(strings.Join(r.names, ", "), "none"))
}

// Check reads the registry, and reports what is wrong with it or with the choice of packs.
func (l *Library) Check() error {
	_, err := l.registry()
	return err
}

// Close ends the clones that are under way.
func (l *Library) Close() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.running.Wait()
}

// Folders returns every folder that may hold a pack.
func (l *Library) Folders() []string {
	r, err := l.registry()
	if err != nil || !Wanted(l.cfg) {
		return nil
	}
	dirs := append([]string{l.cache.dir}, l.folders...)
	for _, name := range r.names {
		if o := r.Packs[name].origin; o.isPlainFolder() {
			dirs = append(dirs, o.address)
		}
	}
	return dirs
}

// Resolve returns the packs for a project. Those that were never fetched are
// cloned in the background, and each is waited for until its clone has taken as
// long as patience. With no patience, nothing is fetched.
func (l *Library) Resolve(ctx context.Context, project Project, patience time.Duration) (*Mix, error) {
	r, err := l.registry()
	if err != nil {
		return nil, err
	}
	if !Wanted(l.cfg) {
		return &Mix{}, nil
	}
	// A clone can reveal further dependencies, so the choice is made again after each round.
	waited, began := map[*entry]bool{}, time.Now()
	for {
		mix, uncached := l.choose(r, project)
		var round []*fetch
		for _, e := range uncached {
			if patience > 0 && !waited[e] {
				waited[e], round = true, append(round, l.start(e))
			}
		}
		if round == nil {
			return mix, nil
		}
		for _, f := range round {
			select {
			case <-f.done:
			case <-time.After(patience - max(time.Since(f.started), time.Since(began))):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
}

func (f *fetch) over() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func (l *Library) start(e *entry) *fetch {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := l.cache.folder(e)
	if f := l.fetches[key]; f != nil && (!f.over() || f.err != nil && time.Since(f.ended) < retryAfter) {
		return f
	}
	f := &fetch{started: time.Now(), done: make(chan struct{})}
	l.fetches[key] = f
	f.err = l.ctx.Err()
	if f.err != nil {
		close(f.done)
		return f
	}
	l.running.Go(func() {
		f.err = l.cache.fetch(l.ctx, e, false)
		f.ended = time.Now()
		close(f.done)
	})
	return f
}

// failure returns why the first clone failed, or nil if it has not.
func (l *Library) failure(e *entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.fetches[l.cache.folder(e)]; f != nil && f.over() {
		return f.err
	}
	return nil
}

// load returns nil if the pack has yet to be cloned. A clone is read once per commit, and a plain folder each time.
func (l *Library) load(e *entry) (*contents, error) {
	if e.origin.isPlainFolder() {
		if e.Ref != "" {
			return nil, errNoRepository
		}
		return readContents(e.origin.address, e.Tile)
	}
	commit := l.cache.commit(e)
	if commit == "" {
		return nil, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.loaded[e]; known != nil && known.commit == commit {
		return known, nil
	}
	found, err := readContents(l.cache.folder(e), e.Tile)
	if err != nil {
		return nil, err
	}
	// What was read while another process replaced the folder is not kept.
	found.commit = commit
	if l.cache.commit(e) == commit {
		l.loaded[e] = found
	}
	return found, nil
}

var errNoRepository = errors.New(`it has a "ref", but its folder is not a Git repository`)

// Updated is what became of one pack. Both commits are "" for a plain folder.
type Updated struct {
	Name, From, To string
	Err            error
}

// Update fetches the named packs anew or, without names, all that are not excluded.
// A pack that cannot be fetched stays as it was.
func (l *Library) Update(ctx context.Context, names []string) ([]Updated, error) {
	r, err := l.registry()
	if err != nil {
		return nil, err
	}
	var results []Updated
	for _, name := range names {
		if r.find(name) == "" {
			return nil, r.unknown(name)
		}
	}
	for _, name := range r.names {
		is := func(other string) bool { return r.find(other) == name }
		if slices.ContainsFunc(names, is) || len(names) == 0 && !slices.ContainsFunc(r.Exclude, is) {
			results = append(results, Updated{Name: name})
		}
	}
	var all sync.WaitGroup
	slots := make(chan struct{}, 4)
	for i := range results {
		all.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			u, e := &results[i], r.Packs[results[i].Name]
			if e.origin.isPlainFolder() {
				_, u.Err = l.load(e)
				return
			}
			u.From = l.cache.commit(e)
			u.Err = l.cache.fetch(ctx, e, true)
			u.To = l.cache.commit(e)
		})
	}
	all.Wait()
	return results, ctx.Err()
}
