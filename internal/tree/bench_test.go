package tree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkGoSource measures the view of a copy of Go's source tree, beside Git.
func BenchmarkGoSource(b *testing.B) {
	f := newFixture(b)
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	f.must(err)
	f.must(os.CopyFS(f.root, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))))
	f.initRepo(".")
	f.git(".", "-c", "core.compression=0", "add", "-A")
	tree := f.open(".")
	b.Logf("%d files, watching: %v", f.refresh(tree).Count, tree.Watching())

	// Only run is timed. Each round of change alters one file.
	measure := func(name string, change bool, run func()) {
		b.Run(name, func(b *testing.B) {
			var spent time.Duration
			for i := 0; b.Loop(); i++ {
				if change {
					f.write("net/http/server.go", strings.Repeat("x", 1+i%2))
				}
				start := time.Now()
				run()
				spent += time.Since(start)
			}
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "ns/op")
		})
	}
	measure("git add and write-tree", true, func() { f.git(".", "add", "-A"); f.git(".", "write-tree") })
	measure("first refresh and close", false, func() {
		first := New(f.root, f.options)
		f.refresh(first)
		f.must(first.Close())
	})
	measure("walk", false, func() { f.walk(tree) })
	measure("refresh unchanged", false, func() { f.refresh(tree) })
	measure("refresh one change", true, func() { f.refresh(tree) })
}
