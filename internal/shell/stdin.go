package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// searchers search the folder, unless standard input is a pipe: then they wait for that.
var searchers = [...]string{"rg", "ag", "ack", "ugrep", "ug"}

// SearchesStdin reports whether an open pipe for standard input would make a
// search in the command, such as "rg pattern", wait for ever.
func SearchesStdin(command string) bool {
	if !slices.ContainsFunc(searchers[:], func(name string) bool { return strings.Contains(command, name+" ") }) {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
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
					if inner, ok := word.Parts[0].(*syntax.SglQuoted); ok {
						found = found || SearchesStdin(inner.Value)
					}
				}
			}
		}
		return !found
	})
	return found
}
