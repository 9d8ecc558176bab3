package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/tree"
)

// maxNestedReads is how many folders' files an opening reads to tell copies and rules apart. Of further ones it lists the names.
const maxNestedReads = 200

// listNested finds the instruction files and rules of the folders below the root, the shallowest first.
func (w *Workspace) listNested(root *tree.Dir, opening *Opening) {
	type folder struct {
		*tree.Dir
		name string // relative to Top
	}
	if root == nil {
		return
	}
	reads := 0
	for queue := []folder{{root, w.prefix}}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].Dirs {
			dir := path.Join(queue[0].name, child.Name)
			queue = append(queue, folder{child, dir})
			names, hasMore := w.instructionSigns(child)
			if (len(names) > 1 || hasMore) && reads < maxNestedReads {
				reads++
				w.listDocuments(dir, opening)
				continue
			}
			for _, name := range names {
				opening.Nested = append(opening.Nested, w.Show(path.Join(dir, name)))
			}
		}
	}
}

// instructionSigns returns the instruction files that stand in a folder, and whether its subfolders may hold more.
func (w *Workspace) instructionSigns(dir *tree.Dir) (names []string, hasMore bool) {
	candidates := plainNames
	if w.onlyRootNames() {
		candidates = rootNames
	} else if dir.Name == ".claude" {
		return nil, false // its CLAUDE.md belongs to the folder above
	}
	for _, name := range candidates {
		if dir.File(name) != nil {
			names = append(names, name)
		}
	}
	return names, slices.ContainsFunc(agentFolders, func(name string) bool { return dir.Dir(name) != nil })
}

func (w *Workspace) listDocuments(dir string, opening *Opening) {
	for _, doc := range distinct(w.documentsOf(dir)) {
		if path.Dir(doc.name) == dir {
			opening.Nested = append(opening.Nested, w.Show(doc.name))
		} else {
			opening.Rules = append(opening.Rules, w.ruleOf(dir, doc))
		}
	}
}

func (w *Workspace) ruleOf(dir string, doc document) Rule {
	rule := Rule{Path: w.Show(doc.name), Folder: w.Show(dir)}
	if doc.scope != nil {
		rule.Globs, rule.Description = doc.scope.globs, doc.scope.description
	}
	return rule
}

// distinct returns the documents that are in force, less those that repeat another's text for the same files.
func distinct(docs []document) (kept []document) {
	seen := map[[2]string]bool{}
	for _, doc := range docs {
		key := [2]string{strings.TrimSpace(doc.text)}
		if doc.scope != nil {
			key[1] = strings.Join(doc.scope.globs, ",") + "."
		}
		if doc.err == nil && !doc.replaced && !seen[key] {
			kept = append(kept, doc)
		}
		seen[key] = true
	}
	return kept
}

// The keys of Workspace.visited for instruction files.
type (
	documentsAt   string // a folder, relative to Top; the value is its documents, without their text
	announcedFile string // the real path of a file that was given or named
)

// Unread returns the nested instruction files and the rules that apply to a file, named
// relative to Top, and that this workspace has not read. It tells of each once.
func (w *Workspace) Unread(name string) (unread []string) {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		var here []string
		for _, doc := range w.laterDocuments(dir) {
			applies := doc.scope == nil || doc.scope.matches(strings.TrimPrefix(name, dir+"/"))
			if applies && w.isNews(doc, name) {
				here = append(here, w.Show(doc.name))
			}
		}
		unread = append(here, unread...)
	}
	return unread
}

// laterDocuments returns those of a folder's documents that an opening does not give.
func (w *Workspace) laterDocuments(dir string) []document {
	if known, ok := w.visited.Load(documentsAt(dir)); ok {
		return known.([]document)
	}
	var docs []document
	switch {
	case paths.SlashContains(dir, w.prefix):
		docs = slices.DeleteFunc(distinct(w.documentsOf(dir)), func(doc document) bool { return doc.scope == nil })
	case paths.SlashContains(w.prefix, dir) && (path.Base(dir) != ".claude" || w.onlyRootNames()):
		docs = distinct(w.documentsOf(dir))
	}
	for i := range docs {
		docs[i].text = ""
	}
	w.visited.Store(documentsAt(dir), docs)
	return docs
}

// isNews reports, at most once, that the model has neither read a document nor is at work on it as the file named.
func (w *Workspace) isNews(doc document, name string) bool {
	if _, told := w.visited.LoadOrStore(announcedFile(doc.real), true); told {
		return false
	}
	// Read remembers a file above the root by its absolute path.
	key, err := w.inside(doc.name, doc.real)
	if err != nil {
		key = doc.real
	}
	seen, err := w.registry.db.Seen(w.ID, key)
	return err == nil && seen == nil && key != name
}
