package diff

import (
	"bytes"
	"fmt"
	"iter"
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
	return hunksOf(before, after, Stream(before, after), min(max(context, 0), len(before)))
}

func hunksOf(before, after string, changes iter.Seq[Change], context int) (string, Stat) {
	was, now := cursor{rest: before}, cursor{rest: after}
	var out strings.Builder
	var body bytes.Buffer
	var stat Stat
	var hunk Change // the lines in body
	finish := func() {
		writeLines(&body, ' ', was.upTo(hunk.OldEnd+context))
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", hunkRange(hunk.OldStart, was.line), hunkRange(hunk.NewStart, hunk.NewEnd+was.line-hunk.OldEnd))
		out.Write(body.Bytes())
		body.Reset()
	}
	for c := range changes {
		if body.Len() > 0 && c.OldStart-hunk.OldEnd > 2*context {
			finish()
		}
		if body.Len() == 0 {
			lead := min(context, c.OldStart)
			hunk.OldStart, hunk.NewStart = c.OldStart-lead, c.NewStart-lead
			was.upTo(hunk.OldStart)
		}
		writeLines(&body, ' ', was.upTo(c.OldStart))
		writeLines(&body, '-', was.upTo(c.OldEnd))
		now.upTo(c.NewStart)
		writeLines(&body, '+', now.upTo(c.NewEnd))
		hunk.OldEnd, hunk.NewEnd = c.OldEnd, c.NewEnd
		stat.Removed += c.OldEnd - c.OldStart
		stat.Added += c.NewEnd - c.NewStart
	}
	if body.Len() > 0 {
		finish()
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

func writeLines(out *bytes.Buffer, prefix byte, text string) {
	for line := range strings.Lines(text) {
		out.WriteByte(prefix)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
