package skills

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

//go:embed bundled
var bundled embed.FS

// Bundled returns a skill that is built into the program. So that it can be read
// like any other, its SKILL.md is written into dir, unless it is there already.
func Bundled(name, dir string) (Skill, error) {
	text, err := bundled.ReadFile(path.Join("bundled", name, skillFile))
	if err != nil {
		return Skill{}, fmt.Errorf("no skill named %q is built in", name)
	}
	file := filepath.Join(dir, skillFile)
	if present, err := os.ReadFile(file); err != nil || !bytes.Equal(present, text) {
		if err := replace(file, text); err != nil {
			return Skill{}, err
		}
	}
	found, skipped := Discover([]Source{{Dir: dir}})
	if len(found) == 0 {
		return Skill{}, fmt.Errorf("the built-in skill %s cannot be used: %v", name, skipped)
	}
	return found[0], nil
}

// replace writes a file so that no other process sees a part of it.
func replace(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".new-")
	if err != nil {
		return err
	}
	_, err = temp.Write(text)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), file)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
