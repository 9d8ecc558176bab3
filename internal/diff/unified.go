package diff

import (
	"fmt"
	"strconv"
	"strings"
)

// Stat counts the lines that a diff adds and removes.
type Stat struct{ Added, Removed int }

// Hunks returns the unified hunks that turn before into after, without a file header.
func Hunks(before, after string, context int) (string, Stat) {
	if before == after {
		return "", Stat{}
	}
	a, b := Lines(before), Lines(after)
	context = min(max(context, 0), len(a))
	var out strings.Builder
	var stat Stat
	for changes := Changes(a, b); len(changes) > 0; {
		n := 1
		for n < len(changes) && changes[n].OldStart-changes[n-1].OldEnd <= 2*context {
			n++
		}
		first, last := changes[0], changes[n-1]
		lead, trail := min(context, first.OldStart), min(context, len(a)-last.OldEnd)
		fmt.Fprintf(&out, "@@ -%s +%s @@\n",
			hunkRange(first.OldStart-lead, last.OldEnd+trail), hunkRange(first.NewStart-lead, last.NewEnd+trail))
		at := first.OldStart - lead
		for _, c := range changes[:n] {
			writeLines(&out, ' ', a[at:c.OldStart])
			writeLines(&out, '-', a[c.OldStart:c.OldEnd])
			writeLines(&out, '+', b[c.NewStart:c.NewEnd])
			stat.Removed += c.OldEnd - c.OldStart
			stat.Added += c.NewEnd - c.NewStart
			at = c.OldEnd
		}
		writeLines(&out, ' ', a[at:at+trail])
		changes = changes[n:]
	}
	return out.String(), stat
}

func hunkRange(start, end int) string {
	switch end - start {
	case 0:
		return strconv.Itoa(start) + ",0"
	case 1:
		return strconv.Itoa(end)
	}
	return strconv.Itoa(start+1) + "," + strconv.Itoa(end-start)
}

func writeLines(out *strings.Builder, prefix byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(prefix)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
