package patch

import (
	"reflect"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

func wrap(body string) string { return "*** Begin Patch\n" + body + "*** End Patch\n" }

func TestParseOperations(t *testing.T) {
	ops, err := Parse(wrap("*** Environment ID: local\n*** Add File: my notes/a b.txt \n+x\n\n  *** Delete File: /abs/é.txt\n" +
		"*** Update File: old\n\n*** Move to: new\n*** Update File: m\n*** Move to: n\n@@\n"))
	want := []Op{
		{Kind: Add, Path: "my notes/a b.txt", content: "x\n"},
		{Kind: Delete, Path: "/abs/é.txt"},
		{Kind: Update, Path: "old", MoveTo: "new"},
		{Kind: Update, Path: "m", MoveTo: "n"},
	}
	if err != nil || !reflect.DeepEqual(ops, want) {
		t.Errorf("got %+v, %v\nwant %+v", ops, err, want)
	}
}

func TestParseWrappers(t *testing.T) {
	patch := wrap("*** Delete File: f\n")
	for _, text := range []string{
		"\ufeff" + patch,
		strings.TrimSpace(patch),
		"<<EOF\n" + patch + "EOF",
		"<<\"EOF\"\n" + patch + "EOF\n",
		"applypatch <<- 'END OF PATCH'\n" + patch + "\tEND OF PATCH\n",
		"~~~\n\n" + patch + "\n~~~\n",
		"````patch\n" + patch + "````",
		"```bash\napply_patch << 'EOF'\n" + patch + "EOF\n```\n",
	} {
		if ops, err := Parse(text); err != nil || len(ops) != 1 {
			t.Errorf("Parse(%q) = %v, %v", text, ops, err)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	const update = "*** Update File: f\n"
	one := wrap("*** Delete File: f\n")
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{"```\n```", "empty"},
		{wrap("\n"), "empty"},
		{"*** Begin Patch", `not with "*** End Patch"`},
		{"*** Delete File: f\n*** End Patch", `not with "*** Begin Patch"`},
		{strings.ToLower(one), "starts with"},
		{"Here it is:\n" + one, `starts with "Here it is:"`},
		{one + "Done.", `ends with "Done."`},
		{"```\n" + one, "not closed"},
		{"<<\"EOF'\n" + one + "EOF", "starts with"},
		{"cd sub && apply_patch <<EOF\n" + one + "EOF", "starts with"},
		{one + one, `line 3 of the patch, "*** End Patch", is inside the patch`},
		{wrap("*** Add File: f\n+\xff\n"), "UTF-8"},
		{wrap("*** Add File:  \n+x\n"), "names no file"},
		{wrap("*** Add File: f\n+x\ny\n"), `line 4 of the patch, "y", does not start with "+"`},
		{wrap("*** Add File: f\n@@\n+x\n"), "does not start with"},
		{wrap("*** Add File: f\n+x\n\\ No newline at end of file\n+y\n"), "does not open an operation"},
		{wrap("*** Move to: g\n"), "does not open an operation"},
		{wrap(update + "*** Move to:\n"), "names no file"},
		{wrap(update + "*** Move to: g\n*** Move to: h\n"), "out of place"},
		{wrap(update + "@@\n"), "followed by no change"},
		{wrap(update + "-a\n@@ def f():\n"), "opens a hunk without lines"},
		{wrap(update + "@@f\n-a\n"), "not a hunk header"},
		{wrap(update + "@@\nred\n-a\n"), "has no prefix"},
		{wrap(update + "@@\n\tred\n-a\n"), "has no prefix"},
		{wrap(update + "@@\néé\n"), "has no prefix"},
		{wrap(update + "@@\n*** End of File\n"), "closes a hunk without lines"},
		{wrap(update + "-a\n*** End of File\n+b\n"), "follows"},
		{wrap(update + "+a\n\\ No newline at end of file\n+b\n"), "follows the file's last line"},
		{wrap(update + "-a\n\\ No newline at end of file\n b\n"), "follows the file's last line"},
		{wrap(update + strings.Repeat("é", 5000) + "\n"), `é…", has no prefix`},
	} {
		_, err := Parse(c.text)
		if fault.CodeOf(err) != fault.InvalidArgument || !strings.Contains(err.Error(), c.want) || fault.HintOf(err) == "" {
			t.Errorf("Parse(%.200q) = %v, want %q and a hint", c.text, err, c.want)
		}
	}
}

// FuzzParse also applies what it parsed, and reads the text as a command.
func FuzzParse(f *testing.F) {
	for _, c := range loadCases(f) {
		f.Add(c.Patch, c.Files["f.txt"]+c.Files["m.py"])
	}
	f.Add(`cd "a b" && bash -lc 'apply_patch $'\''x\n'\'`, "")
	f.Fuzz(func(t *testing.T, text, old string) {
		if patch, dir, ok := FromCommand(text); !ok && patch+dir != "" {
			t.Errorf("an unrecognised command gave %q and %q", patch, dir)
		}
		ops, err := Parse(text)
		if (err == nil) == (len(ops) == 0) || err != nil && fault.HintOf(err) == "" {
			t.Fatalf("got %d operations and error %v", len(ops), err)
		}
		for _, op := range ops {
			if op.Path == "" || op.Kind < Add || op.Kind > Update {
				t.Errorf("got %+v", op)
			}
			if _, _, err := op.Apply([]byte(old), true); err != nil && (fault.CodeOf(err) == fault.Internal || fault.HintOf(err) == "") {
				t.Errorf("an error without a code or hint: %v", err)
			}
		}
	})
}
