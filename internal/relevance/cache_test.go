package relevance

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"go/build"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/gitcli"
)

// newCache fails the test if the cache logs anything.
func newCache(tb testing.TB, dir string) *Cache {
	var log bytes.Buffer
	cache := &Cache{Dir: dir, Log: slog.New(slog.NewTextHandler(&log, nil))}
	tb.Cleanup(func() {
		cache.Close()
		if log.Len() > 0 {
			tb.Error(log.String())
		}
	})
	return cache
}

// cachedProject is large enough to be saved.
type cachedProject struct {
	*project
	cacheDir string
}

func newCachedProject(t *testing.T, files ...string) cachedProject {
	p := cachedProject{newProject(t, files...), filepath.Join(t.TempDir(), "index")}
	for i := range saveFromFiles {
		p.write(fmt.Sprintf("src/part%d.py", i), fmt.Sprintf("def retry_step%d(): pass\n", i))
	}
	return p
}

// files has a view in which only the named files are racy, as if the others were written long ago.
func (p cachedProject) files(racy ...string) Files {
	files := filesAt(p, p.dir, p.git)
	for name, file := range files.View.All() {
		file.Racy = slices.Contains(racy, name)
	}
	return files
}

// restart indexes as a new process would, checks that the cache made no difference, and returns the files that were read.
func (p cachedProject) restart(files Files) (read []string) {
	p.Helper()
	want, err := new(Index).refresh(p.Context(), files, p.git)
	if err != nil {
		p.Fatal(err)
	}
	var mu sync.Mutex
	isSecret := files.Secret
	files.Secret = func(name string, head []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		read = append(read, name)
		return isSecret(name, head)
	}
	x := Index{Cache: newCache(p, p.cacheDir)}
	defer x.Cache.Close()
	got, err := x.refresh(p.Context(), files, p.git)
	if err != nil || !reflect.DeepEqual(got.docs, want.docs) || !reflect.DeepEqual(got.history, want.history) {
		p.Fatalf("the index is not as it is without a cache: %v", err)
	}
	slices.Sort(read)
	return read
}

func (p cachedProject) wantRead(files Files, want ...string) {
	p.Helper()
	if got := p.restart(files); !slices.Equal(got, want) {
		p.Errorf("read %q, want %q", got, want)
	}
}

func TestARestartReadsOnlyWhatMayHaveChanged(t *testing.T) {
	p := newCachedProject(t, "a.go", "func Old() {}\n", "racy.go", "func R() {}\n", "examples/b_test.go", "func TestB() {}\n", "empty", "", "logo.png", "\x00\x00\x00\x00")
	p.restart(p.files("racy.go"))
	p.wantRead(p.files(), "racy.go")
	p.wantRead(p.files("a.go"), "a.go", "racy.go")
	p.write("a.go", "func Newer() {}\n", "added.go", "func Added() {}\n")
	p.wantRead(p.files(), "a.go", "added.go", "racy.go")

	files := p.files()
	files.View.File("src/part1.py").Stat.Ctime++
	files.View.File("src/part2.py").Stat.Inode++
	p.wantRead(files, "a.go", "added.go", "racy.go", "src/part1.py", "src/part2.py")

	files.Within = "src"
	if read := p.restart(files); len(read) != saveFromFiles {
		t.Errorf("a subfolder, whose paths give other terms, read %d files", len(read))
	}
}

func TestNothingOfSecretFilesIsStored(t *testing.T) {
	p := newCachedProject(t, "hidden.txt", "swordfish\n", "shown/.env", "PASSWORD=swordfish\n")
	files := p.files()
	files.Secret = func(name string, _ []byte) bool { return name == "hidden.txt" }
	p.restart(files)
	p.wantRead(files, "hidden.txt", "shown/.env")
	whole := newCache(t, p.cacheDir).load(files.cacheName(), func(record []byte) bool {
		d, ok := decodeDocument(record)
		return ok && d.count(joined("swordfish")) == 0 && strings.HasPrefix(d.path, "src/")
	})
	if !whole {
		t.Error("the cache has a secret file")
	}
}

