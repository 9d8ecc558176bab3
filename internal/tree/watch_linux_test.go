package tree

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// watch refreshes, and skips the test where the scratch folder cannot be watched.
func (f *fixture) watch(tree *Tree) *Dir {
	f.Helper()
	view := f.refresh(tree)
	var system unix.Statfs_t
	f.must(unix.Statfs(f.root, &system))
	if !reportsEveryChange(uint32(system.Type)) {
		f.Skipf("file system %#x is walked", system.Type)
	}
	if !tree.Watching() {
		f.Fatal("not watching")
	}
	return view
}

func TestOnlyAnEventRenewsARacyFile(t *testing.T) {
	f := newFixture(t)
	now := time.Now()
	f.create("a/named", "a/quiet")
	tree := f.open(".")
	tree.now = func() time.Time { return now }
	first := f.watch(tree)
	if !first.File("a/quiet").Racy || f.refresh(tree) != first {
		t.Fatal("new files must be racy, and their folder stay the same until an event")
	}
	// An event with no change of Stat, as after a second write within one tick.
	file, err := os.OpenFile(f.path("a/named"), os.O_WRONLY, 0)
	f.must(err)
	f.must(file.Close())
	now = now.Add(time.Hour)
	second := f.refresh(tree)
	if second.Dir("a") == first.Dir("a") || !second.File("a/named").Racy || second.File("a/quiet").Racy || !first.File("a/quiet").Racy {
		t.Errorf("the files went from %+v to %+v", first.Dir("a").Files, second.Dir("a").Files)
	}
}

func TestTouchAndWalkSeeWhatSendsNoEvent(t *testing.T) {
	for _, touch := range []string{"a/b/f", "./a//b", "a", ".", ""} {
		f := newFixture(t)
		f.create("a/b/f")
		tree := f.openSettled()
		first := f.watch(tree)
		f.must(os.Link(f.path("a/b/f"), f.path("../outside")))
		f.write("../outside", "changed")
		tree.Touch("../outside", "/", "no/such/file", "a/b/f/x", "a\x00")
		if touch == "" {
			f.walk(tree)
		} else {
			tree.Touch(touch)
		}
		if view := f.expectFresh(tree); view.Bytes == first.Bytes {
			t.Errorf("%q: the change was missed", touch)
		}
	}
}

func TestQueueOverflow(t *testing.T) {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || limit > 200_000 {
		t.Skipf("cannot fill a queue of %q events", text)
	}
	f := newFixture(t)
	f.create("noise/0", "noise/1", "a/f")
	tree := f.open(".")
	f.watch(tree)
	for i := range limit + 1 {
		f.must(os.Chmod(f.path("noise/"+strconv.Itoa(i%2)), 0o644))
	}
	f.rename("a", "b")
	f.create("new/f")
	f.expectFresh(tree)
	f.create("b/g", "new/g")
	if f.expectFresh(tree); !tree.Watching() {
		t.Error("an overflow ended the watch")
	}
}

func TestWatchLimit(t *testing.T) {
	f := newFixture(t)
	tree := f.open(".")
	f.watch(tree)
	tree.watcher.limit = 2
	f.create("a/f", "b/f", "c/f")
	if f.expectFresh(tree); tree.Watching() {
		t.Error("still watching, with folders unwatched")
	}
	f.create("a/g", "b/g", "c/g")
	f.expectFresh(tree)
}

func TestWatchesFollowTheView(t *testing.T) {
	f := newFixture(t)
	f.create("a/sub/f", "z/sub/f", "gone/sub/f", "hidden/sub/f", "node_modules/x/f")
	tree := f.open(".")
	f.watch(tree)
	f.rename("z/sub", "a/moved")
	f.rename("gone", "../gone")
	f.write(gitignore, "hidden")
	f.expectFresh(tree)
	f.create("a/moved/g")
	f.expectFresh(tree)
	info, err := os.ReadFile("/proc/self/fdinfo/" + strconv.Itoa(tree.watcher.fd))
	f.must(err)
	if got := strings.Count(string(info), "inotify wd:"); got != 5 {
		t.Errorf("%d watches for 5 folders", got)
	}
}
