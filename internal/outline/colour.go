package outline

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/agentic/agentic/internal/lang"
)

// maxColoured is the largest text that is coloured.
const maxColoured = 1 << 20

// The classes of text, each as Colours spells it.
const (
	plainClass    = 'p'
	commentClass  = 'c'
	stringClass   = 's'
	numberClass   = 'n'
	keywordClass  = 'k'
	functionClass = 'f'
	typeClass     = 't'
)

// Colours gives each line of a file its syntax colours, or returns nil for a file that has none. A line's
// colours are runs such as "k4p1f5": a class, and its length in UTF-16 units, as a browser counts.
func Colours(name, text string) []string {
	language, keywords := colouring(name, text)
	if language == nil || len(text) > maxColoured {
		return nil
	}
	lx, release := lexPooled(language, text, false)
	defer release()

	// What the lexer skipped is space, a comment or a directive.
	classes := slices.Repeat([]byte{commentClass}, len(text))
	for _, t := range lx.tokens {
		class := classOf(t, text, keywords)
		for i := t.start; i < t.end; i++ {
			classes[i] = class
		}
	}
	var lines []string
	for line := range strings.Lines(text) {
		own := classes[:len(line)]
		classes = classes[len(line):]
		isDirective := (language.syntax == lang.C || language.syntax == lang.CSharp) && strings.HasPrefix(strings.TrimSpace(line), "#")
		if isDirective {
			own = slices.Repeat([]byte{typeClass}, len(line))
		}
		lines = append(lines, encodeRuns(strings.TrimRight(line, "\r\n"), own))
	}
	return lines
}

func classOf(t token, text string, keywords map[string]bool) byte {
	word, rest := text[t.start:t.end], text[t.end:]
	switch {
	case word == "":
		return plainClass
	case t.kind == literal && isDigit(word[0]):
		return numberClass
	case t.kind == literal && keywords["key:"] && strings.HasPrefix(rest, ":"):
		return typeClass
	case t.kind == literal:
		return stringClass
	case !isWord(word[0]):
		return plainClass
	case keywords[word] && (t.start == 0 || text[t.start-1] != '.'):
		return keywordClass
	case keywords["key:"] && strings.HasPrefix(rest, ":"):
		return typeClass
	case strings.HasPrefix(rest, "("):
		return functionClass
	case !keywords["key:"] && 'A' <= word[0] && word[0] <= 'Z':
		return typeClass
	}
	return plainClass
}

// encodeRuns counts a space to the run before it, since it has no colour to show.
func encodeRuns(line string, classes []byte) string {
	var runs []byte
	class, length := byte(plainClass), 0
	flush := func() {
		if length > 0 {
			runs = strconv.AppendInt(append(runs, class), int64(length), 10)
		}
	}
	for i, r := range line {
		if r > ' ' && classes[i] != class {
			flush()
			class, length = classes[i], 0
		}
		length += utf16.RuneLen(r)
	}
	if class != plainClass {
		flush()
	}
	return string(runs)
}

// colouring returns a lexer for a file and its keywords. A format that has no lexer borrows one with the same
// comments and strings. The keyword "key:" says that what stands before a colon is a key.
func colouring(name, text string) (*Language, map[string]bool) {
	const (
		flow    = "if else for while break continue return true false "
		cFamily = flow + "do switch case default try catch throw new this class enum const static void public private protected "
		numbers = "int long short char float double "
	)
	syntax := lang.SyntaxOf(name, text[:min(len(text), 200)])
	var words string
	switch syntax {
	case lang.Go:
		words = flow + "case chan const default defer fallthrough func go goto import interface map package range select struct switch type var nil iota"
	case lang.TypeScript, lang.JSX:
		words = cFamily + "abstract as async await declare delete export extends finally from function implements import in instanceof interface let " +
			"null of readonly super type typeof undefined var yield"
	case lang.Python:
		words = flow + "and as assert async await class def del elif except finally from global import in is lambda nonlocal not or pass raise try with yield None True False"
	case lang.Rust:
		words = flow + "as async await const crate dyn enum extern fn impl in let loop match mod move mut pub ref self Self static struct super trait type unsafe use where"
	case lang.Java:
		words = cFamily + numbers + "abstract boolean byte extends final finally implements import instanceof interface null package record super synchronized throws var"
	case lang.C:
		words = cFamily + numbers + "auto bool constexpr delete extern goto inline namespace nullptr override signed sizeof struct template typedef typename union unsigned using virtual"
	case lang.CSharp:
		words = cFamily + numbers + "abstract as async await base bool finally foreach in interface internal is namespace null out override readonly record ref sealed string struct using var virtual"
	case lang.Kotlin:
		words = cFamily + "as companion data finally fun import in interface internal is null object open override package sealed super suspend val var when"
	case lang.Swift:
		words = cFamily + "as async await defer extension func guard import in init is let nil override protocol self struct throws var where"
	case lang.PHP:
		words = cFamily + "abstract as echo elseif extends final finally fn foreach function implements instanceof interface match namespace null trait use"
	case lang.Ruby:
		words = flow + "and begin case class def do elsif end ensure in module next nil not or rescue self super then unless until when yield"
	case lang.Shell, lang.Bats:
		syntax, words = lang.Python, flow+"case do done elif esac exit export fi function in local then until"
	case lang.YAML, lang.TOML:
		syntax, words = lang.Python, "key: true false null"
	case lang.JSON, lang.JSONC, lang.JSONLines:
		syntax, words = lang.Java, "key: true false null"
	default:
		if lang.Of(name).Name != "CSS" {
			return nil, nil
		}
		syntax, words = lang.Java, "key:"
	}
	keywords := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		keywords[word] = true
	}
	return languageOf(syntax), keywords
}
