// Package private writes the server's own small files. Package textfile writes a project's.
package private

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentic/agentic/internal/inuse"
)

// WriteFile replaces a file that only its owner may read, and makes its folders if they are missing.
// A reader finds the old content or the new, never a part, even after a power cut.
func WriteFile(name string, data []byte) error {
	return Write(name, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

const tempPrefix = ".new-"

// IsUnfinished reports whether a file's base name is one that Write uses until it is done.
func IsUnfinished(base string) bool { return strings.HasPrefix(base, tempPrefix) }

// Write is WriteFile for content that is too large to hold at once.
func Write(name string, write func(io.Writer) error) error {
	dir := filepath.Dir(name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, tempPrefix)
	if err != nil {
		return err
	}
	err = errors.Join(write(temp), temp.Sync(), temp.Close())
	if err == nil {
		err = inuse.Rename(temp.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
