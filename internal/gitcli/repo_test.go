package gitcli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
)

func TestFindAgreesWithGit(t *testing.T) {
	portable.NotUnderWine(t, portable.ShellStartsNothing)
	s := newScratch(t)
	s.run("worktree", "add", "--detach", "linked")
	s.run("-c", "protocol.file.allow=always", "submodule", "add", s.top, "deps/sub")
	s.run("init", "--separate-git-dir", s.path("../apart"), "separate")
	s.write("linked/deep/f", "")
	s.write("hollow/.git/HEAD", "ref: refs/heads/main\n")
	for _, dir := range []string{".", "deps", "deps/sub", "linked", "linked/deep", "separate", "hollow"} {
		want := s.run("-C", dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
		repo := Find(s.path(dir))
		if repo == nil || repo.Top+"\n"+repo.GitDir+"\n"+repo.CommonDir != want {
			t.Errorf("%s: got %+v, want %q", dir, repo, want)
		}
	}
}

func TestAtRefusesWhatIsNoRepository(t *testing.T) {
	s := newScratch(t)
	s.write("text/.git", "hello")
	s.write("dangling/.git", "gitdir: ../nowhere")
	s.write("fifo/f", "")
	portable.Mkfifo(t, s.path("fifo/.git"))
	for _, dir := range []string{"text", "dangling", "fifo", "missing", "f", ".git"} {
		if repo := At(s.path(dir)); repo != nil {
			t.Errorf("%s: got %+v", dir, repo)
		}
	}
}

func TestHeadAgreesWithGit(t *testing.T) {
	for _, format := range []string{"--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
			s := newScratch(t, format)
			repo := At(s.top)
			for _, step := range []string{
				"status", "pack-refs --all", "commit --allow-empty -m m", "checkout -b topic/a", "pack-refs --all",
				"checkout --detach", "checkout --orphan unborn", "symbolic-ref refs/heads/alias refs/heads/main",
				"symbolic-ref HEAD refs/heads/alias", "-c core.preferSymlinkRefs=true checkout topic/a", "pack-refs --all",
			} {
				s.run(strings.Fields(step)...)
				commit, _ := s.git.Run(t.Context(), s.top, "rev-parse", "-q", "--verify", "HEAD")
				want := Head{Branch: s.run("branch", "--show-current"), Commit: strings.TrimSpace(string(commit))}
				if got, err := repo.Head(); got != want || err != nil {
					t.Errorf("after %s: got %+v, %v; want %+v", step, got, err, want)
				}
				if got, err := repo.askHead(); got != want || err != nil {
					t.Errorf("after %s, asking git: got %+v, %v; want %+v", step, got, err, want)
				}
			}
		})
	}
}

func TestHeadOfALinkedWorktree(t *testing.T) {
	s := newScratch(t)
	s.run("worktree", "add", "-b", "side", "../linked")
	want := Head{Branch: "side", Commit: s.run("rev-parse", "HEAD")}
	if got, err := At(s.path("../linked")).Head(); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRememberedPackedRefIsDroppedOnChange(t *testing.T) {
	s := newScratch(t)
	repo := At(s.top)
	for range 2 {
		s.run("commit", "--allow-empty", "-m", "m")
		s.run("pack-refs", "--all")
		old := time.Now().Add(-time.Hour)
		s.must(os.Chtimes(s.path(".git/packed-refs"), old, old))
		for range 2 {
			if got, err := repo.Head(); got.Commit != s.run("rev-parse", "HEAD") || err != nil {
				t.Errorf("got %+v, %v", got, err)
			}
		}
	}
}

func TestBrokenHeadIsAnError(t *testing.T) {
	s := newScratch(t)
	s.write(".git/refs/heads/loop", "ref: refs/heads/loop\n")
	s.write(".git/refs/heads/junk", "junk\n")
	for _, text := range []string{"", "junk", "ref: refs/../../f", "ref: config", "ref: refs/heads/loop", "ref: refs/heads/junk"} {
		s.write(".git/HEAD", text)
		if head, err := At(s.top).Head(); fault.CodeOf(err) != fault.GitFailed || fault.HintOf(err) == "" {
			t.Errorf("%q: got %+v, %v", text, head, err)
		}
	}
}

func FuzzFindPacked(f *testing.F) {
	f.Add("# pack-refs with: peeled\n1234 refs/heads/main2\nabcd refs/heads/main\n^5678\n", "refs/heads/main")
	f.Fuzz(func(t *testing.T, text, ref string) {
		if commit, _ := findPacked(strings.NewReader(text), ref); commit != "" && !strings.Contains(text, commit+" "+ref) {
			t.Errorf("made up %q", commit)
		}
	})
}

func FuzzHead(f *testing.F) {
	f.Add("gitdir: store\r\n", "ref: refs/heads/a\n", strings.Repeat("a", 40))
	f.Add("\ufeffgitdir:store", "ref: refs/heads/a", "ref: refs/heads/a")
	dir := f.TempDir()
	store := filepath.Join(dir, "store")
	if err := errors.Join(os.MkdirAll(filepath.Join(store, "refs", "heads"), 0o755), os.Mkdir(filepath.Join(store, "objects"), 0o755)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, pointer, head, ref string) {
		for name, text := range map[string]string{".git": pointer, "store/HEAD": head, "store/refs/heads/a": ref} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if repo := At(dir); repo != nil {
			if got, err := repo.Head(); err == nil && (got == Head{} || got.Commit != "" && !isObjectID(got.Commit)) {
				t.Errorf("HEAD is %+v", got)
			}
		}
	})
}