func TestACancelledCallStoresNoUnreadFile(t *testing.T) {
	p := newCachedProject(t)
	for i := range saveFromFiles {
		p.write(fmt.Sprintf("web/page%d.js", i), "function show() {}\n")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	files, x := p.files(), Index{Cache: newCache(t, p.cacheDir)}
	files.Secret = func(name string, _ []byte) bool {
		if name == "web/page50.js" {
			cancel()
		}
		return false
	}
	if _, err := x.refresh(ctx, files, p.git); err == nil {
		t.Fatal("the call was not cancelled")
	}
	x.Cache.Close()
	p.restart(p.files())
}

func TestABadCacheIsReplaced(t *testing.T) {
	p := newCachedProject(t)
	files := p.files()
	p.restart(files)
	name := filepath.Join(p.cacheDir, files.cacheName())
	good, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(good)
	flipped[len(good)-6] ^= 1
	otherBuild := slices.Clone(good[:len(good)-4])
	otherBuild[4] ^= 1
	for what, bad := range map[string][]byte{"empty": nil, "cut off": good[:len(good)/2], "damaged": flipped, "of another build": withChecksum(otherBuild)} {
		if err := os.WriteFile(name, bad, 0o600); err != nil {
			t.Fatal(err)
		}
		if read := p.restart(files); len(read) != saveFromFiles {
			t.Errorf("with a cache that is %s, %d files were read", what, len(read))
		}
		p.wantRead(files)
	}
	if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
		t.Errorf("the cache is not private: %v, %v", info, err)
	}
}

func TestACacheThatCannotBeWrittenIsReported(t *testing.T) {
	p := newCachedProject(t, "file", "")
	var log bytes.Buffer
	p.index.Cache = &Cache{Dir: filepath.Join(p.dir, "file", "index"), Log: slog.New(slog.NewTextHandler(&log, nil))}
	answer, err := p.index.Find(t.Context(), p.files(), p.git, Query{Goal: "retry", Budget: 1000})
	p.index.Cache.Close()
	if err != nil || len(answer.Files) == 0 || !strings.Contains(log.String(), "cannot update") {
		t.Errorf("got %v, %v, and logged %q", answer, err, log.String())
	}
}

