package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	fffPackage = "@ff-labs/fff-node"
	fffRunUp   = 100
	// callsInRound is how many searches make one measurement of CPU time.
	callsInRound = 10
)

//go:embed fff.mjs
var fffServer []byte

// noLiteral makes expressions that hold no literal to speak of. Each kind varies with n, so that no round repeats the last.
var noLiteral = []func(n int) string{
	func(n int) string { return fmt.Sprintf(`[a-f]{7}[0-9]{3}[%c-z]`, 'g'+n%11) },
	func(n int) string { return fmt.Sprintf(`\b[A-Z]{2,}_[A-Z]{%d,}\d\b`, 2+n%11) },
	func(n int) string { return fmt.Sprintf(`\d{4}-\d{2}-\d{%d}`, 2+n%11) },
	func(n int) string { return fmt.Sprintf(`\w{%d,}`, 40+n%11) },
	func(n int) string { return fmt.Sprintf(`[^\x00-\x7F]{%d}`, 3+n%11) },
	func(n int) string { return fmt.Sprintf(`^\s*[a-z]\s[a-%c]$`, 'z'-n%11) },
	func(n int) string { return fmt.Sprintf(`[a-z]+[A-Z][a-z]+\d{%d}[A-Z]\s`, 3+n%11) },
	func(n int) string { return fmt.Sprintf(`[A-Z]{%d}\d{5}|\d{3}[g-z]{6}`, 9+n%11) },
	func(n int) string { return fmt.Sprintf(`(\w+\s+){%d}\w+$`, 17+n%11) },
}

func (b *bench) besideRipgrep(c *client) {
	if !hasRipgrep() {
		return
	}
	names := sync.OnceValue(b.rareNames)
	used := 0
	// newNames returns a function that gives each round the same name on both sides, and that no other row has had.
	newNames := func(count int) func(int) string {
		first := used
		used += count
		return func(n int) string { return names()[(first+n)%len(names())] }
	}
	literal := newNames(b.rounds)
	b.compare(row{name: "`grep`, the first", peer: "ripgrep", target: 1.2, theirs: b.ripgrep(literal), slow: true, ours: func(round int) float64 {
		fresh := b.ready()
		defer fresh.close()
		return fresh.grep(literal(round), false, literal(round))
	}})
	// The first search leaves most of its signing until after its answer. A model's next turn takes over a second.
	for _, second := range []struct {
		when   string
		pause  time.Duration
		target float64
	}{{"sent at once", 0, 1.7}, {"three seconds later", 3 * time.Second, 0.2}} {
		b.compare(row{name: "`grep`, the second, " + second.when, peer: "ripgrep", target: second.target, slow: true, theirs: b.ripgrep(literal), ours: func(round int) float64 {
			fresh := b.ready()
			defer fresh.close()
			fresh.grep("step398", false, subject)
			time.Sleep(second.pause)
			return fresh.grep(literal(round), false, literal(round))
		}})
	}
	warm := sync.OnceValue(func() *client {
		c.grep("step398", false, subject)
		c.grep("step397", false, subject)
		return c
	})
	b.compare(row{name: "`grep` for a new literal", peer: "ripgrep", target: 0.2, theirs: b.ripgrep(literal), ours: func(round int) float64 {
		return warm().grep(literal(round), false, literal(round))
	}})
	name := newNames(b.rounds)
	loose := func(round int) string { return `\b` + strings.ToLower(name(round)) + `\w*` }
	b.compare(row{name: "`grep` for a new expression, ignoring case", peer: "ripgrep", target: 0.2, theirs: b.ripgrep(loose, "-i"), ours: func(round int) float64 {
		return warm().grep(loose(round), true, ":")
	}})
	// Both sides count every match in the tree. Otherwise grep would stop at a full page.
	for _, pattern := range noLiteral {
		name := "`grep` with no literal: `" + strings.ReplaceAll(pattern(0), "|", `\|`) + "`"
		b.compare(row{name: name, peer: "`rg -c`", target: 0.7, theirs: b.ripgrep(pattern, "-c"), ours: func(round int) float64 {
			c := warm()
			return timed(func() { c.call("grep", args{"pattern": pattern(round), "offset": 1 << 30}, "match") })
		}})
	}
	b.besideFFF(warm, newNames)
}

