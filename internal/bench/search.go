package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func (b *bench) besideRipgrep(c *client) {
	if !b.only.MatchString("`grep`") {
		return
	}
	if _, err := exec.LookPath("rg"); err != nil {
		fmt.Printf("| Not run: %v |\n", err)
		return
	}
	names := b.rareNames()
	ripgrep := func(pattern func(int) string, flags ...string) func(int) float64 {
		return func(round int) float64 {
			return timed(func() { b.exec(slices.Concat([]string{"rg", "-n"}, flags, []string{pattern(round), "."})...) })
		}
	}
	grep := func(c *client, pattern string, ignoreCase bool, want string) float64 {
		return timed(func() { c.call("grep", args{"pattern": pattern, "ignoreCase": ignoreCase}, want) })
	}
	literal := func(round int) string { return names[2*round%len(names)] }
	loose := func(round int) string { return `\b` + strings.ToLower(names[(2*round+1)%len(names)]) + `\w*` }
	b.compare(row{name: "`grep`, the first", peer: "ripgrep", target: 2, slow: true, theirs: ripgrep(literal), ours: func(round int) float64 {
		fresh := b.ready()
		defer fresh.close()
		return grep(fresh, literal(round), false, literal(round))
	}})
	grep(c, "step398", false, subject)
	grep(c, "step397", false, subject)
	b.compare(row{name: "`grep` for a new literal", peer: "ripgrep", target: 0.2, theirs: ripgrep(literal), ours: func(round int) float64 {
		return grep(c, literal(round), false, literal(round))
	}})
	b.compare(row{name: "`grep` for a new expression, ignoring case", peer: "ripgrep", target: 0.2, theirs: ripgrep(loose, "-i"), ours: func(round int) float64 {
		return grep(c, loose(round), true, ":")
	}})
}

// rareNames returns identifiers of the tree, spread over it, such as a model would look for.
func (b *bench) rareNames() []string {
	files := strings.Split(strings.TrimSpace(b.exec("rg", "--files", "--sort=path", "-g", "*.{go,c,rs,py,ts,js,java}", ".")), "\n")
	declared := regexp.MustCompile(`(?m)^(?:func|def|fn|function|static int) (\w{12,})\(`)
	var names []string
	for i := 0; i < len(files); i += max(len(files)/(8*b.rounds), 1) {
		text, err := os.ReadFile(b.path(files[i]))
		check(err)
		if found := declared.FindSubmatch(text); found != nil && !slices.Contains(names, string(found[1])) {
			names = append(names, string(found[1]))
		}
	}
	if len(names) == 0 {
		check(fmt.Errorf("no function names were found to search for"))
	}
	return names
}
