package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/textfile"
)

// pythonMove mends imports for one move. No server does that for more than a new name in the same folder.
// A module is known by its path without the extension.
type pythonMove struct {
	project *Project
	move    Move
	modules Move

	// wrapsLibrary and hidden are the answers of importsOwnName and isHiddenByPackage.
	wrapsLibrary, hidden bool
}

// MovePythonModules returns the edits to import statements that a move needs, and the files in
// which it left one that it could not mend. files are those that move, and those that may import them.
func MovePythonModules(ctx context.Context, project *Project, move Move, files []string) (edits *Edits, unmended []string, err error) {
	m := pythonMove{project: project, move: move, modules: move}
	// A stub that leaves its module behind takes no importer along.
	isLoneStub := filepath.Ext(move.From) == ".pyi" && Exists(withoutExtension(move.From)+".py")
	if isPython(move.From) && !isLoneStub {
		m.modules = Move{withoutExtension(move.From), withoutExtension(move.To)}
	}
	m.wrapsLibrary = m.importsOwnName(ctx)
	m.hidden = m.isHiddenByPackage(ctx)
	edits = &Edits{}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if !isPython(path) {
			continue
		}
		text, err := project.Read(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		file := m.newFile(path, text)
		for _, statement := range file.imports {
			if !file.mend(statement) && !slices.Contains(unmended, path) {
				unmended = append(unmended, path)
			}
		}
		for _, splice := range file.splices {
			edits.add(path, text, splice)
		}
	}
	return edits, unmended, nil
}

func isPython(path string) bool {
	return languageOf(path).Syntax == lang.Python && languageOf(path).Name != ""
}

