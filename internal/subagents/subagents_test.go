package subagents

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/state"
)

const sample = "---\ndescription: Prüft: alles\nprovider: Codex\nmodel: a/b-1\nthinking: HIGH\n---\n\nEins.\nZwei.\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func TestProfilesReadTheSameHoweverSaved(t *testing.T) {
	want := Profile{Name: "p", Description: "Prüft: alles", Provider: "codex", Model: "a/b-1", Thinking: "high", Instructions: "Eins.\nZwei."}
	for _, text := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, raw := range []string{text, "\ufeff" + text, little, big} {
			if got, err := parseProfile("p", []byte(raw)); err != nil || got != want {
				t.Errorf("%q: %+v, %v", raw, got, err)
			}
		}
	}
}

func TestBadProfilesAreRefused(t *testing.T) {
	for _, field := range []string{
		"model: --oss", "model: a b", "model: a/../b", `thinking: high" sandbox="off`, "name: run_1", "name: -x", "name: a b",
		"provider: ./codex", "description:", "disabled: perhaps",
	} {
		if p, err := parseProfile("p", []byte("---\ndescription: d\nprovider: codex\n"+field+"\n---\n")); err == nil {
			t.Errorf("%s gave %+v", field, p)
		}
	}
}

func TestDiscovery(t *testing.T) {
	portable.NeedsSymlinks(t)
	config, project := t.TempDir(), t.TempDir()
	own := filepath.Join(project, ".agentic", "agents")
	write(t, filepath.Join(config, "agents", "both.md"), sample)
	write(t, filepath.Join(config, "agents", "claude.md"), "---\ndisabled: yes\n---\n")
	write(t, filepath.Join(config, "elsewhere.md"), sample)
	write(t, filepath.Join(own, "Both.md"), strings.Replace(sample, "Codex", "cursor", 1))
	write(t, filepath.Join(own, "README.md"), "About these.")
	write(t, filepath.Join(own, "huge.md"), sample+strings.Repeat("x", maxProfileBytes))
	write(t, filepath.Join(own, "folder.md", "inner.md"), sample)
	for _, dir := range []string{own, filepath.Join(config, "agents")} {
		if err := os.Symlink(filepath.Join(config, "elsewhere.md"), filepath.Join(dir, "linked.md")); err != nil {
			t.Skip(err)
		}
	}
	c := Discover(config, project, project)
	var got []string
	for _, p := range c.Profiles {
		got = append(got, p.Name+" "+p.Provider)
	}
	for _, s := range c.Skipped {
		got = append(got, strings.TrimPrefix(s.Path, own+string(filepath.Separator)))
	}
	if !slices.Equal(got, []string{"Both cursor", "linked codex", "folder.md", "huge.md", "linked.md"}) {
		t.Error(got)
	}
	for name, code := range map[string]fault.Code{"BOTH": "", "copilot": "", "claude": fault.Forbidden, "huge": fault.InvalidArgument, "x": fault.NotFound} {
		if _, err := c.Choose(name); fault.CodeOf(err) != code {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestExamplesAreValid(t *testing.T) {
	if c := Discover("../../examples"); len(c.Profiles) == 0 || len(c.Skipped) > 0 {
		t.Errorf("%+v", c)
	}
}

type nowhere struct{}

func (nowhere) Write(data []byte) (int, error) { return len(data), nil }
func (nowhere) Close() error                   { return nil }

func talk(t *testing.T, provider string, turn Turn, output string) (session string, err error) {
	turn.Named, turn.Log, turn.Allow = func(id string) { session = id }, func(string) {}, func(string) bool { return true }
	_, err = FindProvider(provider).Talk(t.Context(), turn, nowhere{}, strings.NewReader(output))
	return session, err
}

const acpOpening = `{"id":1,"result":{"protocolVersion":1}}` + "\n" + `{"id":2,"result":{"sessionId":"s"}}` + "\n"

func TestFailuresAreExplained(t *testing.T) {
	for _, c := range []struct {
		provider     string
		turn         Turn
		output, want string
	}{
		{"cursor", Turn{}, `{"id":1,"result":{"protocolVersion":2}}`, "version 2"},
		{"cursor", Turn{}, `{"id":1,"error":{"code":-32000,"message":"Authentication required"}}`, "log in"},
		{"cursor", Turn{Session: "s"}, acpOpening, "cannot continue"},
		{"cursor", Turn{Model: "m"}, acpOpening, `no model "m"`},
		{"cursor", Turn{Thinking: "low"}, acpOpening + `{"id":3,"result":{"stopReason":"refusal"}}`, "stopped early: refusal"},
		{"claude", Turn{}, `{"type":"result","subtype":"error_during_execution","errors":["No conversation"]}`, "No conversation"},
		{"codex", Turn{}, `{"type":"item.completed","item":{"type":"agent_message","text":"Half."}}`, "without an answer"},
	} {
		if _, err := talk(t, c.provider, c.turn, c.output); err == nil || !strings.Contains(fault.Explain(err), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestPermissions(t *testing.T) {
	dir := paths.Real(t.TempDir())
	at := func(kind, path string) acpToolCall {
		return acpToolCall{Kind: kind, Locations: []struct{ Path string }{{path}}}
	}
	c := &acpClient{Turn: Turn{Dir: dir, Allow: func(command string) bool { return command == "ls" }}}
	inner := filepath.Join(dir, "new", "a")
	if !c.permits(at("edit", inner)) || c.permits(at("edit", dir+"-other")) || c.permits(at("execute", inner)) || c.permits(acpToolCall{Kind: "edit"}) {
		t.Error("without a sandbox, only work on the workspace's files may be allowed")
	}
	c.Confined = true
	for _, command := range []string{"ls", "other"} {
		if c.permits(acpToolCall{RawInput: struct{ Command any }{command}}) != (command == "ls") {
			t.Errorf("the rules were not asked about %s", command)
		}
	}
}

func TestTheRulesSeeEveryFormOfCommand(t *testing.T) {
	for call, want := range map[string]string{
		`{"kind":"execute","rawInput":{"command":["sh","-c","make all"]}}`: `'sh' '-c' 'make all'`,
		"{\"kind\":\"execute\",\"title\":\"`make all`\"}":                  "make all",
		`{"kind":"edit","title":"Edit a.txt"}`:                             "",
	} {
		asked := ""
		c := &acpClient{Turn: Turn{Confined: true, Allow: func(command string) bool { asked = command; return false }}}
		parsed, err := next[acpToolCall](lines(strings.NewReader(call)), func(string) {})
		must(t, err)
		if c.permits(parsed) != (want == "") || asked != want {
			t.Errorf("%s: the rules were asked about %q", call, asked)
		}
	}
}

func TestLinksLeadNoPermissionOutside(t *testing.T) {
	portable.NeedsSymlinks(t)
	dir, outside := paths.Real(t.TempDir()), t.TempDir()
	for name, target := range map[string]string{"out": outside, "broken": filepath.Join(outside, "new")} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	c := &acpClient{Turn: Turn{Dir: dir}}
	for _, name := range []string{"out/new", "out/../new", "broken", "broken/new"} {
		if c.permits(acpToolCall{Kind: "edit", Locations: []struct{ Path string }{{dir + "/" + name}}}) {
			t.Errorf("%s was allowed", name)
		}
	}
}

func TestABadProfileIsExplainedUnderItsOwnName(t *testing.T) {
	config := t.TempDir()
	write(t, filepath.Join(config, "agents", "file.md"), "---\nname: other\nprovider: codex\n---\n")
	c := Discover(config)
	if _, err := c.Choose("other"); err == nil || !strings.Contains(err.Error(), "no description") {
		t.Error(err)
	}
}

func TestHostsShareTheLimit(t *testing.T) {
	dir := t.TempDir()
	var begun atomic.Int32
	var racing sync.WaitGroup
	for i := range 3 {
		db := state.New(dir)
		if i == 0 {
			must(t, db.AddWorkspace(state.Workspace{ID: "ws"}))
		}
		host := NewHost(NewRuns(db, dir), slog.New(slog.DiscardHandler))
		t.Cleanup(func() { must(t, host.Close()); must(t, db.Close()) })
		for range maxRunning {
			racing.Go(func() {
				a, err := host.Begin(Run{Workspace: "ws"})
				if err == nil {
					begun.Add(1)
					go func() { <-a.Context().Done(); a.End("", a.Context().Err()) }()
				} else if fault.CodeOf(err) != fault.TooMany {
					t.Error(err)
				}
			})
		}
	}
	racing.Wait()
	if begun.Load() != maxRunning {
		t.Errorf("%d began", begun.Load())
	}
}

func FuzzProfile(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, raw []byte) {
		p, err := parseProfile("p", raw)
		if err == nil && !p.disabled && (strings.HasPrefix(p.Model, "-") || strings.ContainsAny(p.Name+p.Model+p.Thinking+p.Description, "\n\x00\x1b")) {
			t.Errorf("%+v", p)
		}
	})
}

func FuzzOutput(f *testing.F) {
	f.Add(`{"type":"thread.started","thread_id":"--last"}`)
	f.Add(`{"type":"system","subtype":"init","session_id":"-c"}`)
	f.Add(acpOpening + `{"id":7,"method":"session/request_permission","params":[]}`)
	f.Fuzz(func(t *testing.T, output string) {
		for _, provider := range []string{"codex", "claude", "cursor"} {
			if session, _ := talk(t, provider, Turn{}, output); provider != "cursor" && strings.HasPrefix(session, "-") {
				t.Errorf("%s would be given the flag %s", provider, session)
			}
		}
	})
}
