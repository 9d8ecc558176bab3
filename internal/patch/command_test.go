package patch

import "testing"

func TestFromCommand(t *testing.T) {
	const body = "+a `b $(c ${d \\n \\\n EOF\n+'\"\n"
	for _, c := range []struct{ command, text, dir string }{
		{"apply_patch <<'EOF'\n" + body + "EOF", body, ""},
		{"applypatch <<EOF\n" + body + "EOF\n\n", body, ""},
		{"\n# fix it\napply_patch << \"EOF\"  \n" + body + "  EOF  ", body, ""},
		{"apply_patch<<\\EOF\n" + body, body, ""},
		{"apply_patch <<-EOF\n\t+a\tb\n\tEOF\n", "+a\tb\n", ""},
		{"apply_patch <<EOF\r\n+a\r\nEOF\r\n", "+a\r\n", ""},
		{"cd sub && apply_patch <<EOF\n+a\nEOF", "+a\n", "sub"},
		{"cd 'a b' &&\ncd -- c\\ d && apply_patch <<EOF\n+a\nEOF", "+a\n", "a b/c d"},
		{"cd a && cd /b && apply_patch 'x'", "x", "/b"},
		{"apply_patch '+it'\\''s <<x\n'", "+it's <<x\n", ""},
		{`apply_patch "*** \$a \"b\" \n \\"`, `*** $a "b" \n \`, ""},
		{`apply_patch $'a\n\tb\''`, "a\n\tb'", ""},
		{"apply_patch <<< 'a\nb'", "a\nb", ""},
		{"bash -lc \"apply_patch <<'EOF'\n+\\$a\nEOF\"", "+$a\n", ""},
		{"cd a && /bin/zsh -c 'cd b && apply_patch <<EOF\n+`\nEOF\n'", "+`\n", "a/b"},
	} {
		if text, dir, ok := FromCommand(c.command); !ok || text != c.text || dir != c.dir {
			t.Errorf("FromCommand(%q) = %q, %q, %v; want %q, %q", c.command, text, dir, ok, c.text, c.dir)
		}
	}
}

func TestFromCommandLeavesOtherCommandsToTheShell(t *testing.T) {
	const heredoc = "apply_patch <<EOF\n+a\nEOF\n"
	for _, command := range []string{
		"", "ls", "apply_patch", "grep apply_patch README.md", "apply_patch < f.patch", "apply_patch a b",
		heredoc + "make",
		heredoc + heredoc,
		"make\n" + heredoc,
		"make && " + heredoc,
		"cd a; " + heredoc,
		"cd a || " + heredoc,
		"cd a | " + heredoc,
		"cd a b && " + heredoc,
		"cd - && " + heredoc,
		"cd ~/a && " + heredoc,
		"cd a* && " + heredoc,
		"cd $DIR && " + heredoc,
		"cd a >log && " + heredoc,
		"! " + heredoc,
		"A=1 " + heredoc,
		"my_" + heredoc,
		"cat <<EOF\n" + heredoc,
		"apply_patch <<EOF && make\n+a\nEOF",
		"apply_patch <<EOF >log\n+a\nEOF",
		"apply_patch <<EOF &\n+a\nEOF",
		"apply_patch 3<<EOF\n+a\nEOF",
		"apply_patch x <<EOF\n+a\nEOF",
		"apply_patch # <<EOF\nmake\nEOF",
		`apply_patch "$(cat f)"`,
		`apply_patch $'\x41'`,
		"apply_patch 'unclosed",
		"bash -lc 'apply_patch x; make'",
		"bash script.sh 'apply_patch x'",
	} {
		if text, dir, ok := FromCommand(command); ok {
			t.Errorf("FromCommand(%q) = %q, %q", command, text, dir)
		}
	}
}
