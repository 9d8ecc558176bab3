package snip

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quoted keeps a name from passing for more than a name, as one with a line break could.
func Quoted(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// ShellQuoted makes text one word of a POSIX shell, in single quotes whatever it holds.
func ShellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
