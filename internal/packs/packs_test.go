package packs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/portable"
)

// home is a scratch folder with a registry, its sources and a project.
type home struct {
	*testing.T
	dir string
	env []string
}

func newHome(t *testing.T, files map[string]string) *home {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	h := &home{t, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.test",
	}}
	h.must(err)
	for name, text := range files {
		h.write(name, text)
	}
	return h
}

func (h *home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) write(name, text string) {
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	h.must(os.WriteFile(h.path(name), []byte(text), 0o600))
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) git(args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = h.path("repo"), h.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit adds a skill to the repository "repo".
func (h *home) commit(name string) string {
	h.write("repo/"+name+"/SKILL.md", skill(name))
	h.git("init", "-q", "-b", "main")
	h.git("add", ".")
	h.git("commit", "-qm", name)
	return h.git("rev-parse", "HEAD")
}

func (h *home) library(choice config.PackChoice) *Library {
	cfg := config.Config{Skills: true, Home: h.dir, WorkDir: h.dir, Environ: h.env, Registry: h.path("registry.json"), PackCache: h.path("cache"), Packs: choice}
	l := New(cfg, gitcli.Git{Environ: h.env})
	h.Cleanup(l.Close)
	return l
}

func (h *home) resolve(l *Library) *Mix {
	mix, err := l.Resolve(h.Context(), Project{Root: h.path("project/app"), Top: h.path("project")}, time.Hour)
	h.must(err)
	return mix
}

func (h *home) mix(names ...string) *Mix {
	return h.resolve(h.library(config.PackChoice{Names: names}))
}

func skill(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + "\n---\nDo it.\n"
}

func names(items []Item) string {
	var list []string
	for _, item := range items {
		list = append(list, item.Pack+"/"+item.Name)
	}
	return strings.Join(list, " ")
}

func active(m *Mix) string {
	var list []string
	for _, p := range m.Packs {
		if p.State != Inactive {
			list = append(list, fmt.Sprint(p.Name, p.Layer))
		}
	}
	return strings.Join(list, " ")
}

func TestSelection(t *testing.T) {
	h := newHome(t, map[string]string{
		"registry.json": `{"default_stack": ["core", "planning"], "packs": {
			"core": {"source": "./core", "always_loaded": true}, "planning": {"source": "./plans"},
			"rails": {"source": "./rails"}, "hanami": {"source": "./hanami", "depends_on": "extra"}, "extra": {"source": "./extra"},
			"django": {"source": "./django", "detect": {"file": "requirements.txt", "pattern": "(?i)^django$"}}}}`,
		"django/tile.json": `{"depends_on": ["someone/plans", "someone/else"]}`, "extra/tile.json": `{"depends_on": ["hanami"]}`,
		"core/a/SKILL.md": skill("a"), "plans/a/SKILL.md": skill("a"), "rails/a/SKILL.md": skill("a"), "hanami/a/SKILL.md": skill("a"),
		"django/a/SKILL.md": skill("a"), "mine/a/SKILL.md": skill("a"), "project/app/x": "",
	})
	for _, c := range []struct{ gemfile, choice, want string }{
		{"", "", "core20 planning30"},
		{"source 'x'\r\n  gem 'rails', '~> 8'\r\n", "", "rails10 core20 planning30"},
		{"\ufeffgem(\"hanami\")", "", "hanami10 core20 planning30 extra30"},
		{"# gem 'rails'\ngem 'rails-html-sanitizer'\ngem 'hanami-router'", "", "core20 planning30"},
		{"=begin\r\ngem 'rails'\r\n=end\r\ngem 'hanami'\n=begin\n=end", "", "hanami10 core20 planning30 extra30"},
		{"gem 'rails'", "-planning", "rails10 core20"},
		{"gem 'rails'", "extra", "hanami10 core20 extra30"},
		{"gem 'rails'", "django,-core", "django10 planning30"},
	} {
		h.write("project/Gemfile", c.gemfile)
		if active(h.mix(c.choice)) != c.want {
			t.Errorf("%q, %q: got %q, want %q", c.gemfile, c.choice, active(h.mix(c.choice)), c.want)
		}
	}
	h.write("project/app/Gemfile", "# the nearest decides")
	h.write("project/requirements.txt", "six\r\nDjango\r\n")
	mix := h.resolve(h.library(config.PackChoice{Folders: []string{"mine"}}))
	if got := fmt.Sprint(mix.Overrides, mix.Warnings); got != "[skill a: local:mine overrides django, core, planning] [The pack django depends on someone/else, which is not in the registry.]" {
		t.Error(got)
	}
	if err := h.library(config.PackChoice{Names: []string{"nope"}}).Check(); err == nil || !strings.Contains(fault.HintOf(err), "core, django") {
		t.Errorf("an unknown pack: %v", err)
	}
}

const onePack = `{"packs": {"p": {"source": "./p", "tile": "own.json", "always_loaded": true}}}`

func TestFilesAsEditorsSaveThem(t *testing.T) {
	h := newHome(t, map[string]string{"p/x.md": skill("x")})
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			h.must(err)
			return encoded
		}
	}
	for i, save := range []func(string) string{
		func(s string) string { return "\ufeff" + s }, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }, func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	} {
		h.write("registry.json", save("// mine\n"+onePack[:len(onePack)-1]+",\n} // end"))
		h.write("p/own.json", save("{/* v */ \"version\": 2,\n// one\n\"skills\": {\"é\": {\"path\": \"x.md\",},},}"))
		if mix := h.mix(); names(mix.Skills) != "p/é" || mix.Packs[0].Version != "2" {
			t.Errorf("variant %d: got %q, %v", i, names(mix.Skills), mix.Skipped)
		}
	}
}

