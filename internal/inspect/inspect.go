// Package inspect looks at what a model is about to write for the mistakes that models make.
// It speaks only of what the change brought, and never touches the disk.
package inspect

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/syntax"
	"github.com/agentic/agentic/internal/textfile"
)

// Version is a file under its slash path.
type Version struct {
	Path string
	Data []byte
}

// Revision is what one step does to one file.
type Revision struct {
	// Before has another path than After if the file is moved, and is zero if the file is new.
	Before, After Version
	// Overwritten is what the path held, if After does not build on it.
	Overwritten []byte
	// Read is the lines of Overwritten that the model was shown.
	Read Lines
}

// Notes returns what the model should be told of the revision, the gravest first.
func (r Revision) Notes() []string {
	after, isText := plain(r.After.Data)
	name := snip.Quoted(r.After.Path)
	if !isText {
		if bytes.Equal(r.Before.Data, r.After.Data) {
			return nil
		}
		return []string{name + " counts as binary because of a NUL character, so it cannot be read or edited as text."}
	}
	before, _ := plain(r.Before.Data)
	c := newChange(r.After.Path, before, after)
	notes := []string{r.losses(c), r.unparsed(before, after)}
	for _, find := range []func(*change) *mistake{placeholder, lineNumbers, pastedOutput, pastedDiff, fence, doubledEscapes, controlCharacter, otherIndentation} {
		if m := find(c); m != nil {
			notes = append(notes, fmt.Sprintf("Warning: %s line %d %s", name, m.line+1, m.what))
		}
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func (r Revision) unparsed(before, after string) string {
	if r.Before.Path == r.After.Path && before == after {
		return ""
	}
	found := syntax.Broke(syntax.File{Path: r.Before.Path, Text: before}, syntax.File{Path: r.After.Path, Text: after})
	if found == nil {
		return ""
	}
	verb := "no longer parses"
	if strings.TrimSpace(before) == "" || r.Before.Path != r.After.Path {
		verb = "does not parse"
	}
	return fmt.Sprintf("Syntax error: %s %s, at line %d: %s", snip.Quoted(r.After.Path), verb, found.Line, snip.Line(found.Message, 200))
}

// plain returns a file's text with LF for each line ending, or false for a binary.
func plain(data []byte) (string, bool) {
	text, ok := textfile.Plain(data)
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n"), ok
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), ok
}

// mistake is the rest of a sentence that begins with a file's name and a line, which counts from 0.
type mistake struct {
	line int
	what string
}

// quote shows a line in a note.
func quote(line string) string { return "`" + snip.Line(line, 100) + "`" }

// change is two texts and their differences. Lines count from 0.
type change struct {
	path          string
	language      lang.Language
	before, after string
	hunks         []hunk
}

type hunk struct {
	diff.Change
	added []string // without their endings
}

// loss is how many more lines the hunk removes than it adds.
func (h hunk) loss() int { return h.OldEnd - h.OldStart - (h.NewEnd - h.NewStart) }

// maxAdded bounds the memory of a change. What lies past it is not looked at.
const maxAdded = 100_000

func newChange(path, before, after string) *change {
	c := &change{path: path, language: lang.Of(path), before: before, after: after}
	rest, at, room := after, 0, maxAdded
	for d := range changes(before, after) {
		h := hunk{Change: d}
		for ; at < d.NewEnd && room > 0; at++ {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			if at >= d.NewStart {
				h.added = append(h.added, line)
				room--
			}
		}
		c.hunks = append(c.hunks, h)
	}
	return c
}

// changes compares only the lines between those that both texts begin and end with, which an edit makes few.
func changes(before, after string) iter.Seq[diff.Change] {
	before, after = terminated(before), terminated(after)
	head, tail := diff.CommonEnds(before, after)
	head = strings.LastIndexByte(after[:head], '\n') + 1
	_, common, _ := strings.Cut(after[len(after)-tail:], "\n")
	skipped := strings.Count(after[:head], "\n")
	return func(yield func(diff.Change) bool) {
		for d := range diff.Stream(before[head:len(before)-len(common)], after[head:len(after)-len(common)]) {
			if !yield(diff.Change{OldStart: d.OldStart + skipped, OldEnd: d.OldEnd + skipped, NewStart: d.NewStart + skipped, NewEnd: d.NewEnd + skipped}) {
				return
			}
		}
	}
}

// terminated keeps a missing final newline from counting as a change of the last line.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// firstAdded returns the first added line of which judge has something to say.
func (c *change) firstAdded(judge func(h hunk, line string) string) *mistake {
	for _, h := range c.hunks {
		for i, line := range h.added {
			if what := judge(h, line); what != "" {
				return &mistake{h.NewStart + i, what}
			}
		}
	}
	return nil
}
