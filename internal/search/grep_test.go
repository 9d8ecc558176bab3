package search

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/policy"
)

// expect searches twice, since the second search has signatures.
func (f *fixture) expect(name, pattern string, want ...string) (result Result) {
	f.Helper()
	p := f.place(name)
	for range 2 {
		result = f.grepIn(p, f.query(pattern))
		if !slices.Equal(lines(result), want) {
			f.Fatalf("%s in %s gave %q, not %q", pattern, name, lines(result), want)
		}
	}
	return result
}

func TestEncodings(t *testing.T) {
	f := newFixture(t)
	f.write("be", "\xfe\xff\x00o\x00l\x00\xe9", "binary", "ol\n\x00", "bom", "\uFEFFol\r\n", "empty", "",
		"late", "old\n"+strings.Repeat("x\n", bufferSize)+"ol\x00\nol\n", "latin", "ol\xe9\n", "le", "\xff\xfe\n\x00o\x00l\x00")
	f.expect(".", "^ol", "be:1:olé", "bom:1:ol", "late:1:old", "latin:1:olé", "le:2:ol")
	if _, err := f.index.Grep(t.Context(), f.place("binary"), f.query("ol")); fault.CodeOf(err) != fault.BinaryFile {
		t.Errorf("a binary file by name gave %v", err)
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	f, d := newFixture(t), dice{rand.New(rand.NewPCG(5, 6))}
	for i := range 80 {
		f.write(fmt.Sprintf("%d/%d", i%2, i), d.text(d.IntN(20), "\n", d.word))
	}
	for _, c := range []struct{ limit, bytes, context int }{{1, 1 << 20, 0}, {7, 1 << 20, 2}, {1000, 300, 0}, {1000, 2000, 1}} {
		q := f.query("foo")
		want := lines(f.grep(".", q))
		q.Limit, q.MaxBytes, q.Context = c.limit, c.bytes, c.context
		var got []string
		for more := true; more; {
			page, size := f.grep(".", q), 0
			for i, file := range page.Files {
				for _, line := range file.Lines {
					size += len(line.Text) + len("99:\n")
				}
				page.Files[i].Lines = slices.DeleteFunc(file.Lines, func(line Line) bool { return !line.Match })
			}
			if page.Matches == 0 || page.Matches > c.limit || size > c.bytes || page.Skipped != q.Offset {
				t.Fatalf("%+v: %d matches in %d bytes after %d", c, page.Matches, size, page.Skipped)
			}
			got, q.Offset, more = append(got, lines(page)...), q.Offset+page.Matches, page.More
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: the pages hold %d lines, and the whole %d", c, len(got), len(want))
		}
	}
}

func TestAFullPageStopsTheSearch(t *testing.T) {
	f := newFixture(t)
	for i := range 2 * maxWorkers * groupFiles {
		f.write(fmt.Sprintf("%04d", i), "word\nword\nword\n")
	}
	q := f.query("word")
	q.Limit = 2
	result, read := f.grep(".", q), 0
	for i := range f.index.top.groups {
		read += signedOf(&f.index.top.groups[i]).count()
	}
	if !result.More || read > maxWorkers {
		t.Errorf("%d files were read; more: %v", read, result.More)
	}
}

func TestLongLinesAndLargeFiles(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("é", maxLine)
	f.write("large", "start\n"+strings.Repeat(strings.Repeat("-", 1023)+"\n", 33<<10)+"needle\n",
		"long", "a"+long+"needle"+long[:1000]+"z\r\n"+long[:maxLine]+"\nneedle", "wide", long[:5000]+"needle"+long[:5000])
	for pattern, want := range map[string][]string{
		"needle": {"large:33794", "long:1", "long:3", "wide:1"}, `z$`: {"long:1"}, `^start|^needleé`: {"large:1"},
	} {
		result := f.grep(".", f.query(pattern))
		if got := places(result); !slices.Equal(got, want) {
			t.Errorf("%s gave %q", pattern, got)
		}
		for _, line := range lines(result) {
			if len(line) > lineWidth+20 || !utf8.ValidString(line) || pattern == "needle" && !strings.Contains(line, pattern) {
				t.Errorf("%s shows as %.400q", pattern, line)
			}
		}
	}
}

func TestTextsFarApartInALongLine(t *testing.T) {
	f := newFixture(t)
	f.write("bundle", "first"+strings.Repeat("-", 100_000)+"second\n")
	p := f.place(".")
	for range 2 {
		if got := places(f.grepIn(p, f.query("first.*second"))); !slices.Equal(got, []string{"bundle:1"}) {
			t.Errorf("found %q", got)
		}
	}
}

func FuzzClipLine(f *testing.F) {
	f.Add([]byte(strings.Repeat("\xe9", 400)), 200)
	f.Add([]byte(strings.Repeat("😀", 100)+"\r\n"), 401)
	f.Fuzz(func(t *testing.T, line []byte, at int) {
		if got := clipLine(line, int(uint(at)%uint(len(line)+1))); !utf8.ValidString(got) || len(got) > lineWidth+2*len(ellipsis) {
			t.Errorf("%d bytes: %q", len(got), got)
		}
	})
}

func TestIgnoredPlacesAreSearchedByName(t *testing.T) {
	portable.NeedsSymlinks(t)
	f := newFixture(t)
	f.command("git", "init", "-q")
	f.write(".gitignore", "ignored/\n*.log\nout/*\n", "a.log", "hit", "ignored/tracked", "hit", "ignored/sub/b.log", "hit", "out/c", "hit",
		"ignored/.git/d", "hit", "ignored/state/e", "hit", "src/f.log", "hit", "src/g", "hit")
	f.must(os.Symlink("../src", f.path("ignored/link")))
	f.command("git", "add", "-f", "ignored/tracked")
	f.expect(".", "hit", "ignored/tracked:1:hit", "src/g:1:hit")
	f.expect("src", "hit", "src/g:1:hit")
	f.expect("a.log", "hit", "a.log:1:hit")
	f.expect("out", "hit", "out/c:1:hit")
	f.expect("ignored/sub", "hit", "ignored/sub/b.log:1:hit")
	f.expect("ignored", "hit", "ignored/tracked:1:hit", "ignored/sub/b.log:1:hit")
}

func TestSecrets(t *testing.T) {
	f := newFixture(t)
	f.write(".env", "TOKEN=hunter2\n", "id_rsa", "hunter2\n", "notes", "-----BEGIN PRIVATE KEY-----\nhunter2\n")
	for _, pattern := range []string{"hunter2", "absent"} {
		if result := f.expect(".", pattern); !slices.Equal(result.Withheld, []string{"id_rsa", "notes"}) {
			t.Errorf("%s: withheld %q", pattern, result.Withheld)
		}
	}
	if result := f.expect(".", `TOKEN=\*`, ".env:1:TOKEN=***"); !result.Files[0].Masked {
		t.Error("the env file is not marked as masked")
	}

	secrecy := f.secrecy
	f.secrecy = func(string, []byte) policy.Secrecy { return policy.NotSecret }
	f.expect(".", "hunter2", ".env:1:TOKEN=hunter2", "id_rsa:1:hunter2", "notes:2:hunter2")
	f.secrecy = secrecy
	for _, pattern := range []string{"hunter2", "absent"} {
		if result := f.expect(".", pattern); !slices.Equal(result.Withheld, []string{"id_rsa", "notes"}) {
			t.Errorf("%s in files that became secret: withheld %q", pattern, result.Withheld)
		}
	}
	f.expect(".", `TOKEN=\*`, ".env:1:TOKEN=***")
}

func TestAFileThatBecomesSecretHasNoSignature(t *testing.T) {
	f := newFixture(t)
	f.write(".env", "TOKEN=hunter2\n", "id_rsa", "hunter2\n")
	p, tracked := f.place("."), f.query("hunter2")
	tracked.Secrecy = func(string, []byte) policy.Secrecy { return policy.NotSecret }
	f.grepIn(p, tracked)
	// A count of the matches before the page would tell whether a guess is right.
	guess := f.query("hunter2")
	guess.Offset = 5
	if result := f.grepIn(p, guess); result.Skipped != 0 || !slices.Equal(result.Withheld, []string{"id_rsa"}) {
		t.Errorf("%d matches were skipped, and %q withheld", result.Skipped, result.Withheld)
	}
}

func TestOddFoldsGetPastSignatures(t *testing.T) {
	f := newFixture(t)
	f.write("a", "all the ta\u017F\u212As\n")
	f.expect(".", "(?i)the tasks", "a:1:all the ta\u017F\u212As")
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	if os.Getuid() <= 0 {
		t.Skip("permissions do not hold here")
	}
	f := newFixture(t)
	f.write("closed", "hit", "open", "hit")
	f.must(os.Chmod(f.path("closed"), 0))
	if result := f.expect(".", "hit", "open:1:hit"); !slices.Equal(result.Unreadable, []string{"closed"}) {
		t.Errorf("unreadable: %q", result.Unreadable)
	}
}

func TestCancellationStopsTheWork(t *testing.T) {
	f := newFixture(t)
	for i := range 100 {
		f.write(fmt.Sprint(i), "text")
	}
	ctx, cancel := context.WithCancel(t.Context())
	var read sync.Map
	q := f.query("text")
	q.Secrecy = func(name string, _ []byte) policy.Secrecy {
		read.Store(name, true)
		cancel()
		return policy.NotSecret
	}
	_, err := f.index.Grep(ctx, f.place("."), q)
	count := 0
	read.Range(func(_, _ any) bool { count++; return true })
	if !errors.Is(err, context.Canceled) || count > maxWorkers {
		t.Errorf("%v after %d files", err, count)
	}
	if got := f.grep(".", f.query("text")).Matches; got != 100 {
		t.Errorf("the next search found %d", got)
	}
}
