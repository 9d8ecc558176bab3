package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
)

// level is what commands may do with a file and with all beneath it.
type level int

const (
	hidden level = iota // names can be listed, content cannot be read
	readable
	writable
)

// boundary says what commands may do where, for any mechanism. Its paths are real.
type boundary struct {
	levels    map[string]level // the nearest entry at or above a path decides
	workspace []string         // its top, then its Git folders
	readOnly  bool
	network   bool
	home      string
	server    []string // the server's own folders
	ssh       string   // the folder in which SSH may make its sockets
	hidesKeys bool
	temp      string   // the private TMPDIR, if one is needed
	withheld  []string // the temporary folders that cannot be written
	pnpmStore string   // the store that pnpm must be told of, if any
}

func (b *boundary) level(path string) level {
	for {
		if l, ok := b.levels[path]; ok {
			return l
		}
		parent := filepath.Dir(path)
		if parent == path {
			return readable
		}
		path = parent
	}
}

// sortedPaths returns the entries, each after those above it.
func (b *boundary) sortedPaths() []string { return slices.Sorted(maps.Keys(b.levels)) }

// guarded returns an entry at or beneath dir that allows less than l, or "".
func (b *boundary) guarded(dir string, l level) (first string) {
	for path, other := range b.levels {
		if other < l && paths.Contains(dir, path) && (first == "" || path < first) {
			first = path
		}
	}
	return first
}

// boundaryBuilder is a boundary in the making.
type boundaryBuilder struct {
	*boundary
	seen *diskCache
	env  environ
}

// newBoundaryBuilder starts with all readable but the secrets.
func newBoundaryBuilder(options Options, request Request, seen *diskCache) boundaryBuilder {
	d := boundaryBuilder{seen: seen, env: newEnviron(options), boundary: &boundary{
		levels: map[string]level{separator: readable}, readOnly: request.ReadOnly, network: options.Network,
		server: seen.real(options.Hidden...),
	}}
	if home := seen.real(options.Home); home != nil {
		d.home = home[0]
	}
	d.hideSecrets(d.listed(options.Reveal...), d.listed(request.Own...))
	return d
}

// buildBoundary goes from what must hold to what is merely convenient. No step undoes an earlier one.
func buildBoundary(options Options, request Request, seen *diskCache, temps privateTemps) (*boundary, error) {
	d := newBoundaryBuilder(options, request, seen)
	d.showInServer(options.Hidden, request.Readable)
	if err := d.openWorkspace(request.Writable); err != nil {
		return nil, err
	}
	d.openRest(options.Write, request.Own)
	d.choosePnpmStore()
	return d.boundary, d.ensureTemp(temps)
}

// showInServer makes paths readable that lie inside the server's folders. It
// follows no link below those, since a project in a worktree could supply one.
func (d *boundaryBuilder) showInServer(folders, names []string) {
	for _, folder := range folders {
		for _, actual := range d.seen.real(folder) {
			for _, path := range append([]string{filepath.Join(folder, "skills")}, names...) {
				path = filepath.Clean(path)
				if paths.Contains(filepath.Clean(folder), path) {
					path = filepath.Join(actual, path[len(filepath.Clean(folder)):])
				}
				if d.insideServer(path) && slices.Contains(d.seen.real(path), path) {
					d.levels[path] = readable
				}
			}
		}
	}
}

// open makes path writable. What was only shown inside it needs no entry any more.
func (d *boundaryBuilder) open(path string) {
	d.levels[path] = writable
	for other, l := range d.levels {
		if l == readable && paths.Contains(path, other) && d.level(filepath.Dir(other)) == writable && !slices.Contains(d.workspace, other) {
			delete(d.levels, other)
		}
	}
}

// insideServer reports whether path lies in one of the server's folders without being hidden in its own right.
func (d *boundaryBuilder) insideServer(path string) bool {
	l, listed := d.levels[path]
	return paths.AnyContains(d.server, path) && (!listed || l != hidden)
}

