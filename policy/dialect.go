package policy

import "strings"

// dialect is the language of a shell. Of PowerShell and cmd the rules follow only the plain forms:
// words, quotes, variables, brackets, pipes and lists. Every statement in a block counts as run.
type dialect int

const (
	posix dialect = iota
	powerShell
	cmdExe
)

func dialectOf(shell string) dialect {
	switch programName(shell) {
	case "powershell", "pwsh":
		return powerShell
	case "cmd":
		return cmdExe
	}
	return posix
}

// scriptIn judges text in a dialect, and returns what it prints.
func (j *judge) scriptIn(d dialect, text, stdin string) string {
	outer := j.dialect
	j.dialect = d
	defer func() { j.dialect = outer }()
	if d == posix {
		return j.statements(j.parse(text), stdin)
	}
	if len(text) > maxCommandBytes {
		j.tooComplex()
	}
	if !j.spend(len(text)) {
		return ""
	}
	if d == powerShell {
		text = plainPunctuation.Replace(text)
	}
	l := lexer{judge: j, rest: text}
	return l.statements(stdin)
}

// plainPunctuation replaces the typographic dashes and quotes that PowerShell takes for plain ones.
var plainPunctuation = strings.NewReplacer("–", "-", "—", "-", "‘", "'", "’", "'", "“", `"`, "”", `"`)

// windowsName is the name under which a variable of PowerShell or cmd is kept. Both ignore case.
func windowsName(name string) string { return strings.TrimPrefix(strings.ToUpper(name), "ENV:") }

func (j *judge) windowsValue(name string) string {
	switch name = windowsName(name); name {
	case "CD":
		return j.variable("PWD")
	case "TRUE", "FALSE":
		return strings.ToLower(name)
	}
	return j.variable(name)
}