func withoutExtension(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func isModule(path string) bool { return Exists(path+".py") || Exists(path+".pyi") || Exists(path) }

func isPackage(dir string) bool { return Exists(filepath.Join(dir, "__init__.py")) }

// pythonFile is one file whose imports are being mended.
type pythonFile struct {
	pythonMove
	path    string
	text    *Text
	tokens  []pythonToken
	imports []pythonImport
	splices []textfile.Splice
}

func (m pythonMove) newFile(path string, text *Text) *pythonFile {
	tokens := pythonTokens(text.Source)
	return &pythonFile{pythonMove: m, path: path, text: text, tokens: tokens, imports: pythonImports(tokens)}
}

func (f *pythonFile) replace(start, end int, text string) {
	if f.text.Source[start:end] != text {
		f.splices = append(f.splices, textfile.Splice{Start: start, End: end, Text: text})
	}
}

// mend reports whether the statement will be right after the move.
func (f *pythonFile) mend(s pythonImport) bool {
	mended := true
	if s.from.text != "" {
		mended = f.mendFrom(s)
	}
	for _, item := range s.items {
		module, root := "", ""
		if s.from.text == "" {
			module, root = f.resolve(item.text)
		}
		if module != "" && f.modules.Destination(module) != module {
			mended = f.mendImport(item, module, root) && mended
		} else {
			mended = f.mendAttributes(s, item) && !f.losesRoot(module, root) && mended
		}
	}
	return mended
}

// mendImport mends "import a.b", where that module moves. The code keeps its name for the module where an alias can give it.
func (f *pythonFile) mendImport(item importItem, module, root string) bool {
	name, ok := f.spell(f.modules.Destination(module), root)
	switch {
	case !ok || name == item.text:
		return ok
	case item.alias != "":
	case !strings.Contains(item.text, "."):
		name += " as " + item.text
	case !f.mendSpelledOut(root):
		return false
	}
	f.replace(item.start, item.end, name)
	return true
}

// mendSpelledOut follows "import a.b" through the code, which spells out that name. It changes nothing unless each name has one meaning.
func (f *pythonFile) mendSpelledOut(root string) bool {
	old, hasOld := dotted(root, f.modules.From)
	name, hasNew := f.spell(f.modules.To, root)
	if !hasOld || !hasNew || old == "" {
		return false
	}
	head, newHead, uses := headOf(old), headOf(name), f.usesOf(old)
	if f.hidden && head != old {
		uses = nil
	}
	if len(uses) > 0 && f.mayMeanOther(head, head) {
		return false
	}
	if newHead != head && (f.mayMeanOther(newHead, newHead) || len(f.usesOf(head)) > len(uses) && !f.staysBound(head, old)) {
		return false
	}
	f.respell(uses, old, name)
	return true
}

// staysBound reports whether another import than that of the module which moves binds a name.
func (f *pythonFile) staysBound(name, moved string) bool {
	return slices.ContainsFunc(f.imports, func(s pythonImport) bool {
		return slices.ContainsFunc(s.items, func(item importItem) bool {
			bound, _ := s.binding(item)
			return bound == name && !strings.HasPrefix(item.text+".", moved+".")
		})
	})
}

// mendAttributes mends code that reaches what moves through a package above it, as "import a" and then "a.b.c" does.
func (f *pythonFile) mendAttributes(s pythonImport, item importItem) bool {
	module := f.moduleOf(s, item)
	if f.hidden || !filepath.IsAbs(module) {
		return true
	}
	below, isBelow := dotted(module, f.modules.From)
	bound, meaning := s.binding(item)
	old := bound + "." + below
	uses := f.usesOf(old)
	if !isBelow || below == "" || len(uses) == 0 {
		return true
	}
	if f.mayMeanOther(bound, meaning) {
		return false
	}
	name, staysBelow := dotted(module, f.modules.To)
	if staysBelow {
		f.respell(uses, old, bound+"."+name)
	}
	// Where the module is imported by its whole name too, that statement mends its uses.
	return staysBelow || slices.ContainsFunc(f.imports, func(other pythonImport) bool {
		return other.from.text == "" && slices.ContainsFunc(other.items, func(i importItem) bool { return i.text == old && i.alias == "" })
	})
}

// respell replaces the start of each use, unless another import has led to that already.
func (f *pythonFile) respell(uses []pythonToken, old, name string) {
	for _, t := range uses {
		if !slices.ContainsFunc(f.splices, func(s textfile.Splice) bool { return s.Start == t.start }) {
			f.replace(t.start, t.start+len(old), name)
		}
	}
}

func (f *pythonFile) mendFrom(s pythonImport) bool {
	module, root := f.resolve(s.from.text)
	if module == "" {
		return true
	}
	if f.losesRoot(module, root) {
		return false
	}
	// In "from package import module", the module leaves its package.
	leaving := slices.IndexFunc(s.items, func(item importItem) bool { return filepath.Join(module, item.text) == f.modules.From })
	if f.hidden && f.path != filepath.Join(module, "__init__.py") {
		leaving = -1
	}
	if leaving >= 0 && !f.mendLeaving(s, leaving, module, root) {
		return false
	}
	staysRight := f.modules.Destination(module) == module && (root != "" || f.move.Destination(f.path) == f.path)
	if staysRight || leaving >= 0 && len(s.items) == 1 {
		return true
	}
	if root == "" && f.relativeStillHolds(s.from.text, module) {
		return true
	}
	name, ok := f.spell(f.modules.Destination(module), root)
	if ok {
		f.replace(s.from.start, s.from.end, name)
	}
	return ok
}

func (f *pythonFile) relativeStillHolds(name, module string) bool {
	moved := pythonFile{path: f.move.Destination(f.path)}
	now, _ := moved.resolve(name)
	return now == f.modules.Destination(module)
}

// mendLeaving imports a module from its new place, under the name by which the code knows it.
func (f *pythonFile) mendLeaving(s pythonImport, index int, parent, root string) bool {
	item, imported := s.items[index], filepath.Base(f.modules.To)
	if item.alias != "" && item.alias != imported {
		imported += " as " + item.alias
	} else if item.alias == "" && item.text != imported {
		imported += " as " + item.text
	}
	if _, ok := dotted(filepath.Dir(f.modules.To), f.modules.To); !ok {
		return false
	}
	if filepath.Dir(f.modules.To) == parent {
		f.replace(item.start, item.last, imported)
		return true
	}
	statement := "import " + imported
	if name, ok := f.spell(filepath.Dir(f.modules.To), root); ok {
		statement = "from " + name + " " + statement
	} else if name, ok := f.spell(f.modules.To, root); !ok || strings.Contains(name, ".") {
		return false
	}
	if len(s.items) == 1 {
		if f.hasComment(s.start, s.end) {
			return false
		}
		f.replace(s.start, s.end, statement)
		return true
	}
	f.removeItem(s, index)
	line := f.text.lineAt(s.start)
	indent := f.text.Source[f.text.starts[line]:s.start]
	if strings.TrimSpace(indent) == "" {
		f.replace(s.start, s.start, statement+f.text.ending(line)+indent)
	} else {
		f.replace(s.start, s.start, statement+"; ")
	}
	return true
}

// hasComment is for a span of an import statement, which holds no string.
func (f *pythonFile) hasComment(start, end int) bool {
	return strings.Contains(f.text.Source[start:end], "#")
}

// removeItem takes one of several names out of a statement, and leaves its comments.
func (f *pythonFile) removeItem(s pythonImport, index int) {
	item := s.items[index]
	start, end := item.start, item.last
	if index+1 < len(s.items) {
		end = s.items[index+1].start
	} else {
		start = s.items[index-1].last
	}
	if !f.hasComment(start, end) {
		f.replace(start, end, "")
		return
	}
	f.replace(item.start, item.last, "")
	next := slices.IndexFunc(f.tokens, func(t pythonToken) bool { return t.start >= item.last })
	if next >= 0 && f.tokens[next].text == "," {
		f.replace(f.tokens[next].start, f.tokens[next].start+1, "")
	}
}

// losesRoot reports whether the file moves away from a folder that it imports from, as a script does from its siblings.
func (f *pythonFile) losesRoot(module, root string) bool {
	after := f.move.Destination(f.path)
	isOwnFolder := root == filepath.Dir(f.path) && root != f.project.Root && root != filepath.Join(f.project.Root, "src")
	return isOwnFolder && f.modules.Destination(module) == module && filepath.Dir(after) != root
}
