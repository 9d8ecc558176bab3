package packs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentic/agentic/internal/textfile"
)

// Project is where frameworks are looked for: in Root, and then in each folder
// above it up to Top. The zero Project has none.
type Project struct{ Root, Top string }

// Levels returns those folders relative to Top, the nearest first.
func (p Project) Levels() (levels []string) {
	if p.Top == "" {
		return nil
	}
	for dir, err := filepath.Rel(p.Top, p.Root); err == nil && dir != "." && filepath.IsLocal(dir); dir = filepath.Dir(dir) {
		levels = append(levels, dir)
	}
	return append(levels, ".")
}

// IsRuby reports whether one of those folders has a Gemfile, by either of its names.
func (p Project) IsRuby() bool {
	return rule{File: "Gemfile"}.holds(p) || rule{File: "gems.rb"}.holds(p)
}

// rule holds for a project that has the file, if a part of it matches the pattern.
type rule struct {
	File    string `json:"file"`
	Pattern string `json:"pattern"`

	compiled *regexp.Regexp
	ruby     bool // the file's block comments do not count
}

func builtInRules(pack string) []rule {
	gem := strings.ToLower(pack)
	if gem != "rails" && gem != "hanami" {
		return nil
	}
	pattern := `^[ \t]*gem[\s(]*['"]` + gem + `['"]`
	return []rule{{File: "Gemfile", Pattern: pattern, ruby: true}, {File: "gems.rb", Pattern: pattern, ruby: true}}
}

func (r *rule) prepare() (err error) {
	if !filepath.IsLocal(r.File) {
		return fmt.Errorf(`"detect" needs a "file" within the project, not %q`, r.File)
	}
	if _, err = regexp.Compile(r.Pattern); err == nil {
		r.compiled, err = regexp.Compile("(?m)" + r.Pattern)
	}
	if err != nil {
		return fmt.Errorf(`the "pattern" of "detect": %w`, err)
	}
	return nil
}

// holds lets the nearest file of that name decide.
func (r rule) holds(p Project) bool {
	top, err := os.OpenRoot(p.Top)
	if err != nil {
		return false
	}
	defer top.Close()
	for _, dir := range p.Levels() {
		name := filepath.Join(dir, r.File)
		if _, err := top.Stat(name); err == nil {
			return r.Pattern == "" || r.matches(top, name)
		}
	}
	return false
}

func (r rule) matches(top *os.Root, name string) bool {
	raw, _, err := textfile.ReadFile(top, name)
	if err != nil {
		return false
	}
	text, err := plain(raw)
	if r.ruby && strings.Contains(text, "=begin") {
		text = regexp.MustCompile(`(?ms)^=begin\b.*?^=end\b`).ReplaceAllString(text, "")
	}
	return err == nil && r.compiled.MatchString(text)
}
