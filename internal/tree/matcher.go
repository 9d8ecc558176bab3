package tree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agentic/agentic/internal/textfile"
)

// Dir.Rules is stored in snapshots, so its format must not change. Each line
// ends in "\n" and is a gitignore pattern, with nothing left to trim, or one of
// these directives. A later pattern beats an earlier one. A path is quoted as
// in Go. Any other line that starts with "#" is skipped.
const (
	// The patterns of outer folders, and their being ignored, stop here.
	directiveTop = "#top"
	// Case does not matter, from here to the next top.
	directiveFold = "#ignorecase"
	// The patterns that follow belong to the folder from which this path, ending
	// in a slash, leads here. The empty path returns to this folder.
	directiveFrom = "#from "
	// The folder at this path is left out, whatever any pattern says.
	directiveExclude = "#exclude "
)

// leftoverPrefix starts the name of a file that an atomic write has yet to rename.
const leftoverPrefix = textfile.TempPrefix

// Matcher holds the ignore rules in force in one folder. It is immutable, and
// nil is the Matcher outside the root.
type Matcher struct {
	path     string // from the root, ending in a slash unless empty
	layers   *layer
	excluded []string // from the root
	fold     bool
	ignored  bool // the folder itself, so no pattern can bring back what it holds
}

// layer is the patterns of one folder. They see a path as from + path[start:].
type layer struct {
	patterns []pattern
	from     string
	start    int
	outer    *layer
}

// Enter returns the Matcher for the subfolder name, whose Dir.Rules are rules.
// The root's is Enter("", root.Rules) on nil.
func (m *Matcher) Enter(name, rules string) *Matcher {
	var inner Matcher
	if m != nil {
		inner = *m
	}
	if name != "" {
		inner.ignored = m.Ignored(name, true)
		inner.path += name + "/"
	}
	var current *layer
	from := ""
	for line := range strings.Lines(rules) {
		line = strings.TrimSuffix(line, "\n")
		if !strings.HasPrefix(line, "#") {
			if p, ok := compile(line, inner.fold); ok {
				if current == nil {
					current = &layer{from: from, start: len(inner.path), outer: inner.layers}
					inner.layers = current
				}
				current.patterns = append(current.patterns, p)
			}
		} else if line == directiveTop {
			inner.layers, inner.fold, inner.ignored, current = nil, false, false, nil
		} else if line == directiveFold {
			inner.fold = true
		} else if path, ok := argument(line, directiveFrom); ok {
			from, current = inner.folded(path), nil
		} else if path, ok := argument(line, directiveExclude); ok {
			inner.excluded = append(slices.Clip(inner.excluded), inner.path+path)
		}
	}
	return &inner
}

// Ignored reports whether the rules leave out a direct child of m's folder.
// It does not know what Git tracks. A symbolic link is never a folder.
func (m *Matcher) Ignored(name string, isDir bool) bool {
	if m == nil {
		m = &Matcher{}
	}
	return m.barred(name) || !isDir && strings.HasPrefix(name, leftoverPrefix) || m.matches(name, isDir)
}

// barred reports whether a child stays out even if Git tracks it.
func (m *Matcher) barred(name string) bool {
	if name == ".git" || m.fold && strings.EqualFold(name, ".git") {
		return true
	}
	return slices.ContainsFunc(m.excluded, func(path string) bool {
		rest, ok := strings.CutPrefix(path, m.path)
		return ok && rest == name
	})
}

func (m *Matcher) matches(name string, isDir bool) bool {
	if m.ignored {
		return true
	}
	name = m.folded(name)
	for l := m.layers; l != nil; l = l.outer {
		path := ""
		for i := len(l.patterns) - 1; i >= 0; i-- {
			p := &l.patterns[i]
			last := &p.segments[len(p.segments)-1]
			if p.dirOnly && !isDir || !last.anyDepth && !last.match(name) {
				continue
			}
			if p.anchored && path == "" {
				path = l.from + m.folded(m.path[l.start:]) + name
			}
			if !p.anchored || p.matchPath(path) {
				return !p.negated
			}
		}
	}
	return false
}

func (m *Matcher) folded(s string) string {
	if m.fold {
		return lower(s)
	}
	return s
}

func directive(kind, path string) string { return kind + strconv.Quote(path) + "\n" }

func argument(line, kind string) (string, bool) {
	quoted, ok := strings.CutPrefix(line, kind)
	path, err := strconv.Unquote(quoted)
	return path, ok && err == nil
}

// Patterns turns the text of an ignore file into lines of Dir.Rules: a pattern each.
func Patterns(text string) string {
	// Git cannot read UTF-16, but it is what ">" writes in Windows PowerShell.
	if strings.Contains(text, "\x00") || strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		if decoded, ok := textfile.Plain([]byte(text)); ok {
			text = decoded
		}
	}
	var rules strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		line, _, _ = strings.Cut(line, "\x00")
		end := len(strings.TrimRight(line, " "))
		if backslashes := end - len(strings.TrimRight(line[:end], `\`)); backslashes%2 == 1 && end < len(line) {
			end++
		}
		if end > 0 && line[0] != '#' {
			rules.WriteString(line[:end])
			rules.WriteByte('\n')
		}
	}
	return rules.String()
}
