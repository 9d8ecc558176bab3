package board

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentic/agentic/internal/fault"
)

const (
	maxPaths = 1000
	maxPath  = 4096
	// maxChoices bounds the braces of a pattern that is matched, since each doubles the work.
	maxChoices = 4
)

// cleanPaths gives each file one spelling. Absolute paths under root become relative.
func cleanPaths(given []string, root string) ([]string, error) {
	if len(given) > maxPaths || slices.ContainsFunc(given, func(name string) bool { return len(name) > maxPath }) {
		return nil, fault.New(fault.TooLarge, "a task may have %d file_paths, of up to %d bytes", maxPaths, maxPath).Hint("Name folders or globs.")
	}
	clean := func(name string) string { return path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/")) }
	var paths []string
	for _, name := range given {
		if strings.TrimSpace(name) == "" {
			continue
		}
		if name = clean(name); root != "" && isUnder(name, clean(root)) {
			name = path.Clean("./" + strings.TrimPrefix(name, clean(root)))
		}
		if !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
	}
	return paths, nil
}

func isUnder(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

func anyOverlap(these, those []string) bool {
	return slices.ContainsFunc(these, func(a string) bool {
		return slices.ContainsFunc(those, func(b string) bool { return overlap(a, b) })
	})
}

// overlap reports whether two files, folders or globs may name the same file. In doubt, they do.
func overlap(a, b string) bool {
	const wild = "*?{"
	aIsGlob, bIsGlob := strings.ContainsAny(a, wild), strings.ContainsAny(b, wild)
	if !aIsGlob && !bIsGlob {
		return isUnder(a, b) || isUnder(b, a)
	}
	if !aIsGlob {
		a, b, bIsGlob = b, a, false
	}
	aBase, _ := doublestar.SplitPattern(a)
	bBase := b
	if bIsGlob {
		bBase, _ = doublestar.SplitPattern(b)
	}
	if !isUnder(aBase, bBase) && !isUnder(bBase, aBase) {
		return false
	}
	// A name without an extension may be a folder, and hold what the glob matches.
	if bIsGlob || isUnder(aBase, b) || path.Ext(b) == "" || strings.Count(a, "{") > maxChoices || !doublestar.ValidatePattern(a) {
		return true
	}
	return doublestar.MatchUnvalidated(a, b) || doublestar.MatchUnvalidated(a+"/**", b)
}
