//go:build unix

package tree

import (
	"context"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"testing"
)

// disturb makes one random change. Most are not possible in the tree as it is,
// and fail harmlessly. Symbolic links lead nowhere, so nothing leaves the fixture.
func (f *fixture) disturb(d dice) {
	name := func() string { return d.pick("a", "b", "c", "f", "g.o", "node_modules", leftoverPrefix+"1") }
	somewhere := func() string {
		rel := name()
		for range d.IntN(3) {
			rel = path.Join(d.pick("a", "b", "c"), rel)
		}
		return f.path(rel)
	}
	at := somewhere()
	switch d.IntN(16) {
	case 0, 1, 2, 3:
		_ = os.MkdirAll(path.Dir(at), 0o755)
		_ = os.WriteFile(at, []byte(d.pick("", "1", "2", "three")), 0o644)
	case 4:
		_ = os.MkdirAll(at, 0o755)
	case 5, 6, 7:
		_ = syscall.Rename(at, somewhere())
	case 8:
		_ = os.RemoveAll(at)
	case 9:
		_ = os.Symlink("nowhere", at)
	case 10:
		_ = os.Chmod(at, 0o700|os.FileMode(d.IntN(0o100)))
	case 11:
		_ = syscall.Rename(at, f.path("../"+d.pick("out1", "out2")))
	case 12:
		_ = syscall.Rename(f.path("../"+d.pick("out1", "out2")), at)
	case 13:
		_ = os.WriteFile(path.Join(path.Dir(at), gitignore), []byte(d.pick("", "*.o", "a/", "!a\n!*.o", "/b", "*\n!f")), 0o644)
	case 14:
		_ = os.Remove(path.Join(path.Dir(at), d.pick(gitignore, cacheTag)))
	case 15:
		_ = os.WriteFile(path.Join(path.Dir(at), cacheTag), []byte(cacheSignature), 0o644)
	}
}

func TestViewEqualsFreshWalk(t *testing.T) {
	eachSeed(t, func(f *fixture, d dice) {
		tree := f.open(".")
		withGit := d.IntN(3) == 0
		view := f.refresh(tree)
		for range 60 {
			before, described := view, describe(view, "")
			for range 1 + d.IntN(12) {
				f.disturb(d)
			}
			if dir := d.pick(".", "a", "b"); withGit && d.IntN(4) == 0 && view.Dir(dir) != nil {
				args := [][]string{{"init", "--template="}, {"add", "-f", "."}, {"read-tree", "--empty"}}[d.IntN(3)]
				if exists(f.path(dir+"/.git")) || args[0] == "init" {
					_, _ = f.options.Git.Run(f.Context(), f.path(dir), args...)
				}
			} else if d.IntN(20) == 0 {
				_ = os.RemoveAll(f.path(dir + "/.git"))
			}
			view = f.expectFresh(tree)
			if files := filesOf(view); len(files) > 0 && d.IntN(4) == 0 {
				_ = os.Link(f.path(d.pick(files...)), f.path("link"+d.pick("1", "2", "3")))
				view = f.expectFresh(tree)
			}
			if !slices.Equal(describe(before, ""), described) {
				f.Fatal("an earlier view was changed")
			}
		}
	})
}

func TestChangesDuringRefreshesAreNotLost(t *testing.T) {
	eachSeed(t, func(f *fixture, d dice) {
		tree := f.open(".")
		for range 5 {
			var readers sync.WaitGroup
			ctx, stop := context.WithCancel(f.Context())
			for _, update := range []func(context.Context) (*Dir, error){tree.Refresh, tree.Refresh, tree.Walk}[:2+d.IntN(2)] {
				readers.Go(func() {
					for ctx.Err() == nil {
						tree.Touch("a/f")
						if _, err := update(ctx); err != nil && ctx.Err() == nil {
							f.Error(err)
						}
						if tree.Tracked("a/f") {
							f.Error("a file is tracked outside Git")
						}
					}
				})
			}
			for range 150 {
				f.disturb(d)
			}
			stop()
			readers.Wait()
			f.expectFresh(tree)
		}
	})
}
