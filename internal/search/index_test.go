package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/policy"
)

func signedOf(g *group) (signed fileSet) {
	for s := g.signature.Load(); s != nil; s = s.older {
		signed |= s.signed
	}
	return signed
}

func TestSignaturesLastWhileTheFileDoes(t *testing.T) {
	plain, racy := tree.File{Name: "a"}, tree.File{Name: "a", Racy: true}
	for _, c := range []struct {
		before, after tree.File
		kept          bool
	}{
		{plain, plain, true}, {racy, plain, false}, {plain, racy, false}, {racy, racy, false},
		{plain, tree.File{Name: "a", Stat: tree.Stat{Ctime: 1}}, false}, {plain, tree.File{Name: "b"}, false},
	} {
		var x Index
		same, made := &tree.Dir{Name: "same", Files: []tree.File{racy}}, &signature{tried: 1, signed: 1}
		top := x.follow(&tree.Dir{Files: []tree.File{c.before}, Dirs: []*tree.Dir{same}})
		x.store(&top.groups[0], nil, made)
		x.store(&top.subs[0].groups[0], nil, made)
		top = x.follow(&tree.Dir{Files: []tree.File{{Name: "0"}, c.after}, Dirs: []*tree.Dir{{Name: "new"}, same}})
		if kept := top.groups[len(top.groups)-1].signature.Load() == made; kept != c.kept || top.subs[1].groups[0].signature.Load() != made {
			t.Errorf("%+v: kept is %v, or an unchanged folder lost its own", c, kept)
		}
		if x.follow(&tree.Dir{}); x.used.Load() != 0 {
			t.Errorf("%+v: an empty index counts %d bytes", c, x.used.Load())
		}
	}
}

func TestAChangeCostsOnlyItsGroup(t *testing.T) {
	var x Index
	d := dice{rand.New(rand.NewPCG(7, 8))}
	var files []tree.File
	for round := range 600 {
		files = slices.Clone(files)
		file := tree.File{Name: fmt.Sprint(d.IntN(400)), Stat: tree.Stat{Size: d.Int64N(groupBytes >> d.IntN(20)), Ctime: int64(round)}}
		i, exists := slices.BinarySearchFunc(files, file, byName)
		switch {
		case !exists:
			files = slices.Insert(files, i, file)
		case d.IntN(2) == 0:
			files = slices.Delete(files, i, i+1)
		default:
			files[i] = file
		}
		top := x.follow(&tree.Dir{Files: files})
		var grouped []tree.File
		unsigned, size := 0, int64(0)
		for i := range top.groups {
			g := &top.groups[i]
			if len(g.files) > groupFiles || len(g.files) > 1 && g.size(g.regular) > groupBytes {
				t.Fatalf("a group has %d files of %d bytes", len(g.files), g.size(g.regular))
			}
			if signedOf(g) == 0 {
				unsigned += len(g.files)
				x.store(g, nil, &signature{tried: g.regular, signed: g.regular})
			}
			grouped = append(grouped, g.files...)
			size += g.signature.Load().size()
		}
		if !slices.Equal(grouped, files) || unsigned > groupFiles+1 || size != x.used.Load() {
			t.Fatalf("round %d: %d of %d files are grouped and %d unsigned; %d bytes count as %d", round, len(grouped), len(files), unsigned, size, x.used.Load())
		}
	}
}

func TestAFileThatStandsInIsNotSigned(t *testing.T) {
	f := newFixture(t)
	f.write("src/a", "a needle\n")
	p := f.place(".")
	f.must(os.Rename(f.path("src"), f.path("away")))
	f.write("src/a", "nothing but hay\n")
	f.grepIn(p, f.query("absent"))
	f.must(os.RemoveAll(f.path("src")))
	f.must(os.Rename(f.path("away"), f.path("src")))
	if got := f.grepIn(p, f.query("needle")).Matches; got != 1 {
		t.Errorf("%d matches", got)
	}
}

func TestASearchWithAnOldViewStoresNothing(t *testing.T) {
	f := newFixture(t)
	f.write("a", "first text\n")
	q := f.query("first")
	q.Secrecy = func(string, []byte) policy.Secrecy {
		f.index.follow(&tree.Dir{})
		return policy.NotSecret
	}
	if got := f.grep(".", q).Matches; got != 1 || f.index.used.Load() != 0 {
		t.Errorf("%d matches, and an empty index counts %d bytes", got, f.index.used.Load())
	}
}

