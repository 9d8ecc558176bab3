package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/policy"
)

// document is an instruction file that is not blank, or the reason why one could not be read.
type document struct {
	name string // relative to Top, or absolute for one of the person's own
	real string // absolute, with links resolved
	text string
	// headerLines is how many lines of the file come before text.
	headerLines int
	// imports says that an @path in it brings in that file.
	imports bool
	// replaced says that an AGENTS.override.md stands in for it.
	replaced bool
	scope    *ruleScope // nil if it applies to all of its folder
	err      error
}

const overrideName = "AGENTS.override.md"

var (
	// rootNames are all that AGENTIC_INSTRUCTIONS=root loads.
	rootNames = []string{"AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"}
	// plainNames are the instruction files that stand in the folder to which they apply.
	plainNames = []string{
		overrideName, "AGENTS.md", "AGENTS.MD", "AGENT.md", "AGENTS.local.md", "CLAUDE.md", "CLAUDE.MD", "CLAUDE.local.md", "GEMINI.md",
		".cursorrules", ".roorules", ".clinerules",
	}
	// agentFolders hold the others.
	agentFolders = []string{".claude", ".cursor", ".github", ".roo"}
)

func (w *Workspace) onlyRootNames() bool {
	return w.registry.cfg.Instructions == config.InstructionsRoot
}

// documentsOf returns the instruction files that belong to a folder, named relative to Top.
func (w *Workspace) documentsOf(dir string) []document {
	// At the top, a name counts in any letter case, as it does on macOS and Windows. Below, an agents.md is mostly a page of a manual.
	var atTop []os.DirEntry
	if path.Clean(dir) == "." {
		atTop, _ = os.ReadDir(w.Top) // the exact names are still tried
	}
	read := func(names ...string) (docs []document) {
		for _, name := range withOtherCases(names, atTop) {
			docs = append(docs, w.readDocument(path.Join(dir, name))...)
		}
		return docs
	}
	if w.onlyRootNames() {
		return read(rootNames...)
	}
	agents := overridden(read(overrideName), read("AGENTS.md", "AGENTS.MD"))
	if len(agents) == 0 {
		agents = read("AGENT.md")
	}
	importing := slices.Concat(agents, read("CLAUDE.md", "CLAUDE.MD", ".claude/CLAUDE.md", "GEMINI.md"), w.readRules(dir, claudeRules))
	// Roo reads its older files only where it finds no newer one.
	roo := w.readRules(dir, rooRules)
	for _, name := range []string{".roorules", ".clinerules"} {
		if len(roo) == 0 {
			roo = read(name)
		}
	}
	// The person's local files come last, since later text wins.
	return slices.Concat(
		withImports(importing), read(".github/copilot-instructions.md"), w.readRules(dir, copilotRules),
		read(".cursorrules"), w.readRules(dir, cursorRules), roo, withImports(read("AGENTS.local.md", "CLAUDE.local.md")),
	)
}

// withOtherCases returns names, and then the entries that differ from one of them only by case.
func withOtherCases(names []string, entries []os.DirEntry) []string {
	all := slices.Clone(names)
	for _, entry := range entries {
		isSame := func(name string) bool { return strings.EqualFold(name, entry.Name()) }
		if slices.ContainsFunc(names, isSame) && !slices.Contains(names, entry.Name()) {
			all = append(all, entry.Name())
		}
	}
	return all
}

// overridden returns an override, if there is one that can be read, and then the files that it replaces.
func overridden(override, usual []document) []document {
	for i := range usual {
		usual[i].replaced = len(override) > 0 && override[0].err == nil
	}
	return append(override, usual...)
}

func withImports(docs []document) []document {
	for i := range docs {
		docs[i].imports = true
	}
	return docs
}

// personalDocuments returns the person's own AGENTS.md files.
func (w *Workspace) personalDocuments() (docs []document) {
	if w.onlyRootNames() {
		return nil
	}
	cfg := w.registry.cfg
	var seen []string
	for _, dir := range []string{cfg.AgentDir, filepath.Join(cfg.Home, ".agents"), filepath.Join(cfg.Home, ".agentic"), cfg.ConfigDir} {
		if filepath.IsAbs(dir) && !slices.Contains(seen, dir) {
			seen = append(seen, dir)
			docs = append(docs, overridden(w.readPersonal(dir, overrideName), w.readPersonal(dir, "AGENTS.md"))...)
		}
	}
	return withImports(docs)
}

// readPersonal follows a link to anywhere, as into a repository of dotfiles, unless the agent could have made that link.
func (w *Workspace) readPersonal(dir, base string) []document {
	abs := filepath.Join(realPath(dir), base)
	if name, inside := paths.Relative(w.Top, abs); inside && w.serversFolder(abs) == "" {
		return w.readDocument(name)
	}
	real := realPath(abs)
	return w.readWithin(filepath.Dir(real), document{name: filepath.Join(dir, base), real: real}, abs)
}

// readDocument returns a file of the workspace, named relative to Top, or nothing if it is absent or blank.
func (w *Workspace) readDocument(name string) []document {
	abs := filepath.Join(w.Top, name)
	// Resolving costs a call for each folder on the way.
	if _, err := os.Lstat(abs); err != nil {
		return nil
	}
	real, err := w.resolveInstruction(name)
	if err != nil {
		return []document{{name: name, err: err}}
	}
	return w.readWithin(w.Top, document{name: name, real: real}, abs)
}

// resolveInstruction returns the real path of a name, relative to Top, if instructions may come from there.
func (w *Workspace) resolveInstruction(name string) (string, error) {
	real, err := paths.Resolve(w.Top, name, false)
	if err != nil {
		return "", err
	}
	inner, inside := paths.Relative(w.Top, real)
	switch {
	case !inside:
		return "", fault.New(fault.OutsideRoot, "it is a link to outside the workspace")
	case hasGitPart(inner) || w.serversFolder(real) != "":
		return "", fault.New(fault.Forbidden, "it belongs to Git or to this server")
	}
	return paths.Spell(w.Top, real), nil
}

// readWithin fills in a document through a handle on dir, which holds it. It was reached as spelled.
func (w *Workspace) readWithin(dir string, doc document, spelled string) []document {
	if info, err := os.Stat(doc.real); os.IsNotExist(err) || err == nil && info.IsDir() {
		return nil
	}
	doc.text, doc.err = w.readText(dir, doc.real, spelled)
	if fault.CodeOf(doc.err) == fault.NotFound || doc.err == nil && strings.TrimSpace(doc.text) == "" {
		return nil
	}
	return []document{doc}
}

func (w *Workspace) readText(dir, real, spelled string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", textfile.Classify(err, dir)
	}
	defer root.Close()
	name, _ := paths.Relative(dir, real)
	raw, _, err := textfile.ReadFile(root, name)
	if err != nil {
		return "", err
	}
	if w.secrecyOf(spelled, real, raw) != policy.NotSecret {
		return "", fault.New(fault.SecretFile, "it holds secrets")
	}
	text, ok := textfile.Plain(raw)
	if !ok {
		return "", fault.New(fault.BinaryFile, "it is not text")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}
