package policy

import (
	"strings"
	"testing"
)

// onWindows is a command in a workspace whose disk ignores case.
func onWindows(line string) Command {
	c := Command{Text: line, Dir: `C:\Users\me\app`, Top: `C:\Users\me\app`, Home: `C:\Users\me`}
	for prompt, shell := range map[string]string{"ps> ": `C:\Program Files\PowerShell\7\pwsh.exe`, "cmd> ": "cmd"} {
		if text, ok := strings.CutPrefix(line, prompt); ok {
			c.Text, c.Shell = text, shell
		}
	}
	const huge = "/C:/Users/me/app/.weights/huge.bin"
	c.Unsaved = func(_ string, reaches func(string) bool) string {
		if reaches(huge) {
			return huge
		}
		return ""
	}
	c.Spell = func(abs string) string {
		parts := strings.Split(abs, "/")
		for i, part := range parts {
			for _, listed := range strings.Split(huge+"/.git/HEAD", "/") {
				if strings.EqualFold(part, listed) {
					parts[i] = listed
				}
			}
		}
		return strings.Join(parts, "/")
	}
	return c
}

func TestJudgeOnWindows(t *testing.T) {
	for want, lines := range samplesIn(t, "testdata/windows.txt") {
		for _, line := range lines {
			if v := Judge(onWindows(line), nil); ruleOf(v) != want {
				t.Errorf("%q: %+v, want %s", line, v, want)
			}
		}
	}
}

func TestJudgeOnAShare(t *testing.T) {
	const top = `\\host\share\app`
	for _, text := range []string{"rm -rf .", "rm -rf //host/share/app", `rm -rf '\\host\share'`} {
		if got := ruleOf(Judge(Command{Text: text, Top: top, Home: `C:\Users\me`}, nil)); got != ruleHistory {
			t.Errorf("%q: %s", text, got)
		}
	}
}

// No sandbox holds a program of Windows that is run from WSL.
func TestJudgeOnWindowsProgramsInWSL(t *testing.T) {
	for text, want := range map[string]string{
		`cmd.exe /c rd /s /q %USERPROFILE%`:                    ruleDisk,
		`cmd.exe /c rd /s /q '%SystemDrive%\'`:                 ruleDisk,
		`powershell.exe -c 'rm -r $env:USERPROFILE'`:           ruleDisk,
		`powershell.exe -c 'rm -r $env:USERPROFILE\app\build'`: "allowed",
	} {
		if got := ruleOf(Judge(Command{Text: text, Top: "/home/me/app", Home: "/home/me"}, nil)); got != want {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}

func FuzzJudgeOnWindows(f *testing.F) {
	for _, lines := range samplesIn(f, "testdata/windows.txt") {
		for _, line := range lines {
			f.Add(line)
			f.Add(line[:len(line)/2])
		}
	}
	f.Add("ps> " + strings.Repeat("'=' a ", 5000))
	f.Add("ps> " + strings.Repeat(`"$(`, 5000))
	f.Add("cmd> " + strings.Repeat("(", 5000))
	f.Add("ps> $a='iex $a'; iex $a")
	f.Fuzz(func(t *testing.T, line string) {
		if v := Judge(onWindows(line), nil); v != nil && (v.Reason == "" || v.Instead == "") {
			t.Errorf("%q: %+v leaves something unsaid", line, v)
		}
	})
}
