package search

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkGrep searches a copy of Go's source, or of the folder in SEARCH_BENCH_TREE,
// by turns with ripgrep, and reports the ratio of their times. Each search compiles
// its pattern and refreshes the view; nothing is remembered about a pattern.
func BenchmarkGrep(b *testing.B) {
	f := newFixture(b)
	source := os.Getenv("SEARCH_BENCH_TREE")
	if source == "" {
		f.environ = append(f.environ, "GOTOOLCHAIN=local")
		source = filepath.Join(strings.TrimSpace(f.command("go", "env", "GOROOT")), "src")
	}
	f.must(os.CopyFS(f.root, os.DirFS(source)))
	f.place(".")
	for _, c := range []struct {
		name, pattern string
		first         bool
	}{
		{"first/literal", "ErrShortWrite", true},
		{"first/regexp", `(?i)short\s*write`, true},
		{"warm/literal", "ErrShortWrite", false},
		{"warm/absent", "NoSuchIdentifier", false},
		{"warm/short", "Gopher", false},
		{"warm/phrase", "should not happen in practice", false},
		{"warm/regexp", `(?i)short\s*write`, false},
		{"warm/regexp-common-parts", `(?i)func\s+new\w+reader\(`, false},
		{"warm/regexp-gap", `(?i)deadline.*exceeded`, false},
		{"warm/alternatives", `(?i)\b(levenshtein|fibonacci|mandelbrot)\b`, false},
		{"warm/common-word", "return", false},
		{"warm/no-literal", `\b[A-Z]{12}\d{4}\b`, false},
		{"warm/one-byte-literal", `\d{4}-\d{2}-\d{5}`, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			f.TB = b
			search := func() {
				q := f.query(c.pattern)
				q.Limit = 100
				f.grep(".", q)
			}
			f.grep(".", f.query("no file holds this text"))
			f.index.background.done.Wait()
			var ours, theirs time.Duration
			for b.Loop() {
				if c.first {
					f.index = new(Index)
				}
				start := time.Now()
				search()
				ours += time.Since(start)
				b.StopTimer()
				f.index.background.done.Wait()
				start = time.Now()
				f.command("rg", "--no-config", "--hidden", "-n", c.pattern, ".")
				theirs += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(ours)/float64(theirs), "x-ripgrep")
			b.ReportMetric(float64(f.index.used.Load())/1e6, "index-MB")
		})
	}
	f.TB = b
}
