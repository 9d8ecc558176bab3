package workspace

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch returns a registry whose PATH holds nothing, and its one allowed root.
func scratch(t *testing.T) (*Registry, string) {
	t.Helper()
	home := realPath(t.TempDir())
	root := filepath.Join(home, "project")
	must(t, os.Mkdir(root, 0o755))
	cfg, err := config.Load([]string{"HOME=" + home, "PATH=" + home, "AGENTIC_SANDBOX=off", "AGENTIC_ALLOWED_ROOTS=" + root}, nil)
	must(t, err)
	db := state.New(cfg.StateDir)
	r := NewRegistry(cfg, db, slog.New(slog.DiscardHandler), nil)
	t.Cleanup(func() { must(t, errors.Join(r.Shutdown(), db.Close())) })
	return r, root
}

func TestPathsLeadWhereTheKernelWouldGo(t *testing.T) {
	portable.NeedsSymlinks(t)
	r, root := scratch(t)
	must(t, os.MkdirAll(filepath.Join(root, "a", "b"), 0o755))
	for link, target := range map[string]string{"deep": "a/b", "out": "..", "loop": "loop", "dangling": "a/new", "back": root} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	w, err := r.Open(t.Context(), Request{Path: root})
	must(t, err)
	for given, want := range map[string]string{
		"deep/../x": "a/x", "dangling": "a/new", "back/back/a": "a", "out/project/x": "x", "~/project/x": "x",
		"file://" + root + "/a%20b": "a b", "file:name": "file:name", `"\xff"`: "\xff", `"plain"`: `"plain"`,
		"out/x": "", "../project2/x": "", "new/../../x": "", "loop": "", "~": "", `"a\x00"`: "", `"../\t"`: "", "file:///x": "",
	} {
		if got := w.Target(given); got != want {
			t.Errorf("%q leads to %q, want %q", given, got, want)
		}
	}
}

func TestGitIsKnownInEverySpelling(t *testing.T) {
	for name, want := range map[string]bool{
		".git": true, "a/.GIT/b": true, ".git. /x": true, "GIT~1/x": true, ".g\u200cit/x": true, ".git::$INDEX_ALLOCATION/x": true,
		".github/x": false, "a.git/x": false, ".gitignore": false,
	} {
		if got := hasGitPart(name); got != want {
			t.Errorf("hasGitPart(%q) = %t", name, got)
		}
	}
}

func TestAFolderAboveThatBecomesALinkEndsAccess(t *testing.T) {
	portable.NeedsSymlinks(t)
	r, root := scratch(t)
	outside := t.TempDir()
	must(t, errors.Join(os.MkdirAll(filepath.Join(root, "a", "b"), 0o755), os.Mkdir(filepath.Join(outside, "b"), 0o755)))
	w, err := r.Open(t.Context(), Request{Path: "a/b"})
	must(t, err)
	must(t, errors.Join(os.RemoveAll(filepath.Join(root, "a")), os.Symlink(outside, filepath.Join(root, "a"))))
	if _, err := r.Get(t.Context(), w.ID, nil); fault.CodeOf(err) != fault.OutsideRoot {
		t.Errorf("got %v, want outside_root", err)
	}
}

func TestOpeningSaysWhenGitIsMissing(t *testing.T) {
	r, root := scratch(t)
	must(t, errors.Join(os.MkdirAll(filepath.Join(root, ".git", "objects"), 0o755), os.Mkdir(filepath.Join(root, ".git", "refs"), 0o755)))
	must(t, os.WriteFile(filepath.Join(root, ".git", "HEAD"), []byte("ref: refs/heads/main\n"), 0o644))
	w, err := r.Open(t.Context(), Request{Path: root})
	must(t, err)
	if notes := strings.Join(w.Notes, "\n"); !strings.Contains(notes, "has no git") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAnUnreadableFolderDoesNotOpen(t *testing.T) {
	portable.NotOnWindows(t, "Unix modes")
	r, root := scratch(t)
	if os.Getuid() == 0 {
		t.Skip("root reads every folder")
	}
	must(t, os.Mkdir(filepath.Join(root, "shut"), 0))
	if _, err := r.Open(t.Context(), Request{Path: "shut"}); fault.CodeOf(err) != fault.Forbidden {
		t.Errorf("got %v, want forbidden", err)
	}
}
