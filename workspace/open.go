package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/skills"
)

// Request says what to open.
type Request struct {
	Path      string
	Mode      string // Checkout if empty
	BaseRef   string
	HostRoots []string
	Progress  func(string)
	// Uncommitted starts a worktree from the source as it stands. Setup gives it the extras that need no command.
	Uncommitted, Setup bool
}

// Opening is a new workspace with what a model should know of it.
type Opening struct {
	*Workspace
	Git  bool
	Head gitcli.Head
	// DirtySource says that a worktree's source has changes that were not copied.
	DirtySource bool
	// Lacking are the extras of its source that a worktree lacks, and Supplied those that Setup gave it.
	Lacking, Supplied Extras
	Instructions      []Instruction
	// Nested are the instruction files below the root.
	Nested  []string
	Rules   []Rule
	Skills  []skills.Skill
	Skipped []skills.Skipped
	// Notes are limits and surprises, a sentence each.
	Notes []string
}

const (
	// viewPatience bounds the search for nested instruction files.
	viewPatience = 3 * time.Second
	// A folder within these bounds has its first snapshot before Open returns, so
	// that even the person's very next edit shows as a change.
	smallFiles    = 2000
	smallBytes    = 16 << 20
	smallPatience = 5 * time.Second
)

// Open opens a new workspace.
func (r *Registry) Open(ctx context.Context, request Request) (*Opening, error) {
	roots := r.roots(request.HostRoots)
	record, err := r.place(ctx, request.Path, roots)
	if err != nil {
		return nil, err
	}
	record.ID, record.Mode, record.Opened, record.Used = state.NewID("ws"), Checkout, time.Now(), time.Now()
	if !r.db.Exists() {
		// If the file was deleted under this server, no id that went into it could be found again.
		if err := r.db.Close(); err != nil {
			r.log.Warn("cannot close the deleted state", "error", err)
		}
	}
	if err := r.expire(); err != nil {
		r.log.Warn("cannot remove what has expired", "error", err)
	}
	opening := &Opening{}
	if from, err := r.follow(ctx, record.Project, true); err != nil {
		opening.Notes = append(opening.Notes, "If this folder was moved here, its history could not follow: "+err.Error()+".")
	} else if from != "" {
		opening.Notes = append(opening.Notes, "This folder was at "+from+", and its history has followed it.")
	}
	if request.Mode == Worktree {
		if err := r.addWorktree(ctx, &record, request, opening); err != nil {
			return nil, err
		}
	} else {
		opening.Notes = append(opening.Notes, request.idleInCheckout()...)
	}
	if err := r.db.AddWorkspace(record); err != nil {
		return nil, errors.Join(err, r.dropWorktree(record))
	}
	w := r.workspace(record)
	opening.Workspace = w
	if err := w.start(ctx, request, opening); err != nil {
		return nil, errors.Join(err, r.dropWorktree(record), r.forget(w))
	}
	if repo := gitcli.Find(w.Root); repo != nil {
		opening.Git = true
		if opening.Head, err = repo.Head(); err != nil {
			opening.Notes = append(opening.Notes, err.Error()+".")
		}
		if lack := r.lackOfGit(ctx); lack != "" {
			opening.Notes = append(opening.Notes, lack+", so tracked files that match an ignore rule count as ignored: undo misses a command's changes to them.")
		}
	}
	w.loadInstructions().fill(opening)
	w.offerSkills(ctx, opening)
	return opening, nil
}

// idleInCheckout tells of what was asked that only a worktree can do.
func (request Request) idleInCheckout() (notes []string) {
	for _, option := range []struct {
		name  string
		given bool
	}{{"baseRef", request.BaseRef != ""}, {"uncommitted", request.Uncommitted}, {"setup", request.Setup}} {
		if option.given {
			notes = append(notes, option.name+" has no effect: it is only for worktree mode.")
		}
	}
	return notes
}

// lackOfGit says why the server cannot use git, or returns "". It stops trying once git has worked.
func (r *Registry) lackOfGit(ctx context.Context) string {
	if !r.git.Installed() {
		return "The server's PATH has no git"
	}
	if r.gitWorks.Load() {
		return ""
	}
	if err := r.git.Check(ctx); err != nil {
		return strings.TrimSuffix(err.Error(), ".")
	}
	r.gitWorks.Store(true)
	return ""
}

