package checkpoints

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// writeTree prints the tree that Git would commit for the files on disk.
const writeTree = "export GIT_INDEX_FILE=~/index; git read-tree main; git add -A; git write-tree"

// side is one checkout that gets random changes.
type side struct {
	*fixture
	random *rand.Rand
	label  string
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s side) line() string {
	// Repeated lines make a diff ambiguous.
	if s.random.IntN(4) == 0 {
		return oneOf(s.random, "", "}", "return nil")
	}
	return fmt.Sprintf("%s line %d", s.label, s.random.Int())
}

func (s side) put(name string, lines []string, ending string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(strings.Join(lines, ending)+ending), 0o644))
}

func (s side) create(name string) {
	lines := []string{"$Id$"}
	for range 12 + s.random.IntN(20) {
		lines = append(lines, s.line())
	}
	s.put(name, lines, oneOf(s.random, "\n", "\r\n"))
}

func (s side) change() {
	files := s.image()
	maps.DeleteFunc(files, func(name string, f file) bool { return !f.mode.IsRegular() || name[0] == '.' })
	name := oneOf(s.random, files.names()...)
	ending, other := "\n", "\r\n"
	if strings.Contains(files[name].content, "\r\n") {
		ending, other = other, ending
	}
	lines := strings.Split(strings.TrimSuffix(files[name].content, ending), ending)
	at := 1 + s.random.IntN(len(lines)-1)
	fresh := fmt.Sprintf("%s%s%d%s", oneOf(s.random, "", "sub/"), s.label, s.random.Int(), filepath.Ext(name))
	switch s.random.IntN(16) {
	case 0:
		s.must(os.Remove(s.path(name)))
	case 1:
		s.create(fresh)
	case 2, 3:
		s.put(fresh, lines, ending)
		s.must(os.Remove(s.path(name)))
	case 4:
		s.put(name, lines, other)
	case 5:
		s.must(os.Chmod(s.path(name), 0o755))
	case 6, 7, 8:
		s.put(name, slices.Delete(lines, at, at+1), ending)
	case 9, 10, 11:
		s.put(name, slices.Insert(lines, at, s.line()), ending)
	default:
		lines[at] = s.line()
		s.put(name, lines, ending)
	}
}

// TestMergeAgreesWithGit changes both sides at random. AGENTIC_TEST_MERGES sets the number of seeds.
func TestMergeAgreesWithGit(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("AGENTIC_TEST_MERGES"))
	if err != nil {
		seeds = 12
	}
	compared := 0
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			if agreesWithGit(t, uint64(seed)) {
				compared++
			}
		})
	}
	t.Logf("Git merged %d of %d", compared, seeds)
	if compared < seeds/3 && !t.Failed() {
		t.Errorf("Git merged only %d of %d, so little was compared", compared, seeds)
	}
}

func agreesWithGit(t *testing.T, seed uint64) (gitMerged bool) {
	random := rand.New(rand.NewPCG(seed, 20))
	attribute := func() string {
		return oneOf(random, "", "text=auto", "text", "-text", "text eol=crlf", "eol=lf", "text=auto eol=crlf", "ident", "filter=rot", "merge=union", "text filter=rot")
	}
	f := setUp(t, fmt.Sprintf(`git init -q --template= --initial-branch=main; git config core.autocrlf %s; git config core.safecrlf false
		git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
		printf '*.a %s\n*.b %s\n' > .gitattributes`, oneOf(random, "true", "input", "false"), attribute(), attribute()))
	t.Log(f.sh("cat .gitattributes; git config core.autocrlf"))
	source := side{f, random, "source"}
	for i := range 7 {
		source.create(fmt.Sprintf("%s%d.%s", oneOf(random, "", "sub/"), i, oneOf(random, "a", "b")))
	}
	w := f.at(filepath.Join(f.home, "worktree"))
	f.sh("git add -A; git commit -qm base; git worktree add -q -b work ~/worktree")
	w.register(f.dir)
	f.must(w.folder().StartWorktree(f.Context(), w.actor, false))
	for range 3 {
		source.change()
		side{w, random, "worktree"}.change()
	}

	// Git merges a copy of each side's files, so that the source stays as dirty as it is.
	commit := func(of *fixture) string {
		return strings.TrimSpace(of.sh("git commit-tree -p main -m side $(" + writeTree + ")"))
	}
	want := f.sh(fmt.Sprintf("git worktree add -q --detach ~/oracle %s; cd ~/oracle; if git merge -q --no-edit %s >/dev/null 2>&1; then git rev-parse HEAD^{tree}; fi", commit(f), commit(w)))
	if want == "" {
		checkResolveSettles(w)
		return false
	}
	before := f.image()
	w.merge()
	if got := f.sh(writeTree); got != want {
		t.Fatalf("the merge differs from Git's:\n%s", f.sh("git diff "+strings.TrimSpace(want)+" "+got))
	}
	for name, now := range f.image() {
		isText := before.has(name) && strings.Contains(f.sh("git check-attr text -- "+name), ": set")
		if isText && strings.Contains(before[name].content, "\r\n") != strings.Contains(now.content, "\r\n") {
			t.Errorf("%s has other endings than before", name)
		}
	}
	// With nothing left to merge, a resolve makes the two sides the same.
	checkResolveSettles(w)
	return true
}

var conflictMarker = regexp.MustCompile(`(?m)^[<=>].*\n`)

// checkResolveSettles requires that a merge after a resolve has no conflict, and leaves both sides with the same content.
func checkResolveSettles(w *fixture) {
	resolved, err := w.folder().Resolve(w.Context(), w.actor, w.project, nil, false)
	w.must(err)
	for _, conflict := range resolved.Conflicts {
		if len(conflict.Regions) > 0 {
			text, err := os.ReadFile(w.path(conflict.Path))
			w.must(err)
			w.must(os.WriteFile(w.path(conflict.Path), conflictMarker.ReplaceAll(text, nil), 0o644))
		}
	}
	w.merge()
	if ours, theirs := w.at(w.project).sh(writeTree), w.sh(writeTree); ours != theirs {
		w.Fatalf("the sides differ after a resolve and a merge:\n%s", w.sh("git diff "+strings.TrimSpace(ours)+" "+theirs))
	}
	w.fsck()
}
