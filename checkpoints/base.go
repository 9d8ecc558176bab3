package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
)

// markBase is the mark of a worktree's state at its opening.
const markBase = "base"

// mergeBase is the last state that a worktree and its source had in common. What differs from it is unmerged work.
type mergeBase struct {
	worktreeState
	// at is the time of the opening or of the last merge.
	at time.Time
	// transfers are all of the worktree's, the oldest first.
	transfers []*transfer
}

// StartWorktree is Start for a new worktree. It also notes the state from which its merges start.
// uncommitted says that it was given its source's uncommitted files.
func (f *Folder) StartWorktree(ctx context.Context, actor Actor, uncommitted bool) error {
	return f.locked(ctx, actor, func(t *txn) (err error) {
		t.patient = true
		var now worktreeState
		if now.snapshot, err = t.snapshot(false); err != nil || now.off != "" {
			return err
		}
		var submoduleLists []string
		t.shadow.eachFile(".", func(name string, _ entry) {
			if path.Base(name) == ".gitmodules" {
				submoduleLists = append(submoduleLists, name)
			}
		})
		if now.omitted, err = t.omittedNow(submoduleLists); err != nil {
			return err
		}
		if uncommitted {
			if err := t.markInherited(now.snapshot); err != nil {
				return err
			}
		}
		commit, err := t.keepState(now)
		if err != nil {
			return err
		}
		return t.db.SetMark(actor.Workspace, markBase, state.Mark{Snapshot: commit.String(), At: t.now()})
	})
}

// bases returns a worktree as it was at its opening, and the base of its next merge.
func (t *txn) bases(workspace string) (opening, latest mergeBase, err error) {
	opening, err = t.openingState(workspace)
	if err != nil {
		return opening, latest, err
	}
	latest, err = t.latestBase(workspace, opening)
	return opening, latest, err
}

// openingState returns a worktree as it was at its opening.
func (t *txn) openingState(workspace string) (opening mergeBase, err error) {
	mark, err := t.db.Mark(workspace, markBase)
	if err != nil {
		return opening, err
	}
	if mark != nil {
		opening.at = mark.At
		opening.worktreeState, err = t.loadState(mark.Snapshot)
		return opening, err
	}
	// An earlier release noted only the snapshot.
	if mark, err = t.db.Mark(workspace, markOpen); err != nil {
		return opening, err
	}
	if mark == nil {
		return opening, fault.New(fault.UnknownWorkspace, "workspace %s has been closed", workspace)
	}
	opening.at = mark.At
	if opening.worktreeState, err = t.loadState(mark.Snapshot); err != nil {
		return opening, err
	}
	opening.omitted, err = t.omittedAtOpening(opening.snapshot)
	return opening, err
}

// latestBase returns the state that a worktree's last transfer left, or else its opening, with the shifts since.
func (t *txn) latestBase(workspace string, opening mergeBase) (base mergeBase, err error) {
	last, err := t.db.LastMerge(workspace)
	if err != nil {
		return base, err
	}
	records, err := t.db.Transfers(workspace)
	if err != nil {
		return base, err
	}
	base = opening
	if base.transfers, err = t.loadTransfers(records); err != nil {
		return base, err
	}
	commit := ""
	if last != nil {
		base.at, commit = last.At, last.Snapshot
	}
	t.advanceClock(base.at)
	since := base.at
	for _, e := range base.transfers {
		if e.Resolve && e.At.After(since) {
			since, commit = e.At, e.NewBase
		}
	}
	if commit != "" {
		if base.worktreeState, err = t.loadState(commit); err != nil {
			return base, err
		}
	}
	base.worktreeState, err = t.followShifts(base.worktreeState, since, base.transfers, false)
	return base, err
}

// newTransfer keeps the base from before and after a transfer, and returns the start of its record.
func (t *txn) newTransfer(before, after worktreeState) (state.Transfer, error) {
	oldBase, err := t.keepState(before)
	if err != nil {
		return state.Transfer{}, err
	}
	newBase, err := t.keepState(after)
	return state.Transfer{Workspace: t.actor.Workspace, OldBase: oldBase.String(), NewBase: newBase.String()}, err
}

