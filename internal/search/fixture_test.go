package search

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/policy"
)

// fixture is a scratch folder with its view and index, and a scratch home beside it.
type fixture struct {
	testing.TB
	root    string
	environ []string
	tree    *tree.Tree
	files   *os.Root
	index   *Index
	secrecy func(string, []byte) policy.Secrecy
}

func newFixture(t testing.TB) *fixture {
	home := t.TempDir()
	f := &fixture{
		TB: t, root: t.TempDir(), index: new(Index),
		environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"},
		secrecy: func(name string, head []byte) policy.Secrecy { return policy.SecrecyOf(name, head, nil) },
	}
	f.tree = tree.New(f.root, tree.Options{Home: home, Git: gitcli.Git{Environ: f.environ}, Exclude: []string{f.path("ignored/state")}})
	var err error
	f.files, err = os.OpenRoot(f.root)
	f.must(err)
	t.Cleanup(func() {
		f.index.Close()
		f.must(f.tree.Close())
		f.must(f.files.Close())
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

// write takes names, each followed by its text.
func (f *fixture) write(pairs ...string) {
	f.Helper()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		f.must(os.MkdirAll(filepath.Dir(f.path(pairs[0])), 0o755))
		f.must(os.WriteFile(f.path(pairs[0]), []byte(pairs[1]), 0o644))
	}
}

// command returns a program's output. Exit status 1 is how ripgrep finds nothing.
func (f *fixture) command(program string, args ...string) string {
	f.Helper()
	if _, err := exec.LookPath(program); err != nil {
		f.Skipf("%s is not installed", program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = f.root, f.environ
	out, err := cmd.Output()
	if exit, ok := err.(*exec.ExitError); ok && (program != "rg" || exit.ExitCode() != 1) { //nolint:errorlint // Output returns it bare
		f.Fatalf("%s %q: %v: %s", program, args, err, exit.Stderr)
	} else if !ok {
		f.must(err)
	}
	return string(out)
}

func (f *fixture) place(name string) Place {
	f.Helper()
	view, err := f.tree.Refresh(f.Context())
	f.must(err)
	info, err := os.Stat(f.path(name))
	f.must(err)
	return Place{View: view, Files: f.files, Name: name, IsDir: info.IsDir(), Root: "."}
}

// query asks for every match.
func (f *fixture) query(pattern string) Query {
	f.Helper()
	compiled, err := Compile(pattern, false, false)
	f.must(err)
	return Query{Pattern: compiled, Limit: 1 << 30, MaxBytes: 1 << 30, Secrecy: f.secrecy}
}

func (f *fixture) grep(name string, q Query) Result {
	f.Helper()
	return f.grepIn(f.place(name), q)
}

// grepIn keeps to one view. A new one would drop the signatures of files that were written a moment ago.
func (f *fixture) grepIn(p Place, q Query) Result {
	f.Helper()
	result, err := f.index.Grep(f.Context(), p, q)
	f.must(err)
	return result
}

// lines is a result as ripgrep prints it without headings.
func lines(result Result) (all []string) {
	for _, file := range result.Files {
		for _, line := range file.Lines {
			mark := "-"
			if line.Match {
				mark = ":"
			}
			all = append(all, fmt.Sprint(file.Name, mark, line.Number, mark, line.Text))
		}
	}
	return all
}
