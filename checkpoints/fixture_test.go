package checkpoints

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

// server stands for one process: an engine with its own handle on the state.
type server struct {
	db     *state.DB
	engine *Engine
}

// fixture is one open workspace in a scratch home.
type fixture struct {
	testing.TB
	*server
	home, dir, project string
	options            tree.Options
	actor              Actor
	holdsGlances       bool
}

func newFixture(t testing.TB, options tree.Options) *fixture {
	t.Helper()
	return newFixtureOn(t, "", options)
}

// newFixtureOn keeps the project and its worktrees on another disk, if one is given.
func newFixtureOn(t testing.TB, disk string, options tree.Options) *fixture {
	t.Helper()
	home := portable.TempDir(t)
	f := &fixture{TB: t, home: home, dir: filepath.Join(cmp.Or(disk, home), "project"), options: options}
	f.must(os.Mkdir(f.dir, 0o755))
	t.Cleanup(func() {
		f.unlock(home)
		f.unlock(cmp.Or(disk, home))
	})
	f.project, f.options.Home = f.dir, home
	f.options.Git = gitcli.Git{Environ: []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C",
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
	}}
	f.server = f.newServer()
	f.register("")
	return f
}

// setUp returns a fixture whose folder a script has filled.
func setUp(t testing.TB, script string) *fixture {
	t.Helper()
	f := newFixture(t, tree.Options{})
	f.sh(script)
	return f
}

func (f *fixture) newServer() *server {
	dir := filepath.Join(f.home, "state")
	s := &server{db: state.New(dir)}
	s.engine = New(s.db, dir, f.options, slog.New(slog.DiscardHandler))
	s.engine.aheadPause = time.Hour // tryWrite takes that snapshot itself
	f.Cleanup(func() { f.must(errors.Join(s.engine.Close(), s.db.Close())) })
	return s
}

func (f *fixture) register(source string) {
	f.actor = Actor{Workspace: state.NewID("ws"), Tool: "test"}
	f.must(f.db.AddWorkspace(state.Workspace{
		ID: f.actor.Workspace, Root: f.dir, Folder: f.dir, Project: f.project, Source: source, Opened: time.Now(), Used: time.Now(),
	}))
}

func (f *fixture) restart() {
	f.must(errors.Join(f.engine.Close(), f.db.Close()))
	*f.server = *f.newServer()
}

// rival is the same workspace as another process sees it.
func (f *fixture) rival() *fixture {
	other := *f
	other.server = f.newServer()
	return &other
}

// worktree opens a copy of the folder that merges into it.
func (f *fixture) worktree() *fixture {
	f.Helper()
	w := *f
	w.dir = filepath.Join(filepath.Dir(f.dir), state.NewID("worktree"))
	f.sh("cp -Rp . '" + w.dir + "'")
	w.register(f.dir)
	f.must(w.folder().Start(f.Context(), w.actor))
	return &w
}

// at returns a fixture for another folder.
func (f *fixture) at(dir string) *fixture {
	other := *f
	other.dir = dir
	return &other
}

func (f *fixture) folder() *Folder { return f.engine.Folder(f.dir, f.project) }

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(fault.Explain(err))
	}
}

// fails requires an error with a code, a hint and some words.
func (f *fixture) fails(err error, code fault.Code, words string) {
	f.Helper()
	if fault.CodeOf(err) != code || fault.HintOf(err) == "" || !strings.Contains(fault.Explain(err), words) {
		f.Fatalf("got %s error %v, want %s with a hint and %q", fault.CodeOf(err), err, code, words)
	}
}

func (f *fixture) equal(got any, want string) {
	f.Helper()
	if text := fmt.Sprint(got); text != want {
		f.Fatalf("got  %q\nwant %q", text, want)
	}
}

func (f *fixture) needsOrdinaryUser() {
	portable.NotOnWindows(f, "Unix modes")
	if os.Geteuid() == 0 {
		f.Skip("root can read and write everything")
	}
}

func (f *fixture) sh(script string) string {
	f.Helper()
	return portable.Sh(f.TB, f.dir, f.options.Git.Environ, script)
}

// unlock lets the owner remove all that is in dir.
func (f *fixture) unlock(dir string) {
	f.must(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(name, 0o755)
		}
		return err
	}))
}

func (f *fixture) fsck() {
	f.Helper()
	f.sh("git --git-dir='" + f.folder().project.store.Dir() + "' fsck --strict --no-dangling")
}

// run is a command that a call waits for.
func (f *fixture) run(script string) Step {
	f.Helper()
	command := f.begin()
	f.sh(script)
	return f.poll(command, false)
}

func (f *fixture) begin() *Command {
	f.Helper()
	command, err := f.folder().Begin(f.Context(), f.actor)
	f.must(err)
	return command
}

func (f *fixture) poll(command *Command, running bool) Step {
	f.Helper()
	step, err := command.Collect(f.Context(), running)
	f.must(err)
	return step
}

// gone, as a file's new content, deletes it.
const gone = "<gone>"

