// Bench measures the built binary over stdio beside its peers, in one run, and
// prints the table of docs/performance.md.
//
//	go run ./internal/bench [-tree FOLDER] [-copies N] [-only REGEXP]
//
// It works on a scratch copy. A row is left out, with the reason, if its peer
// (ripgrep; gopls; Node and npm for the filesystem server) is missing.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// bench is one run. Its helpers panic with a failure, which run reports.
type bench struct {
	scratch, project, binary string
	monitoredGit             string // a Git with a file system monitor
	env                      []string
	only                     *regexp.Regexp
	rounds                   int
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func main() {
	tree := flag.String("tree", "", "the `folder` to copy and work on (default: Go's source)")
	copies := flag.Int("copies", 1, "how many copies of it make the project")
	only := flag.String("only", "", "a `regexp` that chooses the rows")
	rounds := flag.Int("rounds", 41, "how many times to measure each side")
	git := flag.String("git", "git", "a Git `program` that has a file system monitor, for the rows beside that")
	flag.Parse()
	b := &bench{rounds: max(*rounds, 1), monitoredGit: *git}
	if err := b.run(*tree, *copies, *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(tree string, copies int, only string) (err error) {
	if b.only, err = regexp.Compile(only); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "agentic-bench-"); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(failure)
			err = failed.error
			if !ok {
				panic(cause)
			}
		}
		err = errors.Join(err, os.RemoveAll(b.scratch))
	}()
	b.prepare(tree, copies)
	fmt.Println("\n| Operation | Agentic | Beside | Peer | Ratio | Target |\n|---|---|---|---|---|---|")
	b.measure()
	return nil
}

func (b *bench) prepare(tree string, copies int) {
	b.project, b.binary, b.env = ".", filepath.Join(b.scratch, "agentic"), append(os.Environ(), "CGO_ENABLED=0")
	b.exec("go", "build", "-buildvcs=false", "-o", b.binary, "github.com/agentic/agentic/cmd/agentic")
	if tree == "" {
		tree = filepath.Join(strings.TrimSpace(b.exec("go", "env", "GOROOT")), "src")
	}
	project, home := filepath.Join(b.scratch, "project"), filepath.Join(b.scratch, "home")
	check(errors.Join(os.Mkdir(project, 0o755), os.Mkdir(home, 0o755)))
	for i := range copies {
		b.exec("cp", "-R", tree+"/.", filepath.Join(project, fmt.Sprint("src", i)))
	}
	b.project, b.env = project, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", noGopls}
	b.exec("chmod", "-R", "u+w", ".")
	check(os.WriteFile(b.path(subject), subjectText(0), 0o644))
	b.exec("git", "init", "-q")
	b.exec("git", "add", "-A")
	if b.exec("git", "ls-files", subject) == "" {
		check(errors.New("the tree's .gitignore ignores everything, as Debian's linux-source does; take that rule out"))
	}
	b.exec("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Start")
	b.exec("sync")
	fmt.Printf("%d files, %d cores, %s/%s, medians of %d\n",
		strings.Count(b.exec("git", "ls-files"), "\n"), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, b.rounds)
}

func (b *bench) path(name string) string { return filepath.Join(b.project, name) }

func (b *bench) command(words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env, command.Stderr = b.project, slices.Clone(b.env), os.Stderr
	return command
}

func (b *bench) exec(words ...string) string {
	output, err := b.command(words...).Output()
	if err != nil {
		check(fmt.Errorf("%s: %w", strings.Join(words, " "), err))
	}
	return string(output)
}

func timed(work func()) float64 {
	start := time.Now()
	work()
	return float64(time.Since(start)) / float64(time.Millisecond)
}

// row is one comparison. Each side returns its own measurement, so that it can leave set-up out.
type row struct {
	name, peer string
	target     float64
	unit       string // "ms" if empty
	slow       bool   // it takes seconds, so a few rounds must do
	ours       func(round int) float64
	theirs     func(round int) float64
}

// compare takes turns between the sides, so that both meet the same disturbances.
func (b *bench) compare(r row) {
	if !b.only.MatchString(r.name) {
		return
	}
	rounds := b.rounds
	if r.slow {
		rounds = min(rounds, 3)
	}
	var ours, theirs []float64
	for round := range rounds {
		ours, theirs = append(ours, r.ours(round)), append(theirs, r.theirs(round))
	}
	if r.unit == "" {
		r.unit = "ms"
	}
	ratio, verdict := median(ours)/median(theirs), ""
	if ratio > r.target {
		verdict = " (missed)"
	}
	fmt.Printf("| %s | %s %s | %s | %s %[3]s | %.2[6]g× | %[7]g×%[8]s |\n",
		r.name, figure(median(ours)), r.unit, r.peer, figure(median(theirs)), ratio, r.target, verdict)
}

func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