// These lines in the message of a commit record the rest of a worktree's state.
const (
	omittedLine = "Omitted: %s %s %q %q\n" // mode, object, repository and path
	leftLine    = "Left: %s %q\n"          // entry and path
)

// keepState returns a commit of the state.
func (t *txn) keepState(s worktreeState) (objects.Hash, error) {
	var lines []byte
	for _, name := range slices.Sorted(maps.Keys(s.omitted)) {
		if version := s.omitted[name]; version.mode != gitcli.ModeFolder {
			lines = fmt.Appendf(lines, omittedLine, version.mode, version.object, version.repo, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.left)) {
		lines = fmt.Appendf(lines, leftLine, s.left[name], name)
	}
	if len(lines) == 0 && !s.commit.IsZero() {
		return s.commit, nil
	}
	return t.keepWithLines(s.snapshot, string(lines))
}

// keepWithLines makes a commit of a snapshot, with more lines in its message.
func (t *txn) keepWithLines(s snapshot, lines string) (objects.Hash, error) {
	batch := t.store.NewBatch(1)
	commit, err := batch.Add(objects.Commit, objects.Revision{Tree: s.tree, Message: s.message(t.path) + lines}.Encode(time.Now()))
	if err := errors.Join(err, batch.Finish()); err != nil {
		return commit, storeFailure(err)
	}
	return commit, storeFailure(t.store.Keep(commit))
}

// loadState reads what keepState recorded.
func (t *txn) loadState(commit string) (s worktreeState, err error) {
	if s.snapshot, err = t.load(commit); err != nil {
		return s, err
	}
	revision, err := t.store.ReadRevision(s.commit)
	if err != nil {
		return s, err
	}
	s.omitted, s.left = omitted{}, map[string]string{}
	for line := range strings.Lines(revision.Message) {
		var name, encoded string
		var version omission
		switch key, _, _ := strings.Cut(line, ":"); key {
		case "Omitted":
			_, err = fmt.Sscanf(line, omittedLine, &version.mode, &version.object, &version.repo, &name)
			s.omitted.add(name, version)
		case "Left":
			_, err = fmt.Sscanf(line, leftLine, &encoded, &name)
			s.left[name] = encoded
		}
		if err != nil {
			return s, fmt.Errorf("a stored line reads %q: %w", line, err)
		}
	}
	return s, s.errOff()
}

// amend returns a snapshot, without a commit yet, that differs from s by the given entries.
func (t *txn) amend(s snapshot, entries map[string]entry) (snapshot, error) {
	if len(entries) == 0 {
		return s, nil
	}
	batch := t.store.NewBatch(len(entries))
	tree, err := t.amendFolder(batch, s.top(), entries)
	s.commit, s.tree = objects.Hash{}, tree
	return s, storeFailure(errors.Join(err, batch.Finish()))
}

// amendFolder takes entries by their paths within the folder, and returns its new tree.
func (t *txn) amendFolder(batch *objects.Batch, folder entry, entries map[string]entry) (objects.Hash, error) {
	old, err := t.project.listing(folder)
	if err != nil {
		return objects.Hash{}, err
	}
	items := map[string]entry{}
	for _, it := range old.items {
		items[it.name] = it.entry
	}
	below := map[string]map[string]entry{}
	for name, e := range entries {
		first, rest, isDeeper := strings.Cut(name, "/")
		if below[first] == nil {
			below[first] = map[string]entry{}
		}
		if isDeeper {
			below[first][rest] = e
		} else {
			items[name] = e
		}
	}
	for name, inside := range below {
		e := items[name]
		_, given := entries[name]
		if e.kind == absent && !given {
			e = entry{kind: directory, perm: 0o755}
		}
		if e.kind == directory {
			if e.hash, err = t.amendFolder(batch, old.find(name), inside); err != nil {
				return objects.Hash{}, err
			}
			items[name] = e
		}
	}

	amended := listing{rules: old.rules, chunks: map[string]objects.Hash{}}
	for name, e := range items {
		if e.kind == regular {
			amended.chunks[name] = t.store.Chunks(e.hash)
		}
		if e.kind != absent {
			amended.items = append(amended.items, item{name, e})
		}
	}
	amended.sort()
	tree, _, err := amended.write(batch)
	return tree, err
}