func TestBadRegistries(t *testing.T) {
	for text, want := range map[string]string{
		``: "empty", `{"packs": `: "line 2", `[]`: "must be an object", `{"packs": {"a": null}}`: `needs a "source"`,
		`{"packs": {"a": {"source": "a/b", "always_loaded": "yes"}}}`:                  "true or false",
		`{"packs": {"a": {"source": "--upload-pack=x"}}}`:                              "not owner/repo",
		`{"packs": {"a": {"source": "a/b#--all"}}}`:                                    "not a branch",
		`{"packs": {"a": {"source": "a/b#v1", "ref": "v2"}}}`:                          "different refs",
		`{"packs": {"a": {"source": "a/b", "ref": "--all"}}}`:                          "not a branch",
		`{"packs": {"a": {"source": "a/b", "detect": {"file": "../x"}}}}`:              "within the project",
		`{"packs": {"a": {"source": "a/b", "detect": {"file": "x", "pattern": "("}}}}`: "missing closing",
		`{"context_providers": {"a": {"endpoint": "localhost:3000"}}}`:                 "http or https",
	} {
		if _, err := parseRegistry([]byte(text), "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if r, err := parseRegistry([]byte(`{"pakcs": {}, "default_stack": ["a"]}`), "", ""); err != nil || len(r.warnings) != 2 {
		t.Errorf("got %+v, %v", r, err)
	}
	r, err := parseRegistry([]byte(Starter), "", "")
	if err != nil || r.warnings != nil || r.Packs[r.find("igmarin/hanakai-yaku")].origin.address != "https://github.com/igmarin/hanakai-yaku.git" {
		t.Errorf("the starter: %+v, %v", r, err)
	}
}

func TestSpellingsOfASource(t *testing.T) {
	dir := t.TempDir()
	for source, want := range map[string]string{
		"a/b/": "https://github.com/a/b.git ", "a/b#v1": "https://github.com/a/b.git v1", "a/b@fix/it": "https://github.com/a/b.git fix/it",
		"git+https://me@example.test/a.git#v1": "https://me@example.test/a.git v1", "git@example.test:a/b.git": "git@example.test:a/b.git ",
		"file://./packs/a": filepath.Join(dir, "packs", "a") + " ", "./c#": filepath.Join(dir, "c#") + " ",
	} {
		e := &entry{Source: source}
		if err := e.prepare("p", dir, ""); err != nil || e.origin.address+" "+e.Ref != want {
			t.Errorf("%s: got %q at %q, %v", source, e.origin.address, e.Ref, err)
		}
	}
}

func TestPersonasThatAManifestLeavesOutAreAgents(t *testing.T) {
	mix := newHome(t, map[string]string{
		"registry.json": onePack, "p/own.json": `{"skills": {"a": "a.md"}}`, "p/a.md": skill("a"), "p/skills/personas/draft/SKILL.md": skill("draft"),
		"p/skills/personas/lead/SKILL.md": "---\ntype: persona\ndescription: Leads\n---\n",
	}).mix()
	if names(mix.Skills) != "p/a" || names(mix.Agents) != "p/lead" {
		t.Errorf("got %v and %v", mix.Skills, mix.Agents)
	}
}

func TestCredentialsInASourceAreNotShown(t *testing.T) {
	for _, source := range []string{"https://me:hunter2@example.test/a.git", "https://hunter2@example.test/a.git"} {
		o, err := parseOrigin(source, "", "")
		if shown := o.shown + o.scrub("cannot reach "+source+" as hunter2"); err != nil || o.address != source || strings.Contains(shown, "hunter2") {
			t.Errorf("%s: got %q, %v", source, shown, err)
		}
	}
}

func TestManifestsAreTriedInOrder(t *testing.T) {
	h := newHome(t, map[string]string{
		"registry.json": onePack, "p/s/a/SKILL.md": skill("a"), "p/s/b/SKILL.md": skill("b"), "p/c/SKILL.md": skill("c"),
		"p/own.json": `{"skills": {"own": "c"}}`, "p/directory.json": `{"skills": {"directory": {"path": "c/SKILL.md"}}}`,
		"p/tile.json": `{"skills": [{"name": "tile", "path": "c\\SKILL.md"}]}`, "p/.tessl-plugin/plugin.json": `{"skills": ["./s"]}`,
	})
	for i, step := range [][2]string{
		{"own.json", "p/own"}, {"directory.json", "p/directory"}, {"tile.json", "p/tile"}, {".tessl-plugin/plugin.json", "p/a p/b"}, {"x", "p/c p/a p/b"},
	} {
		if mix := h.mix(); names(mix.Skills) != step[1] || len(mix.Skipped) != i {
			t.Errorf("got %q and %v, want %q", names(mix.Skills), mix.Skipped, step[1])
		}
		h.write("p/"+step[0], "{broken")
	}
}

func TestPathsCannotLeaveAPack(t *testing.T) {
	portable.NeedsSymlinks(t)
	h := newHome(t, map[string]string{"registry.json": onePack, "out/SKILL.md": skill("out"), "p/in.md": "# Inside\n"})
	h.write("p/own.json", fmt.Sprintf(`{"skills": {"a": "../out/SKILL.md", "b": %q, "c": "link/SKILL.md", "d": "link", "in": "in.md"}, "agents": {"e": "../out"}}`, h.path("out")))
	if err := os.Symlink(h.path("out"), h.path("p/link")); err != nil {
		t.Skip("no links here:", err)
	}
	if mix := h.mix(); names(slices.Concat(mix.Skills, mix.Agents)) != "p/in" || len(mix.Skipped) != 5 || mix.Skills[0].Description != "Inside" {
		t.Errorf("got %v, %v and %v", mix.Skills, mix.Agents, mix.Skipped)
	}
	h.must(os.Remove(h.path("p/own.json")))
	if mix := h.mix(); len(mix.Skills) != 0 {
		t.Errorf("the search found %v", mix.Skills)
	}
}

func TestAgentsAndDeprecatedNames(t *testing.T) {
	mix := newHome(t, map[string]string{
		"registry.json": onePack, "p/a.md": skill("a"), "p/agents.json": `{"agents": {"listed": {"path": "a.md", "depends_on": ["live"]}}}`,
		"p/lead.md": "---\ntype: persona\ndescription: Leads: all\nmetadata:\n  dependencies:\n  - source: self\n    skills: [live, old]\n  keywords: a: b\n---\n",
		"p/own.json": `{"skills": {"live": "a.md", "lead": "lead.md"}, "deprecated_skills": {
			"live": {"moved_to": "lead"}, "old": {"moved_to": "o/r", "new_name": "live"}, "older": {"moved_to": "old"},
			"away": {"moved_to": "o/r"}, "loop": {"moved_to": "pool"}, "pool": {"moved_to": "loop"}}}`,
	}).mix()
	if lead, err := mix.Agent("lead"); err != nil || names(mix.Agents) != "p/listed p/lead" || !slices.Equal(lead.Needs, []string{"live", "old"}) {
		t.Errorf("got %+v, %v", mix.Agents, err)
	}
	for name, want := range map[string]string{
		"live": "live  <nil>", "group/LIVE": "live  <nil>", "old": "live old is deprecated", "older": "live older is deprecated",
		"away": "moved to o/r, which no active pack has", "loop": "no active pack has", "": "there is no skill",
	} {
		if item, notice, err := mix.Skill(name); !strings.Contains(fmt.Sprintf("%s %s %v", item.Name, notice, err), want) {
			t.Errorf("%q: got %q, %q, %v; want %q", name, item.Name, notice, err, want)
		}
	}
}

func FuzzDocuments(f *testing.F) {
	f.Add([]byte(Starter))
	f.Add([]byte(`{"skills": ["a", {"path": "b"}], "context_providers": {"a": {"endpoint": "http://a", "tools": "t"}}}`))
	f.Add([]byte("metadata:\n  dependencies:\n  - skills: [a]\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		_, _ = decode(raw, &manifest{})
		dependencies(string(raw))
		r, err := parseRegistry(raw, "", "")
		if err != nil {
			return
		}
		for name, e := range r.Packs {
			if folder := (cache{dir: "cache"}).folder(e); filepath.Dir(folder) != "cache" || r.find(name) != name {
				t.Errorf("%q is cached in %q, and found as %q", name, folder, r.find(name))
			}
		}
	})
}
