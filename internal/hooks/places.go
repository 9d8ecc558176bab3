package hooks

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/agentic/agentic/internal/shallow"
	"github.com/agentic/agentic/internal/words"
)

// maxMentions bounds the looks at the disk that one command costs.
const maxMentions = 100

// placesIn returns the folders in which a command's text shows it to run, from dir on, and its
// other words as absolute paths. A word that needs more than quotes, ~ and $HOME to be read is left out.
func placesIn(command, dir, home string) (entered, mentioned []string) {
	entered = []string{dir}
	script, err := syntax.NewParser().Parse(shallow.NewReader(command), "")
	if err != nil {
		return entered, nil
	}
	settings := &expand.Config{Env: expand.ListEnviron("HOME=" + home), NoUnset: true}
	pathOf := func(word *syntax.Word) (string, bool) {
		if !shallow.IsPlain(word) {
			return "", false
		}
		name, err := expand.Literal(settings, word)
		// A glob's matches are below the folder that it begins with.
		if at := strings.IndexAny(name, "*?["); at >= 0 {
			name = name[:strings.LastIndexByte(name[:at], '/')+1]
		}
		return absolute(dir, name), err == nil
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) < 2 || !words.OneOf(node.Args[0].Lit(), "cd", "pushd") {
				break
			}
			if name, ok := pathOf(node.Args[len(node.Args)-1]); ok {
				dir = name
				entered = append(entered, dir)
			}
			return false
		case *syntax.Word:
			if name, ok := pathOf(node); ok && len(mentioned) < maxMentions {
				mentioned = append(mentioned, name)
			}
		}
		return true
	})
	return entered, mentioned
}
