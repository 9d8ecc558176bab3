// Package snip shortens text without splitting a character.
package snip

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns at most size bytes from the start of text.
func Head(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// Marked is Head, with an ellipsis after it if anything was left out.
func Marked(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return Head(text, size) + "…"
}

// Line returns text as one line of at most limit characters, an ellipsis included.
// Each run of spaces and control characters becomes one space.
func Line(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}
