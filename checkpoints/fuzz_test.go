package checkpoints

import (
	"strconv"
	"testing"
)

func FuzzTransferredPaths(f *testing.F) {
	f.Add("a\xff\"b", `[["YQ==", null]]`)
	f.Fuzz(func(t *testing.T, name, renamed string) {
		_, _ = decodeTransferred(renamed) // Damage must only not panic.
		got, err := decodeTransferred(encodeTransferred([]string{name}, []change{{path: renamed}}, map[string]string{name: renamed}))
		if target, ok := got[name]; err != nil || !ok || target != renamed {
			t.Errorf("%q to %q came back as %q: %v", name, renamed, got, err)
		}
		if quoted := string(appendQuoted(nil, name)); quoted != strconv.QuoteToASCII(name) {
			t.Errorf("%q is quoted as %s", name, quoted)
		}
	})
}
