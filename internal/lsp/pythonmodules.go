package lsp

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/agentic/agentic/internal/paths"
)

// roots returns the folders from which the file's absolute imports may start: those above it that are
// no packages, their src folders, and the one above the package that holds what moves.
func (f *pythonFile) roots() (roots []string) {
	for dir := filepath.Dir(f.path); paths.Contains(f.project.Top, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !isPackage(dir) || dir == f.project.Top {
			roots = append(roots, dir, filepath.Join(dir, "src"))
		}
	}
	dir := filepath.Dir(f.modules.From)
	for isPackage(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if dir != filepath.Dir(f.modules.From) || isPackage(f.modules.From) {
		roots = append(roots, dir)
	}
	return roots
}

// resolve returns the module that a dotted name stands for, and the root that it starts from, which is "" for a relative one.
func (f *pythonFile) resolve(name string) (module, root string) {
	rest := strings.TrimLeft(name, ".")
	below := filepath.FromSlash(strings.ReplaceAll(rest, ".", "/"))
	if dots := len(name) - len(rest); dots > 0 {
		return filepath.Join(f.path, strings.Repeat("../", dots), below), ""
	}
	head := headOf(name)
	for _, root := range f.roots() {
		// A file that only shares a library's name is not what is imported.
		top := filepath.Join(root, head)
		isLibrary := f.wrapsLibrary && top == f.modules.From || !isPackage(top) && slices.Contains(strings.Fields(pythonLibrary), head)
		if !isLibrary && isModule(filepath.Join(root, below)) {
			return filepath.Join(root, below), root
		}
	}
	return "", ""
}

// spell names a module from the file's new place, in the manner of the old import where that can be.
func (f *pythonFile) spell(module, root string) (name string, ok bool) {
	if root == "" {
		dots := "."
		for dir := filepath.Dir(f.move.Destination(f.path)); f.inPackage(dir) || f.reachesByDots(dir); dir = filepath.Dir(dir) {
			if paths.Contains(dir, module) {
				name, ok = dotted(dir, module)
				return dots + name, ok
			}
			dots += "."
		}
		root = f.rootOf(module)
	} else if moved := f.modules.Destination(root); paths.Contains(moved, module) {
		root = moved
	}
	if !paths.Contains(root, module) {
		root = f.rootOf(module)
	}
	// What enters a src folder is not imported through it.
	src := filepath.Join(root, "src")
	if paths.Contains(src, filepath.Dir(module)) && !isPackage(src) && !paths.Contains(src, f.modules.From) && src != f.modules.To {
		root = src
	}
	name, ok = dotted(root, module)
	return name, ok && name != ""
}

// rootOf returns the folder from which a module is imported after the move: the one above its
// package or the file's own, or else the project's.
func (f *pythonFile) rootOf(module string) string {
	for _, path := range []string{filepath.Join(module, "__init__.py"), f.path} {
		root := filepath.Dir(path)
		for f.inPackage(root) {
			root = filepath.Dir(root)
		}
		if root != filepath.Dir(path) && paths.Contains(root, module) {
			return root
		}
	}
	if src := filepath.Join(f.project.Root, "src"); paths.Contains(src, filepath.Dir(module)) {
		return src
	}
	return f.project.Root
}

// reachesByDots reports whether the file's relative imports show a folder to be a package, as it may be without an __init__.py.
func (f *pythonFile) reachesByDots(dir string) bool {
	return dir != filepath.Dir(dir) && slices.ContainsFunc(f.imports, func(s pythonImport) bool {
		dots := len(s.from.text) - len(strings.TrimLeft(s.from.text, "."))
		return dots > 0 && paths.Contains(filepath.Join(f.path, strings.Repeat("../", dots)), f.move.origin(dir))
	})
}

// inPackage reports whether a folder will be a package, or lie in one, after the move.
func (f *pythonFile) inPackage(dir string) bool {
	for ; paths.Contains(f.project.Top, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isPackage(f.move.origin(dir)) {
			return true
		}
	}
	return false
}

func dotted(root, module string) (string, bool) {
	below, inside := paths.Relative(root, module)
	if below == "." {
		return "", true
	}
	parts := strings.Split(below, "/")
	return strings.Join(parts, "."), inside && !slices.ContainsFunc(parts, isNoPythonName)
}

const pythonKeywords = `False None True and as assert async await break class continue def del elif else except finally for from
	global if import in is lambda nonlocal not or pass raise return try while with yield`

func isNoPythonName(part string) bool {
	return strings.IndexFunc(part, unicode.IsDigit) == 0 || slices.Contains(strings.Fields(pythonKeywords), part) ||
		strings.ContainsFunc(part, func(r rune) bool { return !InName(r) })
}
