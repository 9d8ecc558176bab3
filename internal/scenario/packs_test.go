package scenario

import (
	"strings"
	"testing"
)

func TestCommandsSeeAPackThatArrivesLaterAndNoMore(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("~/.agentic/registry.json", `{"packs": {"rails": {"source": "~/rails"}, "own": {"source": "./own"}, "all": {"source": "."}}}`)
	h.write("~/.agentic/own/note", "own note\n")
	h.write("~/rails/a/SKILL.md", "---\ndescription: From the clone.\n---\n")
	h.sh("cd ~/rails && git init -q && git add . && git commit -qm start")
	p := h.start()
	opened := p.expect("open_workspace", args{"path": h.path(".")})
	p.expect("bash", args{"command": `echo "gem 'rails'" > Gemfile`})
	p.expect("use_skill", args{"name": "a"})
	got := p.expect("bash", args{"command": "cat ~/.local/share/agentic/packs/*/a/SKILL.md ~/.agentic/own/note ~/.agentic/registry.json"}).text
	if !strings.Contains(got, "From the clone.") || !strings.Contains(got, "own note") {
		t.Errorf("a command cannot read the packs:\n%s", got)
	}
	if confined := strings.Contains(opened.text, "Landlock") || strings.Contains(opened.text, "Seatbelt"); confined && strings.Contains(got, `"packs"`) {
		t.Errorf("a command can read the registry:\n%s", got)
	}
}
