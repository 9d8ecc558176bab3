package tools

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/workspace"
)

type readArgs struct {
	Path      string `arg:"path,required" alias:"file_path file filename target_file"`
	StartLine int    `arg:"startLine" alias:"start" doc:"From 1"`
	EndLine   int    `arg:"endLine,signed" alias:"end" doc:"Inclusive"`
	Offset    int    `arg:"offset" doc:"The same as startLine"`
	Limit     int    `arg:"limit" doc:"Lines; at most 1900"`
	Outline   bool   `arg:"outline" doc:"Only declarations or headings, with their lines"`
}

func (a readArgs) summary() string { return a.Path }

func readTool() tool {
	return tool{
		name: "read", title: "Read a file", effect: reads, core: true, modes: allModes(), card: fileCard,
		description: "Read a file as numbered lines, view an image, or list a folder. Paths are relative to the workspace root.",
		handler:     handle(read),
	}
}

func read(r *request, args readArgs) (reply, error) {
	if args.StartLine == 0 {
		args.StartLine = args.Offset
	}
	want, err := lineRange(args.StartLine, args.EndLine, args.Limit)
	if err != nil {
		return reply{}, err
	}
	content, err := r.action.Read(r.ctx, args.Path)
	if err != nil {
		return reply{}, err
	}
	defer content.Close()
	var answer reply
	if kind := imageType(content); kind != "" {
		answer, err = readImage(content, kind)
	} else if args.Outline {
		if args.EndLine <= 0 && args.Limit == 0 {
			want.Count = 0
		}
		answer, err = r.outline(content, want)
		r.sawLines(content, textfile.Page{First: 1, Total: 1}) // an outline shows no line
	} else {
		var e excerpt
		if e, err = r.excerpt(content, want); err == nil {
			answer = e.reply("")
			r.sawLines(content, e.Page)
		}
	}
	if err != nil {
		return reply{}, err
	}
	r.saw(content)
	answer.notes = append(answer.notes, r.readNotes(content)...)
	if content.Hash != "" {
		answer.facts = map[string]any{"hash": content.Hash}
	}
	r.pointAtInstructions(&answer, content.Name)
	return answer, nil
}

// lineRange takes 0 for an absent argument, and a negative end for the last line.
func lineRange(start, end, limit int) (textfile.Range, error) {
	want := textfile.Range{Start: max(start, 1), Count: limit, MaxBytes: maxBody}
	switch {
	case end > 0 && end < want.Start:
		return want, fault.New(fault.InvalidArgument, "endLine %d is before startLine %d", end, want.Start).Hint("Both are line numbers, counted from 1.")
	case end > 0 && (limit == 0 || end-want.Start < limit):
		want.Count = end - want.Start + 1
	case limit == 0:
		want.Count = maxBodyLines
	}
	return want, nil
}

// excerpt is a page of a file's lines or of a folder's entries.
type excerpt struct {
	textfile.Page
	path, hash    string
	isDir, masked bool
}

func (r *request) excerpt(content *workspace.Content, want textfile.Range) (excerpt, error) {
	want.Count = min(want.Count, maxBodyLines)
	e := excerpt{path: snip.Quoted(content.Path), hash: content.Hash, isDir: content.IsDir, masked: content.Masked}
	if content.IsDir {
		e.Page = folderPage(content.Entries, want)
		return e, nil
	}
	var err error
	e.Page, err = textfile.ReadLines(r.ctx, content, content.Size, want)
	if fault.CodeOf(err) == fault.BinaryFile {
		return e, fault.New(fault.BinaryFile, "%s is a binary file of %d bytes", e.path, content.Size).
			Hint("It cannot be shown as text.%s", r.commandFor(content))
	} else if err != nil {
		return e, fmt.Errorf("%s: %w", e.path, err)
	}
	return e, nil
}

func folderPage(entries []fs.DirEntry, want textfile.Range) textfile.Page {
	page := textfile.Page{First: min(want.Start, len(entries)+1), Total: len(entries)}
	var out strings.Builder
	for page.Last = page.First - 1; page.Last < len(entries) && page.Last-page.First+1 < want.Count && out.Len() < want.MaxBytes; page.Last++ {
		entry := entries[page.Last]
		out.WriteString(snip.Quoted(entry.Name()))
		if entry.IsDir() {
			out.WriteByte('/')
		} else if entry.Type()&fs.ModeSymlink != 0 {
			out.WriteByte('@')
		}
		out.WriteByte('\n')
	}
	page.Text, page.More = out.String(), page.Last < len(entries)
	return page
}

// shorten drops lines from the end until the text is within size.
func (e *excerpt) shorten(size int) {
	if len(e.Text) <= size {
		return
	}
	e.Text = cutLines(e.Text, size)
	if !strings.HasSuffix(e.Text, "\n") {
		e.Text, e.Clipped = e.Text+"…\n", 1
	}
	last := e.First + strings.Count(e.Text, "\n") - 1
	e.More, e.Last = e.More || last < e.Last, last
}

// reply shows the excerpt alone, after a line of preface if there is one.
func (e excerpt) reply(preface string) reply {
	section := e.section(diff.CountLines(preface))
	section.Preface = preface
	return reply{body: joinLines(preface, e.String()), card: fileView{Sections: []fileSection{section}}}
}

// section describes the excerpt for a card, where it starts at that line of the body.
func (e excerpt) section(from int) fileSection {
	return fileSection{
		span: span{from, diff.CountLines(e.Text)}, Path: e.path, Numbered: !e.isDir, Remark: e.remark(),
		First: e.First, Last: e.Last, Total: e.Total, Folder: e.isDir,
	}
}

func (e excerpt) String() string {
	if e.hash == "" {
		return e.Text + "[" + e.remark() + "]"
	}
	return e.Text + "[" + e.remark() + "; hash " + e.hash + "]"
}

// remark says which part of the file this is, and what is unusual about it.
func (e excerpt) remark() string {
	unit := "lines"
	if e.isDir {
		unit = "entries"
	}
	facts := []string{fmt.Sprintf("%s %d-%d of %d", unit, e.First, e.Last, e.Total)}
	switch {
	case e.Total == 0:
		facts[0] = "empty"
	case e.Total < 0:
		facts[0] = fmt.Sprintf("lines %d-%d of a large file", e.First, e.Last)
	case e.Last < e.First:
		facts[0] = fmt.Sprintf("only %d %s", e.Total, unit)
	}
	if e.More {
		facts = append(facts, fmt.Sprintf("continue with startLine %d", e.Last+1))
	}
	if e.Clipped > 0 {
		facts = append(facts, "long lines are clipped, and read alone show more")
	}
	if strings.Contains(e.Encoding, "UTF-8") {
		facts = append(facts, e.Encoding+", which changes keep")
	} else if e.Encoding != "" {
		facts = append(facts, "not UTF-8 but "+e.Encoding+", which changes keep")
	}
	if e.masked {
		facts = append(facts, "a secret file, so its values are masked")
	}
	return e.path + ": " + strings.Join(facts, "; ")
}
