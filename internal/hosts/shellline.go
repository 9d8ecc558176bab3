package hosts

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"github.com/agentic/agentic/internal/shallow"
)

// These endings make a line succeed even if its program is gone or crashes. Most hosts block
// a tool at exit code 2, and Gemini CLI at any code over 1, such as the shell's 127.
const (
	posixEnding      = " || true"
	powerShellEnding = "; exit 0"
)

// PowerShell takes each of these for a single quote.
const powerShellQuotes = "'‘’‚‛"

// shellLine spells a program and its arguments for the shell in which a host runs its hooks.
func shellLine(words []string, powerShell bool) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=") == "":
			quoted[i] = word
		case powerShell:
			quoted[i] = quotePowerShell(word)
		default:
			quoted[i] = quotePOSIX(word)
		}
	}
	if powerShell {
		return "& " + strings.Join(quoted, " ") + powerShellEnding
	}
	return strings.Join(quoted, " ") + posixEnding
}

// quotePOSIX also suits fish, which reads a backslash within single quotes, and
// Gemini CLI, which replaces $NAME anywhere in its settings. syntax.Quote suits neither.
func quotePOSIX(word string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `$`, `'\$'`).Replace(word) + "'"
}

func quotePowerShell(word string) string {
	for _, quote := range powerShellQuotes {
		word = strings.ReplaceAll(word, string(quote), string(quote)+string(quote))
	}
	return "'" + word + "'"
}

// shellWords is the reverse of shellLine. It returns nil for a line that does more than run one program.
func shellWords(line string, powerShell bool) []string {
	if powerShell {
		return powerShellWords(strings.TrimPrefix(strings.TrimSuffix(line, powerShellEnding), "& "))
	}
	line = strings.TrimSuffix(line, posixEnding)
	for word, err := range syntax.NewParser().WordsSeq(shallow.NewReader(line)) {
		if err != nil || !shallow.IsPlain(word) {
			return nil
		}
	}
	words, err := shell.Fields(line, nil)
	if err != nil {
		return nil
	}
	return words
}

func powerShellWords(line string) (words []string) {
	next := regexp.MustCompile(`^(?:'((?:[^']|'')*)'|([^\s'";|&<>]+))(?: +|$)`)
	for line != "" {
		match := next.FindStringSubmatch(line)
		if match == nil {
			return nil
		}
		word := match[1]
		for _, quote := range powerShellQuotes {
			word = strings.ReplaceAll(word, string(quote)+string(quote), string(quote))
		}
		words = append(words, word+match[2])
		line = line[len(match[0]):]
	}
	return words
}
