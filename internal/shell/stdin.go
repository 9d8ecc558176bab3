package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agentic/agentic/internal/shallow"
)

// searchers search the folder, unless standard input is a pipe: then they wait for that.
var searchers = [...]string{"rg", "ag", "ack", "ugrep", "ug"}

// SearchesStdin reports whether an open pipe for standard input would make a
// search in the command, such as "rg pattern", wait for ever.
func SearchesStdin(command string) bool {
	if !slices.ContainsFunc(searchers[:], func(name string) bool {
		return strings.Contains(command, name+" ") || strings.Contains(command, name+"\t")
	}) {
		return false
	}
	file, err := syntax.NewParser().Parse(shallow.NewReader(command), "")
	return err == nil && searchesStdin(file)
}

func searchesStdin(root syntax.Node) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				found = found || searchesStdin(node.X)
				return false
			}
		case *syntax.CallExpr:
			for _, word := range node.Args {
				// A wrapper, as in "timeout 5 rg" or "bash -c 'rg x'", passes its input on.
				found = found || slices.Contains(searchers[:], path.Base(word.Lit()))
				if len(word.Parts) == 1 && len(node.Args) > 2 && strings.HasSuffix(node.Args[0].Lit(), "sh") {
					found = found || SearchesStdin(quotedText(word.Parts[0]))
				}
			}
		}
		return !found
	})
	return found
}

// quotedText returns what stands between quotes, less any expansions.
func quotedText(part syntax.WordPart) string {
	var text strings.Builder
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return part.Value
	case *syntax.DblQuoted:
		for _, inner := range part.Parts {
			if literal, ok := inner.(*syntax.Lit); ok {
				text.WriteString(literal.Value)
			}
		}
	}
	return text.String()
}
