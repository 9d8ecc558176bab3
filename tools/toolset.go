package tools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentic/agentic/policy"
)

// toolset is the tools that are on, or those of them that one caller is offered.
type toolset []tool

// offered returns what a caller may list and call.
func (s *Service) offered(caller Caller) toolset {
	scope := cmp.Or(caller.Scope, policy.ScopeAgentic)
	return slices.DeleteFunc(slices.Clone(s.tools), func(t tool) bool {
		return !scope.Allows(t.effect == reads || t.mayOnlyRead, t.guests) ||
			t.audience == forCards && !caller.Cards || t.audience == forCommands && !caller.command ||
			t.name == "propose_plan" && caller.run != "" // a subagent keeps to its caller's plan
	})
}

// Tools lists the tools that a caller may use.
func (s *Service) Tools(caller Caller) []Info {
	set := s.offered(caller)
	infos := make([]Info, len(set))
	for i, t := range set {
		infos[i] = Info{
			Name: t.name, Title: t.title, Description: set.say(t.description), Schema: set.schema(t), Meta: s.cardMeta(t),
			ReadOnly: t.effect == reads, Destructive: t.destructive || t.effect >= writes, OpenWorld: t.effect == runs || t.openWorld,
		}
		if t.describe != nil {
			infos[i].Description += t.describe(s, caller)
		}
	}
	return infos
}

// say keeps text from naming a tool that is off. "«a|text»" stays if tool a is on,
// "«a,b|text»" if either is, and "«!a|text»" if it is off. Conditions nest.
func (set toolset) say(text string) string {
	for {
		start := strings.LastIndex(text, "«")
		if start < 0 {
			return text
		}
		inner, rest, _ := strings.Cut(text[start+len("«"):], "»")
		condition, body, _ := strings.Cut(inner, "|")
		condition, negated := strings.CutPrefix(condition, "!")
		if slices.ContainsFunc(strings.Split(condition, ","), set.has) == negated {
			body = ""
		}
		text = text[:start] + body + rest
	}
}

func (set toolset) has(name string) bool { return set.find(name) != nil }

func (set toolset) find(name string) *tool {
	for i := range set {
		if set[i].name == name {
			return &set[i]
		}
	}
	return nil
}

// names lists the tools that a model can see.
func (set toolset) names() string {
	var list []string
	for _, t := range set {
		if t.audience == forModel {
			list = append(list, t.name)
		}
	}
	return cmp.Or(strings.Join(list, ", "), "none")
}
