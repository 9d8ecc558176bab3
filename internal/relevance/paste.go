package relevance

import (
	"strings"

	"github.com/agentic/agentic/internal/snip"
)

const (
	// A long goal keeps keptEndBytes of each end, and keptFrameBytes of the frames between them.
	keptEndBytes, keptFrameBytes = 19000, 8000
	// maxPasteBytes is how much of a goal is looked at.
	maxPasteBytes = 1 << 20
)

const (
	serviceName = `[a-z][\w.-]*[-_]\d+ +\|`
	timestamp   = `\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d\d? )?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?:?`
	processName = `(?:\S+ )?[\w.-]+\[[\w.]+\]:`
	logLevel    = `\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\]?:?`
)

var (
	// colour is a terminal's code for one. A browser or a pager may have replaced its first character.
	colour = lazyRegexp(`\x1b\[[0-9;?]*[A-Za-z]|(?:\x{fffd}|␛|\^\[)\[[0-9;]*[mK]`)
	// linePrefix is what mail and logs put before every line. Python's prompt has three marks, and is none.
	linePrefix = lazyRegexp(`^(?:>>?(?: |$))*(?:` + serviceName + `(?: |$))?(?:` + timestamp + `(?: ` + processName + `)?(?: ` + logLevel + `)?(?: |$))?`)
	// prefixedFrame is a frame that still has its indentation, after any other text. That may be a sentence, so it is kept.
	prefixedFrame = lazyRegexp(`^(\S.*?)((?:  |\t)(?:File ".+", line \d+|at \S.*\.\w+:(?:line )?\d+).*)`)
	// escapedFrame is a frame within a string, as in a log of JSON.
	escapedFrame = lazyRegexp(`\\n(?: +|\\t)(?:File \\"|at |from |/)`)

	plainSpaces = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u00a0", " ")
	unescaped   = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "", `\t`, "\t", `\"`, `"`)
)

// cleanPaste returns a goal without what an editor, a terminal, mail or a log has added to it.
func cleanPaste(text string) string {
	if len(text) > maxPasteBytes {
		text = snip.Head(text, maxPasteBytes/2) + "\n" + snip.Tail(text, maxPasteBytes/2)
	}
	lines := strings.Split(colour().ReplaceAllString(plainSpaces.Replace(text), ""), "\n")
	for i, line := range lines {
		lines[i] = cleanLine(line)
	}
	return shorten(strings.Join(lines, "\n"))
}

func cleanLine(line string) string {
	line = line[len(linePrefix().FindString(line)):]
	if escapedFrame().MatchString(line) {
		return unescaped.Replace(line)
	}
	if strings.Contains(line, `File "`) || strings.Contains(line, "at ") {
		return prefixedFrame().ReplaceAllString(line, "$1\n$2")
	}
	return line
}

// shorten cuts the middle out of a long log, but for its stack traces.
func shorten(text string) string {
	if len(text) <= 2*keptEndBytes {
		return text
	}
	head, tail := snip.Head(text, keptEndBytes), snip.Tail(text, keptEndBytes)
	var frames strings.Builder
	for line := range strings.Lines(text[len(head) : len(text)-len(tail)]) {
		if frames.Len() < keptFrameBytes && isFrame(strings.TrimSpace(line)) {
			frames.WriteString(line)
		}
	}
	return head + "\n" + frames.String() + "\n" + tail
}
