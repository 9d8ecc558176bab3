package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
)

func setupCommands() []*cobra.Command {
	return []*cobra.Command{installCommand(), doctorCommand(), configCommand()}
}

// setup is what the commands that set up and repair work with. Bad settings do not stop them.
type setup struct {
	*printer
	config.Survey
	command *cobra.Command
}

// atSetup makes work a command's RunE.
func atSetup(work func(s *setup, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		s := &setup{newPrinter(command), config.Inspect(os.Environ()), command}
		return errors.Join(work(s, args), s.flush())
	}
}

// short spells a path under the home folder with ~.
func (s *setup) short(path string) string {
	if rest, ok := strings.CutPrefix(path, s.Home+string(filepath.Separator)); ok && s.Home != "" {
		path = filepath.Join("~", rest)
	}
	return visible(path)
}

// lastingPath returns this program's absolute path. It prefers the link by which it
// was started, since a package manager moves the file behind it at each upgrade.
func lastingPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if dir := filepath.Dir(self); strings.Contains(dir, "go-build") && (filepath.Base(dir) == "exe" || strings.HasSuffix(dir, "-d")) {
		return "", fault.New(fault.Unsupported, `"go run" made this program, and will delete it`).Hint(`Use "go install", and run the installed agentic.`)
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil {
		if called, err = filepath.Abs(called); err == nil && sameFile(called, self) {
			return called, nil
		}
	}
	return self, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// checkFolder says why path cannot be a root.
func checkFolder(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fault.New(fault.NotFound, "the root %s does not exist", path)
	case err == nil && !info.IsDir():
		return fault.New(fault.InvalidArgument, "the root %s is not a folder", path)
	case err == nil:
		var dir *os.File
		if dir, err = os.Open(path); err == nil {
			return dir.Close()
		}
	}
	return fault.New(fault.CodeOf(err), "the root cannot be read: %w", err)
}
