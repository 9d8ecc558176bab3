package gateway

import (
	"fmt"
	"strings"
	"unicode"
)

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

func oneLine(text string, size int) string {
	return clip(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "), size)
}

// firstSentence ends at a blank line, or at a stop that is not part of a name or an abbreviation.
func firstSentence(text string) string {
	const longest = 200
	text, _, _ = strings.Cut(strings.ReplaceAll(strings.TrimSpace(text), "\r", ""), "\n\n")
	text = oneLine(text, longest)
	for i, r := range text {
		if strings.ContainsRune("。！？", r) {
			return text[:i+len(string(r))]
		}
		if strings.ContainsRune(".!?", r) && strings.HasPrefix(text[i+1:], " ") {
			switch strings.ToLower(text[strings.LastIndexAny(text[:i], " (")+1 : i]) {
			case "e.g", "i.e", "vs", "etc", "cf":
			default:
				return text[:i+1]
			}
		}
	}
	return text
}

// some lists as many names as fit in about size bytes.
func some(names []string, size int) string {
	var out strings.Builder
	for i, name := range names {
		if out.Len() > size {
			return fmt.Sprintf("%s and %d more", out.String(), len(names)-i)
		}
		if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(oneLine(name, 150))
	}
	if len(names) == 0 {
		return "none"
	}
	return out.String()
}

// words splits a name in any style, as "readHTMLFile_v2" into read, html, file, v.
func words(name string) []string {
	var out []rune
	runes := []rune(name)
	for i, r := range runes {
		if unicode.IsUpper(r) && i > 0 && (unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			out = append(out, ' ')
		}
		out = append(out, unicode.ToLower(r))
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return !unicode.IsLetter(r) })
}