func TestServersShareTheCache(t *testing.T) {
	p := newCachedProject(t)
	files := p.files()
	var wg sync.WaitGroup
	for range 4 {
		x := &Index{Cache: newCache(t, p.cacheDir)}
		wg.Go(func() {
			defer x.Cache.Close()
			if _, err := x.refresh(t.Context(), files, p.git); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	p.wantRead(files)
}

func TestStoredDocumentsFollowTheLimitOnTerms(t *testing.T) {
	p := newCachedProject(t, "long.txt", "one two three four five six seven eight nine ten eleven twelve\n")
	files, cache := p.files(), newCache(t, p.cacheDir)
	unread := func() (docs []*document) {
		for name, file := range files.View.All() {
			docs = append(docs, &document{path: name, stat: file.Stat})
		}
		return docs
	}
	c := &corpus{docs: unread()}
	readAll(t.Context(), files, c.docs, 10)
	c.noteRead(cache, files, c.docs)
	cache.Close()
	for maxTerms, want := range map[int]int{9: 1, 10: 0, 11: 1} {
		if rest := cache.restore(files, unread(), maxTerms); len(rest) != want {
			t.Errorf("with a limit of %d, %d files are to be read", maxTerms, len(rest))
		}
	}
}

func TestHistoryIsStored(t *testing.T) {
	p := newCachedProject(t)
	p.commit("Start")
	p.commit("Retry "+strings.Repeat("again ", saveLogFrom/6), "a.py", "one")
	source := p.dir
	p.commit("Add b", "b.py", "two")
	p.commit("Retry "+strings.Repeat("later ", saveLogFrom/6), "c.py", "three")
	p.dir = t.TempDir()
	p.run("clone", "-q", "--no-local", "--depth=2", source, ".")
	commitsWithoutGit := func() int {
		cache := newCache(t, p.cacheDir)
		defer cache.Close()
		broken := gitcli.Git{Environ: append(slices.Clone(p.git.Environ), "GIT_CONFIG_COUNT=bad")}
		return len((*history)(nil).refreshed(t.Context(), broken, p.dir, cache).commits)
	}
	for _, step := range []struct {
		change  func()
		commits int
	}{{func() {}, 1}, {func() { p.run("fetch", "-q", "--unshallow") }, 3}, {func() { p.commit("Add d", "d.py", "four") }, 4}} {
		step.change()
		before := commitsWithoutGit()
		p.restart(p.files())
		if after := commitsWithoutGit(); before != 0 || after != step.commits {
			t.Errorf("the cache had %d commits and then %d, want none and then %d", before, after, step.commits)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	cache := newCache(t, t.TempDir())
	for _, file := range []struct {
		name string
		size int64
		age  time.Duration
	}{
		{".new-1", 1, time.Minute}, {".new-2", 1, 2 * abandonedAfter}, {"expired.cache", 1, keepCacheFor + time.Hour}, {"notes", 1, 2 * keepCacheFor},
		{"new.cache", maxCacheBytes / 2, time.Hour}, {"older.cache", maxCacheBytes / 2, 2 * time.Hour}, {"small.cache", 1, 3 * time.Hour},
	} {
		name := filepath.Join(cache.Dir, file.name)
		if err := errors.Join(os.WriteFile(name, nil, 0o600), os.Truncate(name, file.size), os.Chtimes(name, time.Time{}, time.Now().Add(-file.age))); err != nil {
			t.Fatal(err)
		}
	}
	cache.Close()
	if left, _ := fs.Glob(os.DirFS(cache.Dir), "*"); !slices.Equal(left, []string{".new-1", "new.cache", "notes", "small.cache"}) {
		t.Errorf("left %q", left)
	}
}

func withChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data))
}

func FuzzCache(f *testing.F) {
	record := (&document{path: "a.go", terms: []term{1, 1 << 31}, counts: []counts{4, 5}}).encode(nil)
	f.Add(append(binary.BigEndian.AppendUint32(nil, uint32(len(record))), record...), uint(0))
	f.Add([]byte("\xff\xff\xff\xff"), uint(40))
	f.Fuzz(func(t *testing.T, records []byte, at uint) {
		read := func(file []byte) bool {
			return readRecords(bytes.NewReader(file), int64(len(file)), func(record []byte) bool {
				d, ok := decodeDocument(record)
				again, _ := decodeDocument(d.encode(nil))
				if ok && (!reflect.DeepEqual(d, again) || d.kind.String() != again.kind.String() || d.count(term(at)) != again.count(term(at))) {
					t.Errorf("%+v came back as %+v", d, again)
				}
				return ok
			})
		}
		file := withChecksum(slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(thisBuild()))), thisBuild(), records))
		if !read(file) {
			return
		}
		at %= uint(len(file))
		if read(file[:at]) {
			t.Error("a cache that was cut off was taken")
		}
		file[at]++
		if read(file) {
			t.Error("a damaged cache was taken")
		}
	})
}

func BenchmarkRestart(b *testing.B) {
	files, cache := filesAt(b, filepath.Join(build.Default.GOROOT, "src"), userGit()), newCache(b, b.TempDir())
	find := func() {
		if _, err := (&Index{Cache: cache}).Find(b.Context(), files, userGit(), Query{Goal: "idle connections leak", Budget: 32000}); err != nil {
			b.Fatal(err)
		}
	}
	find()
	cache.Close()
	for b.Loop() {
		find()
	}
}
