package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/words"
)

// explainPath says why an absolute path was denied, if the boundary is why. doing is the complaint, in lower case.
func (b *boundary) explainPath(seen *diskCache, named, doing string) cause {
	targets := seen.real(named)
	if targets == nil {
		return cause{}
	}
	path := targets[0]
	if listed := paths.Spell("", path); b.level(listed) == hidden {
		path = listed
	}
	existing := path
	for existing != separator && seen.stat(existing) == nil {
		existing = filepath.Dir(existing)
	}
	info, l := seen.stat(existing), b.level(path)
	isHiddenFile := l == hidden && existing == path && info != nil && !info.IsDir() && permitted(path, readable)
	switch {
	case info == nil || info.Mode()&os.ModeSocket != 0:
	case isHiddenFile && b.ssh != "" && paths.Contains(b.ssh, path):
		return cause{sentence: hidesSSHKeys}
	case isHiddenFile:
		return cause{sentence: fmt.Sprintf("The sandbox hides %s; the person can reveal it with AGENTIC_SANDBOX_READ.", path), remedy: b.hiddenRoot(path)}
	case !permitted(existing, writable): // it would have failed anyway
	case b.readOnly && paths.AnyContains(b.workspace, path):
		return cause{sentence: "Commands cannot change the workspace until there is a plan (AGENTIC_STRICT_PVDL).", readOnly: true}
	case l != writable && paths.AnyContains(b.server, path) && strings.Contains(doing, "gpg: "):
		return cause{sentence: usesGnuPG}
	case l != writable && (strings.Contains(path, "/direnv/allow") || strings.HasSuffix(path, "/share/direnv")):
		return cause{sentence: "Only the person can allow an .envrc, by running `direnv allow` outside the sandbox (AGENTIC_SANDBOX)."}
	case l != writable:
		return b.explainWrite(path, existing, strings.ReplaceAll(doing, lowerASCII(named), ""))
	case runtime.GOOS == "linux":
		if existing == path {
			existing = filepath.Dir(path)
		}
		return b.explainEntry(path, existing)
	}
	return cause{}
}

// hiddenRoot returns the widest hidden folder around path, so that a search through one is explained once.
func (b *boundary) hiddenRoot(path string) string {
	for b.level(filepath.Dir(path)) == hidden {
		path = filepath.Dir(path)
	}
	return path
}

// explainWrite names the least that would have to be writable. A path that is named in the setting and missing is made as a folder.
func (b *boundary) explainWrite(path, existing, doing string) cause {
	grant := filepath.Dir(path)
	makesFolder := words.Contains(doing, "mkdir", "create director", "create dir ", "creating director", "make director")
	changesEntry := words.Contains(doing, "remove", "unlink", "rename", "mv: ", "rmdir", "link", "delete")
	if existing == path && !changesEntry || existing != path && makesFolder {
		grant = path
	}
	advice := "the person can add " + grant + " to AGENTIC_SANDBOX_WRITE"
	switch {
	case grant == path:
		advice = "the person can add it to AGENTIC_SANDBOX_WRITE"
	case !paths.Contains(grant, b.home):
	case existing == path:
		advice = "the person can do this themselves, since AGENTIC_SANDBOX_WRITE would have to open all of " + grant
	default:
		advice = "the person can create it and add it to AGENTIC_SANDBOX_WRITE"
	}
	if paths.AnyContains(b.withheld, path) && !paths.Contains(b.home, path) {
		advice = "use $TMPDIR, or " + advice
	}
	return cause{sentence: fmt.Sprintf("The sandbox does not let commands write %s; %s.", path, advice), remedy: grant}
}

// explainEntry covers a path that can be written, in a folder whose entries Landlock keeps as they are.
func (b *boundary) explainEntry(path, dir string) cause {
	if b.level(dir) != writable {
		return cause{remedy: dir, sentence: fmt.Sprintf("The sandbox does not let commands make or remove %s itself; the person can add %s to AGENTIC_SANDBOX_WRITE.", path, dir)}
	}
	if guarded := b.guarded(dir, writable); guarded != "" {
		return cause{sentence: fmt.Sprintf("The sandbox cannot let commands make or remove entries directly in %s, which holds protected paths such as %s; "+
			"work in an existing subfolder, or the person can set AGENTIC_SANDBOX=off.", dir, guarded)}
	}
	return cause{}
}
