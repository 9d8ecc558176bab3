package workspace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/snip"
)

// Instruction is an instruction file that applies everywhere in the workspace.
type Instruction struct {
	Path string // relative to the root; for one of the person's own, absolute or under ~
	Text string
	// HeaderLines is how many lines of the file come before Text.
	HeaderLines int
	// ImportedBy is the Path of the file that brought it in, or "".
	ImportedBy string
}

// The bounds of one opening's imports, and of its notes on what was not loaded.
const (
	maxImports     = 100
	maxImportBytes = 8 << 20
	maxMentions    = 1000
	maxLoadNotes   = 8
)

// levels returns the folders from Top down to Root, relative to Top.
func (w *Workspace) levels() []string {
	levels := []string{"."}
	for dir := w.prefix; dir != "."; dir = path.Dir(dir) {
		levels = slices.Insert(levels, 1, dir)
	}
	return levels
}

// loader gathers the instructions that apply everywhere in a workspace, and each text only once.
type loader struct {
	*Workspace
	given []Instruction
	rules []Rule
	notes []string
	texts map[string]bool // of what is given, without the space around it
	// replaced are the texts that an override in the current folder stands in for. A link or a copy must not bring them back.
	replaced map[string]bool
	files    map[string]bool // the real paths of what is given or listed, and of its copies

	imports, importBytes int
}

// loadInstructions reads the person's own files and then those from Top down to Root, so the most general come first.
func (w *Workspace) loadInstructions() *loader {
	l := &loader{Workspace: w, texts: map[string]bool{}, replaced: map[string]bool{}, files: map[string]bool{}}
	for _, doc := range w.personalDocuments() {
		l.add(doc, "", 0)
	}
	levels := w.levels()
	scoped := make([][]document, len(levels))
	for i, dir := range levels {
		clear(l.replaced)
		for _, doc := range w.documentsOf(dir) {
			if doc.scope == nil {
				l.add(doc, "", 0)
			} else {
				scoped[i] = append(scoped[i], doc)
			}
		}
	}
	for i, dir := range levels {
		for _, doc := range distinct(scoped[i]) {
			if l.texts[strings.TrimSpace(doc.text)] {
				w.visited.Store(announcedFile(doc.real), true)
			} else {
				l.rules = append(l.rules, w.ruleOf(dir, doc))
			}
		}
		for _, doc := range scoped[i] {
			l.files[doc.real] = true
		}
	}
	return l
}

// add gives a document, and then what it imports. importer is the file that imported it, that many imports deep.
func (l *loader) add(doc document, importer string, depth int) {
	text, shown := strings.TrimSpace(doc.text), l.showDocument(doc)
	switch {
	case doc.err != nil:
		if !doc.replaced {
			l.note("%s was not loaded: %v.", snip.Quoted(shown), doc.err)
		}
		return
	case doc.replaced:
		l.replaced[text] = true
		return
	case l.files[doc.real] || l.replaced[text]:
		return
	}
	l.files[doc.real] = true
	l.visited.Store(announcedFile(doc.real), true)
	if !l.texts[text] {
		l.texts[text] = true
		l.given = append(l.given, Instruction{Path: shown, Text: doc.text, HeaderLines: doc.headerLines, ImportedBy: importer})
	}
	if doc.imports {
		l.addImports(doc, depth+1)
	}
}

func (l *loader) addImports(from document, depth int) {
	importer, found := l.showDocument(from), mentions(from.text)
	for _, mention := range found[:min(len(found), maxMentions)] {
		for _, doc := range l.readImport(from, mention) {
			switch {
			case doc.err != nil:
				l.note("@%s, in %s, was not loaded: %v.", showMention(mention), snip.Quoted(importer), doc.err)
			case depth > maxImportDepth:
				l.note("%s was not loaded, since imports go only %d deep. Read it before you work.", snip.Quoted(l.showDocument(doc)), maxImportDepth)
			case l.imports == maxImports || l.importBytes > maxImportBytes:
				l.note("The imports of %s from @%s on were not loaded: there are too many. Read them before you work.", snip.Quoted(importer), showMention(mention))
				return
			default:
				l.imports, l.importBytes = l.imports+1, l.importBytes+len(doc.text)
				l.add(doc, importer, depth)
			}
		}
	}
}

func showMention(mention string) string {
	return snip.Quoted(snip.Marked(strings.TrimRight(mention, closingMarks), 200))
}

func (l *loader) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// fill puts what was loaded in an opening, and takes it out of the lists of what is still to read.
func (l *loader) fill(opening *Opening) {
	isGiven := func(shown string) bool { return l.files[filepath.Join(l.Root, shown)] }
	opening.Instructions = l.given
	opening.Nested = slices.DeleteFunc(opening.Nested, isGiven)
	opening.Rules = append(l.rules, slices.DeleteFunc(opening.Rules, func(rule Rule) bool { return isGiven(rule.Path) })...)
	opening.Notes = append(opening.Notes, l.notes[:min(len(l.notes), maxLoadNotes)]...)
	if more := len(l.notes) - maxLoadNotes; more > 0 {
		opening.Notes = append(opening.Notes, fmt.Sprintf("Other instruction files that were not loaded: %d.", more))
	}
}

func (w *Workspace) showDocument(doc document) string {
	if filepath.IsAbs(doc.name) {
		return filepath.ToSlash(paths.Tilde(w.registry.cfg.Home, doc.name))
	}
	return w.Show(doc.name)
}

// instructionFolder returns the folder through which abs may be read, if an opening gives or lists it, and otherwise "".
func (w *Workspace) instructionFolder(abs string) string {
	switch {
	case !w.loadInstructions().files[abs]:
		return ""
	case paths.Contains(w.Top, abs):
		return w.Top
	}
	return filepath.Dir(abs)
}
