package tools

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/workspace"
)

type editArgs struct {
	Path    string     `arg:"path,required" alias:"file_path file filename target_file"`
	Edits   []editItem `arg:"edits,required,inline"`
	IfMatch string     `arg:"ifMatch" doc:"Fail unless the file still has this hash"`
}

type editItem struct {
	OldText    string `arg:"oldText,required" alias:"old_string old_str old search"`
	NewText    string `arg:"newText,required" alias:"new_string new_str new replace"`
	ReplaceAll bool   `arg:"replaceAll" alias:"all"`
}

func (a editArgs) summary() string { return a.Path }

func editTool() tool {
	return tool{
		name: "edit", title: "Edit a file", effect: writes, core: true, modes: editingModes(), card: changeCard,
		description: "Replace literal text in a file. Each oldText must occur once in the original, unless replaceAll is set. " +
			"All edits apply, or none. Encoding and line endings are kept.",
		handler: handle(edit),
	}
}

func editDryRunTool() tool {
	return tool{
		name: "edit_dry_run", title: "Preview an edit", effect: reads, modes: assistantModes(),
		description: "Check replacements and show their diff, without writing.",
		handler:     handle(editDryRun),
	}
}

// draftedEdit is an edit that is not written yet.
type draftedEdit struct {
	draft  *workspace.Draft
	file   *workspace.File
	before []byte
	textfile.Edited
}

func (r *request) draftEdit(draft *workspace.Draft, args editArgs) (e draftedEdit, err error) {
	if len(args.Edits) == 0 {
		return e, fault.New(fault.InvalidArgument, "edits is empty").Hint("Give at least one {oldText, newText}.")
	}
	e.draft = draft
	if e.file, err = draft.File(args.Path); err != nil {
		return e, err
	}
	if !e.file.Exists() {
		err := r.ws.Missing(r.ctx, e.file.Name)
		return e, fault.New(fault.NotFound, "%w", err).Hint("%s", fault.HintOf(err)+r.say("{{if .write}} To create it, use write.{{end}}"))
	}
	// Whether a text or a hash matches would let a caller that only reads try out values.
	if e.file.IsMasked() && r.readsOnly() {
		return e, fault.New(fault.SecretFile, "%s holds secrets, so this token cannot preview a change to it", snip.Quoted(e.file.Path)).
			Hint("Read it to see its names.")
	}
	if err := e.file.Match(args.IfMatch); err != nil {
		return e, err
	}
	edits := make([]textfile.Edit, len(args.Edits))
	var quoted []string
	for i, one := range args.Edits {
		quoted = append(quoted, one.OldText)
		edits[i] = textfile.Edit{Old: one.OldText, New: one.NewText, All: one.ReplaceAll}
	}
	e.file.Quote(strings.Join(quoted, "\n"))
	e.before = e.file.Data()
	doc, err := textfile.Decode(e.before)
	if err == nil {
		e.Edited, err = doc.Edit(edits)
	}
	if err != nil {
		return e, fmt.Errorf("%s: %w", snip.Quoted(e.file.Path), err)
	}
	return e, e.file.Set(e.Raw)
}

const shortDiff = 4000

func (r *request) editReply(e draftedEdit, verb string, size int) reply {
	answer := reply{named: true, notes: append(e.draft.Notes(), e.Notes...), facts: map[string]any{}}
	r.pointAtInstructions(&answer, e.file.Name)
	if bytes.Equal(e.before, e.Raw) {
		answer.head = "No change: " + snip.Quoted(e.file.Path) + " already reads that way."
		return answer
	}
	before, _ := textfile.Plain(e.before)
	after, _ := textfile.Plain(e.Raw)
	hunks, stat := diff.Hunks(before, after, 2)
	shownBefore, shownAfter := e.file.Shown(e.before), e.file.Shown(e.Raw)
	if !bytes.Equal(shownBefore, e.before) || !bytes.Equal(shownAfter, e.Raw) {
		hunks, _ = diff.Hunks(string(shownBefore), string(shownAfter), 2)
	}
	answer.head = fmt.Sprintf("%s %s: %s, +%d -%d.", verb, snip.Quoted(e.file.Path), count(e.Replacements, "replacement"), stat.Added, stat.Removed)
	answer.card = changeView{Verb: verb, Added: stat.Added, Removed: stat.Removed}
	answer.body = abridge(hunks, size)
	return answer
}

// abridge makes hunks short enough to glance at.
func abridge(hunks string, size int) string {
	var out strings.Builder
	shown := 0
	for line := range strings.Lines(hunks) {
		shown++
		if out.Len() > size || shown > maxBodyLines {
			fmt.Fprintf(&out, "[The diff goes on for %s.]", count(strings.Count(hunks, "\n"), "more line"))
			break
		}
		out.WriteString(snip.Marked(strings.TrimRight(line, "\r\n"), 400) + "\n")
		hunks = hunks[len(line):]
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func edit(r *request, args editArgs) (reply, error) {
	var e draftedEdit
	step, err := r.ws.Change(r.ctx, r.actor(), func(draft *workspace.Draft) (err error) {
		e, err = r.draftEdit(draft, args)
		return err
	})
	if err != nil {
		return reply{}, err
	}
	answer := r.editReply(e, "Edited", shortDiff)
	answer.step, answer.facts["hash"] = step, e.file.Hash()
	return answer, nil
}

func editDryRun(r *request, args editArgs) (reply, error) {
	var e draftedEdit
	err := r.ws.Preview(func(draft *workspace.Draft) (err error) {
		e, err = r.draftEdit(draft, args)
		return err
	})
	if err != nil {
		return reply{}, err
	}
	answer := r.editReply(e, "Would edit", maxBody/2)
	answer.head += " Nothing was written."
	return answer, nil
}
