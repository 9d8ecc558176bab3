package policy

import (
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/words"
)

// cmd follows a run of cmd.exe from another shell. Git Bash writes its switches as //c.
func (j *judge) cmd(args []string, stdin string) string {
	at := slices.IndexFunc(args, func(arg string) bool {
		return arg != "" && arg[0] == '/' && words.HasSuffix(strings.ToLower(arg), "/c", "/k")
	})
	if at < 0 {
		return j.scriptIn(cmdExe, stdin, "")
	}
	line := slices.Clone(args[at+1:])
	for i, arg := range line {
		if len(line) > 1 && strings.Contains(arg, " ") {
			line[i] = `"` + arg + `"`
		}
	}
	return j.scriptIn(cmdExe, strings.Join(line, " "), stdin)
}

// cmdStatement judges cmd's own commands, and passes on any other program.
func (j *judge) cmdStatement(argv []string, stdin string) string {
	if j.changeDirByName(argv[0]) {
		return ""
	}
	// A switch needs no space before it, as in rd/s/q.
	name, joined, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(argv[0], "@")), "/")
	switches, operands := strings.Split(joined, "/"), []string(nil)
	for _, arg := range argv[1:] {
		if strings.HasPrefix(arg, "/") && paths.RootedVolume(arg) == "" {
			switches = append(switches, strings.Split(strings.ToLower(arg), "/")...)
		} else {
			operands = append(operands, arg)
		}
	}
	switch name {
	case "rd", "rmdir":
		for _, folder := range splitEach(operands, ";") {
			j.removeOnWindows(folder, slices.Contains(switches, "s"), filter{})
		}
	case "del", "erase":
		for _, file := range splitEach(operands, ";") {
			// It deletes what dir would list, which of a folder is the files in it.
			j.removeListed(listing{name: file, deep: slices.Contains(switches, "s")}, false)
		}
	case "copy", "move", "xcopy":
		if last := len(operands) - 1; last > 0 {
			j.copyOver(operands[:last], operands[last])
		}
	case "cd", "chdir", "pushd":
		if len(operands) > 0 {
			j.changeDir(name, []string{strings.Join(operands, " ")})
		}
	case "set":
		variable, value, _ := strings.Cut(strings.Join(operands, " "), "=")
		j.set(windowsName(variable), value)
	case "call", "else", "do":
		j.cmdFrom(argv, 1)
	case "start":
		j.cmdFrom(argv, 1+startOptions(argv[1:]))
	case "if":
		j.cmdFrom(argv, 1+conditionLength(argv[1:]))
	default:
		return j.run(append([]string{strings.TrimPrefix(argv[0], "@")}, argv[1:]...), stdin)
	}
	return ""
}

// cmdFrom judges the command that starts at a later word of a statement.
func (j *judge) cmdFrom(argv []string, start int) {
	if start < len(argv) && j.enter() {
		defer j.leave()
		j.cmdStatement(argv[start:], "")
	}
}

// conditionLength counts the words of an if's condition.
func conditionLength(args []string) int {
	n := 0
	for words.OneOf(strings.ToLower(item(args, n)), "/i", "not") {
		n++
	}
	switch {
	case words.OneOf(strings.ToLower(item(args, n)), "exist", "defined", "errorlevel"):
		return n + 2
	case strings.Contains(item(args, n), "=="):
		return n + 1
	}
	return n + 3
}

// startOptions counts the words that start takes before its program: a title, and switches.
func startOptions(args []string) int {
	n := 0
	if title := item(args, 0); strings.Contains(title, " ") && !paths.HasDrive(title) {
		n++
	}
	for strings.HasPrefix(item(args, n), "/") {
		n++
	}
	return n
}
