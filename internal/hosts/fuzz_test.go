package hosts

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAHooksLineReadsBack(f *testing.F) {
	f.Add(`C:\Program Files\it's ‘a’ $HOME`, "--root")
	f.Add("cat <(ls) ${a:1:-9}", "")
	f.Fuzz(func(t *testing.T, program, argument string) {
		for _, powerShell := range []bool{false, true} {
			// This is a hook of the person's own, which must only be read without harm.
			shellWords(program, powerShell)
			words := []string{program, argument}
			if text := program + " " + argument; !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r") {
				continue
			}
			if line := shellLine(words, powerShell); !slices.Equal(shellWords(line, powerShell), words) {
				t.Errorf("%q is written as %q, and read as %q", words, line, shellWords(line, powerShell))
			}
		}
	})
}

func FuzzHooksComeAndGo(f *testing.F) {
	names := []string{"claude-code", "codex", "cursor", "gemini", "vscode", "opencode"}
	for i := range names {
		f.Add(uint8(i), "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"mine\"}]}, 1, null,], // none\r\n\"stop\": null}}")
	}
	f.Fuzz(func(t *testing.T, host uint8, text string) {
		s := newScratchHost(t, names[int(host)%len(names)], "linux")
		s.put(text)
		files, err := s.OpenFiles(s.cfg, false)
		if err != nil || files.HooksErr != nil || files.Hooks.HasHooks() {
			return
		}
		installed, err := s.edit(hooksOf("/bin/agentic"))
		if err != nil {
			if installed != text {
				t.Errorf("a refusal changed %q to %q", text, installed)
			}
			return
		}
		if again := s.must(hooksOf("/bin/agentic")); again != installed {
			t.Errorf("a second install changed %q to %q", installed, again)
		}
		if got := s.must((*File).Uninstall); got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}

func FuzzCodexVersion(f *testing.F) {
	f.Add("0.177.3-alpha.1")
	f.Fuzz(func(t *testing.T, text string) {
		if version := parseVersion(text); version != nil && (len(version) != 3 || strings.Count(text, ".") < 2) {
			t.Errorf("%q gives %v", text, version)
		}
	})
}
