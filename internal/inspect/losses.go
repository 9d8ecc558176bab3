package inspect

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/snip"
)

// losses says how many lines an overwrite took, and which of them the model had not seen.
func (r Revision) losses(c *change) string {
	if len(r.Overwritten) == 0 || bytes.Equal(r.Overwritten, r.After.Data) {
		return ""
	}
	if !bytes.Equal(r.Overwritten, r.Before.Data) {
		old, isText := plain(r.Overwritten)
		if !isText {
			return ""
		}
		c = newChange(c.path, old, c.after)
	}
	var added, removed int
	var unread Lines
	for _, h := range c.hunks {
		added += h.NewEnd - h.NewStart
		removed += h.OldEnd - h.OldStart
		unread = append(unread, r.Read.missing(lineRange{h.OldStart, h.OldEnd})...)
	}
	if removed == 0 {
		return ""
	}
	name, had := snip.Quoted(c.path), lines(diff.CountLines(c.before))
	note := fmt.Sprintf("%s had %s, of which %d changed (+%d -%d).", name, had, removed, added, removed)
	if removed > added {
		note = fmt.Sprintf("%s had %s, so %s went (+%d -%d).", name, had, lines(removed-added), added, removed)
	}
	// A file that was not read at all may have been seen through a command, so only a shorter one is suspect.
	if len(unread) == 0 || len(r.Read) == 0 && removed <= added {
		return note
	}
	return note + "\nWarning: this dropped " + describe(merged(unread)) + " never read. The undo point has the old text."
}

// describe is as in "12 lines (3-12, 20-21) that were".
func describe(set Lines) string {
	total := 0
	ranges := make([]string, len(set))
	for i, r := range set {
		total += r.end - r.start
		ranges[i] = strconv.Itoa(r.start + 1)
		if r.end > r.start+1 {
			ranges[i] += "-" + strconv.Itoa(r.end)
		}
	}
	if total == 1 {
		return "line " + ranges[0] + ", which was"
	}
	return fmt.Sprintf("%d lines (%s) that were", total, snip.List(ranges, 5))
}

func lines(n int) string {
	if n == 1 {
		return "1 line"
	}
	return strconv.Itoa(n) + " lines"
}