// start takes the first snapshot, and finds the nested instruction files.
func (w *Workspace) start(ctx context.Context, request Request, opening *Opening) error {
	if err := w.Checkpoints.Settle(ctx); err != nil {
		return err
	}
	if w.Mode == Worktree {
		// Merges start from this snapshot, so it must come before anyone's first change.
		if err := w.Checkpoints.StartWorktree(ctx, checkpoints.Actor{Workspace: w.ID, Progress: request.Progress}, request.Uncommitted); err != nil {
			return err
		}
	}
	view, err := w.view(ctx, viewPatience)
	taken := w.Checkpoints.Open(w.ID)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case fault.CodeOf(err) == fault.TooLarge:
		opening.Notes = append(opening.Notes, "Undo is off for commands, and nested instruction files are not listed: "+err.Error()+
			". Open a smaller folder, or ignore generated files.")
	case fault.CodeOf(err) == fault.Cancelled:
		opening.Notes = append(opening.Notes, "The folder is too large to list its nested instruction files in time; look for them where you work.")
	case err != nil:
		return err
	default:
		w.listNested(view.Dir(w.prefix), opening)
		if view.Count <= smallFiles && view.Bytes <= smallBytes {
			select {
			case <-taken:
			case <-ctx.Done():
			case <-time.After(smallPatience):
			}
		}
	}
	return nil
}

// view waits only so long for the live view. The walk goes on, since the next snapshot needs it.
func (w *Workspace) view(ctx context.Context, patience time.Duration) (*tree.Dir, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return w.Checkpoints.View(ctx)
}

// place returns the folders of a checkout at the given path.
func (r *Registry) place(ctx context.Context, given string, roots []string) (record state.Workspace, err error) {
	if record.Root, err = r.folder(given, roots); err != nil {
		return record, err
	}
	record.Folder, record.Project = record.Root, record.Root
	repo := gitcli.Find(record.Root)
	if repo != nil && paths.Contains(r.worktreeRoot, repo.Top) && r.db.Exists() {
		made, err := r.db.WorktreeAt(repo.Top)
		if err != nil {
			return record, err
		}
		if made != nil && contains(roots, made.Project) {
			record.Folder, record.Project = made.Folder, made.Project
			return record, nil
		}
	}
	if !contains(roots, record.Root) {
		return record, outsideRoots(record.Root, roots)
	}
	info, err := os.Stat(record.Root)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return record, fault.New(fault.NotFound, "there is no folder %s", record.Root).
			Hint("Give a folder that exists, under: %s.", strings.Join(roots, ", "))
	case err != nil:
		return record, textfile.Classify(err, record.Root)
	case !info.IsDir():
		return record, fault.New(fault.InvalidArgument, "%s is not a folder", record.Root).Hint("Open %s instead.", filepath.Dir(record.Root))
	case hasGitPart(record.Root) || contains([]string{r.stateDir}, record.Root) || record.Root == r.configDir:
		return record, fault.New(fault.Forbidden, "%s belongs to Git or to this server", record.Root).Hint("Open the project's folder instead.")
	}
	dir, err := os.Open(record.Root)
	if err != nil {
		return record, textfile.Classify(err, record.Root)
	}
	defer dir.Close()
	// A home that is a repository of dotfiles is no project, and an ignored folder is no part of one.
	if repo != nil && repo.Top != record.Root && contains(roots, repo.Top) && repo.Top != r.home {
		if _, err := r.git.Run(ctx, record.Root, "check-ignore", "-q", "--no-index", "."); err != nil {
			record.Folder, record.Project = repo.Top, repo.Top
		}
	}
	return r.asFirstOpened(record)
}

// folder resolves a path. A relative one starts from the first place that has it:
// the working directory, if that is allowed, and then each root.
func (r *Registry) folder(given string, roots []string) (string, error) {
	name, err := r.expand(given)
	if err != nil || filepath.IsAbs(name) {
		return realPath(name), err
	}
	starts := roots
	if r.cfg.WorkDir != "" && contains(roots, realPath(r.cfg.WorkDir)) {
		starts = append([]string{realPath(r.cfg.WorkDir)}, roots...)
	}
	if len(starts) == 0 {
		return "", outsideRoots(given, roots)
	}
	for _, start := range starts {
		if abs, err := paths.Resolve(start, name, false); err == nil {
			if _, err := os.Stat(abs); err == nil {
				return realPath(abs), nil
			}
		}
	}
	for _, root := range roots {
		if filepath.Base(root) == name {
			return root, nil
		}
	}
	return paths.Resolve(starts[0], name, false)
}

func (r *Registry) forget(w *Workspace) error {
	if err := r.db.RemoveWorkspace(w.ID); err != nil {
		return err
	}
	r.mu.Lock()
	r.live = slices.DeleteFunc(r.live, func(other *Workspace) bool { return other.ID == w.ID })
	r.mu.Unlock()
	return os.RemoveAll(w.OutputDir())
}
