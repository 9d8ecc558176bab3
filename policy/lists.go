package policy

import (
	"slices"
	"strings"
)

// The package's tables are constant strings of items separated by single spaces,
// which cost nothing at start-up.

// listed reports whether item is one of a list's items.
func listed(list, item string) bool {
	if item == "" || strings.Contains(item, " ") {
		return false
	}
	for {
		at := strings.Index(list, item)
		if at < 0 {
			return false
		}
		whole := at == 0 || list[at-1] == ' '
		tail, rest, _ := strings.Cut(list[at+len(item):], " ")
		if whole && tail == "" {
			return true
		}
		list = rest
	}
}

func anyListed(list string, items []string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return listed(list, item) })
}

func anyOf(list string, test func(string) bool) bool {
	for item := range strings.FieldsSeq(list) {
		if test(item) {
			return true
		}
	}
	return false
}

// startsWithAny reports whether text starts with one of a list's items.
func startsWithAny(list, text string) bool {
	return anyOf(list, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// containsAnyOf reports whether text contains one of a list's items.
func containsAnyOf(list, text string) bool {
	return anyOf(list, func(part string) bool { return strings.Contains(text, part) })
}

// item returns items[i], or "" past the end.
func item(items []string, i int) string {
	if i < len(items) {
		return items[i]
	}
	return ""
}

// after returns what follows the first n items.
func after(items []string, n int) []string { return items[min(n, len(items)):] }
