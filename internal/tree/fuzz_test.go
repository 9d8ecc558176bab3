package tree

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/gitcli"
)

func FuzzRules(f *testing.F) {
	f.Add("\ufeff#top\r\n!/a/**/[[:alpha:]-z]?\\ \n#from \"x/\"\n[", "a", "b c")
	f.Fuzz(func(t *testing.T, text, dir, name string) {
		if name == "" || strings.ContainsAny(name+dir, "/\x00") || strings.Contains(name, "\n") {
			t.Skip()
		}
		// Whatever came before, in a stored text or an ignore file, the last line decides.
		var escaped strings.Builder
		for _, c := range []byte(name) {
			escaped.Write([]byte{'\\', c})
		}
		stored := (*Matcher)(nil).Enter("", text).Enter(dir, text)
		stored.Ignored(name, true)
		if !stored.Enter("d", directiveTop+"\n"+Patterns(text)+escaped.String()+"\n").Ignored(name, false) {
			t.Errorf("%q is not matched by its own escaped name", name)
		}
		if strings.Contains("\n"+Patterns(text), "\n#") {
			t.Error("an ignore file produced a directive")
		}
	})
}

func FuzzGitOutput(f *testing.F) {
	f.Add("file:.git/config\x00core.excludesfile\n~/x\x00file:/c\x00include.path\ny\x00B/a\x00", true)
	f.Fuzz(func(t *testing.T, listing string, fold bool) {
		new(config).parse(listing, &repo{Repo: &gitcli.Repo{Top: "/r"}}, "/h")
		x := parseIndex(listing, fold)
		paths := strings.Split(listing, "\x00")
		for _, path := range paths[:len(paths)-1] {
			if dir, _, _ := strings.Cut(path, "/"); !x.has(path, false) || !x.has(dir, true) {
				t.Errorf("%q was lost", path)
			}
		}
	})
}
