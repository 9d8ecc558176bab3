package lsp

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/userfile"
)

// Server is an installed server, with the folder that it would work in. It can be a map's key.
type Server struct {
	spec          *spec
	program, root string
}

// Name is as in "gopls".
func (s Server) Name() string { return s.spec.name }

// OnDemand reports whether the server builds the project first, so that an edit should not start it.
func (s Server) OnDemand() bool { return s.spec.onDemand }

// Serves reports whether some server, installed or not, is meant for a file.
func (p *Pool) Serves(path string) bool {
	return slices.ContainsFunc(p.specs(), func(s *spec) bool { return s.serves(path) })
}

// ServesOnEdit is Serves for the servers that an edit starts.
func (p *Pool) ServesOnEdit(path string) bool {
	return slices.ContainsFunc(p.specs(), func(s *spec) bool { return !s.onDemand && s.serves(path) })
}

// Extensions returns those that the person's own entries name.
func (p *Pool) Extensions() (extensions []string) {
	for _, s := range p.specs() {
		extensions = append(extensions, s.extensions...)
	}
	return extensions
}

// Locator finds the servers of a project's files. It remembers what it found, so it should be short-lived.
type Locator struct {
	pool    *Pool
	project *Project
	found   map[string]located // by folder and extension
}

type located struct {
	server Server
	err    error
}

// Locator returns a new Locator, which is for one goroutine.
func (p *Pool) Locator(project *Project) *Locator {
	return &Locator{pool: p, project: project, found: map[string]located{}}
}

// For returns the server of a file. Its error says why there is none, and how to get one.
func (l *Locator) For(path string) (Server, error) {
	key := filepath.Join(filepath.Dir(path), "*"+filepath.Ext(path))
	found, known := l.found[key]
	if !known {
		found.server, found.err = l.locate(path)
		l.found[key] = found
	}
	return found.server, found.err
}

func (l *Locator) locate(path string) (Server, error) {
	language := cmp.Or(languageOf(path).Name, "this kind of file")
	if l.pool.off {
		return Server{}, fault.New(fault.Unsupported, "language servers are turned off").Hint("The user can set AGENTIC_LSP=auto.")
	}
	specs := slices.DeleteFunc(slices.Clone(l.pool.specs()), func(s *spec) bool { return !s.serves(path) })
	if len(specs) == 0 {
		return Server{}, fault.New(fault.Unsupported, "no language server is set up for %s", language).
			Hint("The user can add one to lspServers in config.json.")
	}
	installed := l.installed(specs, path)
	for _, server := range installed {
		if l.mayStart(server) || l.pool.Runs(server) {
			return server, nil
		}
	}
	switch {
	case len(installed) > 0 && !l.project.MayRun:
		return Server{}, fault.New(fault.Forbidden, "%s runs the project's code, so only a caller that may run commands starts it", installed[0].Name()).
			Hint("Ask the user for that access.")
	case len(installed) > 0:
		return Server{}, fault.New(fault.Forbidden, "the project's own %s runs only in the sandbox, and there is none", installed[0].Name()).
			Hint("To install it outside the project: %s", installed[0].spec.install)
	case specs[0].configured:
		return Server{}, fault.New(fault.Unsupported, "the language server %s is not installed: there is no program %s", specs[0].name, specs[0].command[0]).
			Hint("The user can install it, or correct lspServers in config.json.")
	}
	return Server{}, fault.New(fault.Unsupported, "no language server for %s is installed", language).Hint("The user can install one: %s", specs[0].install)
}

// installed returns the person's own choices, then the project's copies, then those on the PATH.
func (l *Locator) installed(specs []*spec, path string) []Server {
	var chosen, local, global []Server
	environ := proc.Env(l.project.Environ())
	for _, s := range specs {
		root := s.rootOf(l.project, path)
		if program := s.findLocal(l.project, root); program != "" {
			local = append(local, Server{s, program, root})
		}
		program := s.find(environ)
		if program != "" && s.configured {
			chosen = append(chosen, Server{s, program, root})
		} else if program != "" {
			global = append(global, Server{s, program, root})
		}
	}
	return slices.Concat(chosen, local, global)
}

func (l *Locator) mayStart(server Server) bool {
	top := l.project.Top
	if paths.Contains(top, server.program) || paths.Contains(top, paths.Real(server.program)) {
		return l.project.MayRun && (l.project.Confined || server.spec.configured)
	}
	return l.project.MayRun || !server.spec.runsProject
}

func (s *spec) find(environ proc.Env) string {
	program := environ.Find(s.command[0], "")
	if program == "" || s.usable != nil && !s.usable(program) {
		return ""
	}
	return program
}

func (s *spec) findLocal(project *Project, root string) string {
	var folders []string
	for _, base := range []string{project.Root, root, project.Top} {
		for _, bin := range s.localBins {
			folders = append(folders, filepath.Join(base, bin))
		}
	}
	if folders == nil {
		return ""
	}
	return s.find(proc.Env{"PATH=" + strings.Join(slices.Compact(folders), string(filepath.ListSeparator))})
}

func (s *spec) rootOf(project *Project, path string) string {
	if len(s.markers) == 0 {
		return project.Top
	}
	root := project.Root
	for dir := filepath.Dir(path); paths.Contains(project.Top, dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(s.markers, func(marker string) bool { return Exists(filepath.Join(dir, marker)) }) {
			root = dir
		}
		if dir == project.Top {
			break
		}
	}
	return root
}

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isNativeTypeScript reports whether a tsc is of version 7 or later, which has a language server. It runs nothing.
func isNativeTypeScript(program string) bool {
	// The program is a link into the package, or a script beside it.
	dir := filepath.Dir(program)
	for _, folder := range []string{filepath.Dir(filepath.Dir(paths.Real(program))), dir + "/../typescript", dir + "/node_modules/typescript"} {
		var about struct{ Name, Version string }
		data, err := userfile.ReadSmall(filepath.Join(folder, "package.json"), 1)
		if err == nil && json.Unmarshal(data, &about) == nil && about.Name == "typescript" {
			major, _, _ := strings.Cut(about.Version, ".")
			number, _ := strconv.Atoi(major) // what is no number is too old
			return number >= 7
		}
	}
	return false
}

// Installation says whether one kind of server can be found.
type Installation struct {
	Name string
	// Serves names its languages or extensions.
	Serves string
	// Program is its path, or "". Install is then the command that gets it, unless the person named the program.
	Program, Install string
}

// Installations looks for every server on the PATH. It starts none.
func (p *Pool) Installations(environ []string) []Installation {
	var list []Installation
	for _, s := range p.specs() {
		one := Installation{Name: s.name, Serves: strings.Join(slices.Concat(s.languages, s.extensions), ", "), Program: s.find(environ)}
		if !s.configured {
			one.Install = s.install
		}
		list = append(list, one)
	}
	return list
}
