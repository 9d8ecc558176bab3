package secrets

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
)

func FuzzASecretIsReadHoweverSaved(f *testing.F) {
	f.Add("# café\n")
	f.Fuzz(func(t *testing.T, before string) {
		const line = "\nTOKEN=4eC39HqLyjWD\n"
		forms := []string{before + line, "\ufeff" + before + line}
		if utf8.ValidString(before) && !strings.ContainsFunc(before, unicode.IsControl) {
			wide, _ := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(before + line) // Valid text encodes.
			forms = append(forms, wide)
		}
		for _, saved := range forms {
			if !slices.ContainsFunc(readings([]byte(saved)), func(text string) bool { return strings.Contains(text, line[1:]) }) {
				t.Errorf("%q reads as %q", saved, readings([]byte(saved)))
			}
		}
	})
}
