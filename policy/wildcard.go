package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
)

// covers reports whether an absolute path or glob names name or a folder above it, and the deletion's filter lets name go.
func (j *judge) covers(pattern, name string) bool {
	if !isGlob(pattern) && !paths.SlashContains(pattern, name) {
		return false
	}
	parts, names := strings.Split(strings.TrimSuffix(pattern, "/"), "/"), strings.Split(name, "/")
	if len(parts) > len(names) {
		return false
	}
	for i, part := range parts {
		if !j.matches(part, names[i]) {
			return false
		}
	}
	reached := names[len(parts)-1:]
	// PowerShell deletes a folder whole, also when something in it is excluded.
	return !j.matchesAny(j.filter.exclude, reached[:1]) && (!j.filter.picksFew() || j.matchesAny(j.filter.include, reached))
}

func (j *judge) matchesAny(wildcards, names []string) bool {
	return slices.ContainsFunc(wildcards, func(wildcard string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return j.spend(len(wildcard)) && j.matches(wildcard, name) })
	})
}

// matches compares one name with a wildcard. That of a POSIX shell passes over names that start
// with a dot. Those of PowerShell and cmd do not, and they ignore case.
func (j *judge) matches(wildcard, name string) bool {
	switch {
	case wildcard == name:
		return true
	case j.dialect != posix:
		wildcard, name = paths.Fold(wildcard), paths.Fold(name)
	case strings.HasPrefix(name, ".") && !strings.HasPrefix(wildcard, "."):
		return false
	}
	matched, _ := path.Match(strings.ReplaceAll(wildcard, "[!", "[^"), name) // a malformed one matches nothing
	return matched
}

// filter narrows a deletion in PowerShell or cmd by wildcards for names. The zero value lets all go.
type filter struct{ include, exclude []string }

// picksFew reports whether only some names go.
func (f filter) picksFew() bool {
	return len(f.include) > 0 && !slices.Contains(f.include, "*") && !slices.Contains(f.include, "*.*")
}

// listing is what Get-ChildItem or cmd's dir would list for a folder, a file or a wildcard.
type listing struct {
	name      string
	filter    filter
	deep      bool
	filesOnly bool
}

// removeListed judges the deletion of each item of a listing.
func (j *judge) removeListed(l listing, recursive bool) {
	name := j.slashed(l.name)
	recursive = l.deep || recursive && !l.filesOnly
	if l.deep {
		l.filter.exclude = nil // what lies in an excluded folder is listed all the same
	}
	j.removeOnWindows(name, recursive && isGlob(name), l.filter)
	if !isGlob(name) {
		j.removeOnWindows(path.Join(name, "*"), recursive, l.filter)
	}
	// A wildcard or a file's name is also looked for in every folder below.
	dir, base := path.Split(name)
	if l.deep && !l.filter.picksFew() && (isGlob(base) || strings.Contains(strings.Trim(base, "."), ".")) {
		j.removeOnWindows(dir+"*", true, filter{include: []string{base}})
	}
}

// removeOnWindows is remove for PowerShell and cmd.
func (j *judge) removeOnWindows(name string, recursive bool, f filter) {
	name = j.slashed(name)
	if dir, base := path.Split(name); base == "*.*" {
		name = dir + "*"
	}
	j.filter = f
	j.remove(name, recursive)
	j.filter = filter{}
}
