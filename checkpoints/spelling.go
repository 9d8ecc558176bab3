package checkpoints

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/paths"
)

// On a disk that ignores case or Unicode form, a name is present only in the
// spelling that its folder lists. A rename that changes only the spelling is then
// a removal and an addition like any other. A file is removed first and written
// anew. A folder is renamed, so that what the change does not cover stays in it.

// respellingSuffix marks a folder between its two spellings. Some disks do
// nothing when asked to rename straight from one to the other.
const respellingSuffix = ".agentic-renaming"

// absolute returns the system's path for a name in the folder.
func (t *txn) absolute(name string) string { return filepath.Join(t.path, filepath.FromSlash(name)) }

// isListed reports whether the last part of a name that the disk finds is spelled as its folder lists it.
func (p *prober) isListed(name string) bool {
	base := path.Base(name)
	return name == "." || p.spellings.Listed(p.txn.absolute(parentOf(name)), base) == base
}

// otherSpelling returns the name of the file that the disk finds at name, if that
// is spelled otherwise in any part, or else "".
func (p *prober) otherSpelling(name string) string {
	if _, err := p.txn.folders.lstat(name); err != nil {
		return ""
	}
	listed := "."
	for part := range strings.SplitSeq(name, "/") {
		listed = path.Join(listed, p.spellings.Listed(p.txn.absolute(listed), part))
	}
	if listed == name {
		return ""
	}
	return listed
}

// statOtherSpelling returns otherSpelling's name with what stands there, which is absent if there is no such name.
func (p *prober) statOtherSpelling(name string) (other string, there entry, err error) {
	other = p.otherSpelling(name)
	if other == "" {
		return "", entry{}, nil
	}
	there, _, err = p.stat(other)
	return other, there, err
}

// respelledFolders returns the folders that changes remove and make again in
// another spelling which the disk takes for the same. It maps new names to old.
func (t *txn) respelledFolders(changes []change) map[string]string {
	removed := map[string]bool{}
	for _, c := range changes {
		if c.from.kind == directory && c.to.kind == absent {
			removed[c.path] = true
		}
	}
	if len(removed) == 0 {
		return nil
	}
	respelled := map[string]string{}
	disk := t.prober()
	for _, c := range changes {
		if c.from.kind != absent || c.to.kind != directory {
			continue
		}
		if old := disk.otherSpelling(c.path); removed[old] {
			respelled[c.path] = old
		}
	}
	return respelled
}

// withRespelledParents adds to a file tool's changes the renames of the folders
// that they write in under a new spelling.
func (t *txn) withRespelledParents(changes []change) ([]change, error) {
	seen := map[string]bool{".": true}
	disk := t.prober()
	for _, c := range changes {
		if c.from.kind != absent {
			continue
		}
		for dir := parentOf(c.path); !seen[dir]; dir = parentOf(dir) {
			seen[dir] = true
			old, folder, err := disk.statOtherSpelling(dir)
			if err != nil {
				return nil, err
			}
			if folder.kind == directory {
				changes = append(changes, change{path: old, from: folder}, change{path: dir, to: folder})
			}
		}
	}
	return changes, nil
}

// yieldToSpellings settles the wanted paths that the disk takes for others which are to stay.
// A folder gets the wanted spelling. A file stays, and the wanted one is returned unless the two are the same.
func (t *txn) yieldToSpellings(wanted map[string]entry) (left []string, err error) {
	if err := t.wantFoldersBetween(wanted); err != nil {
		return nil, err
	}
	disk := t.prober()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		if want.kind == absent {
			continue
		}
		other := disk.otherSpelling(name)
		if _, changes := wanted[other]; other == "" || changes {
			continue
		}
		there, err := disk.look(other, false)
		if err != nil {
			return nil, err
		}
		if want.kind == directory && there.kind == directory {
			wanted[other] = entry{}
		} else if want.kind != directory {
			if !there.sameContent(want) {
				if err := t.requireNoMoveTo(name, other, wanted); err != nil {
					return nil, err
				}
				left = append(left, name)
			}
			delete(wanted, name)
		}
	}
	return left, nil
}

