package scenario

import (
	"strings"
	"testing"
)

func (h *home) writeSkill(pack, name string) {
	h.write("~/"+pack+"/"+name+"/SKILL.md", "---\ndescription: About "+name+"\n---\nAs "+pack+" has it.\n")
}

func TestRunTakesPacksByNameFromAManifest(t *testing.T) {
	t.Parallel()
	m := newMockModel(t, "local",
		modelTurn{text: "Action: use_skill\nAction Input: 'testing'", sees: []string{"About testing"}},
		modelTurn{text: "Action: use_skill\nAction Input: routing", sees: []string{"As hanami has it."}},
		modelTurn{text: "Action: None\nFinal Answer: Done.", sees: []string{"there is no skill"}})
	h := runHome(t, m)
	h.writeSkill("hanami", "testing")
	h.writeSkill("core", "testing")
	h.writeSkill("rails", "routing")
	h.write("Gemfile", "gem 'rails'\n")
	h.write("~/team.json", `{"packs": {"core": {"source": "./core", "always_loaded": true}, "rails": {"source": "./rails"}, "hanami": {"source": "./hanami"}}}`)
	stdout, stderr := h.runAgent(true, "--text-protocol", "--registry-manifest", "../team.json", "--pack", "hanami")
	if stdout != "Done.\n" || strings.Contains(stderr, "starter") {
		t.Errorf("gave %q and %s", stdout, stderr)
	}
	_, stderr = h.runAgent(false, "--registry-manifest", "../team.json", "--pack", "django")
	mentions(t, stderr, `no pack "django"`, "core, hanami, rails")
	h.env = append(h.env, "AGENTIC_SKILLS=0")
	_, stderr = h.runAgent(false, "--pack", "rails")
	mentions(t, stderr, "AGENTIC_SKILLS is off")
}

func TestRunUsesTheStarterAnywhereInARubyProject(t *testing.T) {
	t.Parallel()
	m := newMockModel(t, "local", modelTurn{text: "Done.", sees: []string{"About routing"}}, modelTurn{text: "Done."})
	h := runHome(t, m)
	h.writeSkill("mirror/rails-agent-skills.git", "routing")
	h.write("gems.rb", "gem 'rails'\n")
	h.sh(`mkdir app; git config --global "url.$HOME/mirror/.insteadOf" https://github.com/igmarin/; git config --global protocol.https.allow never
		cd ~/mirror/* && git init -q && git add . && git commit -qm start`)
	h.project = h.path("app")
	_, stderr := h.runAgent(true)
	mentions(t, stderr, "the starter registry is used", "The pack core is missing")
	h.env = append(h.env, "AGENTIC_SKILLS=0")
	if _, stderr = h.runAgent(true); strings.Contains(stderr, "starter") {
		t.Errorf("without skills: %s", stderr)
	}
}
