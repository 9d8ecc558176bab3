package tools

import (
	"fmt"
	"strings"

	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/workspace"
)

const (
	maxQuoted     = 40 // instruction files
	maxNested     = 50 // of nested files, and of rules
	maxListSize   = 4000
	maxSkillBytes = 8000
	maxSkills     = 300
)

// brief returns an opening's instructions and lists, which with the lines before and after them fit a result.
// Like the functions that it calls, it adds the same to the view.
func (v *workspaceView) brief(o *workspace.Opening, before, after string) string {
	quoted := o.Instructions[:min(len(o.Instructions), maxQuoted)]
	lists := v.listUnquoted(o.Instructions[len(quoted):]) + v.listNested(o.Nested) + v.listRules(o.Rules) + v.listSkills(o) + after
	return v.quoteInstructions(quoted, maxBody-len(before)-len(lists), maxBodyLines-diff.CountLines(before)-diff.CountLines(lists)) + lists
}

// What stands around the text of one file: tags, a blank line and the mark of a cut, besides their paths.
const (
	bytesAroundFile = 150
	linesAroundFile = 4
)

func (v *workspaceView) quoteInstructions(files []workspace.Instruction, size, lines int) string {
	texts := make([]string, len(files))
	for i, file := range files {
		texts[i] = file.Text
		size -= bytesAroundFile + 2*len(file.Path) + len(file.ImportedBy)
	}
	var out strings.Builder
	for i, share := range textShares(texts, size, lines-linesAroundFile*len(files)) {
		file := files[i]
		kept := cutLines(file.Text, share)
		fmt.Fprintf(&out, "\n<instructions path=%q", file.Path)
		if file.ImportedBy != "" {
			fmt.Fprintf(&out, " importedBy=%q", file.ImportedBy)
		}
		out.WriteString(">\n")
		start := out.Len()
		out.WriteString(strings.TrimRight(kept, " \t\n") + "\n")
		if len(kept) < len(file.Text) {
			fmt.Fprintf(&out, "[Cut here: %d more bytes. Read the rest of %s, from startLine %d, before you work.]\n",
				len(file.Text)-len(kept), snip.Quoted(file.Path), file.HeaderLines+strings.Count(kept, "\n")+1)
		}
		text := out.String()
		v.Instructions = append(v.Instructions, fileSection{Path: file.Path, span: spanAfter(text[:start], text[start:])})
		out.WriteString("</instructions>\n")
	}
	return out.String()
}

func (v *workspaceView) listUnquoted(files []workspace.Instruction) string {
	return v.listFiles("More instructions, for which there is no room here (read them before you work)", len(files),
		func(i int) string { return snip.Quoted(files[i].Path) },
		func(i int) string { return "from " + snip.Quoted(files[i].Path) + " on" })
}

func (v *workspaceView) listNested(files []string) string {
	return v.listFiles("availableAgentsFiles (read one before you work under its folder)", len(files),
		func(i int) string { return snip.Quoted(files[i]) },
		func(int) string { return "but a result names each when you reach its folder" })
}

func (v *workspaceView) listRules(rules []workspace.Rule) string {
	return v.listFiles("Rules for some files or tasks (read one before you work on what it names)", len(rules),
		func(i int) string { return ruleLine(rules[i]) },
		func(i int) string {
			return "from " + snip.Quoted(rules[i].Path) + " on, but a result names each when you reach its files"
		})
}

// ruleLine is as in ".cursor/rules/react.mdc: for *.tsx in web (Components)".
func ruleLine(rule workspace.Rule) string {
	what, about := oneLine(strings.Join(rule.Globs, ", "), 200), oneLine(rule.Description, 150)
	switch {
	case what != "" && about != "":
		about = " (" + about + ")"
	case about != "":
		what, about = fmt.Sprintf("%q", about), ""
	case what == "":
		what = "everything"
	}
	if rule.Folder != "." {
		what += " in " + snip.Quoted(rule.Folder)
	}
	return snip.Quoted(rule.Path) + ": for " + what + about
}

// listFiles lists as many files as fit. rest says how to come by those from an index on.
func (v *workspaceView) listFiles(title string, total int, line, rest func(i int) string) string {
	if total == 0 {
		return ""
	}
	text := "\n" + title + ":\n"
	for i := range total {
		if i == maxNested || len(text) > maxListSize {
			v.Nested = append(v.Nested, snip.More(total-i))
			return text + fmt.Sprintf("[%d more are not listed, %s.]\n", total-i, rest(i))
		}
		v.Nested = append(v.Nested, line(i))
		text += "- " + line(i) + "\n"
	}
	return text
}

func (v *workspaceView) listSkills(o *workspace.Opening) string {
	var out strings.Builder
	if len(o.Skills) > 0 {
		out.WriteString("\nSkills (read the SKILL.md before you follow one):\n")
		// Descriptions shrink first, so that as many skills as can be are named.
		needs, budget := make([]int, len(o.Skills)), maxSkillBytes
		for i, skill := range o.Skills {
			needs[i], budget = len(skill.Description), budget-len(skill.Name)-len(skill.Path)
		}
		for i, share := range shares(needs, budget) {
			skill := o.Skills[i]
			if out.Len() > 2*maxSkillBytes || i == maxSkills {
				fmt.Fprintf(&out, "[%d more are not listed, from %s on.]\n", len(o.Skills)-i, snip.Quoted(skill.Path))
				v.Skills = append(v.Skills, skillView{About: snip.More(len(o.Skills) - i)})
				break
			}
			about := snip.Marked(skill.Description, max(share, 80))
			v.Skills = append(v.Skills, skillView{skill.Name, about})
			fmt.Fprintf(&out, "- %s: %s (%s)\n", skill.Name, about, snip.Quoted(skill.Path))
		}
	}
	for i, skipped := range o.Skipped {
		if i == 0 {
			out.WriteString("\nSkipped skills:\n")
		} else if i == maxListed {
			fmt.Fprintf(&out, "[%d more are not listed.]\n", len(o.Skipped)-i)
			v.Skipped = append(v.Skipped, snip.More(len(o.Skipped)-i))
			break
		}
		line := snip.Quoted(skipped.Path) + ": " + oneLine(skipped.Reason, 200)
		v.Skipped = append(v.Skipped, line)
		out.WriteString("- " + line + "\n")
	}
	return out.String()
}

// pointAtInstructions names the unread instruction files that apply to paths, relative to the top.
func (r *request) pointAtInstructions(answer *reply, paths ...string) {
	var unread []string
	for _, name := range paths {
		if name != "" && !r.readsOnly() {
			unread = append(unread, r.ws.Unread(name)...)
		}
	}
	if len(unread) > 0 {
		answer.note("Instructions apply here that you have not read: %s", list(unread))
	}
}