func (c *client) grep(pattern string, ignoreCase bool, want string) float64 {
	return timed(func() { c.call("grep", args{"pattern": pattern, "ignoreCase": ignoreCase}, want) })
}

func (b *bench) ripgrep(pattern func(int) string, flags ...string) func(int) float64 {
	return func(round int) float64 {
		command := b.command(slices.Concat([]string{"rg", "-n"}, flags, []string{"-e", pattern(round), "."})...)
		return timed(func() {
			// The status 1 says that nothing matched.
			if _, err := command.Output(); command.ProcessState.ExitCode() != 1 {
				check(err)
			}
		})
	}
}

// besideFFF asks both for the same names, once each has its index.
func (b *bench) besideFFF(warm func() *client, newNames func(int) func(int) string) {
	const wallRow, cpuRow = "`grep` for a new literal, beside an index", "`grep` for a new literal, beside an index, in CPU time"
	if !b.only.MatchString(wallRow) && !b.only.MatchString(cpuRow) {
		return
	}
	dir := filepath.Join(b.scratch, "fff")
	if output, err := exec.Command("npm", "install", "--silent", "--ignore-scripts", "--prefix", dir, fffPackage).CombinedOutput(); err != nil {
		fmt.Printf("| Not run: npm install %s: %v %s |\n", fffPackage, err, output)
		return
	}
	script := filepath.Join(dir, "fff.mjs")
	check(os.WriteFile(script, fffServer, 0o644))
	c, peer := warm(), connect(b.command("node", script))
	defer peer.close()

	// Node compiles hot code as it goes, and fff maps files as it meets them, so both sides get a run-up.
	name := newNames(fffRunUp)
	for n := range fffRunUp {
		c.grep(name(n), false, name(n))
		peer.grep(name(n), false, name(n))
	}
	name = newNames(b.rounds)
	wall := func(c *client) func(int) float64 {
		return func(round int) float64 { return c.grep(name(round), false, name(round)) }
	}
	b.compare(row{name: wallRow, peer: "fff", target: 0.5, ours: wall(c), theirs: wall(peer)})
	if !hasCPUTime() {
		return
	}
	name = newNames(b.rounds * callsInRound)
	cpu := func(c *client) func(int) float64 {
		return func(round int) float64 {
			return c.cpuTimed(func() {
				for n := round * callsInRound; n < (round+1)*callsInRound; n++ {
					c.grep(name(n), false, name(n))
				}
			}) / callsInRound
		}
	}
	b.compare(row{name: cpuRow, peer: "fff", target: 0.5, ours: cpu(c), theirs: cpu(peer)})
}

// rareNames returns identifiers of the tree, spread over it, such as a model would look for.
func (b *bench) rareNames() []string {
	files := strings.Split(strings.TrimSpace(b.exec("rg", "--files", "--sort=path", "-g", "*.{go,c,rs,py,ts,js,java}", ".")), "\n")
	declared := regexp.MustCompile(`(?m)^(?:func|def|fn|function|static int) (\w{12,})\(`)
	var names []string
	for i := 0; i < len(files); i += max(len(files)/5000, 1) {
		text, err := os.ReadFile(b.path(files[i]))
		check(err)
		if found := declared.FindSubmatch(text); found != nil && !slices.Contains(names, string(found[1])) {
			names = append(names, string(found[1]))
		}
	}
	if len(names) == 0 {
		check(fmt.Errorf("no function names were found to search for"))
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// hasRipgrep says in the table if it is missing.
func hasRipgrep() bool {
	_, err := exec.LookPath("rg")
	if err != nil {
		fmt.Printf("| Not run: %v |\n", err)
	}
	return err == nil
}
