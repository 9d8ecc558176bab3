package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentic/agentic/internal/fault"
)

// fixture is a locked store.
type fixture struct {
	testing.TB
	*Store
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{t, At(filepath.Join(t.TempDir(), "new", "store.git"))}
	f.must(f.Lock(t.Context()))
	t.Cleanup(func() { f.must(f.Unlock()) })
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// reopen forgets all that is known of the store, as a new process has.
func (f *fixture) reopen() {
	f.must(f.Unlock())
	f.Store = At(f.dir)
	f.must(f.Lock(f.Context()))
}

func (f *fixture) git(args ...string) string {
	f.Helper()
	command := exec.Command("git", append([]string{"--git-dir", f.dir}, args...)...)
	command.Env = []string{"HOME=" + filepath.Dir(f.dir), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func (f *fixture) fsck() { f.Helper(); f.git("fsck", "--strict") }

func (f *fixture) files(pattern string) []string {
	found, err := filepath.Glob(f.path(pattern))
	f.must(err)
	return found
}

func (f *fixture) has(data []byte) bool {
	has, err := f.Has(Sum(Blob, data))
	f.must(err)
	return has
}

// snapshot stores blobs in a folder of a kept commit, in a pack or loose.
func (f *fixture) snapshot(packed bool, blobs ...[]byte) Hash {
	f.Helper()
	batch := f.NewBatch(map[bool]int{true: packFrom}[packed])
	entries := make([]Entry, len(blobs))
	var group errgroup.Group
	for i, data := range blobs {
		group.Go(func() (err error) {
			entries[i] = Entry{Name: fmt.Sprint(i), Mode: ModeFile}
			entries[i].Hash, err = batch.Add(Blob, data)
			return err
		})
	}
	f.must(group.Wait())
	add := func(kind Type, data []byte) Hash {
		hash, err := batch.Add(kind, data)
		f.must(err)
		return hash
	}
	// Git sorts "dir.x" before the tree "dir", and "dir0" after it.
	top := add(Tree, EncodeTree([]Entry{
		{"dir0", ModeLink, add(Blob, []byte("dir"))}, {"dir", ModeTree, add(Tree, EncodeTree(entries))},
		{"dir.x", ModeExecutable, add(Blob, nil)}, {"empty\n\xff", ModeTree, add(Tree, nil)},
	}))
	commit := add(Commit, Revision{Tree: top, Message: "Subject\n\nKey: value\n"}.Encode(time.Unix(1e9, 0)))
	f.must(errors.Join(batch.Finish(), f.Keep(commit), f.Sync(commit, []Hash{top})))
	return commit
}

func (f *fixture) expect(commit Hash, blobs ...[]byte) {
	f.Helper()
	revision, err := f.ReadRevision(commit)
	f.must(err)
	top, err := f.ReadTree(revision.Tree)
	f.must(err)
	if len(top) != 4 || top[1].Name != "dir" || revision.Message != "Subject\n\nKey: value\n" || !f.Kept(commit) {
		f.Fatalf("read %v and %v", revision, top)
	}
	for i, want := range blobs {
		kind, data, err := f.Read(Sum(Blob, want))
		f.must(err)
		if kind != Blob || !bytes.Equal(data, want) || f.git("cat-file", "blob", fmt.Sprintf("%s:dir/%d", commit, i)) != string(want) {
			f.Fatalf("blob %d of %d bytes came back changed", i, len(want))
		}
	}
}

// noise does not compress.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return data
}

func bothWays(t *testing.T, test func(f *fixture, packed bool)) {
	t.Run("loose", func(t *testing.T) { test(newFixture(t), false) })
	t.Run("packed", func(t *testing.T) { test(newFixture(t), true) })
}

func TestGitReadsWhatIsStored(t *testing.T) {
	bothWays(t, func(f *fixture, packed bool) {
		blobs := [][]byte{make([]byte, 4<<20), []byte("twice"), []byte("twice")}
		// These are the sizes at which a pack entry's header grows.
		for _, size := range []int{0, 15, 16, 2047, 2048, 1<<18 - 1, 1 << 18} {
			blobs = append(blobs, noise(1, size))
		}
		commit := f.snapshot(packed, blobs...)
		f.expect(commit, blobs...)
		f.reopen()
		f.expect(commit, blobs...)
		f.fsck()
		if packs := f.files("objects/pack/*.idx"); (len(packs) == 1) != packed || !strings.Contains(f.git("log"), "Subject") {
			f.Fatalf("the packs are %v, and the log is %q", packs, f.git("log"))
		}
	})
}

func TestAStoreThatGitRepackedStaysUsable(t *testing.T) {
	f := newFixture(t)
	first, second := noise(1, 5000), append(noise(1, 5000), "a delta"...)
	old, commit := f.snapshot(false, first), f.snapshot(false, first, second)
	f.git("gc", "--quiet")
	f.reopen()
	f.must(f.collect(t.Context(), []Hash{commit}, nil, true))
	f.expect(commit, first, second)
	if f.fsck(); strings.Contains(f.git("for-each-ref"), old.String()) {
		t.Error("a packed ref outlived its commit")
	}
}

func TestCollect(t *testing.T) {
	bothWays(t, func(f *fixture, packed bool) {
		shared, pinned, garbage := noise(1, 9000), noise(2, 100), noise(3, 100)
		dead, live := f.snapshot(packed, shared, pinned, garbage), f.snapshot(packed, shared)
		for _, thorough := range []bool{false, true, true} {
			f.must(f.collect(f.Context(), []Hash{live}, []Hash{Sum(Blob, pinned)}, thorough))
			f.expect(live, shared)
			f.fsck()
			// A routine collection leaves a pack with little garbage alone.
			if f.Kept(dead) || !f.has(pinned) || f.has(garbage) != (packed && !thorough) || len(f.files("objects/??/*")) > 0 {
				f.Fatalf("thorough %v: kept %v, pinned %v, garbage %v", thorough, f.Kept(dead), f.has(pinned), f.has(garbage))
			}
		}
		f.must(f.collect(f.Context(), nil, nil, true))
		if size, err := f.Size(); err != nil || size > 200 {
			f.Fatalf("an empty store takes %d bytes: %v", size, err)
		}
		f.fsck()
	})
}

func TestCollectJoinsSmallPacks(t *testing.T) {
	f := newFixture(t)
	var commits []Hash
	for i := range byte(manyPacks) {
		commits = append(commits, f.snapshot(true, noise(i, 100)))
	}
	f.must(f.collect(t.Context(), commits, nil, false))
	if _, packs, err := f.Clutter(); err != nil || packs != 1 {
		t.Fatalf("%d packs are left: %v", packs, err)
	}
	for i, commit := range commits {
		f.expect(commit, noise(byte(i), 100))
	}
}

func TestCollectSweepsWhatAKillLeft(t *testing.T) {
	f := newFixture(t)
	commit := f.snapshot(true, []byte("a"))
	for _, name := range []string{"incoming/1", "objects/pack/pack-1.pack"} {
		f.must(os.WriteFile(f.path(name), []byte("half"), 0o600))
	}
	aborted := f.NewBatch(packFrom)
	_, err := aborted.Add(Blob, []byte("b"))
	f.must(errors.Join(err, aborted.Abort(), f.collect(t.Context(), []Hash{commit}, nil, false)))
	if left := append(f.files("incoming/*"), f.files("objects/pack/*")...); len(left) != 2 || f.has([]byte("b")) {
		t.Fatalf("the store holds %v", left)
	}
}

func TestDamageIsReportedAndCollectsNothing(t *testing.T) {
	bothWays(t, func(f *fixture, packed bool) {
		data, other := noise(1, 5000), []byte("other")
		dead, commit := f.snapshot(packed, data, noise(2, 10)), f.snapshot(false, data, other)
		name := f.path(looseName(Sum(Blob, data)))
		if packed {
			name = f.files("objects/pack/*.pack")[0]
		}
		good, err := os.ReadFile(name)
		f.must(err)
		flipped := bytes.Clone(good)
		flipped[len(good)/2] ^= 1
		for _, bad := range [][]byte{flipped, good[:len(good)/2]} {
			f.must(os.WriteFile(name, bad, 0o600))
			f.reopen()
			_, _, err := f.Read(Sum(Blob, data))
			if !errors.Is(err, ErrDamaged) || fault.HintOf(err) == "" {
				f.Fatalf("reading gave %v", err)
			}
			if err := f.collect(f.Context(), []Hash{commit}, nil, true); !errors.Is(err, ErrDamaged) || !f.has(other) || f.Kept(dead) {
				f.Fatalf("collecting gave %v", err)
			}
		}
		f.must(os.WriteFile(name, good, 0o600))
		f.reopen()
		f.expect(commit, data, other)
	})
}

func TestAnObjectThatAPowerCutEmptiedIsWrittenAgain(t *testing.T) {
	f := newFixture(t)
	f.snapshot(false, []byte("a"))
	f.must(os.Truncate(f.path(looseName(Sum(Blob, []byte("a")))), 0))
	f.expect(f.snapshot(false, []byte("a")), []byte("a"))
}

func TestLockWaitsAndCanBeCancelled(t *testing.T) {
	f := newFixture(t)
	rival := At(f.dir)
	for _, s := range []*Store{f.Store, rival} {
		// A store takes its turn or sees the end first, at random.
		for range 10 {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			if err := s.Lock(ctx); !errors.Is(err, context.Canceled) {
				t.Fatalf("locking a locked store gave %v", err)
			}
		}
	}
	commit := f.snapshot(true, []byte("a"))
	f.must(errors.Join(f.Unlock(), rival.Lock(t.Context())))
	f.must(errors.Join(rival.collect(t.Context(), nil, nil, true), rival.Unlock(), f.Lock(t.Context())))
	if f.has([]byte("a")) || f.Kept(commit) {
		t.Error("the store remembers a pack that its rival removed")
	}
}

func TestParseHash(t *testing.T) {
	hash := Sum(Blob, nil)
	if hash.String() != "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391" || ParseHash(hash.String()) != hash || !ParseHash("e69d").IsZero() {
		t.Errorf("got %s and %s", hash, ParseHash("e69d"))
	}
}

func FuzzRead(f *testing.F) {
	f.Add(EncodeTree([]Entry{{"a", ModeFile, Sum(Blob, nil)}}))
	f.Add(Revision{Tree: Sum(Tree, nil)}.Encode(time.Unix(0, 0)))
	f.Add([]byte("blob 2000000000\x00"))
	store := newFixture(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		s := &fixture{t, store.Store}
		hash, err := s.NewBatch(1).Add(Tree, data)
		s.must(err)
		if entries, err := s.ReadTree(hash); err == nil && len(entries)*len(hash) > len(data) {
			t.Fatalf("%d entries came of %d bytes", len(entries), len(data))
		}
		if revision, err := s.ReadRevision(hash); err == nil && revision.Tree.IsZero() {
			t.Fatal("a commit has no tree")
		}
		packed, err := deflate(compressors, nil, data)
		s.must(errors.Join(err, s.WriteFile(looseName(Hash{1}), packed), os.Remove(s.path(looseName(hash)))))
		if _, _, err := s.Read(Hash{1}); !errors.Is(err, ErrDamaged) {
			t.Fatalf("an object under another's name gave %v", err)
		}
	})
}

func FuzzMend(f *testing.F) {
	f.Add([]byte("01234567890123456789\x00\x00\x00\x01x"))
	f.Add([]byte("01234567890123456789\xff\xff\xff\xff"))
	store := newFixture(f)
	f.Fuzz(func(t *testing.T, bundle []byte) {
		hashes, err := store.Mend(Hash{1}, bundle, time.Now().Add(time.Hour))
		if err == nil && len(hashes)*bundleHeader > len(bundle) {
			t.Fatalf("%d objects came of %d bytes", len(hashes), len(bundle))
		}
		for _, hash := range hashes {
			if kind, data, err := store.Read(hash); err == nil && Sum(kind, data) != hash {
				t.Fatalf("%s reads as another object", hash)
			}
		}
	})
}

func (s *Store) collect(ctx context.Context, commits, blobs []Hash, thorough bool) error {
	collection := s.NewCollection(thorough)
	for {
		if done, err := collection.Turn(ctx, Roots{Commits: commits, Blobs: blobs}); done || err != nil {
			return err
		}
	}
}
