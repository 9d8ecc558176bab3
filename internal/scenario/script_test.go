package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A step is one instruction of a script, with what it should give.
type step struct {
	line     int
	source   []string // as written, with the comments before it
	verb     string   // empty for the comments that end a script
	argument string
	mustFail bool
	want     output
}

func parseScript(script string) ([]*step, error) {
	var (
		steps  []*step
		last   *step // the step that the next line can add to
		indent string
	)
	next, number := &step{}, 0
	for line := range strings.Lines(script) {
		line = strings.TrimSuffix(line, "\n")
		number++
		mark, rest, _ := strings.Cut(line, " ")
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#':
			next.source, last = append(next.source, line), nil
		case last != nil && mark == "|":
			last.want.text = append(last.want.text, rest)
		case last != nil && mark == "=":
			last.want.facts = append(last.want.facts, rest)
		case last != nil && (line[0] == ' ' || line[0] == '\t') && last.want.String() == "":
			indent = cmp.Or(indent, line[:len(line)-len(strings.TrimLeft(line, " \t"))])
			last.source = append(last.source, line)
			last.argument += "\n" + strings.TrimPrefix(line, indent)
		default:
			if err := next.parse(line); err != nil {
				return nil, fmt.Errorf("%d: %w", number, err)
			}
			next.line = number
			steps, last, next, indent = append(steps, next), next, &step{}, ""
		}
	}
	return append(steps, next), nil
}

func (s *step) parse(line string) error {
	s.source = append(s.source, line)
	line, s.mustFail = strings.CutPrefix(line, "! ")
	s.verb, s.argument, _ = strings.Cut(line, " ")
	canFail := s.verb == "call" || s.verb == "$"
	switch {
	case canFail || slices.Contains([]string{"env", "roots", "mask"}, s.verb):
		if s.argument == "" {
			return fmt.Errorf("%s needs an argument", s.verb)
		}
	case slices.Contains([]string{"tools", "instructions", "restart", "kill"}, s.verb):
		if s.argument != "" {
			return fmt.Errorf("%s takes no argument", s.verb)
		}
	default:
		return fmt.Errorf("%q is not a step, nor does it directly follow one", line)
	}
	if s.mustFail && !canFail {
		return fmt.Errorf("%s cannot fail", s.verb)
	}
	return nil
}

// call splits the argument of a call step.
func (s *step) call() (tool, arguments string) {
	end := strings.IndexAny(s.argument+" ", " \n")
	return s.argument[:end], cmp.Or(strings.TrimSpace(s.argument[end:]), "{}")
}

func formatScript(steps []*step) string {
	var script strings.Builder
	for _, s := range steps {
		for _, line := range s.source {
			script.WriteString(line + "\n")
		}
		script.WriteString(s.want.String())
	}
	return script.String()
}

func TestScriptSurvivesRewriting(t *testing.T) {
	const script = "# Why.\n! call read\n  {\"a\":\n    1}\n| one\n|\n|  two\n= n: 1\n\n$ true\n# The end.\n\n"
	steps, err := parseScript(script)
	must(t, err)
	if got := formatScript(steps); got != script {
		t.Errorf("rewritten as %q", got)
	}
	tool, arguments := steps[0].call()
	if tool != "read" || arguments != "{\"a\":\n  1}" || !steps[0].mustFail || steps[1].line != 10 {
		t.Errorf("parsed as %+v and %+v", steps[0], steps[1])
	}
}

func TestScriptMistakesAreRefused(t *testing.T) {
	for _, script := range []string{
		"cal read", "| orphan", "$ true\n\n| apart", "$ true\n| out\n  late", "call", "restart now", "! restart", "$ true\n|tight",
	} {
		if _, err := parseScript(script); err == nil {
			t.Errorf("%q was accepted", script)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add("# Why.\n! call read\n  {}\n| one\n|\n= n: 1\n\n$ true\n")
	f.Fuzz(func(t *testing.T, script string) {
		steps, err := parseScript(script)
		if err != nil {
			return
		}
		again, err := parseScript(formatScript(steps))
		if err != nil || formatScript(again) != formatScript(steps) {
			t.Fatalf("rewriting is not stable: %v", err)
		}
	})
}
