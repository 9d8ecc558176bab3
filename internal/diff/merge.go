package diff

import (
	"slices"
	"strings"
)

// Conflict is a region that both sides changed, each in its own way. Lines count
// from 1 and ends are inclusive, so a side without lines has End = Start-1.
type Conflict struct {
	OursStart, OursEnd, TheirsStart, TheirsEnd int
	Ours, Theirs                               string
}

// Merge applies to base what ours and theirs each changed. As in Git, changes that
// overlap or touch conflict unless they agree. Where they conflict, the text has ours.
func Merge(base, ours, theirs string) (string, []Conflict) {
	switch {
	case ours == theirs, theirs == base:
		return ours, nil
	case ours == base:
		return theirs, nil
	}
	origin := Lines(base)
	o, t := newBranch(origin, ours), newBranch(origin, theirs)
	var merged []string
	var conflicts []Conflict
	at := 0
	for len(o.changes)+len(t.changes) > 0 {
		start := min(o.next(len(origin)), t.next(len(origin)))
		oStart, tStart := start+o.shift, start+t.shift
		end := start
		for o.take(&end) || t.take(&end) {
			continue
		}
		was, mine, other := origin[start:end], o.lines[oStart:end+o.shift], t.lines[tStart:end+t.shift]
		if slices.Equal(mine, was) {
			mine = other
		} else if !slices.Equal(other, was) && !slices.Equal(other, mine) {
			conflicts = append(conflicts, newConflict(mine, other, oStart, tStart))
		}
		merged = append(append(merged, origin[at:start]...), mine...)
		at = end
	}
	return strings.Join(append(merged, origin[at:]...), ""), conflicts
}

// branch is one side of a merge, read from top to bottom.
type branch struct {
	lines   []string
	changes []Change // those not yet taken
	shift   int      // lines gained by those taken
}

func newBranch(origin []string, text string) *branch {
	lines := Lines(text)
	return &branch{lines: lines, changes: Changes(origin, lines)}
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
