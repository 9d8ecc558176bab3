package tree

import (
	"path/filepath"
	"strings"
)

// dependencyFolders stand in for ignore rules outside Git. What is left out
// cannot be restored, so no name here is one that people give their own work.
const dependencyFolders = `node_modules/
bower_components/
jspm_packages/
.pnpm-store/
.next/
.nuxt/
.svelte-kit/
.parcel-cache/
.turbo/
.venv/
__pycache__/
__pypackages__/
.mypy_cache/
.pytest_cache/
.ruff_cache/
.tox/
.nox/
.dart_tool/
.stack-work/
.zig-cache/
`

// The files by which a folder says that a tool made it.
const (
	cacheTag       = "CACHEDIR.TAG"
	cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"
	virtualEnvTag  = "pyvenv.cfg"
)

// generated reports whether a folder is a tagged cache or a Python environment.
func (p *pass) generated(n *node, find func(name string) File) bool {
	// "python -m venv ." tags a folder of sources too, so the name must agree.
	if strings.Contains(lower(n.name), "env") && find(virtualEnvTag).Stat.Size > 0 {
		return true
	}
	if tag := find(cacheTag); !tag.Mode.IsRegular() || tag.Stat.Size == 0 {
		return false
	}
	start, err := readUpTo(filepath.Join(n.abs, cacheTag), int64(len(cacheSignature)))
	if exhausted(err) {
		p.fail(err)
	}
	return string(start) == cacheSignature
}

// exclusions returns the rules for those of folders that lie below root.
func exclusions(root string, folders []string) string {
	var rules strings.Builder
	for _, folder := range folders {
		if rel, err := filepath.Rel(root, realPath(folder)); err == nil && rel != "." && filepath.IsLocal(rel) {
			rules.WriteString(directive(directiveExclude, filepath.ToSlash(rel)))
		}
	}
	return rules.String()
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
