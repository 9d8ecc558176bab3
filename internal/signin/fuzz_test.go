package signin

import (
	"testing"
)

func FuzzChallenge(f *testing.F) {
	f.Add(`Basic realm="a, b", Bearer scope="x\"y", resource_metadata=https://example.com/a`)
	f.Add(`Bearer a="`)
	f.Fuzz(func(t *testing.T, other string) {
		challengeParam([]string{other}, "scope")
		if got := challengeParam([]string{`Bearer scope="files"`, other}, "scope"); got != "files" {
			t.Errorf("beside the header %q, the scope is %q", other, got)
		}
	})
}
