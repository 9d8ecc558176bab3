package patch

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agentic/agentic/internal/shallow"
)

// FromCommand returns the patch of a shell command that does nothing but give
// apply_patch a heredoc or one quoted argument, perhaps after "cd DIR &&" or
// inside "bash -lc". The folder is "" without a cd. Nothing in a heredoc is
// expanded, whether or not its delimiter is quoted.
func FromCommand(command string) (text, dir string, ok bool) {
	if !strings.Contains(command, "apply_patch") && !strings.Contains(command, "applypatch") {
		return "", "", false
	}
	text, dir, ok = fromHeredoc(command)
	if ok {
		return text, dir, true
	}
	args, redirects, dir := soleCall(command)
	switch {
	case len(args) == 2 && isPatchCommand(args[0]) && len(redirects) == 0:
		return args[1], dir, true
	case len(args) == 1 && isPatchCommand(args[0]) && len(redirects) == 1 && redirects[0].Op == syntax.WordHdoc && redirects[0].N == nil:
		text, ok = literal(redirects[0].Word)
		if ok {
			return text, dir, true
		}
	case isShellCall(args) && len(redirects) == 0:
		text, inner, ok := FromCommand(args[len(args)-1])
		if ok {
			return text, changeDir(dir, inner), true
		}
	}
	return "", "", false
}

func isPatchCommand(name string) bool { return name == "apply_patch" || name == "applypatch" }

func isShellCall(args []string) bool {
	if len(args) < 3 || !slices.Contains([]string{"bash", "sh", "zsh"}, path.Base(args[0])) {
		return false
	}
	return slices.Contains([]string{"-c", "-lc", "-cl", "-l -c"}, strings.Join(args[1:len(args)-1], " "))
}

// changeDir returns the folder that "cd outer && cd inner" ends in.
func changeDir(outer, inner string) string {
	if outer == "" || path.IsAbs(inner) {
		return inner
	}
	return path.Join(outer, inner)
}

// fromHeredoc keeps the body from the shell parser, which would look for
// expansions in it and stumble over a lone backquote.
func fromHeredoc(command string) (text, dir string, ok bool) {
	before, after, _ := strings.Cut(command, "<<")
	word, body, _ := strings.Cut(after, "\n")
	end := delimiter(word)
	if end == "" {
		return "", "", false
	}
	args, redirects, dir := soleCall(before + "<<" + trimEnd(word) + "\n" + end + "\n")
	if len(args) != 1 || !isPatchCommand(args[0]) || len(redirects) != 1 {
		return "", "", false
	}
	r := redirects[0]
	if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc || r.N != nil || int(r.OpPos.Offset()) != len(before) {
		return "", "", false
	}
	var patch strings.Builder
	for body != "" {
		var line string
		line, body, _ = strings.Cut(body, "\n")
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		// An indented delimiter is context, unless nothing follows it.
		if strings.TrimSpace(line) == end && isBlank(body) {
			break
		}
		if strings.TrimSuffix(line, "\r") == end {
			return "", "", false
		}
		patch.WriteString(line)
		patch.WriteByte('\n')
	}
	return patch.String(), dir, true
}

// soleCall returns the words of a script that is one plain command, after any
// number of "cd DIR &&". Any other script has none.
func soleCall(script string) (args []string, redirects []*syntax.Redirect, dir string) {
	file, err := syntax.NewParser().Parse(shallow.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, nil, ""
	}
	var chain []*syntax.Stmt // last first
	for stmt := file.Stmts[0]; ; {
		and, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || and.Op != syntax.AndStmt || stmt.Background || stmt.Negated {
			chain = append(chain, stmt)
			break
		}
		chain, stmt = append(chain, and.Y), and.X
	}
	for _, stmt := range slices.Backward(chain[1:]) {
		cd := literalArgs(stmt)
		if len(cd) == 3 && cd[1] == "--" {
			cd = slices.Delete(cd, 1, 2)
		}
		if len(cd) != 2 || cd[0] != "cd" || strings.HasPrefix(cd[1], "-") || len(stmt.Redirs) > 0 {
			return nil, nil, ""
		}
		dir = changeDir(dir, cd[1])
	}
	return literalArgs(chain[0]), chain[0].Redirs, dir
}

func literalArgs(stmt *syntax.Stmt) []string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || stmt.Background || stmt.Negated {
		return nil
	}
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		args[i], ok = literal(word)
		if !ok {
			return nil
		}
	}
	return args
}

// literal returns the value of a word that needs no expansion.
func literal(word *syntax.Word) (string, bool) {
	var value strings.Builder
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, "*?[{") || i == 0 && strings.HasPrefix(part.Value, "~") {
				return "", false
			}
			unescape(&value, part.Value, func(c byte) (byte, bool) { return c, true })
		case *syntax.SglQuoted:
			if !part.Dollar {
				value.WriteString(part.Value)
			} else if !unescape(&value, part.Value, escapes(`nrt\'"`, "\n\r\t\\'\"")) {
				return "", false
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return "", false
				}
				unescape(&value, lit.Value, escapes("$`\"\\", "$`\"\\"))
			}
		default:
			return "", false
		}
	}
	return value.String(), true
}

// escapes maps each byte of from to the byte of to at the same index.
func escapes(from, to string) func(byte) (byte, bool) {
	return func(c byte) (byte, bool) {
		if i := strings.IndexByte(from, c); i >= 0 {
			return to[i], true
		}
		return c, false
	}
}

// unescape writes s without its backslash escapes, and reports whether meaning
// knew them all. The others are written as they are.
func unescape(to *strings.Builder, s string, meaning func(byte) (byte, bool)) bool {
	all := true
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) {
			i++
			var known bool
			c, known = meaning(s[i])
			if !known {
				to.WriteByte('\\')
				all = false
			}
		}
		to.WriteByte(c)
	}
	return all
}
