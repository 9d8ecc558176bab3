package objects

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Every snapshot has a ref, so that Git's own tools see it and never prune it.
const (
	snapshotRefs = "refs/snapshots"
	mainRef      = "refs/heads/main"
)

func refName(commit Hash) string { return filepath.Join(snapshotRefs, commit.String()) }

// Keep gives a commit its ref.
func (s *Store) Keep(commit Hash) error {
	if err := s.WriteFile(refName(commit), []byte(commit.String()+"\n")); err != nil {
		return err
	}
	if !exists(s.path(mainRef)) {
		return s.setMain(commit)
	}
	return nil
}

// Kept reports whether a commit still has its ref. Collect removes the ref
// first, so a kept commit is whole.
func (s *Store) Kept(commit Hash) bool { return exists(s.path(refName(commit))) }

// setMain chooses the commit that a plain `git log` shows.
func (s *Store) setMain(commit Hash) error {
	return s.WriteFile(mainRef, []byte(commit.String()+"\n"))
}

// keepOnly makes the refs name exactly these commits.
func (s *Store) keepOnly(commits []Hash) error {
	wanted := map[string]bool{}
	for _, commit := range commits {
		wanted[commit.String()] = true
		if !s.Kept(commit) {
			if err := s.Keep(commit); err != nil {
				return err
			}
		}
	}
	// packed-refs exists only if someone ran `git gc` here.
	stale := []string{s.path("packed-refs")}
	if main, err := os.ReadFile(s.path(mainRef)); err == nil && !wanted[string(bytes.TrimSpace(main))] {
		stale = append(stale, s.path(mainRef))
	}
	refs, err := os.ReadDir(s.path(snapshotRefs))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, ref := range refs {
		if !wanted[ref.Name()] {
			stale = append(stale, s.path(snapshotRefs, ref.Name()))
		}
	}
	if err := removeAll(stale); err != nil {
		return err
	}
	if len(commits) > 0 && !exists(s.path(mainRef)) {
		return s.setMain(commits[0])
	}
	return nil
}

// removeAll removes files in order; one that is already gone is no error.
func removeAll(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
