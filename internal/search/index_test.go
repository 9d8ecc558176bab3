package search

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/agentic/agentic/internal/tree"
)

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
		same, made := &tree.Dir{Name: "same", Files: []tree.File{racy}}, &signature{blocks: []uint64{1}}
		top := x.follow(&tree.Dir{Files: []tree.File{c.before}, Dirs: []*tree.Dir{same}})
		x.store(&top.signatures[0], made)
		x.store(&top.subs[0].signatures[0], made)
		top = x.follow(&tree.Dir{Files: []tree.File{{Name: "0"}, c.after}, Dirs: []*tree.Dir{{Name: "new"}, same}})
		if kept := top.signatures[1].Load() == made; kept != c.kept || top.subs[1].signatures[0].Load() != made {
			t.Errorf("%+v: kept is %v, or an unchanged folder lost its own", c, kept)
		}
		if x.follow(&tree.Dir{}); x.used.Load() != 0 {
			t.Errorf("%+v: an empty index counts %d bytes", c, x.used.Load())
		}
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
