package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentic/agentic/internal/textfile"
)

func FuzzFraming(f *testing.F) {
	f.Add("Content-Length: 2\r\nContent-Type: a\r\n\r\n{}Content-Length: 4294967295\r\n\r\n[")
	f.Add("Starting the server\n")
	f.Fuzz(func(t *testing.T, output string) {
		const first = `{"id":1}`
		life, end := context.WithCancelCause(t.Context())
		defer end(nil)
		framed := fmt.Sprintf("Content-Length: %d\r\n\r\n%s%s", len(first), first, output)
		s := newStream(life, &Process{Output: io.NopCloser(strings.NewReader(framed))}, end)
		var message json.RawMessage
		if err := s.ReadObject(&message); err != nil || string(message) != first {
			t.Fatalf("%q spoiled the message before it: %q, %v", output, message, err)
		}
		for count := 0; s.ReadObject(&message) == nil; count++ {
			if count > len(output) {
				t.Fatalf("%q never ends", output)
			}
		}
		if life.Err() == nil {
			t.Errorf("the session outlived %q", output)
		}
	})
}

func FuzzAnEditChangesOnlyItsRange(f *testing.F) {
	f.Add("a😀b\r\ncé\r\n", "😀\nc", 0, 1, 1, 1)
	f.Add("a\rb", "", 0, 9, 2, 0)
	f.Fuzz(func(t *testing.T, source, replacement string, startLine, startUnit, endLine, endUnit int) {
		if !utf8.ValidString(source) || !utf8.ValidString(replacement) {
			return
		}
		text, place := NewText(source), span{Position{startLine, startUnit}, Position{endLine, endUnit}}
		splice, ok := text.splice(textEdit{Range: place, NewText: replacement})
		if !ok {
			return
		}
		start, _ := text.offset(place.Start)
		end, _ := text.offset(place.End)
		got := source[:splice.Start] + splice.Text + source[splice.End:]
		withoutEndings := strings.NewReplacer("\r", "", "\n", "").Replace
		if splice.Start < start || splice.End > end || !utf8.ValidString(got) ||
			withoutEndings(got) != withoutEndings(source[:start]+replacement+source[end:]) {
			t.Errorf("%q with %q at %v became %q", source, replacement, place, got)
		}
	})
}

func FuzzWorkspaceEdit(f *testing.F) {
	f.Add(`{"changes": {"file:///a%20b": [{"newText": "x"}]}}`)
	f.Add(`{"documentChanges": [{"kind": "rename", "oldUri": "file:///a", "newUri": "file:///b"}, {"textDocument": {"uri": "file:///b/c"}, "edits": [{}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var answer workspaceEdit
		if json.Unmarshal([]byte(text), &answer) != nil {
			return
		}
		want := 0
		for _, change := range answer.DocumentChanges {
			switch change.Kind {
			case "":
				want += len(change.Edits)
			case "rename":
			default:
				return // Its refusal names a running server.
			}
		}
		for _, edits := range answer.Changes {
			if len(answer.DocumentChanges) == 0 {
				want += len(edits)
			}
		}
		byPath, _, err := new(Client).flatten(answer, nil)
		for _, edits := range byPath {
			want -= len(edits)
		}
		if err != nil || want != 0 {
			t.Errorf("%d edits of %s were lost: %v", want, text, err)
		}
	})
}

func FuzzAPathSurvivesItsURI(f *testing.F) {
	f.Add("c#/100% a?b/é")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, name string) {
		if path := filepath.Join(dir, name); filepath.IsLocal(name) && fromURI(toURI(path)) != path {
			t.Errorf("%q came back as %q", path, fromURI(toURI(path)))
		}
	})
}

// FuzzImportsFollowAMove reads one text as Python and as Go.
func FuzzImportsFollowAMove(f *testing.F) {
	f.Add("import shop.cart as c, os\nfrom shop import (cart, tax)  # both\nshop.cart.total(f'{cart}')\n")
	f.Add("package a\nimport (\n\t\"example.test/m/shop\"\n\t_ `example.test/m/shop`\n)\n")
	f.Fuzz(func(t *testing.T, source string) {
		project := scratchProject(t, map[string]string{
			"go.mod": "module example.test/m\n", "shop/__init__.py": "", "shop/cart.py": "", "shop/tax.py": "", "user.py": source, "user.go": source,
		})
		at := func(name string) string { return filepath.Join(project.Top, name) }
		project.Search = func(context.Context, string) ([]string, error) { return []string{at("user.go")}, nil }
		inPython, _, err := MovePythonModules(t.Context(), project, Move{at("shop/cart.py"), at("basket.py")}, []string{at("user.py")})
		must(t, err)
		inGo, err := MoveGoPackages(t.Context(), project, Move{at("shop"), at("store")})
		must(t, err)
		for _, file := range slices.Concat(inPython.Files, inGo.Files) {
			slices.SortStableFunc(file.Splices, func(a, b textfile.Splice) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
			done := 0
			for _, splice := range file.Splices {
				if splice.Start < done || splice.End < splice.Start || splice.End > len(source) {
					t.Fatalf("the edits overlap, or leave the text: %v", file.Splices)
				}
				done = splice.End
			}
		}
	})
}
