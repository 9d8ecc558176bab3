package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/skills"
)

// skills returns the skills on offer here, in the order in which they win a name.
func (w *Workspace) skills() ([]skills.Skill, []skills.Skipped) {
	cfg := w.registry.cfg
	if !cfg.Skills {
		return nil, nil
	}
	var sources []skills.Source
	for _, dir := range slices.Backward(w.levels()) {
		sources = append(sources, skills.Source{Dir: filepath.Join(w.Top, dir, ".agents", "skills"), Within: w.Top})
	}
	for _, dir := range [...]string{filepath.Join(cfg.Home, ".agents"), filepath.Join(cfg.Home, ".agentic"), cfg.ConfigDir, cfg.AgentDir} {
		source := skills.Source{Dir: filepath.Join(dir, "skills")}
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	for _, dir := range cfg.SkillPaths {
		if filepath.IsAbs(dir) {
			sources = append(sources, skills.Source{Dir: dir})
		} else {
			sources = append(sources, skills.Source{Dir: filepath.Join(w.Root, dir), Within: w.Top})
		}
	}
	offered, skipped := skills.Discover(sources)
	return w.registry.addBundled(offered, skipped)
}

// addBundled offers the skills that come with the features in use, unless the user has one of the same name.
func (r *Registry) addBundled(offered []skills.Skill, skipped []skills.Skipped) ([]skills.Skill, []skills.Skipped) {
	for _, bundled := range [...]struct {
		name string
		on   bool
	}{{"mcp-gateway", r.cfg.Gateway != ""}, {"subagent-delegation", r.cfg.Subagents}} {
		if !bundled.on || slices.ContainsFunc(offered, func(s skills.Skill) bool { return strings.EqualFold(s.Name, bundled.name) }) {
			continue
		}
		// Commands may read the state's "skills" folder, and no search enters a hidden one.
		dir := filepath.Join(r.stateDir, "skills", ".bundled", bundled.name)
		if skill, err := skills.Bundled(bundled.name, dir); err != nil {
			skipped = append(skipped, skills.Skipped{Path: dir, Reason: err.Error()})
		} else {
			offered = append(offered, skill)
		}
	}
	return offered, skipped
}