func (d *boundaryBuilder) openWorkspace(names []string) error {
	var worktrees []string
	for _, folder := range d.server {
		worktrees = append(worktrees, filepath.Join(folder, "worktrees"))
	}
	for i, path := range names {
		if path == "" {
			continue
		}
		target, links := d.seen.resolve(path)
		// Only the system makes links such as /tmp and /home.
		planted := target == "" || slices.ContainsFunc(links, func(link string) bool { return filepath.Dir(link) != separator })
		allowed := d.level(target) != hidden && !paths.AnyContains(d.server, target) ||
			d.insideServer(target) && (i == 0 || paths.AnyContains(worktrees, target))
		switch {
		case allowed && !planted:
			d.workspace = append(d.workspace, target)
			d.open(target)
			if d.readOnly {
				d.levels[target] = readable
			}
		case i > 0:
		case planted:
			return fault.New(fault.OutsideRoot, "the workspace %s now leads elsewhere through a link", path).
				Hint("Open the folder again.")
		case d.level(target) == hidden:
			return fault.New(fault.Forbidden, "the sandbox hides %s from commands", path).
				Hint("Open another folder, or ask the person to add this one to AGENTIC_SANDBOX_READ.")
		}
	}
	return nil
}

// grant is a path to be made writable.
type grant struct {
	path   string
	links  []string
	chosen bool // by the person, so it may be a hidden one
	create func(path string) error
}

// openRest opens the person's paths, a subagent's own, temporary folders, caches and known hosts.
func (d *boundaryBuilder) openRest(chosen, own []string) {
	var grants []grant
	add := func(path string, g grant) {
		if filepath.IsAbs(path) {
			g.path, g.links = d.seen.resolve(path)
			if g.path != "" {
				grants = append(grants, g)
			}
		}
	}
	for _, path := range chosen {
		add(path, grant{chosen: true, create: makeFolder})
	}
	for _, path := range own {
		if filepath.Ext(path) == ".json" {
			add(path, grant{}) // an empty one would not be valid
		} else {
			add(path, grant{create: makeFolder})
		}
	}
	for _, path := range d.sharedTemps() {
		add(path, grant{})
	}
	for _, c := range d.caches() {
		add(c.path, grant{create: c.create})
	}
	grants = slices.DeleteFunc(grants, func(g grant) bool {
		return d.readOnly && paths.AnyContains(d.workspace, g.path) ||
			!g.chosen && (d.level(g.path) == hidden || paths.Contains(g.path, d.home) || g.path == separator)
	})
	opened := slices.Clone(d.workspace)
	for _, g := range grants {
		opened = append(opened, g.path)
	}
	// A link that a command could have made must not move a grant.
	planted := func(link string) bool {
		return paths.AnyContains(opened, filepath.Dir(link)) && d.guarded(filepath.Dir(link), readable) == ""
	}
	for _, g := range grants {
		if slices.ContainsFunc(g.links, planted) {
			continue
		}
		if g.create != nil && d.seen.stat(g.path) == nil && !d.freelyWritable(g.path) && g.create(g.path) == nil {
			d.seen.update(g.path) // on failure, the command meets the same error and reports it
		}
		d.open(g.path)
	}
	if hosts := filepath.Join(d.ssh, "known_hosts"); d.levels[hosts] == readable && (!d.readOnly || !paths.AnyContains(d.workspace, hosts)) {
		d.levels[hosts] = writable
	}
}

// freelyWritable reports whether a command could create path by itself.
func (d *boundaryBuilder) freelyWritable(path string) bool {
	for path != separator && d.seen.stat(path) == nil {
		path = filepath.Dir(path)
	}
	return d.level(path) == writable && d.guarded(path, writable) == ""
}

func makeFolder(path string) error { return os.MkdirAll(path, 0o700) }

func makeFile(path string) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
