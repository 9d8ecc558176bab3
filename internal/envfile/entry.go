package envfile

import (
	"regexp"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/policy"
)

// entry is one line of a file, one of several assignments on a line, or all the lines of one value.
type entry struct {
	real, masked []string // without their endings
	ends         []string // what follows each: a line's ending, or what separates two assignments
	line         int      // the first, counted from 1
	// For an assignment, which may be commented out: its name, and what stands before its value.
	name, prefix string
}

// segment is a line, or one of several assignments on it.
type segment struct {
	text, end string
	line      int
}

// segments cuts a line that has its ending.
func segments(line string, number int) (cut []segment) {
	body := strings.TrimRight(line, "\r\n")
	for _, part := range redact.SplitAssignments(body) {
		cut = append(cut, segment{part.Text, part.Separator, number})
	}
	cut[len(cut)-1].end = line[len(body):]
	return cut
}

func segmentsOf(text string) (all []segment) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		all = append(all, segments(line, number)...)
	}
	return all
}

// pairSegments cuts a text and its masked form in the same places.
func pairSegments(text string) (plain []segment, masked []string) {
	maskedLines := strings.Split(policy.MaskEnv(text), "\n")
	number := 0
	for line := range strings.Lines(text) {
		hidden := strings.TrimRight(maskedLines[number], "\r")
		number++
		cut, maskedCut := segments(line, number), segments(hidden, number)
		if len(cut) != len(maskedCut) {
			body := strings.TrimRight(line, "\r\n")
			cut, maskedCut = []segment{{body, line[len(body):], number}}, []segment{{text: hidden}}
		}
		plain = append(plain, cut...)
		for _, s := range maskedCut {
			masked = append(masked, s.text)
		}
	}
	return plain, masked
}

func parse(text string) (entries []entry) {
	plain, masked := pairSegments(text)
	for at := 0; at < len(plain); {
		e := entry{line: plain[at].line}
		for e.real == nil || at < len(plain) && isContinuation(masked[at]) && runsOn(e.real, masked[at]) {
			e.real, e.masked, e.ends = append(e.real, plain[at].text), append(e.masked, masked[at]), append(e.ends, plain[at].end)
			at++
		}
		prefix, isAssignment := strings.CutSuffix(e.masked[0], redact.Mark)
		if isAssignment && strings.HasSuffix(prefix, "=") && strings.HasPrefix(e.real[0], prefix) {
			e.name, e.prefix = nameIn(prefix), prefix
		}
		entries = append(entries, e)
	}
	return entries
}

func isContinuation(masked string) bool { return masked == redact.Mark || masked == "# "+redact.Mark }

// runsOn reports whether the value in lines is still open, so that even an assignment after them would be part of it.
func runsOn(lines []string, next string) bool {
	probe := strings.TrimSuffix(next, redact.Mark) + "A=1"
	// A long value is judged by its two ends, which keeps the work linear.
	if len(lines) > 2 {
		lines = []string{lines[0], lines[len(lines)-1]}
	}
	return !strings.HasSuffix(policy.MaskEnv(strings.Join(lines, "\n")+"\n"+probe), "A="+redact.Mark)
}

// nameIn returns the last word before the equals sign that ends prefix.
func nameIn(prefix string) string {
	prefix = strings.ReplaceAll(strings.TrimRight(prefix, "= \t"), "\ufeff", " ")
	return prefix[strings.LastIndexAny(prefix, " \t#")+1:]
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, "\ufeff \t"), "#") }

// hides reports whether the masked text leaves something of the entry out.
func (e entry) hides() bool { return e.real[0] != e.masked[0] || len(e.real) > 1 }

func (e entry) afterPrefix() string { return strings.Join(e.real, "\n")[len(e.prefix):] }

// value returns an assignment's value without its quotes, and what follows it, which is mostly a comment.
func (e entry) value() (value, rest string) { return cutValue(e.afterPrefix()) }

func cutValue(text string) (value, rest string) {
	value = strings.TrimSpace(text)
	if !isQuoted(value) {
		at := strings.Index(strings.ReplaceAll(text, "\t", " "), " #")
		if at < 0 {
			return value, ""
		}
		return strings.TrimSpace(text[:at]), text[at:]
	}
	for i := 1; i < len(value); i++ {
		switch value[i] {
		case '\\':
			i++
		case value[0]:
			return value[1:i], value[i+1:]
		}
	}
	return value[1:], ""
}

func isQuoted(value string) bool { return strings.IndexAny(strings.TrimSpace(value), "\"'`") == 0 }

var (
	// Names in capitals are settings. Others may be the fields of a connection string.
	anotherStatement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\s;][A-Z_][A-Z0-9_]*=|(?:;|&&|\|\|)\s|\sexport\s|\r|^[^=\s]*=*\s+[a-z_]\w*=`)
	})
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\x{feff}# \t]*(?:(?:export|declare -x|set|readonly)[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=`)
	})
)

// mayHoldMore reports whether the one mask of a setting may also cover other settings, or commands.
func (e entry) mayHoldMore() bool {
	if e.name == "" || isComment(e.prefix) {
		return false
	}
	value, rest := e.value()
	switch {
	case !isQuoted(e.afterPrefix()):
		return !strings.Contains(value, "-----BEGIN") && anotherStatement().MatchString(value)
	case rest == "" && runsOn(e.real, ""): // the quote never closes
		return anotherStatement().MatchString(value)
	}
	return !isComment(rest) && (strings.ContainsAny(strings.TrimRight(rest, "; \t"), "; \t\r\n") || len(e.real) > 1 && strings.Trim(rest, "; \t") != "")
}
