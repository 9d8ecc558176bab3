package diff

import (
	"slices"
	"strings"
)

// maxAgreeing bounds the look ahead for regions that are one change.
const maxAgreeing = 64

// maxMergeLines bounds the memory of a merge. Past it, the whole text is one conflict.
const maxMergeLines = 2_000_000

// Conflict is a region that both sides changed, each in its own way. Lines count
// from 1 and ends are inclusive, so a side without lines has End = Start-1.
type Conflict struct {
	OursStart, OursEnd, TheirsStart, TheirsEnd int
	Ours, Theirs                               string
}

// Merge applies to base what ours and theirs each changed. As in Git, changes that
// overlap or touch conflict unless they agree. Where they conflict, the text has ours.
func Merge(base, ours, theirs string) (string, []Conflict) {
	return merge(base, ours, theirs, func(ours, _ []string) []string { return ours })
}

// MergeMarked is Merge, but where the sides conflict the text has both, between Git's markers with these labels.
func MergeMarked(base, ours, theirs, oursLabel, theirsLabel string) (string, []Conflict) {
	ending := "\n"
	if 2*strings.Count(ours, "\r\n") > strings.Count(ours, "\n") {
		ending = "\r\n"
	}
	whole := func(lines []string) string {
		text := strings.Join(lines, "")
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += ending
		}
		return text
	}
	return merge(base, ours, theirs, func(ours, theirs []string) []string {
		head, tail := commonEnds(ours, theirs)
		region := []string{
			"<<<<<<< " + oursLabel + ending, whole(ours[head : len(ours)-tail]),
			"=======" + ending, whole(theirs[head : len(theirs)-tail]), ">>>>>>> " + theirsLabel + ending,
		}
		return slices.Concat(ours[:head], region, ours[len(ours)-tail:])
	})
}

// merge has settle choose the lines that stand for a conflict.
func merge(base, ours, theirs string, settle func(ours, theirs []string) []string) (string, []Conflict) {
	switch {
	case ours == theirs, theirs == base:
		return ours, nil
	case ours == base:
		return theirs, nil
	case max(CountLines(base), CountLines(ours), CountLines(theirs)) > maxMergeLines:
		return strings.Join(settle([]string{ours}, []string{theirs}), ""), []Conflict{{1, CountLines(ours), 1, CountLines(theirs), ours, theirs}}
	}
	m := merger{base: Lines(base), ours: Lines(ours), theirs: Lines(theirs)}
	var merged []string
	var conflicts []Conflict
	at := 0
	for regions := m.regions(); len(regions) > 0; {
		n := m.agreeing(regions)
		r := regions[0].through(regions[n-1])
		was, mine, other := r.base.of(m.base), r.ours.of(m.ours), r.theirs.of(m.theirs)
		if slices.Equal(mine, was) {
			mine = other
		} else if !slices.Equal(other, was) && !slices.Equal(other, mine) {
			conflicts = append(conflicts, newConflict(mine, other, r.ours.start, r.theirs.start))
			mine = settle(mine, other)
		}
		merged = append(append(merged, m.base[at:r.base.start]...), mine...)
		at, regions = r.base.end, regions[n:]
	}
	return strings.Join(append(merged, m.base[at:]...), ""), conflicts
}

type merger struct{ base, ours, theirs []string }

type span struct{ start, end int }

func (s span) of(lines []string) []string { return lines[s.start:s.end] }

// region is a stretch that at least one side changed, between lines that neither did.
type region struct{ base, ours, theirs span }

func (r region) through(last region) region {
	r.base.end, r.ours.end, r.theirs.end = last.base.end, last.ours.end, last.theirs.end
	return r
}

func (m merger) regions() []region {
	o, t := &branch{changes: Changes(m.base, m.ours)}, &branch{changes: Changes(m.base, m.theirs)}
	var regions []region
	var previous region
	for len(o.changes)+len(t.changes) > 0 {
		start := min(o.next(len(m.base)), t.next(len(m.base)))
		oStart, tStart, end := start+o.shift, start+t.shift, start
		for o.take(&end) || t.take(&end) {
			continue
		}
		r := region{span{start, end}, span{oStart, end + o.shift}, span{tStart, end + t.shift}}
		if n := len(regions) - 1; n >= 0 && (m.repeats(previous.base, r.base, m.ours, r.ours, previous.theirs.of(m.theirs)) ||
			m.repeats(previous.base, r.base, m.theirs, r.theirs, previous.ours.of(m.ours))) {
			regions[n] = regions[n].through(r)
		} else {
			regions = append(regions, r)
		}
		previous = r
	}
	return regions
}

// repeats reports whether one side's insertion or deletion (base to side[at]) could
// slide up to where the other side, turning above into other, seems to have made it
// too. Taken apart, the two would silently apply it twice.
func (m merger) repeats(above, base span, side []string, at span, other []string) bool {
	gap := base.start - above.end
	block, within, rest := at.of(side), other, above.of(m.base)
	if base.start == base.end && len(block) == 0 ||
		(Change{base.start, base.end, at.start, at.end}).slack(m.base, side, -1, gap) < gap {
		return false
	}
	if len(block) == 0 {
		block, within, rest = base.of(m.base), rest, within
	}
	surplus := map[string]int{}
	for _, line := range within {
		surplus[line]++
	}
	for _, line := range slices.Concat(rest, block) {
		surplus[line]--
	}
	return !slices.ContainsFunc(block, func(line string) bool { return surplus[line] < 0 })
}

// agreeing returns the fewest leading regions that together read the same on both
// sides, or 1. Among repeated lines, one change can be cut up differently for each.
func (m merger) agreeing(regions []region) int {
	o, t := regions[0].ours.start, regions[0].theirs.start
	for n, r := range regions[:min(len(regions), maxAgreeing)] {
		for ; o < r.ours.end && t < r.theirs.end; o, t = o+1, t+1 {
			if m.ours[o] != m.theirs[t] {
				return 1
			}
		}
		if o == r.ours.end && t == r.theirs.end {
			return n + 1
		}
	}
	return 1
}

// branch is one side of a merge, read from top to bottom.
type branch struct {
	changes []Change // those not yet taken
	shift   int      // lines gained by those taken
}

// next returns the base line where the next change starts, or otherwise.
func (b *branch) next(otherwise int) int {
	if len(b.changes) == 0 {
		return otherwise
	}
	return b.changes[0].OldStart
}

// take consumes the next change if it touches the region ending at *end, and extends that.
func (b *branch) take(end *int) bool {
	if b.next(*end+1) > *end {
		return false
	}
	c := b.changes[0]
	b.changes, b.shift, *end = b.changes[1:], c.NewEnd-c.OldEnd, max(*end, c.OldEnd)
	return true
}

// newConflict leaves out the lines at either end on which both sides agree.
func newConflict(ours, theirs []string, oursAt, theirsAt int) Conflict {
	head, tail := commonEnds(ours, theirs)
	return Conflict{
		OursStart: oursAt + head + 1, OursEnd: oursAt + len(ours) - tail,
		TheirsStart: theirsAt + head + 1, TheirsEnd: theirsAt + len(theirs) - tail,
		Ours:   strings.Join(ours[head:len(ours)-tail], ""),
		Theirs: strings.Join(theirs[head:len(theirs)-tail], ""),
	}
}
