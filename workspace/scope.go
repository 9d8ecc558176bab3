package workspace

import (
	"context"
	"os"

	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
)

// Scope is a part of the workspace to search or describe. Close it after use.
type Scope struct {
	// View is all of Top as it is now, and Files opens what it lists.
	View  *tree.Dir
	Files *os.Root
	// Name is the file or folder that was asked for, relative to Top. It exists,
	// but is not in View if it is ignored.
	Name  string
	IsDir bool
}

// Close releases Files.
func (s *Scope) Close() error { return s.Files.Close() }

// Scope returns the part of the workspace at a path; "" is the root.
func (w *Workspace) Scope(ctx context.Context, given string) (*Scope, error) {
	if given == "" {
		given = "."
	}
	abs, err := w.locate(given, false)
	if err != nil {
		return nil, err
	}
	s := &Scope{}
	if s.Name, err = w.inside(given, abs); err != nil {
		return nil, err
	}
	info, err := os.Stat(abs)
	if os.IsNotExist(err) {
		return nil, w.Missing(ctx, s.Name)
	} else if err != nil {
		return nil, textfile.Classify(err, given)
	}
	s.IsDir = info.IsDir()
	if s.View, err = w.Checkpoints.View(ctx); err != nil {
		return nil, err
	}
	s.Files, err = os.OpenRoot(w.Top)
	return s, textfile.Classify(err, w.Top)
}

// Git returns the git program, for questions about the workspace's repository.
func (w *Workspace) Git() gitcli.Git { return w.registry.git }
