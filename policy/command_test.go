package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// unsaved stands for a workspace in which undo does not hold one file.
func unsaved(_ string, reaches func(string) bool) string {
	if reaches(command("").Top + "/.weights/huge.bin") {
		return ".weights/huge.bin"
	}
	return ""
}

func command(text string) Command {
	return Command{
		Unsaved: unsaved,
		Text:    text, Dir: "/home/me/app", Top: "/home/me/app", Home: "/home/me",
		DefaultBranches: func(string) []string { return []string{"trunk"} },
		CurrentBranch:   func(dir string) string { return map[string]string{".": "feature", "stable": "trunk"}[dir] },
	}
}

func ruleOf(v *Verdict) string {
	if v == nil {
		return "allowed"
	}
	return v.Rule
}

// samples returns the commands of testdata/commands.txt by their verdict.
func samples(t testing.TB) map[string][]string { return samplesIn(t, "testdata/commands.txt") }

func samplesIn(t testing.TB, file string) map[string][]string {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for _, section := range archive.Files {
		for line := range strings.Lines(string(section.Data)) {
			all[section.Name] = append(all[section.Name], strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "⏎", "\n"))
		}
	}
	return all
}

func TestJudge(t *testing.T) {
	for want, texts := range samples(t) {
		t.Logf("%s: %d commands", want, len(texts))
		for _, text := range texts {
			v := Judge(command(text), nil)
			if ruleOf(v) != want {
				t.Errorf("%q: %+v, want %s", text, v, want)
			} else if v != nil && (v.Reason == "" || v.Instead == "") {
				t.Errorf("%q: %+v leaves something unsaid", text, v)
			}
			if again := Judge(command(text), []string{want}); want != "allowed" && ruleOf(again) == want {
				t.Errorf("%q is stopped by a rule that is off", text)
			}
		}
	}
}

func TestEveryRuleHasSamples(t *testing.T) {
	all := samples(t)
	for _, rule := range Rules() {
		if rule.Stops == "" || rule.Name != ruleComplex && len(all[rule.Name]) == 0 {
			t.Errorf("%+v has no description or no samples", rule)
		}
	}
}

