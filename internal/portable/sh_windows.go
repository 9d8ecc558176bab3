package portable

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/windows"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// UnderWine reports whether Wine stands in for Windows.
func UnderWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

// unavailable is the reason why a script cannot run here.
type unavailable string

func (u unavailable) Error() string { return string(u) }

// Sh runs a script that must succeed, and returns its output and its errors together. Git's own sh would
// copy in place of a link and ignore chmod. So the script is interpreted here, with git and a few
// utilities written in Go, and the test skips if it asks for what Windows lacks.
func Sh(t testing.TB, dir string, environ []string, script string) string {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatal(err)
	}
	if environ == nil {
		environ = os.Environ()
	}
	var output lockedText
	runner, err := interp.New(interp.Dir(dir), interp.Env(expand.ListEnviron(environ...)), interp.Params("-e"),
		interp.StdIO(nil, &output, &output), interp.ExecHandlers(withUtilities))
	if err == nil {
		err = runner.Run(context.Background(), file)
	}
	if reason, ok := errors.AsType[unavailable](err); ok {
		t.Skip(reason)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output.text.String())
	}
	return output.text.String()
}

func withUtilities(runProgram interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		if UnderWine() && args[0] == "git" && slices.Contains(args, "submodule") {
			return unavailable("Wine " + ShellStartsNothing)
		}
		if args[0] == "git" {
			return runProgram(ctx, args)
		}
		shell := interp.HandlerCtx(ctx)
		err := runUtility(shell, args[0], args[1:])
		if _, skips := errors.AsType[unavailable](err); err == nil || skips {
			return err
		}
		fmt.Fprintln(shell.Stderr, args[0]+":", err)
		return interp.ExitStatus(1)
	}
}

// lockedText takes the output of a pipeline's programs, which run together.
type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

// Mkfifo skips the test.
func Mkfifo(t testing.TB, _ string) {
	t.Helper()
	NotOnWindows(t, "FIFOs")
}
