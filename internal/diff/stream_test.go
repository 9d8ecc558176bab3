package diff

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestStreamRebuildsWithAnyWindow(t *testing.T) {
	r := seeded(9)
	for range 3000 {
		distinct := 1 + r.IntN(30)
		a := randomLines(r, r.IntN(60), distinct)
		b, _ := mutate(r, a, 1+r.IntN(8), distinct)
		before, after := strings.Join(a, "")+"end"[:r.IntN(2)], strings.Join(b, "")+"end"[:r.IntN(2)]
		a, b = Lines(before), Lines(after)
		var rebuilt []string
		at := 0
		for c := range stream(before, after, 1+r.IntN(20)) {
			if rebuilt = append(rebuilt, a[at:c.OldStart]...); len(rebuilt) != c.NewStart {
				t.Fatalf("%v is misplaced between %q and %q", c, before, after)
			}
			rebuilt, at = append(rebuilt, b[c.NewStart:c.NewEnd]...), c.OldEnd
		}
		if !slices.Equal(append(rebuilt, a[at:]...), b) {
			t.Fatalf("the changes do not turn %q into %q", before, after)
		}
	}
}

func TestWindowsKeepInStep(t *testing.T) {
	var a []string
	for i := range 2000 {
		a = append(a, fmt.Sprintln(i))
	}
	scattered, _ := mutate(seeded(3), a, 20, 1000)
	for _, b := range [][]string{scattered, slices.Concat(a[:100], a[1500:]), slices.Insert(slices.Clone(a), 100, scattered[500:1500]...)} {
		before, after := strings.Join(a, ""), strings.Join(b, "")
		_, whole := Hunks(before, after, 3)
		if _, got := hunksOf(before, after, stream(before, after, 64), 3); got != whole {
			t.Errorf("windows give %v, and the whole text %v", got, whole)
		}
	}
}

func TestShortLinesCostNoMoreMemory(t *testing.T) {
	middle := strings.Repeat("\n", 16*windowLines)
	before, after := "a"+middle+"b\n", "c"+middle+"d\n"
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	_, stat := Hunks(before, after, 3)
	runtime.ReadMemStats(&end)
	if used := end.TotalAlloc - start.TotalAlloc; stat != (Stat{2, 2}) || used > 8*uint64(len(middle)) {
		t.Errorf("%v, with %d bytes", stat, used)
	}
	if merged, conflicts := Merge(before, after, "a"+middle); merged != after || len(conflicts) != 1 {
		t.Errorf("a merge past the limit gave %d conflicts", len(conflicts))
	}
}
