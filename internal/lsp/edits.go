package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/textfile"
)

// Edits are what a server wants changed. The files are edited first, and then moved.
type Edits struct {
	Files []FileEdit
	Moves []Move
}

// add takes the splices of one file in a row.
func (e *Edits) add(path string, text *Text, splice textfile.Splice) {
	if len(e.Files) == 0 || e.Files[len(e.Files)-1].Path != path {
		e.Files = append(e.Files, FileEdit{Path: path, Text: text})
	}
	last := &e.Files[len(e.Files)-1]
	last.Splices = append(last.Splices, splice)
}

// FileEdit is the changes to one file. They hold only while it has Text.
type FileEdit struct {
	Path    string
	Text    *Text
	Splices []textfile.Splice
}

// Lines returns the numbers, from 1, of the lines in which the changes start.
func (e FileEdit) Lines() (numbers []int) {
	for _, splice := range e.Splices {
		numbers = append(numbers, e.Text.lineAt(splice.Start)+1)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// LineAfter returns the number that an unchanged line has after the changes.
func (e FileEdit) LineAfter(number int) int {
	after := number
	for _, splice := range e.Splices {
		if e.Text.lineAt(splice.Start)+1 < number {
			after += strings.Count(splice.Text, "\n") - strings.Count(e.Text.Source[splice.Start:splice.End], "\n")
		}
	}
	return after
}

// Move is that of a file or a folder.
type Move struct{ From, To string }

// Destination returns where a path is after the move.
func (m Move) Destination(path string) string { return Move{m.To, m.From}.origin(path) }

// origin returns where a path was before the move.
func (m Move) origin(path string) string {
	if below, ok := paths.Relative(m.To, path); ok {
		return filepath.Join(m.From, below)
	}
	return path
}

type textEdit struct {
	Range   span
	NewText string
}

type workspaceEdit struct {
	Changes         map[string][]textEdit
	DocumentChanges []struct {
		Kind, OldURI, NewURI string
		TextDocument         struct{ URI string }
		Edits                []textEdit
	}
}

// Rename returns the edits that give a symbol another name. mentions are the files that hold its present one.
func (c *Client) Rename(ctx context.Context, symbol Location, newName string, mentions []string) (*Edits, error) {
	if err := c.prepare(ctx, symbol, mentions); err != nil {
		return nil, err
	}
	rename := func(at Location) (*Edits, error) {
		params := at.params()
		params["newName"] = newName
		return c.askForEdits(ctx, "textDocument/rename", params, nil)
	}
	edits, err := rename(symbol)
	if err != nil {
		return nil, err
	}
	if doc := c.open[symbol.Path]; doc != nil {
		c.renamed = renaming{from: doc.text.wordAt(symbol.Position), to: newName}
	}
	covered := func(path string) bool {
		return slices.ContainsFunc(edits.Files, func(f FileEdit) bool { return f.Path == path })
	}
	extend := func(more *Edits, err error) error {
		if err == nil {
			edits.Files = append(edits.Files, slices.DeleteFunc(more.Files, func(f FileEdit) bool { return covered(f.Path) })...)
		}
		return err
	}
	// A server that renames a module's file expects to be asked for the edits that its move needs.
	for _, move := range edits.Moves {
		if !c.capabilities.Workspace.FileOperations.WillRename {
			break
		}
		if err := extend(c.WillMove(ctx, move, nil)); err != nil {
			return nil, err
		}
	}
	err = c.eachMissed(ctx, symbol, mentions, covered, func(use Location, word string) error {
		if c.server.spec.skipsFiles {
			text := c.open[use.Path].text
			start, _ := text.offset(use.Position) // it was found in that text
			edits.add(use.Path, text, textfile.Splice{Start: start, End: start + len(word), Text: newName})
			return nil
		}
		return extend(rename(use))
	})
	slices.SortFunc(edits.Files, func(a, b FileEdit) int { return strings.Compare(a.Path, b.Path) })
	return edits, err
}

// WillMove returns the edits to imports that a move needs. related are the files that move, and those that may import them.
func (c *Client) WillMove(ctx context.Context, move Move, related []string) (*Edits, error) {
	if !c.capabilities.Workspace.FileOperations.WillRename {
		return nil, fault.New(fault.Unsupported, "%s does not mend imports", c.server.Name())
	}
	if err := c.Load(ctx, related); err != nil {
		return nil, err
	}
	params := object{"files": []object{{"oldUri": toURI(move.From), "newUri": toURI(move.To)}}}
	return c.askForEdits(ctx, "workspace/willRenameFiles", params, []Move{move})
}

// askForEdits asks until every file in the answer was open, so that the text behind each position is known.
func (c *Client) askForEdits(ctx context.Context, method string, params object, coming []Move) (*Edits, error) {
	for {
		var answer workspaceEdit
		if err := c.ask(ctx, method, params, &answer); err != nil {
			return nil, err
		}
		byPath, moves, err := c.flatten(answer, coming)
		if err != nil {
			return nil, err
		}
		edits, wereOpen := &Edits{Moves: moves}, true
		for _, path := range slices.Sorted(maps.Keys(byPath)) {
			if !paths.Contains(c.project.Root, path) {
				return nil, fault.New(fault.OutsideRoot, "%s would also change %s, which is outside the workspace", c.server.Name(), path).
					Hint("Nothing was changed. Open a folder that holds both.")
			}
			// Servers read other files, such as a tsconfig.json, only from the disk.
			read := c.project.Read
			if c.server.spec.serves(path) {
				read, wereOpen = c.document, wereOpen && (c.open[path] != nil || c.server.spec.byBuilds)
			}
			text, err := read(ctx, path)
			if err != nil {
				return nil, err
			}
			// On disk, the first line may start with a byte order mark, which a server counts.
			if slices.ContainsFunc(byPath[path], func(e textEdit) bool { return e.Range.Start.Line == 0 }) && c.sendUnsent(path) {
				wereOpen = false
			}
			edits.Files = append(edits.Files, FileEdit{Path: path, Text: text})
		}
		if !wereOpen {
			continue
		}
		if err := c.checkUnchanged(ctx, edits); err != nil {
			return nil, err
		}
		return edits, c.addSplices(edits, byPath)
	}
}

// checkUnchanged fails if a file has changed since the server last heard of it. One that was read only
// after the answer would otherwise get positions that are meant for its older text.
func (c *Client) checkUnchanged(ctx context.Context, edits *Edits) error {
	view, err := c.project.View(ctx)
	if err != nil {
		return err
	}
	for _, edit := range edits.Files {
		name, _ := paths.Relative(c.project.Top, edit.Path)
		then, now := c.view.File(name), view.File(name)
		if then != nil && now != nil && then.Stat != now.Stat {
			shown, _ := paths.Relative(c.project.Root, edit.Path)
			return fault.New(fault.Stale, "%s changed while the server worked", shown).Hint("Nothing was changed. Try again.")
		}
	}
	return nil
}

// flatten lists the edits under the names that their files have now.
func (c *Client) flatten(answer workspaceEdit, coming []Move) (byPath map[string][]textEdit, moves []Move, err error) {
	byPath = map[string][]textEdit{}
	add := func(uri string, edits []textEdit) {
		path := fromURI(uri)
		for _, move := range slices.Backward(slices.Concat(coming, moves)) {
			path = move.origin(path)
		}
		if len(edits) > 0 {
			byPath[path] = append(byPath[path], edits...)
		}
	}
	if len(answer.DocumentChanges) == 0 {
		for uri, edits := range answer.Changes {
			add(uri, edits)
		}
	}
	for _, change := range answer.DocumentChanges {
		move := Move{fromURI(change.OldURI), fromURI(change.NewURI)}
		switch {
		case change.Kind == "":
			add(change.TextDocument.URI, change.Edits)
		case change.Kind != "rename":
			return nil, nil, fault.New(fault.Unsupported, "%s would also %.10s a file", c.server.Name(), change.Kind).Hint("Nothing was changed. Make the change by hand.")
		case !slices.Contains(coming, move):
			moves = append(moves, move)
		}
	}
	return byPath, moves, nil
}

func (c *Client) addSplices(edits *Edits, byPath map[string][]textEdit) error {
	for i := range edits.Files {
		file := &edits.Files[i]
		seen := map[textEdit]bool{}
		for _, edit := range byPath[file.Path] {
			splice, ok := file.Text.splice(edit)
			if !ok {
				return fault.New(fault.Conflict, "%s named a place that %s does not have", c.server.Name(), filepath.Base(file.Path)).
					Hint("Nothing was changed. Try again.")
			}
			// A file that belongs to two of the server's projects gets each edit twice.
			if !seen[edit] && (splice.Start < splice.End || splice.Text != "") {
				file.Splices = append(file.Splices, splice)
			}
			seen[edit] = true
		}
	}
	edits.Files = slices.DeleteFunc(edits.Files, func(file FileEdit) bool { return len(file.Splices) == 0 })
	return nil
}

// splice narrows an edit to what it changes, and gives its new lines the file's own endings.
func (t *Text) splice(edit textEdit) (textfile.Splice, bool) {
	start, startOK := t.offset(edit.Range.Start)
	end, endOK := t.offset(edit.Range.End)
	if !startOK || !endOK || end < start {
		return textfile.Splice{}, false
	}
	text := strings.ReplaceAll(strings.ReplaceAll(edit.NewText, "\r\n", "\n"), "\n", t.ending(t.lineAt(start)))
	for start < end && text != "" {
		_, size := utf8.DecodeRuneInString(text)
		if !strings.HasPrefix(t.Source[start:end], text[:size]) {
			break
		}
		start, text = start+size, text[size:]
	}
	for start < end && text != "" {
		_, size := utf8.DecodeLastRuneInString(text)
		if !strings.HasSuffix(t.Source[start:end], text[len(text)-size:]) {
			break
		}
		end, text = end-size, text[:len(text)-size]
	}
	return textfile.Splice{Start: start, End: end, Text: text}, true
}
