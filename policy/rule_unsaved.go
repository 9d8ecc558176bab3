package policy

import (
	"path"
	"strings"
)

// destroy judges the loss of what a path or glob names and, if recursive, of all below it.
func (j *judge) destroy(name string, recursive bool) {
	j.destroySome(name, func(target, other string) bool {
		return recursive || strings.Count(target, "/") == strings.Count(other, "/")
	})
}

// cleanUnsaved judges what git clean deletes of the paths, or of the current folder.
func (j *judge) cleanUnsaved(paths []string) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, name := range paths {
		j.destroySome(name, func(_, other string) bool { return j.Untracked != nil && j.Untracked(other) })
	}
}

// destroySome is destroy for the paths at or below name that goes picks.
func (j *judge) destroySome(name string, goes func(target, other string) bool) {
	if j.Unsaved == nil || name == "" {
		return
	}
	target := j.listed(name)
	if strings.Contains(target, unknown) || !j.spend(stepFuel) {
		return
	}
	if what := j.Unsaved(target, func(other string) bool { return j.covers(target, other) && goes(target, other) }); what != "" {
		j.deny(ruleUnsaved, "it would destroy "+what+", which undo cannot bring back", "Leave that in place, or move it aside with mv.")
	}
}

// unsaved judges the programs that overwrite a file by name. Redirections and deletions are judged where they are read.
func (j *judge) unsaved(program string, args []string) {
	switch program {
	case "truncate":
		for _, name := range parseOptions(args, "-s --size -r --reference").operands {
			j.destroy(name, false)
		}
	case "shred", "unlink":
		for _, name := range parseOptions(args, "-n --iterations -s --size").operands {
			j.destroy(name, false)
		}
	case "cp", "mv", "install":
		o := parseOptions(args, "-S --suffix -m --mode")
		last := len(o.operands) - 1
		if last < 1 || o.has("-n --no-clobber -t --target-directory") {
			return
		}
		j.copyOver(o.operands[:last], o.operands[last])
	}
}

// copyOver judges a copy or a move to a destination, which may be a file or a folder.
func (j *judge) copyOver(sources []string, destination string) {
	if destination == "" {
		return
	}
	j.destroy(destination, false)
	for _, source := range sources {
		if !isGlob(source) {
			j.destroy(path.Join(j.slashed(destination), path.Base(j.slashed(source))), false)
		}
	}
}
