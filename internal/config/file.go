package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentic/agentic/internal/fault"
)

const maxFileSize = 1 << 20

// readFile returns the settings in config.json, which need not exist.
func (c *Config) readFile(table []setting) (layer, error) {
	path := filepath.Join(c.ConfigDir, "config.json")
	file := layer{origin: path, values: map[string]value{}}
	members, err := readMembers(path)
	if err != nil {
		return file, fault.New(fault.InvalidArgument, "cannot read %s: %w", path, err).
			Hint(`Fix or remove the file. It holds one object, such as {"toolMode": "full"}; write a backslash as \\.`)
	}
	for _, m := range members {
		name := lookup(table, m.key)
		_, repeated := file.values[name]
		switch {
		case m.key == "$schema":
			continue
		case name == "":
			c.warn("%s: %q is not a setting and is ignored", path, m.key)
			continue
		case name == table[0].name:
			c.warn("%s: %q is ignored here; set %s in the environment", path, m.key, name)
		case repeated:
			c.warn("%s: %s is set more than once; the last value counts", path, name)
		}
		file.values[name] = m.value
	}
	return file, nil
}

type member struct {
	key   string
	value value
}

func readMembers(path string) ([]member, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return nil, errors.New("it is larger than 1 MiB")
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseMembers(raw)
}

// parseMembers reads an object as editors save it, keeping the order of its keys.
func parseMembers(raw []byte) ([]member, error) {
	text, err := toUTF8(raw)
	if err != nil {
		return nil, err
	}
	// The parser wants a newline after a closing comment, and some value.
	text = append(text, '\n')
	root, err := hujson.Parse(text)
	if err != nil {
		if hujson.Extra(text).IsValid() {
			return nil, nil
		}
		// The parser quotes a bad literal, which may be a password.
		message, _, cut := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal")
		if cut {
			message += "invalid literal"
		}
		return nil, errors.New(message)
	}
	root.Minimize()
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	members := make([]member, len(object.Members))
	for i, m := range object.Members {
		if err := json.Unmarshal(m.Name.Pack(), &members[i].key); err != nil {
			return nil, err
		}
		members[i].value = jsonValue(m.Value)
	}
	return members, nil
}

func jsonValue(v hujson.Value) value {
	literal, ok := v.Value.(hujson.Literal)
	switch {
	case !ok:
		return value{text: string(v.Pack()), structured: true}
	case literal.Kind() == 'n':
		return value{}
	}
	return value{text: strings.TrimSpace(literal.String())}
}

func toUTF8(raw []byte) ([]byte, error) {
	// Without a byte order mark, UTF-16 shows in the first character, which is ASCII.
	unmarked := encoding.Nop
	if len(raw) > 1 && raw[0] == 0 {
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	} else if len(raw) > 1 && raw[1] == 0 {
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), raw)
	// Guessing a legacy encoding could turn an allowed root into another folder.
	if err != nil || bytes.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("it is neither UTF-8 nor UTF-16; save it as UTF-8")
	}
	// A lone CR would not end a comment, which would then swallow the settings after it.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
}
