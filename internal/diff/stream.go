package diff

import (
	"iter"
	"strings"
)

// windowLines is how many lines of each side are compared at once. A line costs
// some 30 bytes however short it is, so this is what bounds memory.
const windowLines = 1 << 20

// Stream is Changes on the lines of two texts, in bounded memory. In texts of
// over a million lines, changes may touch, and need not be the fewest.
func Stream(before, after string) iter.Seq[Change] { return stream(before, after, windowLines) }

func stream(before, after string, window int) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		was, now := cursor{rest: before}, cursor{rest: after}
		oldLines, newLines := CountLines(before), CountLines(after)
		large := max(oldLines, newLines) > window
		if large {
			// Otherwise one insertion that is longer than the window would put all the rest out of step.
			tail := commonTail(before, after)
			was.rest, now.rest = before[:len(before)-tail], after[:len(after)-tail]
		}
		a, b := make([]string, 0, min(oldLines, window)), make([]string, 0, min(newLines, window))
		for was.rest != "" || now.rest != "" {
			if large {
				skipEqual(&was, &now)
			}
			var allOld, allNew bool
			a, allOld = was.peek(a[:0], window)
			b, allNew = now.peek(b[:0], window)
			x, y := len(a), len(b)
			for _, c := range Changes(a, b) {
				// What is found near a window's end may only be an effect of the cut.
				if (!allOld || !allNew) && max(c.OldStart, c.NewStart) > window/2 {
					x, y = c.OldStart, c.NewStart
					break
				}
				if !yield(Change{was.line + c.OldStart, was.line + c.OldEnd, now.line + c.NewStart, now.line + c.NewEnd}) {
					return
				}
			}
			if allOld && allNew {
				return
			}
			was.upTo(was.line + x)
			now.upTo(now.line + y)
		}
	}
}

// CountLines counts a last line too if it has no line feed.
func CountLines(text string) int {
	if text == "" {
		return 0
	}
	return 1 + strings.Count(text[:len(text)-1], "\n")
}

// commonTail returns the size of the whole lines that end both texts.
func commonTail(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	_, lines, _ := strings.Cut(a[len(a)-n:], "\n")
	return len(lines)
}

// skipEqual moves both cursors past the lines that they start with alike.
func skipEqual(a, b *cursor) {
	n := 0
	for n < min(len(a.rest), len(b.rest)) && a.rest[n] == b.rest[n] {
		n++
	}
	n = strings.LastIndexByte(a.rest[:n], '\n') + 1
	lines := strings.Count(a.rest[:n], "\n")
	*a, *b = cursor{a.rest[n:], a.line + lines}, cursor{b.rest[n:], b.line + lines}
}

// cursor goes through a text by line without splitting it.
type cursor struct {
	rest string
	line int // the index of the first line of rest
}

// upTo moves on to a line, or to the end, and returns what it passed.
func (c *cursor) upTo(line int) string {
	text := c.rest
	for ; c.line < line && c.rest != ""; c.line++ {
		_, c.rest, _ = strings.Cut(c.rest, "\n")
	}
	return text[:len(text)-len(c.rest)]
}

// peek appends up to n lines, and reports whether they are all that is left.
func (c *cursor) peek(lines []string, n int) (_ []string, all bool) {
	for line := range strings.Lines(c.rest) {
		if len(lines) == n {
			return lines, false
		}
		lines = append(lines, line)
	}
	return lines, true
}

// CommonEnds counts the equal bytes at the start of two texts, then at the end of the rest.
func CommonEnds(a, b string) (head, tail int) {
	const block = 256
	n := min(len(a), len(b))
	for head+block <= n && a[head:head+block] == b[head:head+block] {
		head += block
	}
	for head < n && a[head] == b[head] {
		head++
	}
	for head+tail+block <= n && a[len(a)-tail-block:len(a)-tail] == b[len(b)-tail-block:len(b)-tail] {
		tail += block
	}
	for head+tail < n && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
