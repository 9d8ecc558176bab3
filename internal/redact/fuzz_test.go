package redact

import (
	"strings"
	"testing"
)

func FuzzAssignments(f *testing.F) {
	f.Add(`export A="1 2" B=$(a b); C=\`)
	f.Add("URL=postgres://u:4eC39HqLyjWD@host -----BEGIN KEY-----\nabc\n")
	f.Fuzz(func(t *testing.T, line string) {
		var joined strings.Builder
		for _, part := range SplitAssignments(line) {
			joined.WriteString(part.Text + part.Separator)
		}
		if joined.String() != line {
			t.Errorf("%q was cut into %q", line, joined.String())
		}
		name, value, _ := strings.Cut(line, "=")
		for _, secret := range InSetting(name, value) {
			if secret == "" {
				t.Errorf("%q has an empty secret", line)
			}
		}
	})
}
