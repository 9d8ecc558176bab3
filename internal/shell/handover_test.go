//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/snip"
)

const awkwardText = `p = "C:\\Users\\me"; r = /\\d+/ 'a' \" %PATH% 100% * ?.go {a,b} $x ~ é世😀` + "\r\n" + `\\server\dir\`

// newWindowsFixture hands commands over as on Windows. Its temporary folder has an awkward name.
func newWindowsFixture(t *testing.T) *fixture {
	f := newFixture(t)
	temp := filepath.Join(f.home, "O'Brien's temp")
	if err := os.Mkdir(temp, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		if left, err := filepath.Glob(filepath.Join(temp, "agentic-*")); len(left) > 0 || err != nil {
			t.Errorf("scripts were left: %v, %v", left, err)
		}
	})
	f.Environ()
	f.env.windows = true
	return f
}

func (f *fixture) wantFile(name, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(filepath.Join(f.home, name)); string(got) != want {
		f.t.Errorf("got %.200q, want %.200q: %v", got, want, err)
	}
}

func TestTextArrivesUnchangedOnWindows(t *testing.T) {
	f := newWindowsFixture(t)
	// Like Git's bash, these halve the backslashes in their arguments.
	for _, name := range []string{"bash", "other"} {
		writeFile(t, filepath.Join(f.home, name), "#!/usr/bin/env bash\n"+`exec -a bash bash "${@//'\\'/'\'}"`)
	}
	for _, shell := range []string{"./bash", "./other"} {
		for _, text := range []string{awkwardText, strings.Repeat(awkwardText, 2000)} {
			for _, login := range []bool{false, true} {
				command := "printf %s " + snip.ShellQuoted(text) + " >out; read code; exit $code"
				p := f.start(Spec{Shell: shell, Command: command, Login: login, Stdin: true})
				f.send(p, "4\n")
				if out := f.finish(p); out.ExitCode != 4 {
					t.Errorf("%s: got %+v", shell, out)
				}
				f.wantFile("out", text)
			}
		}
	}
}

func TestHandOverOnWindowsIsInvisible(t *testing.T) {
	plain, windows := newFixture(t), newWindowsFixture(t)
	for _, command := range []string{
		"echo $0 $# $LINENO", "env | grep AGENTIC", "true\nno-such-program", "--version", "# nothing", "false", `echo a\\`, "cat <<END\na\nEND",
	} {
		want := plain.run(Spec{Command: command})
		windows.expect(Spec{Command: command}, want.Text, want.ExitCode)
	}
}

func TestBatchFileForSeveralLinesOfCmd(t *testing.T) {
	f := newWindowsFixture(t)
	writeFile(t, filepath.Join(f.home, "cmd"), "#!/bin/sh\n"+`printf %s "$2" >line; cat "${AGENTIC_COMMAND:-/dev/null}" >script`)
	f.expect(Spec{Shell: "./cmd", Command: `for %i in (*) do echo "%i\"`}, "", 0)
	f.wantFile("line", `for %i in (*) do echo "%i\"`)
	f.expect(Spec{Shell: "./cmd", Command: "echo é\necho b\r\necho c"}, "", 0)
	f.wantFile("line", `"%AGENTIC_COMMAND%"`)
	f.wantFile("script", "@echo off\r\nchcp 65001 >nul\r\necho é\r\necho b\r\necho c")
}
