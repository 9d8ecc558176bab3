package tools

import (
	"strings"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/workspace"
)

type readManyArgs struct {
	Paths     []string   `arg:"paths" alias:"files file_paths" doc:"Whole files"`
	Items     []readItem `arg:"items,inline" doc:"Parts of files"`
	MaxTokens int        `arg:"maxTokens" doc:"Shared by all; default 12000"`
}

type readItem struct {
	Path      string `arg:"path,required" alias:"file_path file"`
	StartLine int    `arg:"startLine" alias:"start offset"`
	EndLine   int    `arg:"endLine,signed" alias:"end"`
}

func (a readManyArgs) all() []readItem {
	items := make([]readItem, len(a.Paths))
	for i, path := range a.Paths {
		items[i].Path = path
	}
	return append(items, a.Items...)
}

func (a readManyArgs) summary() string {
	var paths []string
	for _, item := range a.all() {
		paths = append(paths, item.Path)
	}
	return list(paths)
}

func readManyTool() tool {
	return tool{
		name: "read_many", title: "Read several files", effect: reads, core: true, modes: assistantModes(), card: fileCard,
		description: "Read several files or line ranges in one call, on a shared budget. One bad path does not fail the rest.",
		handler:     handle(readMany),
	}
}

const (
	maxItems = 100
	// minShare keeps a small budget from showing nothing of a file.
	minShare = 80
	// linesAroundItem are its heading, its footer or error, and a blank line.
	linesAroundItem = 4
)

func readMany(r *request, args readManyArgs) (reply, error) {
	items := args.all()
	if len(items) == 0 {
		return reply{}, fault.New(fault.InvalidArgument, "nothing to read").Hint("Give paths, items or both.")
	}
	if len(items) > maxItems {
		return reply{}, fault.New(fault.TooMany, "%d files were asked for, and the limit is %d", len(items), maxItems).Hint("Split them over several calls.")
	}
	budget := maxResult - 1000
	if args.MaxTokens > 0 {
		budget = min(budget, args.MaxTokens*bytesPerToken)
	}
	type part struct {
		excerpt
		seen *workspace.Content
		err  error
	}
	parts, texts, failed := make([]part, len(items)), make([]string, len(items)), 0
	for i, item := range items {
		p := &parts[i]
		p.excerpt, p.seen, p.err = r.readItem(item)
		if fault.CodeOf(p.err) == fault.Cancelled {
			return reply{}, p.err
		} else if p.err != nil {
			budget, failed = budget-len(item.Path)-len(explain(p.err)), failed+1
		} else {
			budget, texts[i] = budget-2*len(p.path)-80, p.Text
		}
	}
	var answer reply
	var sections, names []string
	view, line := fileView{Headings: true}, 0
	lineBudget := maxBodyLines - linesAroundItem*len(items)
	for i, share := range textShares(texts, budget, lineBudget) {
		p := &parts[i]
		var section fileSection
		var text string
		if p.err != nil {
			text = explain(p.err)
			section = fileSection{span: span{line + 1, diff.CountLines(text)}, Path: snip.Quoted(snip.Marked(items[i].Path, 200))}
		} else {
			least := min(minShare, len(snip.FirstLines(p.Text, lineBudget/len(items))))
			p.shorten(max(share, least))
			r.sawLines(p.seen, p.Page)
			r.saw(p.seen)
			if p.seen.Note != "" {
				answer.note("%s", p.seen.Note)
			}
			names = append(names, p.seen.Name)
			text, section = p.String(), p.section(line+1)
		}
		sections = append(sections, "==> "+section.Path+"\n"+text)
		view.Sections = append(view.Sections, section)
		line += diff.CountLines(text) + 2 // with its heading, and the blank line after it
	}
	answer.card = view
	answer.body = strings.Join(sections, "\n\n")
	if failed == len(items) {
		return answer, fault.New(fault.CodeOf(parts[0].err), "none of the files could be read").Hint("The reasons follow.")
	}
	r.pointAtInstructions(&answer, names...)
	return answer, nil
}

func (r *request) readItem(item readItem) (excerpt, *workspace.Content, error) {
	want, err := lineRange(item.StartLine, item.EndLine, 0)
	if err != nil {
		return excerpt{}, nil, err
	}
	content, err := r.action.Read(r.ctx, item.Path)
	if err != nil {
		return excerpt{}, nil, err
	}
	defer content.Close()
	if imageType(content) != "" {
		return excerpt{}, nil, fault.New(fault.BinaryFile, "%s is an image", snip.Quoted(content.Path)).Hint("Read it alone to see it.")
	}
	e, err := r.excerpt(content, want)
	return e, content, err
}
