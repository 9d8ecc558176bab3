package inspect

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/lang"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/words"
)

// lineNumbers finds lines that count upwards, as those of a result do.
func lineNumbers(c *change) *mistake {
	if words.OneOf(strings.ToLower(path.Ext(c.path)), ".tsv", ".tab", ".dat", ".csv") {
		return nil
	}
	isCode := c.language.Role == lang.Code || c.language.Syntax != lang.NoSyntax && c.language.Role != lang.Prose
	for _, h := range c.hunks {
		run, previous := 0, 0
		for i, line := range h.added {
			number, mark, _ := textfile.CutLineNumber(line)
			run++
			if number != previous+1 {
				run = 1
			}
			previous = number
			var pasted bool
			switch {
			case number == 0:
				run = 0
			case mark == "\t" || mark == "→":
				// One line alone is suspect if its number is about its own.
				pasted = run > 1 || isCode && len(h.added) == 1 && max(number-h.NewStart, h.NewStart-number) < 10
			default:
				// A search's form also stands in the strings of tests, so the change must begin with it.
				pasted = run > 2 && run >= i && c.language.Role == lang.Code && line[0] != ' '
			}
			if pasted && !hasNumberedLine(c.before, mark) {
				return &mistake{h.NewStart + i + 1 - run, "begins with a line number, as results show it: " + quote(h.added[i+1-run]) +
					". The line numbers were saved too; send the text without them."}
			}
		}
	}
	return nil
}

func hasNumberedLine(text, mark string) bool {
	for line := range strings.Lines(text) {
		if number, found, _ := textfile.CutLineNumber(line); number > 0 && found == mark {
			return true
		}
	}
	return false
}

// pastedOutput finds the marks that results put around a file's text, or in place of a part of it.
func pastedOutput(c *change) *mistake {
	base := strings.ToLower(path.Base(c.path))
	isEnv := words.OneOf("env", strings.Split(base, ".")...) && !words.Contains(base, "example", "sample", "template", "dist")
	return c.firstAdded(func(_ hunk, line string) string {
		mark, stands := textfile.ResultMark(line)
		switch {
		case isEnv && strings.HasSuffix(line, "=***"):
			return "has ***, which is how results mask a secret and not its value. Ask the user to fill it in."
		case mark == "" || strings.Contains(c.before, mark), mark[0] == '\\' && strings.Contains(c.after, "@@ -"):
			return ""
		case stands:
			return "has " + quote(mark) + ", which a result showed in place of text that it left out. Read that text, and put it there."
		}
		return "has " + quote(mark) + ", which is from a tool's result and not from the file. Take it out."
	})
}

var diffHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(@@ -\d+(,\d+)? \+\d+(,\d+)? @@|\*\*\* (Begin Patch|End Patch|Update File:|Add File:))`)
})

// pastedDiff finds a diff that was written into a file and not applied to it.
func pastedDiff(c *change) *mistake {
	if c.language.Role != lang.Code && c.language.Syntax == lang.NoSyntax || c.language.Role == lang.Prose || words.Contains(c.before, "\n@@ -", "\n*** ", "\n+") {
		return nil
	}
	return c.firstAdded(func(h hunk, line string) string {
		// A long string may well hold a diff, but the change then does not begin with it.
		isHeader := words.HasPrefix(h.added[0], "@@", "*** ", "--- ", "diff --git ") && diffHeader().MatchString(line)
		isAdded := len(h.added) > 1 && line == h.added[0] && strings.HasPrefix(line, "+") && strings.HasPrefix(h.added[1], "+")
		if !isHeader && !isAdded {
			return ""
		}
		return "looks like part of a diff: " + quote(line) + ". It was saved as text and not applied; send the text itself."
	})
}

// fence finds a whole file in a Markdown code block.
func fence(c *change) *mistake {
	if c.language == (lang.Language{}) || c.language.Role == lang.Prose || strings.HasPrefix(c.before, "```") || !strings.HasPrefix(c.after, "```") {
		return nil
	}
	return &mistake{0, "is a Markdown code fence, which was saved too. Send the text without its fences."}
}
