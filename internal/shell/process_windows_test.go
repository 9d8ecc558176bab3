package shell

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/snip"
)

// roleVariable makes the test binary a program for a command to run.
const roleVariable = "SHELL_TEST_ROLE"

const longSecret = "k3y-0123456789-abcdefghij-9876543210-jihgfedcba"

func TestRole(t *testing.T) {
	switch os.Getenv(roleVariable) {
	case "prompt":
		// Wine gives a console's programs no standard handles.
		in, _ := os.OpenFile("CONIN$", os.O_RDWR, 0)
		out, _ := os.OpenFile("CONOUT$", os.O_RDWR, 0)
		fmt.Fprint(out, "name?")
		line, _ := bufio.NewReader(in).ReadString('\n')
		var screen windows.ConsoleScreenBufferInfo
		_ = windows.GetConsoleScreenBufferInfo(windows.Handle(out.Fd()), &screen) // the test sees a width of 0
		fmt.Fprintf(out, "hello %s in %d columns\n", strings.TrimSpace(line), screen.Size.X)
		os.Exit(7)
	case "secret":
		out, _ := os.OpenFile("CONOUT$", os.O_RDWR, 0)
		fmt.Fprintln(out, "the key is", longSecret, "now")
		os.Exit(0)
	case "parent":
		child := exec.Command(os.Args[0], os.Args[1:]...)
		child.Env = append(os.Environ(), roleVariable+"=child")
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
	case "child":
		_, _ = windows.WaitForSingleObject(windows.CurrentProcess(), windows.INFINITE)
	}
}

// inRole is a command of cmd that runs the test binary.
func inRole(t *testing.T, role string) Spec {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Shell: "cmd", Command: `"` + self + `" -test.run=TestRole`, Env: []string{roleVariable + "=" + role}}
}

func TestTerminalOnWindows(t *testing.T) {
	f := newFixture(t)
	spec := inRole(t, "prompt")
	spec.TTY, spec.Columns = true, 90
	p := f.start(spec)
	f.readUntil(p, "name?")
	want := "hello Ada in 90 columns"
	if !portable.UnderWine() { // its consoles keep their size
		if err := p.Resize(100, 0); err != nil {
			t.Fatal(err)
		}
		want = "hello Ada in 100 columns"
	}
	f.send(p, "Ada\n")
	if out := f.finish(p); out.ExitCode != 7 || !strings.Contains(out.Text, want) {
		t.Errorf("got %+v", out)
	}
}

func TestASecretThatATerminalBreaksIsMasked(t *testing.T) {
	f := newFixture(t)
	spec := inRole(t, "secret")
	spec.TTY, spec.Columns, spec.Secrets = true, 20, new(redact.Set).With(longSecret)
	if out := f.finish(f.start(spec)); !strings.Contains(out.Text, "the key is ***") {
		t.Errorf("got %+v", out)
	}
}

func TestCtrlCInATerminalOnWindows(t *testing.T) {
	f := newFixture(t)
	spec := inRole(t, "prompt")
	spec.TTY = true
	p := f.start(spec)
	f.readUntil(p, "name?")
	f.send(p, ctrlC)
	f.finish(p)
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func TestAJobIsDrainedOnlyWhenItsProgramsHaveEnded(t *testing.T) {
	f := newFixture(t)
	alone, parent := f.start(inRole(t, "none")), f.start(inRole(t, "parent"))
	f.finish(alone)
	f.finish(parent)
	if !isClosed(alone.Drained()) || isClosed(parent.Drained()) {
		t.Fatalf("drained: alone %t, with a child %t", isClosed(alone.Drained()), isClosed(parent.Drained()))
	}
	f.End("")
	<-parent.Drained()
}

func TestGitBashGetsItsTextUnchanged(t *testing.T) {
	f := newFixture(t)
	if shellName(f.Default()) != "bash" {
		t.Skip("Git for Windows is not installed")
	}
	const text = `p = "C:\\Users\\me"; r = /\\d+/ é世`
	for _, name := range []string{"", "bash", "/bin/bash"} {
		f.expect(Spec{Shell: name, Command: "printf %s " + snip.ShellQuoted(text) + " >out; echo done; exit 3"}, "done\n", 3)
		if got, err := os.ReadFile(filepath.Join(f.home, "out")); string(got) != text {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestVariablesThatAHostDroppedComeBack(t *testing.T) {
	environ := proc.Env(newFixture(t).Environ())
	if slices.Contains([]string{environ.Get("PATHEXT"), environ.Get("ComSpec"), environ.Get("SystemRoot")}, "") {
		t.Errorf("got %q", environ)
	}
}
