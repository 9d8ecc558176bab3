package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// keptOutputs is how many files of cut output a workspace keeps.
const keptOutputs = 20

// OutputDir is where output that was too long for a result is saved. Read opens it.
func (w *Workspace) OutputDir() string { return filepath.Join(w.registry.outputRoot(), w.ID) }

// CreateOutput returns a new file in OutputDir. The pattern is as for os.CreateTemp.
func (w *Workspace) CreateOutput(pattern string) (*os.File, error) {
	if err := os.MkdirAll(w.OutputDir(), 0o700); err != nil {
		return nil, err
	}
	w.TrimOutput()
	return os.CreateTemp(w.OutputDir(), pattern)
}

// TrimOutput removes all but the newest saved outputs.
func (w *Workspace) TrimOutput() {
	entries, err := os.ReadDir(w.OutputDir())
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), keptOutputs):] {
		err = errors.Join(err, os.Remove(filepath.Join(w.OutputDir(), old.Name())))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.registry.log.Warn("cannot remove old command output", "error", err)
	}
}
