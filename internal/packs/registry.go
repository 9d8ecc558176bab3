package packs

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/userfile"
)

// Starter is the registry that `agentic packs init` writes.
//
//go:embed starter.json
var Starter string

type registry struct {
	Schema       any                  `json:"$schema"`
	Version      any                  `json:"version"`
	DefaultStack many[string]         `json:"default_stack"`
	Exclude      many[string]         `json:"exclude"`
	Packs        map[string]*entry    `json:"packs"`
	Providers    map[string]*provider `json:"context_providers"`

	names    []string // of Packs, sorted
	warnings []string
}

// entry is what a registry says of one pack.
type entry struct {
	Source       string       `json:"source"`
	Ref          string       `json:"ref"`
	Tile         string       `json:"tile"`
	AlwaysLoaded bool         `json:"always_loaded"`
	DependsOn    many[string] `json:"depends_on"`
	Detect       many[rule]   `json:"detect"`

	origin origin
}

func readRegistry(path, home string) (*registry, error) {
	raw, err := userfile.ReadSmall(path, maxFileMiB)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "the pack registry %s does not exist", path).
			Hint("Correct the path, or write one with `agentic packs init`.")
	}
	var r *registry
	if err == nil {
		r, err = parseRegistry(raw, filepath.Dir(path), home)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the pack registry %s: %w", path, err).Hint("Correct that file; docs/packs.md describes it.")
	}
	return r, nil
}

// parseRegistry takes relative sources to start from dir.
func parseRegistry(raw []byte, dir, home string) (*registry, error) {
	r := &registry{}
	standard, err := decode(raw, r)
	if err != nil {
		return nil, err
	}
	strict := json.NewDecoder(bytes.NewReader(standard))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&registry{}); err != nil {
		r.warn("The registry has an %s, which is ignored.", strings.TrimPrefix(err.Error(), "json: "))
	}
	r.names = slices.Sorted(maps.Keys(r.Packs))
	for _, name := range r.names {
		if err := r.Packs[name].prepare(name, dir, home); err != nil {
			return nil, fmt.Errorf("the pack %q: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Providers)) {
		if err := r.Providers[name].prepare(); err != nil {
			return nil, fmt.Errorf("the context provider %q: %w", name, err)
		}
	}
	for _, name := range slices.Concat(r.DefaultStack, r.Exclude) {
		if r.find(name) == "" {
			r.warn("The registry names the pack %q, but has no entry for it.", name)
		}
	}
	return r, nil
}

func (r *registry) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (e *entry) prepare(name, dir, home string) (err error) {
	switch {
	case name == "" || name != snip.Line(name, maxName) || name[0] == '-':
		return errors.New("a name is one short line that does not start with -")
	case e == nil || strings.TrimSpace(e.Source) == "":
		return errors.New(`it needs a "source": owner/repo, a Git URL or a folder`)
	}
	source, ref := respell(strings.TrimSpace(e.Source), dir)
	e.Source, e.Ref = source, cmp.Or(e.Ref, ref)
	switch {
	case ref != "" && ref != e.Ref:
		return errors.New(`its "source" and its "ref" name different refs`)
	case strings.HasPrefix(e.Ref, "-") || strings.HasPrefix(e.Ref, "+") || strings.ContainsAny(e.Ref, ": \t\n*?[\\^~"):
		return fmt.Errorf(`its "ref" %q is not a branch, a tag or a commit`, e.Ref)
	}
	if e.origin, err = parseOrigin(e.Source, dir, home); err != nil {
		return err
	}
	if e.Detect == nil {
		e.Detect = builtInRules(name)
	}
	for i := range e.Detect {
		if err := e.Detect[i].prepare(); err != nil {
			return err
		}
	}
	return nil
}

// find returns the name of the entry that reference means, or "". A registry
// refers to a pack by its name, and a manifest by its repository.
func (r *registry) find(reference string) string {
	if r.Packs[reference] != nil {
		return reference
	}
	// The last test finds a fork or a local mirror.
	for _, means := range [...]func(name string) bool{
		func(name string) bool { return strings.EqualFold(name, reference) },
		func(name string) bool { return tail(r.Packs[name].Source, 2) == tail(reference, 2) },
		func(name string) bool { return tail(r.Packs[name].Source, 1) == tail(reference, 1) },
	} {
		if i := slices.IndexFunc(r.names, means); i >= 0 {
			return r.names[i]
		}
	}
	return ""
}

// tail returns the last parts of a repository's address, in a form to compare.
func tail(address string, count int) string {
	parts := strings.FieldsFunc(strings.ToLower(address), func(r rune) bool { return r == '/' || r == ':' || r == '\\' })
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == ".git" })
	return strings.TrimSuffix(strings.Join(parts[max(0, len(parts)-count):], "/"), ".git")
}
