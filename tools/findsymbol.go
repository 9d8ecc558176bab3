package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/app"
	"github.com/agentic/agentic/internal/lsp"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/words"
)

type findSymbolArgs struct {
	Name string `arg:"name,required" alias:"symbol symbol_name name_path query" doc:"Such as parse or Parser.next"`
	Path string `arg:"path" alias:"file_path file relative_path" doc:"A file or folder that declares or uses it"`
	Line int    `arg:"line" alias:"line_number" doc:"A line of that file with the name"`
	Show string `arg:"show" alias:"kind mode operation" enum:"definition references implementations" doc:"Default definition"`
}

func (a findSymbolArgs) summary() string { return a.Name }

func findSymbolTool() tool {
	return tool{
		name: "find_symbol", title: "Find a symbol", effect: reads, modes: assistantModes(),
		description: "Show a symbol's definition with its body, its references or its implementations. A language server tells it from others of that name.",
		handler:     handle(findSymbol),
	}
}

const (
	// The definitions of one result share definitionLines, and only the first shownBodies have theirs.
	definitionLines, shownBodies = 200, 5
	// References are shown with their text up to quotedUses, and beyond that by their numbers.
	quotedUses, maxUseFiles = 100, 200
)

func findSymbol(r *request, args findSymbolArgs) (answer reply, err error) {
	defer r.whileSlow("Waiting for the language server")()
	l := r.languages()
	found, err := l.LookUp(r.ctx, app.SymbolQuery{Name: args.Name, Path: args.Path, Line: args.Line})
	if err != nil {
		return answer, err
	}
	if args.Show != "references" && args.Show != "implementations" {
		return r.definitions(l, found)
	}
	uses, err := l.Uses(r.ctx, found, args.Show == "implementations")
	if err != nil {
		return answer, err
	}
	uses.Locations = slices.CompactFunc(uses.Locations, func(a, b lsp.Location) bool { return a.Path == b.Path && a.Line == b.Line })
	body, files := r.useLines(l, uses.Locations)
	answer = reply{body: body, facts: map[string]any{"matches": len(uses.Locations), "exact": uses.NoServer == nil}}
	size := count(len(uses.Locations), "line") + " in " + count(files, "file")
	switch {
	case uses.NoServer != nil && args.Show == "implementations":
		answer.head = fmt.Sprintf("Declarations that name %s: %s. From outlines, so they may not implement it: %s", found.Word(), size, reason(uses.NoServer))
	case uses.NoServer != nil:
		answer.head = fmt.Sprintf("The word %s: %s. From a search, so namesakes and comments count: %s", found.Word(), size, reason(uses.NoServer))
	case len(uses.Locations) == 0:
		answer.head = fmt.Sprintf("No %s of %s.", args.Show, found.Word())
	case args.Show == "implementations":
		answer.head = fmt.Sprintf("Implementations of %s: %s.", found.Word(), size)
	default:
		answer.head = fmt.Sprintf("References to %s, with its declaration: %s.", found.Word(), size)
	}
	return answer, nil
}

func (r *request) definitions(l *app.Languages, found app.Lookup) (reply, error) {
	if len(found.Symbols) == 0 {
		return reply{}, l.Missing(found)
	}
	answer := reply{facts: map[string]any{"matches": len(found.Symbols), "exact": found.NoServer == nil}}
	if len(found.Symbols) > 1 {
		answer.head = fmt.Sprintf("%d symbols are called %s.", len(found.Symbols), found.Word())
	}
	if found.NoServer != nil {
		answer.note("From outlines: %s", reason(found.NoServer))
	}
	var parts []string
	for _, s := range found.Symbols[:min(len(found.Symbols), 50)] {
		text, err := l.Read(r.ctx, s.Path)
		switch {
		case err != nil:
			parts = append(parts, fmt.Sprintf("%s:%d (not shown: it is outside the workspace, secret or too large)", l.Show(s.Path), s.Line+1))
		case len(found.Symbols) > shownBodies:
			parts = append(parts, l.Describe(r.ctx, s))
		default:
			parts = append(parts, definition(l, s.Path, text, s.Declaration, definitionLines/len(found.Symbols)))
		}
	}
	answer.body = strings.Join(parts, "\n") + snip.More(len(found.Symbols)-len(parts))
	return answer, nil
}

// definition is a declaration's lines, numbered as read does, with the comment above it.
func definition(l *app.Languages, path string, text *lsp.Text, d lsp.Declaration, most int) string {
	isComment := func(line string) bool {
		line = strings.TrimSpace(line) + " "
		return words.HasPrefix(line, "//", "/*", "* ", "*/", "# ")
	}
	first, last := d.First, min(d.Last, text.Lines()-1)
	for first > 0 && d.First-first < most/4 && isComment(text.Line(first-1)) {
		first--
	}
	lines := []string{l.Show(path) + ":" + lineSpan(first+1, last+1)}
	for i := first; i <= min(last, first+most-1); i++ {
		lines = append(lines, fmt.Sprintf("%d\t%s", i+1, snip.Marked(l.Hide(text.Line(i)), 300)))
	}
	if last >= first+most {
		lines = append(lines, fmt.Sprintf("[It goes on, from line %d to %d.]", first+most+1, last+1))
	}
	return strings.Join(lines, "\n")
}

// useLines groups locations by their file. A file that may not be shown has only their numbers.
func (r *request) useLines(l *app.Languages, locations []lsp.Location) (body string, files int) {
	var out []string
	for rest, quoted := locations, 0; len(rest) > 0; files++ {
		path, size := rest[0].Path, 1
		for size < len(rest) && rest[size].Path == path {
			size++
		}
		inFile := rest[:size]
		rest, quoted = rest[size:], quoted+size
		if files >= maxUseFiles {
			continue
		}
		var text *lsp.Text
		if quoted <= quotedUses {
			text, _ = l.Read(r.ctx, path) // without it, the numbers stand alone
		}
		var numbers, lines []string
		for _, at := range inFile {
			numbers = append(numbers, fmt.Sprint(at.Line+1))
			if text != nil {
				lines = append(lines, fmt.Sprintf("%d:%s", at.Line+1, snip.Line(l.Hide(text.Line(at.Line)), 160)))
			}
		}
		if text == nil {
			out = append(out, l.Show(path)+": "+snip.List(numbers, 30))
		} else {
			out = append(append(out, l.Show(path)), lines...)
		}
	}
	if files > maxUseFiles {
		out = append(out, "["+count(files-maxUseFiles, "more file")+"]")
	}
	return strings.Join(out, "\n"), files
}
