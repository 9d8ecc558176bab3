package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/proc"
)

func TestShellOnWindowsIsFoundInTheUsualInstalls(t *testing.T) {
	suffix := map[bool]string{true: ".exe"}[portable.Windows]
	// Every machine has WSL's two launchers and the system's own shells. The first of the programs is the one to find.
	const everywhere = " Windows/System32/bash WindowsApps/bash Windows/System32/WindowsPowerShell/v1.0/powershell Windows/System32/cmd"
	for programs, path := range map[string]string{
		"Git/bin/bash Git/cmd/git":                           "Git/cmd",
		"Git/bin/bash Git/mingw64/bin/git":                   "Git/mingw64/bin",
		"other/apps/git/current/bin/bash other/shims/git":    "other/shims",
		"Programs/Git/bin/bash":                              "",
		"local/Programs/Git/bin/bash":                        "",
		"me/scoop/apps/git/current/bin/bash":                 "",
		"registered/bin/bash":                                "",
		"cygwin/bin/bash":                                    "cygwin/bin",
		"tools/pwsh":                                         "tools",
		"Windows/System32/WindowsPowerShell/v1.0/powershell": "",
	} {
		disk := t.TempDir()
		at := func(name string) string { return filepath.Join(disk, name) }
		for program := range strings.FieldsSeq(programs + everywhere) {
			if err := os.MkdirAll(filepath.Dir(at(program)), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(at(program)+suffix, nil, 0o700); err != nil {
				t.Fatal(err)
			}
		}
		env := proc.Env{
			"PATH=" + strings.Join([]string{at("Windows/System32"), at("WindowsApps"), at(path)}, string(filepath.ListSeparator)),
			"SystemRoot=" + at("Windows"), "ProgramFiles=" + at("Programs"), "LOCALAPPDATA=" + at("local"), "USERPROFILE=" + at("me"),
		}
		if got := windowsShell(env, gitFolders(env, []string{at("registered")})); got != at(strings.Fields(programs)[0])+suffix {
			t.Errorf("among %s: %s", programs, got)
		}
	}
}

func TestAMissingShellIsNamed(t *testing.T) {
	f := newFixture(t)
	f.options.Shell = "no-such-shell"
	_, err := f.Start(t.Context(), Spec{Command: "true", Dir: f.home})
	wantFault(t, err, fault.NotFound, "no-such-shell", "AGENTIC_SHELL")
}

func TestMovesOfAConsoleBecomeSpacesAndLines(t *testing.T) {
	for shown, want := range map[string]string{
		"\x1b[?25l\x1b[2J\x1b[m\x1b[Ha\x1b[3Cb\r\nc\x1b[4;1Hd": "a   b\nc\n\nd",
		"10%\x1b[1;1H20%\x1b[Hdone":                            "done",
		"a\r\nb\r\nc\x1b[2;1Hd":                                "a\nb\nc\nd",
		"12345678\r\n\x1b[1;8H89\r\n":                          "12345678\n9\n",
	} {
		var got strings.Builder
		c := cleaner{screen: &screen{columns: 8}, emit: func(text []byte) { got.Write(text) }}
		c.write([]byte(shown))
		c.end()
		if got.String() != want {
			t.Errorf("%q became %q, want %q", shown, got.String(), want)
		}
	}
}
