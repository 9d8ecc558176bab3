package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentic/agentic/internal/fault"
)

const plainFile = "{\n\"toolMode\": \"full\", // all\n\"skills\": false,\n\"allowedRoots\": [\"~/é\"]\n}"

func TestFileAsEditorsSaveIt(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(plainFile)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, file := range map[string]string{
		"plain":           plainFile,
		"BOM":             "\ufeff" + plainFile,
		"CRLF":            strings.ReplaceAll(plainFile, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(plainFile, "\n", "\r"),
		"UTF-16LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":        utf16(unicode.BigEndian, unicode.UseBOM),
		"bare UTF-16LE":   utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"bare UTF-16BE":   utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"comments":        `/* a */ {"toolMode": "full", "skills": 0, "allowedRoots": [/* b */ "~/é",],} // c`,
		"variable names":  `{"AGENTIC_TOOL_MODE": "FULL", "AGENTIC_SKILLS": "no", "AGENTIC_ALLOWED_ROOTS": "~/é"}`,
		"other key forms": `{"$schema": "x", "tool_mode": "full", "Skills": false, "allowed-roots": ["~/\u00e9"], "tools": null}`,
	} {
		t.Run(name, func(t *testing.T) {
			home := scratchHome(t, file)
			c := load(t, home, nil)
			equal(t, []any{c.ToolMode, c.Skills, c.AllowedRoots}, []any{ModeFull, false, []string{filepath.Join(home, "é")}})
			equal(t, c.Warnings, nil)
		})
	}
}

func TestFileWithoutSettings(t *testing.T) {
	for _, file := range []string{"\n", "\ufeff", "// nothing", "{}"} {
		equal(t, load(t, scratchHome(t, file), nil).ToolMode, ModeAssistant)
	}
}

func TestFileWarnings(t *testing.T) {
	c := load(t, scratchHome(t, `{"colour": 1, "configDir": "/x", "toolMode": "full", "tool_mode": "codex"}`), nil)
	equal(t, c.ToolMode, ModeCodex)
	if len(c.Warnings) != 3 {
		t.Fatalf("warnings: %q", c.Warnings)
	}
	for i, want := range []string{`"colour" is not a setting`, "set AGENTIC_CONFIG_DIR", "more than once"} {
		if !strings.Contains(c.Warnings[i], want) {
			t.Errorf("%q lacks %q", c.Warnings[i], want)
		}
	}
}

func TestBadFile(t *testing.T) {
	for file, want := range map[string]string{
		"{\n\"toolMode\" \"full\"}":   "line 2",
		`["full"]`:                    "not a JSON object",
		`{"toolMode": ["full"]}`:      "minimal, assistant",
		`{"skills": 2}`:               "AGENTIC_SKILLS",
		`{"stateDir": {"a": 1}}`:      "one path",
		`{"allowedRoots": [1]}`:       "array of strings",
		`{"stateDir": "C:\Users"}`:    "backslash",
		`{"stateDir": "C:\temp\new"}`: "backslash",
		"{\"stateDir\": \"/ol\xe9\"}": "save it as UTF-8",
	} {
		_, err := Load([]string{"HOME=" + scratchHome(t, file)}, nil)
		if err == nil || !strings.Contains(fault.Explain(err), want) || !strings.Contains(err.Error(), "config.json") {
			t.Errorf("%s: got %v, want the file's name and %q", file, err, want)
		}
	}
}

func TestFileThatIsAFolder(t *testing.T) {
	home := t.TempDir()
	if err := os.MkdirAll(filepath.Join(home, ".agentic", "config.json"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := Load([]string{"HOME=" + home}, nil); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add([]byte(plainFile))
	f.Add([]byte(`{"tools": "+a,-b", "stateDir": "~", "logLevel": null}`))
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, raw []byte) {
		members, err := parseMembers(raw)
		if err != nil {
			return
		}
		for _, m := range members {
			for _, s := range settings() {
				c := Config{Home: home, WorkDir: home}
				if s.set(&c, m.value) != nil {
					continue
				}
				for _, root := range c.AllowedRoots {
					if !filepath.IsAbs(root) {
						t.Errorf("%s gave the relative root %q", m.value, root)
					}
				}
			}
		}
	})
}
