// Package userfile changes single values in a JSON or TOML file that a person
// keeps, and leaves every other byte of it as it was. It also reads small files whole.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/textfile"
)

// A syntax finds where a change goes. Its text has been decoded without error.
type syntax interface {
	decode(text string) (map[string]any, error)
	// set and remove return one step towards their goal, which may need more.
	set(text string, path []string, value any) []textfile.Splice
	remove(text string, path []string) []textfile.Splice
}

// scriptSyntax is text that has no values, and so changes only as a whole.
type scriptSyntax struct{}

func (scriptSyntax) decode(string) (map[string]any, error)       { return map[string]any{}, nil }
func (scriptSyntax) set(string, []string, any) []textfile.Splice { return nil }
func (scriptSyntax) remove(string, []string) []textfile.Splice   { return nil }

// File is a file's content in memory. Only Save touches the disk.
type File struct {
	// Path is the file's real place, with links followed.
	Path string
	// Private makes Save keep the file from other users. Otherwise it keeps its mode.
	Private bool

	syntax     syntax
	saved, raw []byte // saved is nil if there is no file
	doc        *textfile.Doc
	values     map[string]any
}

// New returns an empty file: TOML or a script if its name says so, else JSON with comments.
func New(path string) *File {
	f := &File{Path: path, syntax: jsonSyntax{}, doc: new(textfile.Doc), values: map[string]any{}}
	switch filepath.Ext(path) {
	case ".toml":
		f.syntax = tomlSyntax{}
	case ".js":
		f.syntax = scriptSyntax{}
	}
	return f
}

// Open reads a file, which need not exist. Its errors quote nothing from the
// file, since that may hold secrets.
func Open(path string) (*File, error) {
	f := New(path)
	// A link to a missing folder stays unresolved, so that saving fails instead of making that folder.
	if _, err := os.Stat(filepath.Dir(path)); err == nil && filepath.IsAbs(path) {
		f.Path = paths.Real(path)
	}
	dir, err := os.OpenRoot(filepath.Dir(f.Path) + string(filepath.Separator) + ".")
	if err == nil {
		defer dir.Close()
		f.saved, _, err = textfile.ReadFile(dir, filepath.Base(f.Path))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, fault.New(fault.CodeOf(err), "cannot read %s: %w", path, err).Hint("Check that it is a file which you may read.")
	}
	if err := f.SetBytes(f.saved); err != nil {
		return nil, fault.New(fault.InvalidArgument, "cannot parse %s: %w", path, err).Hint("The file was left as it is. Fix it, then try again.")
	}
	return f, nil
}

// SetBytes replaces the whole content, if the new one parses.
func (f *File) SetBytes(raw []byte) error {
	doc, err := textfile.Decode(raw)
	if err != nil {
		return errors.New("it is not text")
	}
	values, err := f.syntax.decode(doc.Text)
	if err == nil {
		f.raw, f.doc, f.values = raw, doc, values
	}
	return err
}

// Exists reports whether the file is on the disk.
func (f *File) Exists() bool { return f.saved != nil }

// BlankOnDisk reports whether the file on the disk is missing, or holds only white space.
func (f *File) BlankOnDisk() bool { return len(bytes.TrimSpace(f.saved)) == 0 }

// Bytes returns what Save would write.
func (f *File) Bytes() []byte { return f.raw }

// Text returns the content, decoded.
func (f *File) Text() string { return f.doc.Text }

// Changed reports whether Save has anything to write.
func (f *File) Changed() bool { return !bytes.Equal(f.saved, f.raw) }

// Get returns the value at a path of keys, as encoding/json would decode it.
// The key of a list's item is its index.
func (f *File) Get(path ...string) (value any, ok bool) {
	value = f.values
	for _, key := range path {
		value, ok = child(value, key)
		if !ok {
			return nil, false
		}
	}
	return value, true
}

func child(parent any, key string) (value any, ok bool) {
	if items, isList := parent.([]any); isList {
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(items) {
			return nil, false
		}
		return items[i], true
	}
	table, _ := parent.(map[string]any)
	value, ok = table[key]
	return value, ok
}

