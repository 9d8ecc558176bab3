//go:build unix

package diff

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const plain, executable, symlink = 0o100644, 0o100755, 0o120000

func randomSide(r *rand.Rand, id int) Side {
	names := []string{"f%d", "two words %d", "dir %d/b/c d", "%d ends ", " starts%d", "tab\t%d", "line\n%d\r", `"%d\`,
		"日本%d", "-%d", "a%d b/x", "%d 2001-01-01 00:00:00", "\x01%d\x7f"}
	if runtime.GOOS == "linux" {
		names = append(names, "latin\xe9%d")
	}
	s := Side{Path: fmt.Sprintf(names[r.IntN(len(names))], id), Mode: []uint32{0, plain, plain, plain, executable, symlink}[r.IntN(6)]}
	pieces := []string{"a\n", "b\n", "b\n", "a\r\n", "\n", "\r", "-- x\n", "++ x\n", "@@ -1 +1 @@\n", "\\ No\n", "\xe9", " \t", "\uFEFF"}
	for range r.IntN(4) * r.IntN(12) {
		s.Text += pieces[r.IntN(len(pieces))]
	}
	if s.Mode == symlink {
		s.Text = fmt.Sprint("target ", r.IntN(2))
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, dir string, s Side) {
	path := filepath.Join(dir, s.Path)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	if s.Mode == symlink {
		must(t, os.Symlink(s.Text, path))
	} else {
		must(t, os.WriteFile(path, []byte(s.Text), fs.FileMode(s.Mode&0o777)))
	}
}

func load(t *testing.T, dir string) map[string]Side {
	sides := map[string]Side{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		s := Side{Path: path[len(dir)+1:], Mode: plain}
		if info.Mode()&fs.ModeSymlink != 0 {
			s.Mode = symlink
			s.Text, err = os.Readlink(path)
		} else {
			var content []byte
			content, err = os.ReadFile(path)
			s.Text = string(content)
			if info.Mode()&0o100 != 0 {
				s.Mode = executable
			}
		}
		sides[s.Path] = s
		return err
	}))
	return sides
}

func TestGitAppliesThePatches(t *testing.T) {
	for seed := range uint64(4) {
		r, dir := seeded(seed), t.TempDir()
		var patch strings.Builder
		var total Stat
		want := map[string]Side{}
		for id := range 250 {
			before, after := randomSide(r, id), randomSide(r, id)
			if r.IntN(4) > 0 {
				after.Path = before.Path
			}
			if before.Mode != symlink && after.Mode != symlink && r.IntN(3) > 0 {
				lines, _ := mutate(r, Lines(before.Text), 10, 3)
				after.Text = strings.Join(lines, "")
			}
			if before.Mode != 0 {
				create(t, dir, before)
			}
			if after.Mode != 0 {
				want[after.Path] = after
			}
			text, stat := Git(before, after)
			patch.WriteString(text)
			total = Stat{total.Added + stat.Added, total.Removed + stat.Removed}
		}
		git := exec.Command("git", "apply", "--whitespace=nowarn", "--stat", "--apply")
		git.Dir, git.Stdin = dir, strings.NewReader(patch.String())
		git.Env = []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
		out, err := git.CombinedOutput()
		if counts := fmt.Sprintf("%d insertions(+), %d deletions(-)", total.Added, total.Removed); err != nil || !strings.Contains(string(out), counts) {
			t.Fatalf("seed %d: %v, want %s\n%s", seed, err, counts, out)
		}
		got := load(t, dir)
		for path, side := range want {
			if got[path] != side {
				t.Errorf("seed %d: got %#v, want %#v", seed, got[path], side)
			}
		}
		if len(got) != len(want) {
			t.Errorf("seed %d: %d files, want %d", seed, len(got), len(want))
		}
	}
}
