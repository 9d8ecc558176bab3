package paths

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzPathForms(f *testing.F) {
	for _, seed := range []string{`C:\a b`, "/c/src", `\\?\UNC\h\s`, "file:///C%3A/a", "file://localhost/c#", `\\wsl$\Ubuntu\a`, "/cygdrive/d", "a;b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		isURI := strings.HasPrefix(strings.ToLower(name), "file:/")
		if got := (System{}).Path(name); !isURI && got != name {
			t.Errorf("Unix reads %q as %q", name, got)
		}
		if plain := "/x/" + name; (System{}).Path((&url.URL{Scheme: "file", Path: plain}).String()) != plain {
			t.Errorf("%q does not survive its URI", plain)
		}
		for _, s := range []System{{}, {Windows: true}, {Distribution: "Ubuntu"}} {
			if got := s.Path(name); (got == "") != (name == "") {
				t.Errorf("%+v reads %q as %q", s, name, got)
			}
			if got := strings.Join(s.Split(name), ";"); got != name {
				t.Errorf("%+v splits %q into %q", s, name, got)
			}
		}
		onDrive := `c:\` + name
		if got := RootedVolume(Rooted(WindowsPath(onDrive))); got != "/C:" {
			t.Errorf("%q is on %q", onDrive, got)
		}
		RootedVolume(Rooted(name))
	})
}

func FuzzFold(f *testing.F) {
	f.Add("Straße İı É e\u0301 K")
	f.Fuzz(func(t *testing.T, name string) {
		upper := strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' {
				return r - 'a' + 'A'
			}
			return r
		}, name)
		if utf8.ValidString(name) && Fold(upper) != Fold(name) {
			t.Errorf("%q and %q fold apart", name, upper)
		}
	})
}
