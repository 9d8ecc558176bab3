//go:build unix

package shell

import (
	"io"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// BenchmarkTrue reports Start, Wait and Read as a multiple of the bare shell, by medians.
func BenchmarkTrue(b *testing.B) {
	f := newFixture(b)
	f.run(Spec{Command: "true"})
	compare(b, f, "true")
}

// BenchmarkOutput compares 500 MB through the runner with reading and dropping it.
func BenchmarkOutput(b *testing.B) {
	f := newFixture(b)
	f.run(Spec{Command: "true"})
	compare(b, f, "yes 'a line of a build log' | head -c 500000000")
}

func compare(b *testing.B, f *fixture, command string) {
	var bare, ours []time.Duration
	for b.Loop() {
		start := time.Now()
		cmd := exec.Command(f.env.shell, "-c", command)
		if cmd.Env = f.env.variables; command != "true" {
			cmd.Stdout = io.Discard
		}
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
		middle := time.Now()
		f.run(Spec{Command: command, SpillDir: f.home})
		bare, ours = append(bare, middle.Sub(start)), append(ours, time.Since(middle))
	}
	slices.Sort(bare)
	slices.Sort(ours)
	b.ReportMetric(float64(ours[len(ours)/2]), "ns/op")
	b.ReportMetric(float64(ours[len(ours)/2])/float64(bare[len(bare)/2]), "x-bare")
}
