package policy

import (
	"strings"
	"unicode"

	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/words"
)

// mask stands for a value of any length.
const mask = redact.Mark

// MaskEnv hides the values of an env file and keeps its lines, names and plain
// comments. A line that it cannot parse is hidden whole. Give it the whole file:
// a line alone may be the middle of a value.
func MaskEnv(text string) string {
	var out strings.Builder
	if rest, ok := strings.CutPrefix(text, "\ufeff"); ok {
		out.WriteString("\ufeff")
		text = rest
	}
	var m masker
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		if m.isInValue() && !m.commented {
			out.WriteString(m.line(body))
		} else {
			for _, part := range redact.SplitAssignments(body) {
				out.WriteString(m.line(part.Text) + part.Separator)
			}
		}
		out.WriteString(line[len(body):])
	}
	return out.String()
}

// masker remembers whether a value runs on into the next line.
type masker struct {
	quote     byte // the quote that is open
	armour    bool // between -----BEGIN and -----END
	continued bool // after a closing backslash
	commented bool // the value is commented out, so it ends with the comment
	stray     bool // the last line did not parse
}

func (m *masker) isInValue() bool { return m.quote != 0 || m.armour || m.continued }

func (m *masker) line(line string) string {
	trimmed := strings.TrimLeft(line, " \t")
	comment := strings.HasPrefix(trimmed, "#")
	if m.commented && !comment {
		*m = masker{}
	}
	stray := m.stray
	m.stray = false
	if m.isInValue() {
		if !m.commented {
			m.follow(line)
			return mask
		}
		m.follow(trimmed[1:])
		return "# " + mask
	}
	m.commented = comment
	switch {
	case trimmed == "":
		return line
	case comment:
		return m.comment(line)
	}
	name, value, ok := strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	for _, keyword := range []string{"export", "declare -x", "set", "readonly"} {
		if rest, found := strings.CutPrefix(name, keyword); found && strings.IndexAny(rest, " \t") == 0 {
			name = strings.TrimSpace(rest)
		}
	}
	// The last line of wrapped base64 reads like a name with no value.
	padding := strings.Trim(value, "= \t") == "" && (holdsToken(name) || stray && !strings.Contains(name, "_"))
	if !ok || !isVariableName(name) || padding {
		if _, yaml, found := strings.Cut(line, ": "); found && !ok {
			value = yaml
		}
		m.start(value)
		m.armour = opensArmour(line)
		m.stray = true
		return mask
	}
	return line[:len(line)-len(value)] + m.value(value)
}

// value masks what follows an equals sign.
func (m *masker) value(value string) string {
	switch trimmed := strings.TrimSpace(value); trimmed {
	case "", `""`, "''":
		return trimmed
	}
	if value[0] == ' ' && strings.HasPrefix(strings.TrimSpace(value), "# ") {
		return ""
	}
	m.start(value)
	return mask
}

func (m *masker) start(value string) {
	// An apostrophe inside a bare value opens nothing.
	value = strings.TrimSpace(value)
	if isQuotedWindowsFolder(value) {
		return
	}
	if strings.IndexAny(value, "\"'`") == 0 {
		m.follow(value)
		return
	}
	m.armour, m.continued = opensArmour(value), strings.HasSuffix(value, `\`)
}

// isQuotedWindowsFolder reports a value such as "C:\tools\", whose last backslash escapes nothing.
func isQuotedWindowsFolder(value string) bool {
	if strings.IndexAny(value, `"'`) != 0 {
		return false
	}
	quote := value[:1]
	folder, rest, _ := strings.Cut(value[1:], quote)
	isPath := strings.Index(folder, `:\`) == 1 || words.HasPrefix(folder, `.\`, `..\`, `\\`)
	endsLine := rest == "" || strings.HasPrefix(strings.TrimSpace(rest), "# ")
	return isPath && endsLine && strings.Contains(value, `\`+quote)
}

// follow reads one line of a value to learn whether the value ends there.
func (m *masker) follow(text string) {
	quoted := m.quote != 0
	for i := 0; i < len(text) && !m.armour; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case m.quote != 0:
			if c == m.quote {
				m.quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			m.quote, quoted = c, true
		case c == '#':
			i = len(text)
		}
	}
	m.armour = m.armour && !strings.Contains(text, "-----END") || !quoted && opensArmour(text)
	m.continued = strings.HasSuffix(text, `\`)
}

func opensArmour(text string) bool {
	return strings.LastIndex(text, "-----BEGIN") > strings.LastIndex(text, "-----END")
}

// comment keeps prose, and hides assignments and words that look like secrets.
func (m *masker) comment(line string) string {
	if at := assignmentAt(line); at >= 0 {
		masked := m.value(line[at+1:])
		if label, _, found := strings.Cut(line[:at], ":"); found && labelsValue(label) {
			return maskWords(label) + ": " + mask
		}
		return maskWords(line[:at]) + "=" + masked
	}
	if label, value, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(value) != "" && labelsValue(label) {
		return maskWords(label) + ": " + m.value(value)
	}
	m.armour = opensArmour(line)
	return maskWords(line)
}

// assignmentAt finds the first equals sign in a comment that is not part of a
// decoration, as in "# === Mail ===", or returns -1.
func assignmentAt(line string) int {
	body := strings.TrimLeft(line, "#=-* \t")
	at := strings.IndexByte(body, '=')
	if at < 0 || strings.Trim(body[at:], "#= \t") == "" && body[at-1] == ' ' {
		return -1
	}
	return len(line) - len(body) + at
}

// labelsValue reports whether the text before a colon labels a value, as in
// "old password: x" or "DB_URL: x", and not prose, as in "NOTE: x".
func labelsValue(label string) bool {
	last := label[strings.LastIndexAny(label, "# \t")+1:]
	return isVariableName(last) && (strings.Contains(last, "_") || redact.NamesSecret(strings.ToLower(last)))
}

func maskWords(text string) string {
	fields := strings.Split(text, " ")
	for i, word := range fields {
		bare := strings.TrimLeft(word, "#\t")
		if url := strings.Contains(bare, "://"); url && strings.Contains(bare, "@") || holdsToken(bare) {
			fields[i] = word[:len(word)-len(bare)] + mask
		}
	}
	return strings.Join(fields, " ")
}

// holdsToken reports whether a word holds a long run that mixes digits with
// letters, as tokens do and names do not. redact.LooksRandom, which judges values,
// would also take a comment's long word or a long name for one.
func holdsToken(word string) bool {
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(run) >= 16 && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			return true
		}
	}
	return false
}

func isVariableName(name string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c != '.' && c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != ""
}
