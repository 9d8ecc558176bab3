package textfile

import (
	"strconv"
	"strings"
)

// cutEnding splits off a line's LF or CRLF.
func cutEnding(line string) (body, ending string) {
	n := len(line)
	if strings.HasSuffix(line, "\r\n") {
		n -= 2
	} else if strings.HasSuffix(line, "\n") {
		n--
	}
	return line[:n], line[n:]
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// onlyCR reports whether CR alone ends text's lines. Beside LF, a lone CR is content.
func onlyCR(text string) bool {
	return !strings.Contains(text, "\n") && strings.Contains(text, "\r")
}

// lineAt returns the number of the line that holds offset.
func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func appendNumbered[Text string | []byte](dst []byte, number int, line Text) []byte {
	dst = append(strconv.AppendInt(dst, int64(number), 10), '\t')
	return append(append(dst, line...), '\n')
}
