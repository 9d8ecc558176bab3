package gitstate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/tree"
)

// Repo is a repository whose state is followed. It is for one goroutine at a time.
type Repo struct {
	*gitcli.Repo
	git                gitcli.Git
	name               string // as State.Repository has it
	refs, index, files part
	askedGit           bool
}

// Open touches nothing yet.
func Open(repo *gitcli.Repo, git gitcli.Git) *Repo { return &Repo{Repo: repo, git: git} }

// part is some items, with the files whose stat shows that they still hold.
type part struct {
	packed    string
	witnesses map[string]tree.Stat
	trusted   bool // no witness was too young to show a change
}

func statOf(name string) tree.Stat {
	info, err := os.Lstat(name)
	if err != nil {
		return tree.Stat{}
	}
	return tree.FileOf(name, info).Stat
}

// noteStats must be called before the files are read, so that a change in between is seen.
func (p *part) noteStats(names ...string) {
	for _, name := range names {
		p.witnesses[name] = statOf(name)
		p.trusted = p.trusted && !p.witnesses[name].IsRacy(time.Now())
	}
}

func (p *part) holds() bool {
	for name, then := range p.witnesses {
		if statOf(name) != then {
			return false
		}
	}
	return p.trusted
}

// refresh calls read, which returns names and values in turn, unless the part still holds.
func (p *part) refresh(ctx context.Context, read func(context.Context) ([]string, error)) error {
	if p.holds() {
		return nil
	}
	p.witnesses, p.trusted = map[string]tree.Stat{}, true
	fields, err := read(ctx)
	p.packed = pack(fields...)
	if err != nil {
		p.packed = unknown
		p.trusted = false
	}
	return err
}

// Read returns the present state. It starts git only for what a stat shows to have changed.
// With an error, the state still has the parts that could be read.
func (r *Repo) Read(ctx context.Context) (State, error) {
	if !r.files.holds() {
		gitDir, err := filepath.Rel(r.Top, paths.Real(r.GitDir))
		r.name = gitDir
		if err != nil {
			r.name = r.GitDir
		}
	}
	err := errors.Join(r.refs.refresh(ctx, r.readRefs), r.index.refresh(ctx, r.readIndex), r.files.refresh(ctx, r.readFiles))
	return r.state(), err
}

func (r *Repo) state() State {
	return State{Repository: r.name, Refs: r.refs.packed, Index: r.index.packed, Files: r.files.packed}
}

func (r *Repo) witnessRefs() {
	shared := func(name string) string { return filepath.Join(r.CommonDir, name) }
	r.refs.noteStats(filepath.Join(r.GitDir, "HEAD"), shared("packed-refs"), shared("refs"), shared("logs/refs/stash"))
	if statOf(shared("reftable")) != (tree.Stat{}) {
		r.refs.noteStats(shared("reftable/tables.list"), filepath.Join(r.GitDir, "reftable/tables.list"))
	}
	// Git replaces a ref by a rename, which shows in its folder.
	for _, top := range []string{prefixBranch, prefixTag} {
		_ = filepath.WalkDir(shared(top), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				r.refs.noteStats(name)
			}
			return nil // git reports a folder that it cannot read
		})
	}
}

