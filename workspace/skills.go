package workspace

import (
	"path/filepath"
	"slices"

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
	return skills.Discover(sources)
}
