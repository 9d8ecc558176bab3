package tree

import (
	"slices"
	"strings"
)

// index is the paths that a repository tracks below one folder. It is immutable.
type index struct {
	paths []string // sorted; in lower case with fold
	fold  bool
}

// parseIndex reads the output of "git ls-files -z".
func parseIndex(listing string, fold bool) index {
	if fold {
		listing = lower(listing)
	}
	paths := strings.Split(listing, "\x00")
	paths = paths[:len(paths)-1]
	slices.Sort(paths)
	return index{slices.Compact(paths), fold} // a conflict lists its path once a stage
}

func (x index) search(path string) (rest []string, found bool) {
	i, found := slices.BinarySearch(x.paths, path)
	return x.paths[i:], found
}

// has reports whether path is tracked or, with below, anything under it is.
func (x index) has(path string, below bool) bool {
	if x.fold {
		path = lower(path)
	}
	if _, found := x.search(path); found || !below {
		return found
	}
	path += "/"
	rest, _ := x.search(path)
	return len(rest) > 0 && strings.HasPrefix(rest[0], path)
}

// difference returns the paths that only one of x and y holds.
func (x index) difference(y index) []string {
	var paths []string
	a, b := x.paths, y.paths
	for len(a) > 0 && len(b) > 0 {
		switch order := strings.Compare(a[0], b[0]); {
		case order < 0:
			paths, a = append(paths, a[0]), a[1:]
		case order > 0:
			paths, b = append(paths, b[0]), b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return slices.Concat(paths, a, b)
}
