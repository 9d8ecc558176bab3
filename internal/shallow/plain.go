package shallow

import "mvdan.cc/sh/v3/syntax"

// IsPlain reports that a word has only text, quotes and variables by their bare names. Only such a word
// may be expanded outside a shell: the library's expansion panics on others, such as <(ls).
func IsPlain(word *syntax.Word) bool { return arePlain(word.Parts) }

func arePlain(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if !arePlain(part.Parts) {
				return false
			}
		case *syntax.ParamExp:
			isBare := part.Param != nil && part.End().Offset()-part.Pos().Offset() <= uint(len("${}")+len(part.Param.Value))
			if !isBare || part.Index != nil {
				return false
			}
		default:
			return false
		}
	}
	return true
}