// Set gives a path a string, bool, []string or, in JSON, a json.Number. It makes the objects above it.
func (f *File) Set(value any, path ...string) error {
	for i := 1; i < len(path); i++ {
		above, _ := f.Get(path[:i]...)
		_, isTable := above.(map[string]any)
		_, hasItem := child(above, path[i])
		if above != nil && !isTable && !hasItem {
			return fault.New(fault.InvalidArgument, "%s in %s does not hold names and values", strings.Join(path[:i], "."), f.Path).
				Hint("The file was left as it is. Fix it, then try again.")
		}
	}
	done := func() bool {
		now, _ := f.Get(path...)
		return fingerprint(now) == fingerprint(decoded(value))
	}
	return f.change(path, done, func(text string) []textfile.Splice { return f.syntax.set(text, path, value) })
}

// Remove takes out the value of a name, if it has one.
func (f *File) Remove(path ...string) error {
	done := func() bool {
		_, there := f.Get(path...)
		return !there
	}
	return f.change(path, done, func(text string) []textfile.Splice { return f.syntax.remove(text, path) })
}

// change takes steps until done, and undoes them unless the result parses and differs only at path.
func (f *File) change(path []string, done func() bool, step func(text string) []textfile.Splice) error {
	if done() {
		return nil
	}
	before, ok := *f, true
	for steps := 0; ok && !done(); steps++ {
		splices := step(f.doc.Text)
		ok = len(splices) > 0 && steps < 1000 && f.apply(splices) == nil
	}
	if !ok || fingerprint(without(before.values, path)) != fingerprint(without(f.values, path)) {
		*f = before
		return fault.New(fault.Unsupported, "cannot change %s in %s without disturbing the rest", strings.Join(path, "."), f.Path).
			Hint("The file was left as it is. Make the change in an editor.")
	}
	return nil
}

func (f *File) apply(splices []textfile.Splice) error {
	// Whatever reads the file takes it for UTF-8, so only an escape is safe in a legacy encoding.
	if f.doc.Encoding != "" && !strings.HasPrefix(f.doc.Encoding, "UTF") {
		for i := range splices {
			splices[i].Text = escapeWide(splices[i].Text)
		}
	}
	raw, err := f.doc.Splice(splices)
	if err != nil {
		return err
	}
	return f.SetBytes(raw)
}

func escapeWide(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r >= 0x80 && r <= 0xFFFF {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func decoded(value any) any {
	texts, ok := value.([]string)
	if !ok {
		return value
	}
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

// fingerprint compares values where reflect.DeepEqual cannot: TOML has NaN.
func fingerprint(value any) string { return fmt.Sprintf("%#v", value) }

// without returns what parent holds, less the value at path and less what is then empty above it.
// A list is returned as a table of its indexes.
func without(parent any, path []string) map[string]any {
	rest := map[string]any{}
	switch parent := parent.(type) {
	case map[string]any:
		maps.Copy(rest, parent)
	case []any:
		for i, item := range parent {
			rest[strconv.Itoa(i)] = item
		}
	}
	value := rest[path[0]]
	delete(rest, path[0])
	if len(path) > 1 {
		if inner := without(value, path[1:]); len(inner) > 0 {
			rest[path[0]] = inner
		}
	}
	return rest
}

// Save replaces the file atomically, unless someone else has changed it since Open.
func (f *File) Save() error {
	if !f.Changed() {
		return nil
	}
	if err := f.write(); err != nil {
		hint := "Check that you may write there, then try again."
		if fault.CodeOf(err) == fault.Stale {
			hint = "Nothing was written. Try again."
		}
		return fault.New(fault.CodeOf(err), "cannot write %s: %w", f.Path, err).Hint("%s", hint)
	}
	f.saved = append([]byte{}, f.raw...)
	return nil
}

func (f *File) write() error {
	folder, name := filepath.Split(f.Path)
	mode := fs.FileMode(0o777)
	if f.Private {
		mode = 0o700
	}
	if err := os.MkdirAll(folder, mode); err != nil {
		return err
	}
	dir, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	put := textfile.Put{Content: f.raw, Check: true, Expect: f.saved, Perm: 0o600, SetPerm: f.Private}
	if err := textfile.Replace(dir, name, put); err != nil {
		return err
	}
	written, err := dir.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(written.Sync(), written.Close())
}