// requireNoMoveTo fails if the file wanted at name, which other keeps from being written, is now at a path that would lose it.
func (t *txn) requireNoMoveTo(name, other string, wanted map[string]entry) error {
	want := wanted[name]
	if !want.isBlob() || want.hash == objects.Sum(objects.Blob, nil) {
		return nil
	}
	disk := t.prober()
	for _, holder := range slices.Sorted(maps.Keys(wanted)) {
		now, err := disk.look(holder, false)
		if err != nil {
			return err
		}
		if now.sameContent(want) && !wanted[holder].sameContent(want) {
			return fault.New(fault.Conflict, "%s cannot go back to %s, because this disk takes that for %s, so nothing was restored", t.show(holder), t.show(name), t.show(other)).
				Hint("Rename %s, then try again.", t.show(other))
		}
	}
	return nil
}

// wantFoldersBetween adds the folders that lie between a wanted folder and a wanted path below it,
// where the disk has them under another spelling. They are then respelled with the folder above.
func (t *txn) wantFoldersBetween(wanted map[string]entry) error {
	disk := t.prober()
	for _, name := range slices.Collect(maps.Keys(wanted)) {
		if wanted[name].kind == absent {
			continue
		}
		var between []string
		dir := parentOf(name)
		for ; dir != "."; dir = parentOf(dir) {
			if _, found := wanted[dir]; found {
				break
			}
			between = append(between, dir)
		}
		if wanted[dir].kind != directory {
			continue
		}
		for _, dir := range between {
			_, there, err := disk.statOtherSpelling(dir)
			if err != nil {
				return err
			}
			if there.kind == directory {
				wanted[dir] = there
			}
		}
	}
	return nil
}

// allSpellings replaces each of names by the spellings that it has among the
// wanted paths and their folders, where the disk takes those for one.
func (t *txn) allSpellings(names []string, wanted map[string]entry) []string {
	if !paths.Folds(t.path) {
		return names
	}
	known := map[string][]string{} // by folded name
	for name := range wanted {
		for ; name != "."; name = parentOf(name) {
			if folded := paths.Fold(name); !slices.Contains(known[folded], name) {
				known[folded] = append(known[folded], name)
			}
		}
	}
	var all []string
	for _, name := range names {
		spellings := known[paths.Fold(name)]
		if len(spellings) == 0 {
			spellings = []string{name}
		}
		all = append(all, spellings...)
	}
	return all
}

// requireDistinct fails if changes add a name that the disk would take for another
// one, which stays or is added too.
func (t *txn) requireDistinct(changes []change) error {
	removed := map[string]bool{}
	for _, c := range changes {
		removed[c.path] = c.to.kind == absent
	}
	added := map[string]string{} // by folded name
	disk := t.prober()
	for _, c := range changes {
		if c.from.kind != absent {
			continue
		}
		folded := paths.Fold(c.path)
		other := disk.otherSpelling(c.path)
		if removed[other] {
			other = ""
		}
		if twin := added[folded]; twin != "" && paths.Folds(t.absolute(parentOf(c.path))) {
			other = twin
		}
		if other != "" {
			return fault.New(fault.Conflict, "%s cannot be written, because this disk takes it for %s", t.show(c.path), t.show(other)).
				Hint("Use one spelling, or rename one of the two, then try again.")
		}
		added[folded] = c.path
	}
	return nil
}

// respell renames the folder old, which the disk also finds as name.
func (t *txn) respell(old, name string) error {
	if path.Base(old) == path.Base(name) {
		return nil // only a folder above it has changed
	}
	defer t.folders.forget()
	between := name + respellingSuffix
	if err := t.rename(name, between); err != nil {
		return err
	}
	if err := t.rename(between, name); err != nil {
		return errors.Join(err, t.rename(between, old))
	}
	return nil
}

// finishRespelling completes the renames of folders that a killed writer left between two spellings.
func (t *txn) finishRespelling(changes []change) error {
	defer t.folders.forget()
	for _, c := range changes {
		if c.from.kind != absent || c.to.kind != directory {
			continue
		}
		if _, err := t.root.Lstat(c.path + respellingSuffix); err != nil {
			continue
		}
		if _, err := t.root.Lstat(c.path); isGone(err) {
			if err := t.rename(c.path+respellingSuffix, c.path); err != nil {
				return err
			}
		}
	}
	return nil
}
