package tools

import (
	"fmt"
	"strings"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/workspace"
)

type writeArgs struct {
	Path    string `arg:"path,required" alias:"file_path file filename target_file"`
	Content string `arg:"content,required" alias:"contents text file_text"`
	IfMatch string `arg:"ifMatch" doc:"Fail unless the file still has this hash"`
}

func (a writeArgs) summary() string { return a.Path }

func writeTool() tool {
	return tool{
		name: "write", title: "Write a file", effect: writes, core: true, modes: editingModes(), card: changeCard,
		description: "Create a file and its folders, or replace all of one, keeping its encoding and line endings.{{if .edit}} For a part, use edit.{{end}}",
		handler:     handle(write),
	}
}

func write(r *request, args writeArgs) (reply, error) {
	var drafted *workspace.Draft
	var file *workspace.File
	var existed bool
	step, err := r.ws.Change(r.ctx, r.actor(), func(draft *workspace.Draft) (err error) {
		drafted = draft
		if file, err = draft.File(args.Path); err != nil {
			return err
		}
		if err := file.Match(args.IfMatch); err != nil {
			return err
		}
		content := []byte(args.Content)
		existed = file.Exists()
		if existed {
			doc, err := textfile.Decode(file.Data())
			if fault.CodeOf(err) == fault.BinaryFile {
				return fault.New(fault.BinaryFile, "%s is a binary file, which text would destroy", snip.Quoted(file.Path)).
					Hint("Choose another path, or delete the file first.")
			}
			if err == nil {
				content, err = doc.Rewrite(args.Content)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", snip.Quoted(file.Path), err)
			}
		}
		return file.Replace(content, strings.TrimSpace(args.IfMatch) != "")
	})
	if err != nil {
		return reply{}, err
	}
	view := changeView{Verb: "Created", Size: count(diff.CountLines(args.Content), "line")}
	if existed {
		view.Verb = "Overwrote"
	}
	answer := reply{step: step, named: true, notes: drafted.Notes(), card: view, facts: map[string]any{"hash": file.Hash()}}
	answer.head = fmt.Sprintf("%s %s: %s.", view.Verb, snip.Quoted(file.Path), view.Size)
	if step.Checkpoint == "" {
		answer.head = "No change: " + snip.Quoted(file.Path) + " already has that content."
	}
	r.pointAtInstructions(&answer, file.Name)
	return answer, nil
}
