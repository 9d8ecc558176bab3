package shell

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentic/agentic/internal/snip"
)

const (
	// maxArgument stays under Linux's limit of 128 KiB for one argument.
	maxArgument = 120 << 10
	// maxWindowsText stays under the limit of 8,191 characters that cmd has for a line or a variable.
	maxWindowsText = 8000
	// commandName is the variable that holds a command's text on Windows.
	commandName = "AGENTIC_COMMAND"
)

// handOver returns the arguments that make a shell run a command.
func (s *streams) handOver(path string, login bool, command string) ([]string, error) {
	if len(command) <= maxArgument {
		return shellArguments(path, login, command), nil
	}
	// A pipe leaves no file behind and needs no readable folder.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.theirs = append(s.theirs, reader)
	s.cleanup = func() { closeAll(writer) }
	go func() {
		_, _ = writer.WriteString(command) // fails only if the shell has ended
		closeAll(writer)
	}()
	return shellArguments(path, login, `eval "exec 3<&-; $(command -p cat <&3 || echo exit 126)"`), nil
}

// handOverOnWindows returns the arguments and variables that make a shell run a command.
// Windows passes one command line, which each program splits by its own rules: Git's
// bash halves backslashes. So the text travels in a variable or a file.
func (s *streams) handOverOnWindows(path string, login bool, command string) (args, variables []string, err error) {
	var file, loader string
	switch shell := shellName(path); {
	case isPOSIX(shell):
		loader = `eval "unset ` + commandName + `; ${` + commandName + `?did not reach this shell}"`
		if len(command) > maxWindowsText {
			file, err = s.saveScript(".sh", command)
			command = ". " + snip.ShellQuoted(file)
		}
	case isPowerShell(shell):
		loader = "$agenticCommand = $env:" + commandName + "; $env:" + commandName + " = $null; Invoke-Expression $agenticCommand"
		command += "\n\nif (-not $?) { exit 1 }" // Invoke-Expression would hide a failure of the last statement
		if len(command) > maxWindowsText {
			// Running the file itself would be subject to the execution policy.
			file, err = s.saveScript(".ps1", command)
			command = "Invoke-Expression (Get-Content -Raw -Encoding UTF8 -LiteralPath '" + strings.ReplaceAll(file, "'", "''") + "')"
		}
	case shell == "cmd" && len(command) <= maxWindowsText && !strings.Contains(command, "\n"):
		// cmd is given its line without any quoting. In a variable or a file, % would mean something else.
		return shellArguments(path, login, command), nil, nil
	case shell == "cmd":
		lines := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(command)
		file, err = s.saveScript(".cmd", "@echo off\r\nchcp 65001 >nul\r\n"+lines)
		loader, command = `"%`+commandName+`%"`, filepath.FromSlash(file)
	default:
		file, err = s.saveScript("", command)
		if login {
			return []string{path, "-l", file}, nil, err
		}
		return []string{path, file}, nil, err
	}
	return shellArguments(path, login, loader), []string{commandName + "=" + command}, err
}

// saveScript writes a file that lasts until the command exits, and returns its path with forward slashes.
func (s *streams) saveScript(extension, script string) (string, error) {
	file, err := os.CreateTemp("", "agentic-*"+extension)
	if err != nil {
		return "", err
	}
	s.cleanup = func() { _ = os.Remove(file.Name()) }
	_, err = file.WriteString(script)
	return filepath.ToSlash(file.Name()), errors.Join(err, file.Close())
}

func shellArguments(path string, login bool, command string) []string {
	if command[0] == '-' || command[0] == '+' {
		command = " " + command // or the shell would take it for an option
	}
	switch name := shellName(path); {
	case isPowerShell(name) && login:
		return []string{path, "-Command", command}
	case isPowerShell(name):
		return []string{path, "-NoProfile", "-Command", command}
	case login && name != "csh" && name != "tcsh": // these take -l only alone
		return []string{path, "-l", "-c", command}
	case isPOSIX(name):
		return []string{name, "-c", command} // its messages start with this name
	}
	return []string{path, "-c", command}
}

func isPowerShell(shell string) bool { return shell == "powershell" || shell == "pwsh" }