// tryWrite is a file tool's change, given as pairs of a name and content.
func (f *fixture) tryWrite(pairs ...string) (Step, error) {
	// The snapshot or the walk after a write comes before the person's next move.
	defer f.folder().snapshotAhead()
	if !f.holdsGlances {
		defer f.folder().walkForGlances(f.Context())
	}
	actor := f.actor
	if actor.Tool == "test" {
		actor.Tool = "write"
	}
	return f.folder().Write(f.Context(), actor, func() (writes []Write, err error) {
		for pair := range slices.Chunk(pairs, 2) {
			w := Write{Path: pair[0], New: &File{Data: []byte(pair[1]), Mode: fs.ModeIrregular}}
			if info, err := os.Lstat(f.path(w.Path)); err == nil && !info.IsDir() {
				old := f.fileAt(w.Path, info)
				if w.Old = (&File{Data: []byte(old.content), Mode: old.mode}); old.mode.IsRegular() {
					w.New.Mode = old.mode
				}
			}
			if pair[1] == gone {
				w.New = nil
			}
			writes = append(writes, w)
		}
		return writes, nil
	})
}

func (f *fixture) write(pairs ...string) Step {
	f.Helper()
	step, err := f.tryWrite(pairs...)
	f.must(err)
	return step
}

func (f *fixture) save() string {
	f.Helper()
	saved, err := f.folder().Save(f.Context(), f.actor)
	f.must(err)
	return saved.ID
}

func (f *fixture) tryRestore(id string, paths ...string) (Restored, error) {
	return f.folder().Restore(f.Context(), f.actor, id, paths, false)
}

func (f *fixture) restore(id string, paths ...string) Restored {
	f.Helper()
	restored, err := f.tryRestore(id, paths...)
	f.must(err)
	return restored
}

func (f *fixture) undo(options UndoOptions) Undone {
	f.Helper()
	undone, err := f.folder().Undo(f.Context(), options)
	f.must(err)
	return undone
}

func (f *fixture) list() []Checkpoint {
	f.Helper()
	list, err := f.folder().List(-1)
	f.must(err)
	return list
}

func (f *fixture) collect() []Collected {
	f.Helper()
	collected, err := f.engine.Collect(f.Context())
	f.must(err)
	return collected
}

// told shows changes as in "A new, M old".
func told(changes []Change) string {
	var parts []string
	for _, c := range changes {
		parts = append(parts, string(c.Status)+" "+c.Path+map[bool]string{true: " (not covered)"}[c.NotCovered])
	}
	return strings.Join(parts, ", ")
}

// image is all that is in a folder, read without the code under test. A .git is not entered.
type image map[string]file

type file struct {
	mode    fs.FileMode
	content string
}

// ignoresCase is the content of a .git whose repository matches ignore rules in any case.
const ignoresCase = "ignorecase"

func (f *fixture) fileAt(name string, info fs.FileInfo) file {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(f.path(name))
		f.must(err)
		return file{fs.ModeSymlink, target}
	}
	if path.Base(name) == ".git" && info.IsDir() {
		if config, _ := os.ReadFile(f.path(name + "/config")); strings.Contains(string(config), "ignorecase = true") {
			return file{info.Mode(), ignoresCase}
		}
	}
	if !info.Mode().IsRegular() {
		return file{mode: info.Mode()}
	}
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return file{info.Mode(), string(data)}
}

func (f *fixture) image() image {
	found := image{}
	f.must(filepath.Walk(f.dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil || name == f.dir {
			return err
		}
		name = filepath.ToSlash(name[len(f.dir)+1:])
		if found[name] = f.fileAt(name, info); path.Base(name) == ".git" && info.IsDir() {
			return fs.SkipDir
		}
		return nil
	}))
	return found
}

func (i image) names() []string { return slices.Sorted(maps.Keys(i)) }

func (i image) has(name string) bool { _, ok := i[name]; return ok }

func (i image) show(name string) string {
	if !i.has(name) {
		return "absent"
	}
	return fmt.Sprintf("%v %.60q", i[name].mode, i[name].content)
}

// differences returns the paths at which two images disagree.
func (i image) differences(other image) []string {
	names := slices.Concat(i.names(), other.names())
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return i.has(name) == other.has(name) && i[name] == other[name]
	})
}

func (f *fixture) is(want image) {
	f.Helper()
	got := f.image()
	for _, name := range got.differences(want) {
		f.Errorf("%q is %s, want %s", name, got.show(name), want.show(name))
	}
	if f.Failed() {
		f.FailNow()
	}
}

// holds requires exactly these files, as in "a=1 dir/b=2". Folders and ignore files are left out.
func (f *fixture) holds(want string) {
	f.Helper()
	var parts []string
	now := f.image()
	for _, name := range now.names() {
		if !now[name].mode.IsDir() && path.Base(name) != ".gitignore" {
			parts = append(parts, fmt.Sprintf("%s=%.40s", name, strings.Trim(now[name].content, "\n\x00")))
		}
	}
	f.equal(strings.Join(parts, " "), want)
}