// Searches with globs, and those that stop early, each sign only some files of a group.
func TestAGroupSignedInParts(t *testing.T) {
	f := newFixture(t)
	filler := strings.Repeat("filler\n", 3000)
	f.write("a.go", "needle\n", "b.txt", filler+"needle\n", "c.go", filler+"needle\n"+filler, "d.md", "\uFEFFneedle", "e.txt", "hay")
	p := f.place(".")
	var result Result
	for _, glob := range []string{"*.txt", "*.md", "*.go", "*"} {
		q := f.query("needle")
		var err error
		q.Filter, err = NewFilter(glob)
		f.must(err)
		result = f.grepIn(p, q)
	}
	want := []string{"a.go:1:needle", "b.txt:3001:needle", "c.go:3001:needle", "d.md:1:needle"}
	if got, signed := lines(result), signedOf(&f.index.top.groups[0]); !slices.Equal(got, want) || signed.count() != 5 {
		t.Errorf("%q, with the files %b signed", got, signed)
	}
}

func TestSignaturesSpareTheReading(t *testing.T) {
	f := newFixture(t)
	f.write("a", strings.Repeat("some filler\n", 20_000), "b", "binary\x00", "c/d", "a needle\n")
	var long strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&long, "%x,", i)
	}
	f.write("long/line", long.String())
	p := f.place(".")
	f.grepIn(p, f.query("absent"))
	// The view knows nothing of this, so a search would find it only by reading what it need not.
	f.write("a", strings.Repeat("some needle\n", 20_000), "b", "needle\n", "long/line", "a needle")
	result := f.grepIn(p, f.query("needle"))
	if got := lines(result); !slices.Equal(got, []string{"c/d:1:a needle"}) || result.Searched != 4 {
		t.Errorf("%.5q in %d files", got, result.Searched)
	}
}

// writeMany writes more than a search signs before it answers, and returns the view.
func (f *fixture) writeMany() Place {
	for i := range 2 * maxSignedAtOnce / groupBytes {
		f.write(fmt.Sprintf("%02d/a.go", i), strings.Repeat("filler\n", groupBytes/8)+"needle\n", fmt.Sprintf("%02d/b.txt", i), "needle\n")
	}
	f.write("zz/.env", "TOKEN=hunter2\n", "zz/id_rsa", "hunter2\n")
	return f.place(".")
}

func (f *fixture) signedFiles() (count int) {
	for _, sub := range f.index.top.subs {
		count += signedOf(&sub.groups[0]).count()
	}
	return count
}

func TestALargeSearchAnswersBeforeItSigns(t *testing.T) {
	f := newFixture(t)
	p, q := f.writeMany(), f.query("needle|hunter2")
	all, signedMeanwhile := p.View.Count-2, 0
	q.Secrecy = func(name string, head []byte) policy.Secrecy {
		if name == "07/b.txt" {
			signedMeanwhile = f.signedFiles() // the last time is for the page
		}
		return policy.NotSecret
	}
	// As in a tool's call, the root is closed at once.
	own := p
	var err error
	own.Files, err = os.OpenRoot(f.root)
	f.must(err)
	first := f.grepIn(own, q)
	f.must(own.Files.Close())
	f.index.background.done.Wait()
	if signedMeanwhile == all || f.signedFiles() != all {
		t.Errorf("of %d files, %d were signed before the answer and %d after", all, signedMeanwhile, f.signedFiles())
	}
	if second := f.grepIn(p, q); first.Matches != all+2 || !slices.Equal(lines(first), lines(second)) {
		t.Errorf("%d matches, and then %d", first.Matches, second.Matches)
	}
	if result := f.grepIn(p, f.query("hunter2")); result.Matches != 0 || !slices.Equal(result.Withheld, []string{"zz/id_rsa"}) {
		t.Errorf("files that became secret gave %q, and withheld %q", lines(result), result.Withheld)
	}
}

func TestASearchSignsWhenTheBackgroundCannot(t *testing.T) {
	f := newFixture(t)
	p := f.writeMany()
	f.index.background.start(func(ctx context.Context) { <-ctx.Done() })
	f.grepIn(p, f.query("needle"))
	if got := f.signedFiles(); got != p.View.Count-2 {
		t.Errorf("%d files were signed beside the background", got)
	}
	f.index.Close()
	if f.index.background.start(func(context.Context) {}) {
		t.Error("a closed index starts work")
	}
}

func TestAFullIndexStillFindsAll(t *testing.T) {
	f := newFixture(t)
	f.write("a", "one\n")
	f.index.used.Store(maxIndex)
	if f.expect(".", "one", "a:1:one"); f.index.used.Load() != maxIndex {
		t.Error("a full index grew")
	}
}

func TestEachSearchSeesTheLastWrite(t *testing.T) {
	f := newFixture(t)
	var group sync.WaitGroup
	for writer := range 4 {
		group.Go(func() {
			for i := range 50 {
				text := fmt.Sprintf("w%d-%03d", writer, i)
				f.write(fmt.Sprint("dir/", writer), text)
				if got := lines(f.grep(".", f.query(text))); len(got) != 1 {
					t.Errorf("%s gave %q", text, got)
				}
			}
		})
	}
	group.Wait()
	f.must(os.RemoveAll(f.path("dir")))
	if f.expect(".", "w"); f.index.used.Load() != 0 {
		t.Errorf("an empty index counts %d bytes", f.index.used.Load())
	}
}
