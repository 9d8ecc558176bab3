package clone

import (
	"strings"
	"testing"
)

var moved = Checkouts{From: "/app", To: "/trees/one"}

func TestOnlyWholePathsAreRewritten(t *testing.T) {
	for text, want := range map[string]string{
		`NODE_PATH="/app/node_modules/@firebase/app/node_modules:/app"`: `NODE_PATH="/trees/one/node_modules/@firebase/app/node_modules:/trees/one"`,
		"/app:/app file:///app/a -I/app/include":                        "/trees/one:/trees/one file:///trees/one/a -I/trees/one/include",
		"/apple /usr/src/app/a ../app/b":                                "/apple /usr/src/app/a ../app/b",
	} {
		if got := string(moved.rewrite([]byte(text))); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(`"/app/app:/app" -I/app /apple`)
	f.Fuzz(func(t *testing.T, text string) {
		mended := moved.rewrite([]byte(text))
		if moved.NamesSource(mended) {
			t.Errorf("%q still names the source", mended)
		}
		if back := strings.ReplaceAll(string(mended), moved.To, moved.From); back != strings.ReplaceAll(text, moved.To, moved.From) {
			t.Errorf("%q became %q", text, mended)
		}
	})
}
