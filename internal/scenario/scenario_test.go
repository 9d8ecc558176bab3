package scenario

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/agentic/agentic/internal/config"
)

var update = flag.Bool("update", false, "rewrite what the scenarios expect")

func scenarioFiles(t *testing.T) []string {
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	if len(paths) == 0 {
		t.Fatalf("no scenarios found: %v", err)
	}
	return paths
}

func load(t *testing.T, path string) (*txtar.Archive, []*step) {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	steps, err := parseScript(string(archive.Comment))
	if err != nil {
		t.Fatalf("%s:%v", path, err)
	}
	return archive, steps
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	for _, path := range scenarioFiles(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			archive, steps := load(t, path)
			expected := formatScript(steps)
			if err := play(newHome(t), archive.Files, steps); err != nil {
				t.Errorf("%s:%v", path, err)
			}
			switch actual := formatScript(steps); {
			case actual == expected:
			case *update:
				archive.Comment = []byte(actual)
				must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			default:
				t.Errorf("unexpected output; if it is right, run with -update\n%s", diff.Diff(path, []byte(expected), "actual", []byte(actual)))
			}
		})
	}
}

func TestEveryToolHasAScenario(t *testing.T) {
	t.Parallel()
	covered := map[string]bool{}
	for _, path := range scenarioFiles(t) {
		_, steps := load(t, path)
		for _, s := range steps {
			tool, _ := s.call()
			if s.verb == "call" && !s.mustFail {
				covered[tool] = true
			}
		}
	}
	h := newHome(t)
	for _, mode := range []string{config.ModeMinimal, config.ModeAssistant, config.ModeFull, config.ModeCodex} {
		for _, tool := range h.start("AGENTIC_TOOL_MODE="+mode, "AGENTIC_WIDGETS=changes", "AGENTIC_STRICT_PVDL=1").toolNames() {
			if !covered[tool] {
				t.Errorf("no scenario has a successful call of %s", tool)
				covered[tool] = true
			}
		}
	}
}

// A player runs the steps of one scenario.
type player struct {
	home   *home
	names  *placeholders
	server *process
	// outdated says that the server started before the last env or roots.
	outdated bool
}

// play runs the steps and revises what they expect. It stops at one that
// succeeds or fails when it should not, since the rest build on it.
func play(h *home, fixtures []txtar.File, steps []*step) error {
	p := &player{home: h, names: newPlaceholders(h)}
	for _, file := range fixtures {
		h.write(file.Name, p.names.fill(string(file.Data)))
	}
	for _, s := range steps {
		if err := p.check(s); err != nil {
			return fmt.Errorf("%d: %w", s.line, err)
		}
	}
	return nil
}

func (p *player) check(s *step) (err error) {
	filled := *s
	if s.verb != "mask" {
		if filled.argument, err = p.names.expand(s.argument); err != nil {
			return err
		}
	}
	r, err := p.run(&filled)
	if err != nil {
		return err
	}
	got, err := show(r, p.names)
	switch {
	case err != nil:
		return err
	case r.isError && !s.mustFail:
		return fmt.Errorf("failed, with no \"!\" before it: %s %s\n%s", s.verb, s.argument, got)
	case !r.isError && s.mustFail:
		return fmt.Errorf("should have failed: %s %s\n%s", s.verb, s.argument, got)
	}
	s.want = output{text: revise(s.want.text, got.text), facts: revise(s.want.facts, got.facts)}
	return nil
}

func (p *player) run(s *step) (result, error) {
	switch s.verb {
	case "call", "tools", "instructions":
		return p.ask(s)
	case "$":
		text, err := p.home.trySh(s.argument)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
			return result{text: text, isError: true}, nil
		}
		return result{text: text}, err
	case "env":
		if !strings.Contains(s.argument, "=") {
			return result{}, errors.New("write env NAME=VALUE")
		}
		p.home.env, p.outdated = append(p.home.env, s.argument), true
	case "roots":
		p.home.roots, p.outdated = strings.Fields(s.argument), true
	case "mask":
		kind, expression, _ := strings.Cut(s.argument, " ")
		pattern, err := regexp.Compile(expression)
		if err != nil || expression == "" || strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz") != "" {
			return result{}, errors.Join(errors.New("write mask NAME REGEXP, with a NAME in lower-case letters"), err)
		}
		p.names.masks = append(p.names.masks, mask{kind: kind, pattern: pattern})
	case "restart", "kill":
		if p.server == nil {
			return result{}, errors.New("no server is running")
		}
		if s.verb == "kill" {
			p.server.kill()
		} else {
			p.server.stop()
		}
		p.server = nil
	}
	return result{}, nil
}

func (p *player) ask(s *step) (result, error) {
	if p.server == nil {
		p.server, p.outdated = p.home.start(), false
	}
	switch {
	case p.outdated:
		return result{}, errors.New("the running server has not seen the last env or roots; add restart")
	case s.verb == "tools":
		return result{text: strings.Join(p.server.toolNames(), "\n")}, nil
	case s.verb == "instructions":
		return result{text: p.server.session.InitializeResult().Instructions}, nil
	}
	tool, arguments := s.call()
	return p.server.try(p.home.t.Context(), tool, json.RawMessage(arguments))
}

func TestBrokenScenariosFail(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"$ true\n$ false\n  true":      "2: failed",
		"! $ true":                     "1: should have failed",
		"call no_such_tool":            "1: failed",
		"call read {":                  "1: json",
		"$ echo <ws1>":                 "1: <ws1> has not appeared",
		"tools\nenv A=b\ninstructions": "3: the running server",
	} {
		steps, err := parseScript(script)
		must(t, err)
		if err := play(newHome(t), nil, steps); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", script, err, want)
		}
	}
}