func TestRuleThatIsOffHidesNoOther(t *testing.T) {
	for text, want := range map[string]string{"npm publish && git push -f": ruleForcePush, "git clean -ffdx": ruleHistory, "rm -rf ~": ruleHistory} {
		if got := ruleOf(Judge(command(text), []string{"Publish", ruleIgnored, ruleDisk})); got != want {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}

func TestBranchesAreAskedLazily(t *testing.T) {
	for text, want := range map[string][]string{
		"git push origin x; git push -f origin x":           nil,
		"git push --force-with-lease origin main":           nil,
		"git push origin :x :y":                             {"."},
		"cd a && git -C ../b -C c push origin :x":           {"b/c"},
		"cd ~/other && git push origin :x":                  {"/home/me/other"},
		"cd $X && git push --force-with-lease origin topic": nil,
	} {
		var asked []string
		c := command(text)
		c.DefaultBranches = func(dir string) []string { asked = append(asked, dir); return nil }
		c.CurrentBranch = func(string) string { t.Errorf("%q asked for the current branch", text); return "" }
		Judge(c, nil)
		if !slices.Equal(asked, want) {
			t.Errorf("%q asked about %q, want %q", text, asked, want)
		}
	}
}

func TestPlaces(t *testing.T) {
	for _, c := range []struct {
		Command
		want string
	}{
		{Command{Text: "rm -rf * build"}, "allowed"},
		{Command{Text: "rm -rf ~"}, ruleDisk},
		{Command{Text: "rm -rf .git"}, ruleHistory},
		{Command{Text: "git push --force-with-lease"}, ruleForcePush},
		{Command{Text: "rm -rf .git", Dir: "/tmp/x/app/web", Top: "/tmp/x/app"}, ruleHistory},
		{Command{Text: "rm -rf ../web", Dir: "/tmp/x/app/web", Top: "/tmp/x/app"}, "allowed"},
		{Command{Text: "rm -rf /tmp/*", Top: "/tmp/x/app"}, ruleHistory},
		{Command{Text: "rm -rf *", Top: "/srv"}, "allowed"},
		{Command{Text: `rm -rf "$PWD"`, Top: "/a/[b] c"}, ruleHistory},
	} {
		if got := ruleOf(Judge(c.Command, nil)); got != c.want {
			t.Errorf("%+v: %s, want %s", c.Command, got, c.want)
		}
	}
}

func TestHugeAndDeepCommands(t *testing.T) {
	const push = "\ngit push -f"
	repeat := strings.Repeat
	var calls strings.Builder
	for i := range 60 {
		fmt.Fprintf(&calls, "f%d() { f%d; f%[2]d; }\n", i, i+1)
	}
	for name, c := range map[string]struct{ text, want string }{
		"heredoc":        {"cat > x <<EOF\n" + repeat("rm -rf / $x\n", 80_000) + "EOF", "allowed"},
		"many lines":     {repeat("echo hi >> log\n", 30_000) + push, ruleForcePush},
		"long chain":     {repeat("true && ", 50_000) + push, ruleForcePush},
		"long pipe":      {repeat("cat | ", 50_000) + push, ruleForcePush},
		"many arguments": {"rm -rf " + repeat("build/x ", 50_000) + ".git", ruleHistory},
		"nested loops":   {repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 12) + "ls" + repeat("; done", 12), "allowed"},
		"braces":         {"echo " + repeat("{a,b}", 100), "allowed"},
		"nested a bit":   {repeat("echo $(", 50) + push + repeat(")", 50), ruleForcePush},
		"subshells":      {repeat("( ", 500_000), ruleComplex},
		"substitutions":  {repeat("$(", 5000) + push + repeat(")", 5000), ruleComplex},
		"arithmetic":     {"echo $((" + repeat("(", 500_000), ruleComplex},
		"wrappers":       {repeat("env ", 100_000) + "ls", ruleComplex},
		"evals":          {repeat("eval ", 100_000) + "ls", ruleComplex},
		"doubled text":   {"a=x\n" + repeat("a=$a$a\n", 100), ruleComplex},
		"doubled array":  {"a=(x)\n" + repeat(`a=("${a[@]}" "${a[@]}");`, 100), ruleComplex},
		"doubled calls":  {calls.String() + "f0", ruleComplex},
		"many repairs":   {repeat("echo ${a b}\n", 20_000), ruleComplex},
		"too long":       {repeat("x", maxCommandBytes+1), ruleComplex},
	} {
		t.Run(name, func(t *testing.T) {
			if got := ruleOf(Judge(command(c.text), nil)); got != c.want {
				t.Errorf("%s, want %s", got, c.want)
			}
			if c.want == ruleComplex && Judge(command(c.text), []string{ruleComplex}) != nil {
				t.Error("refused with the rule off")
			}
		})
	}
}

func FuzzJudge(f *testing.F) {
	for _, texts := range samples(f) {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v := Judge(command(text), nil); v != nil && !slices.ContainsFunc(Rules(), func(r Rule) bool { return r.Name == v.Rule }) {
			t.Errorf("unknown rule in %+v", v)
		}
		if Judge(command("git push -f\n"+text), nil) == nil {
			t.Error("a later line hid a force push")
		}
		if v := Judge(command("echo '"+strings.ReplaceAll(text, "'", `'\''`)+"'"), nil); v != nil {
			t.Errorf("quoted text was refused: %+v", v)
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	for name, text := range map[string]string{
		"simple":   "go test ./...",
		"compound": `cd web && npm run build 2>&1 | tail -20 && git add -A && git commit -m "Build $(date)"`,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for c := command(text); b.Loop(); {
				Judge(c, nil)
			}
		})
	}
}