func (r *Repo) readRefs(ctx context.Context) (fields []string, err error) {
	r.askedGit = true
	r.witnessRefs()
	head, err := r.Head()
	if err != nil {
		return nil, err
	}
	fields = []string{itemHead, head.Commit}
	if head.Branch != "" {
		fields[1] = prefixBranch + head.Branch
	}
	listing, err := r.git.Run(ctx, r.Top, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", prefixBranch, prefixTag, "refs/stash")
	for line := range strings.Lines(string(listing)) {
		ref := strings.Fields(line)
		switch {
		case len(ref) != 2 || err != nil:
		case ref[0] != "refs/stash":
			fields = append(fields, ref...)
		default:
			var stashes []string
			stashes, err = r.stashes(ctx)
			fields = append(fields, itemStash, strings.Join(stashes, ""))
		}
	}
	return fields, err
}

// stashes returns a line for each, the oldest first.
func (r *Repo) stashes(ctx context.Context) ([]string, error) {
	listing, err := r.git.Run(ctx, r.Top, "-c", "log.showSignature=false", "stash", "list", "--format=%H %gs")
	stashes := linesOf(string(listing))
	slices.Reverse(stashes)
	return stashes, err
}

// The flags of an entry of the index.
const (
	flagNone         = "-"
	flagIntentToAdd  = "intent-to-add"
	flagSkipWorktree = "skip-worktree"
	flagUnchanged    = "assume-unchanged"
)

func flagOf(bits uint64) string {
	switch {
	case bits&0x20000000 != 0:
		return flagIntentToAdd
	case bits&0x40000000 != 0:
		return flagSkipWorktree
	case bits&0x8000 != 0:
		return flagUnchanged
	}
	return flagNone
}

// readIndex leaves out the times and sizes, which "git status" rewrites. Only --debug shows all the flags.
func (r *Repo) readIndex(ctx context.Context) (fields []string, err error) {
	r.askedGit = true
	r.index.noteStats(filepath.Join(r.GitDir, "index"))
	listing, err := r.git.Run(ctx, r.Top, "ls-files", "--stage", "--debug", "-z")
	if err != nil {
		return nil, err
	}
	return indexFields(string(listing))
}

func indexFields(listing string) (fields []string, err error) {
	for rest := listing; rest != ""; {
		var head, flags string
		head, rest, _ = strings.Cut(rest, "\x00")
		_, rest, _ = strings.Cut(rest, "flags: ")
		flags, rest, _ = strings.Cut(rest, "\n")
		bits, parseErr := strconv.ParseUint(flags, 16, 32)
		if parseErr != nil {
			return nil, fault.New(fault.GitFailed, "this git lists the index in an unknown form")
		}
		stage, name, _ := strings.Cut(head, "\t")
		line := flagOf(bits) + " " + stage + "\n"
		if last := len(fields) - 2; last >= 0 && fields[last] == prefixIndex+name {
			fields[last+1] += line
		} else {
			fields = append(fields, prefixIndex+name, line)
		}
	}
	return fields, nil
}

// operations are the files and folders that show an operation to be in progress.
var operations = map[string]string{
	"rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert",
}

func (r *Repo) readFiles(context.Context) (fields []string, err error) {
	r.files.noteStats(r.GitDir, r.CommonDir)
	own := []string{"config.worktree"}
	if r.GitDir != r.CommonDir {
		own = append(own, "info")
	}
	for _, name := range slices.Sorted(maps.Keys(operations)) {
		if statOf(filepath.Join(r.GitDir, name)) != (tree.Stat{}) {
			own = append(own, name, "sequencer", "REBASE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH")
		}
	}
	slices.Sort(own)
	for _, name := range slices.Compact(own) {
		fields, err = r.appendFiles(fields, prefixOwn, r.GitDir, name)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"config", "hooks", "info"} {
		fields, err = r.appendFiles(fields, prefixShared, r.CommonDir, name)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// appendFiles appends the items of the file top in dir, or of all that are below it. It follows no link.
func (r *Repo) appendFiles(fields []string, prefix, dir, top string) ([]string, error) {
	err := filepath.WalkDir(filepath.Join(dir, top), func(abs string, entry fs.DirEntry, err error) error {
		name, _ := paths.Relative(dir, abs)
		// Git itself rewrites info/refs, and its samples are never run.
		if err != nil || name == "info/refs" || strings.HasSuffix(name, ".sample") {
			return ignoreMissing(err)
		}
		r.files.noteStats(abs)
		value, err := fileValue(abs, entry)
		if value != "" {
			fields = append(fields, prefix+name, value)
		}
		return ignoreMissing(err)
	})
	return fields, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// linkMode stands in a file's value for the mode of a link, whose content is its target.
const linkMode = "link"

// fileValue is "" for what is neither a link nor a file.
func fileValue(abs string, entry fs.DirEntry) (string, error) {
	if entry.Type() == fs.ModeSymlink {
		target, err := os.Readlink(abs)
		return linkMode + " " + target, err
	}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	content, err := os.ReadFile(abs)
	return fmt.Sprintf("%o %s", info.Mode().Perm(), content), err
}
