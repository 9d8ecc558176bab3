package packs

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/paths"
)

func (h *home) name(source, ref string) {
	h.write("registry.json", fmt.Sprintf(`{"packs": {"p": {"source": %q, "ref": %q, "always_loaded": true}}}`, source, ref))
}

func TestACachedPackChangesOnlyWhenUpdated(t *testing.T) {
	h := newHome(t, nil)
	first := h.commit("a")
	h.name((&url.URL{Scheme: "file", Path: filepath.ToSlash(h.path("repo"))}).String(), "")
	server := h.library(config.PackChoice{})
	h.resolve(server)
	second := h.commit("b")
	if got := names(h.mix().Skills); got != "p/a" {
		t.Errorf("before the update: %q", got)
	}
	update := func() Updated {
		results, err := h.library(config.PackChoice{}).Update(t.Context(), nil)
		h.must(err)
		return results[0]
	}
	if got := update(); got != (Updated{"p", first, second, nil}) || names(h.resolve(server).Skills) != "p/a p/b" {
		t.Errorf("after the update: %+v, %q", got, names(h.resolve(server).Skills))
	}
	h.must(os.RemoveAll(h.path("repo")))
	if got := update(); got.Err == nil || got.To != second {
		t.Errorf("offline: %+v", got)
	}

	// As a crash between an update's two renames leaves it.
	folder := filepath.Dir(h.mix().Skills[0].Dir)
	stem := "cache/." + filepath.Base(folder)
	h.must(os.Rename(folder, h.path(stem+".old")))
	h.write(stem+".new-1/c/SKILL.md", skill("c"))
	if got := names(h.mix().Skills); got != "p/a p/b" || paths.IsDir(h.path(stem+".new-1")) {
		t.Errorf("after a crash: %q", got)
	}
}

func TestRefs(t *testing.T) {
	h := newHome(t, nil)
	first := h.commit("a")
	h.git("tag", "-am", "one", "v1")
	h.git("branch", "stable")
	h.commit("b")
	for _, ref := range []string{"v1", "stable", first, first[:8]} {
		h.name("./repo", ref)
		if mix := h.mix(); names(mix.Skills) != "p/a" || mix.Packs[0].Commit != first {
			t.Errorf("%s: got %q, %+v", ref, names(mix.Skills), mix.Packs[0])
		}
	}
	for _, c := range [][2]string{{"./repo", "v9"}, {"./repo", "abcdef12"}, {"./gone", ""}, {"./repo/a", "v1"}} {
		h.name(c[0], c[1])
		if mix := h.mix(); mix.Packs[0].State != Missing || len(mix.Absent) != 1 {
			t.Errorf("%v: got %+v", c, mix.Packs[0])
		}
	}
}

func TestManyLibrariesShareOneClone(t *testing.T) {
	h := newHome(t, nil)
	h.commit("a")
	h.name("~/repo", "")
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			if mix := h.mix(); names(mix.Skills) != "p/a" {
				t.Errorf("got %+v", mix.Packs[0])
			}
		})
	}
	all.Wait()
	if entries, err := os.ReadDir(h.path("cache")); err != nil || len(entries) != 2 {
		t.Errorf("the cache has more than a clone and its lock: %v, %v", entries, err)
	}
}

func TestASlowCloneIsNotWaitedFor(t *testing.T) {
	h := newHome(t, map[string]string{"cache/x": ""})
	h.commit("a")
	h.name("./repo", "")
	l, closed := h.library(config.PackChoice{}), h.library(config.PackChoice{})
	r, err := l.registry()
	h.must(err)
	other := flock.New(h.path("cache/." + filepath.Base(l.cache.folder(r.Packs["p"])) + ".lock"))
	h.must(other.Lock())
	for _, l := range []*Library{l, closed} {
		mix, err := l.Resolve(t.Context(), Project{}, time.Millisecond)
		h.must(err)
		if !strings.Contains(fmt.Sprint(mix.Absent), "still being fetched") {
			t.Errorf("got %+v", mix.Packs[0])
		}
	}
	closed.Close()
	h.must(other.Unlock())
	if got := names(h.resolve(l).Skills); got != "p/a" {
		t.Errorf("got %q", got)
	}
}
