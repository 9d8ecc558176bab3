package packs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/skills"
)

// The states of a Pack.
const (
	Loaded   = "loaded"
	Fetching = "fetching"
	Missing  = "missing"
	Inactive = "inactive"
)

// Pack is a pack as it stands for one project.
type Pack struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Layer   int    `json:"layer"`
	Why     string `json:"why"`
	Source  string `json:"source"`
	Ref     string `json:"ref,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Version string `json:"version,omitempty"`
	Skills  int    `json:"skills"`
	Agents  int    `json:"agents"`
	Error   string `json:"error,omitempty"`

	contents *contents
}

// Override says which source's skill or agent hides those of the same name.
type Override struct {
	Kind   string   `json:"kind"`
	Name   string   `json:"name"`
	Winner string   `json:"winner"`
	Hidden []string `json:"hidden"`
}

// Mix is what the packs add up to for one project.
type Mix struct {
	// Packs has the active ones in the order in which they win a name, then the others.
	Packs []*Pack
	// Skills and Agents are the winners, in the order of their sources.
	Skills, Agents []Item
	Overrides      []Override
	Skipped        []skills.Skipped
	// Absent has a sentence for each active pack that is not loaded, and Warnings for any other problem.
	Absent, Warnings []string
}

// Compose fills Skills, Agents and Overrides. Skills from elsewhere come before or after those of the packs.
func (m *Mix) Compose(before, after []Item) {
	all, agents := slices.Clone(before), []Item(nil)
	for _, p := range m.Packs {
		if p.contents == nil {
			continue
		}
		own := func(into, items []Item) []Item {
			for _, item := range items {
				item.Pack = p.Name
				into = append(into, item)
			}
			return into
		}
		all, agents = own(all, p.contents.skills), own(agents, p.contents.agents)
	}
	m.Overrides = nil
	m.Skills, m.Agents = m.winners("skill", append(all, after...)), m.winners("agent", agents)
}

func (m *Mix) winners(kind string, items []Item) (kept []Item) {
	hidden := map[string][]string{}
	for _, item := range items {
		key := strings.ToLower(item.Name)
		if others, taken := hidden[key]; taken {
			hidden[key] = append(others, item.Pack)
		} else {
			hidden[key], kept = nil, append(kept, item)
		}
	}
	for _, item := range kept {
		if others := hidden[strings.ToLower(item.Name)]; others != nil {
			m.Overrides = append(m.Overrides, Override{kind, item.Name, item.Pack, others})
		}
	}
	return kept
}

// named also takes "group/name" and "pack:name", as skills refer to each other.
func named(items []Item, name string) (Item, bool) {
	for _, wanted := range [...]string{name, name[strings.LastIndexAny(name, "/:")+1:]} {
		if i := slices.IndexFunc(items, func(item Item) bool { return strings.EqualFold(item.Name, wanted) }); i >= 0 {
			return items[i], true
		}
	}
	return Item{}, false
}

// Agent returns the agent of that name.
func (m *Mix) Agent(name string) (Item, error) {
	if item, ok := named(m.Agents, name); ok {
		return item, nil
	}
	return Item{}, unknown("agent", name, m.Agents)
}

// Skill returns the skill of that name. A name that no skill has any more leads
// to its successor, with a notice that says so.
func (m *Mix) Skill(name string) (item Item, notice string, err error) {
	var last deprecation
	visited := map[string]bool{}
	for current := name; !visited[current]; {
		if item, ok := named(m.Skills, current); ok {
			if current != name {
				notice = strings.TrimSpace(fmt.Sprintf("%s is deprecated; use %s. %s", name, item.Name, snip.Line(last.Message, 300)))
			}
			return item, notice, nil
		}
		next, ok := m.deprecation(current)
		if !ok {
			break
		}
		visited[current], last = true, next
		// Under its old name, a skill that moved to an active repository would have been found already.
		if !strings.Contains(next.MovedTo, "/") {
			current = cmp.Or(next.MovedTo, current)
		}
		current = cmp.Or(next.NewName, current)
	}
	if len(visited) == 0 {
		return Item{}, "", unknown("skill", name, m.Skills)
	}
	gone := "was removed"
	if last.MovedTo != "" || last.NewName != "" {
		gone = "moved to " + snip.Line(last.MovedTo+" "+last.NewName, 300) + ", which no active pack has"
	}
	return Item{}, "", fault.New(fault.NotFound, "the skill %s %s", name, gone).
		Hint("%s", strings.TrimSpace(snip.Line(last.Message, 300)+" Use another skill, or ask the user to add or update that pack."))
}

func (m *Mix) deprecation(name string) (deprecation, bool) {
	for _, p := range m.Packs {
		if p.contents == nil {
			continue
		}
		for _, key := range [...]string{name, strings.ToLower(name)} {
			if found, ok := p.contents.Deprecated[key]; ok {
				return found, true
			}
		}
	}
	return deprecation{}, false
}

func unknown(kind, name string, items []Item) error {
	failure := fault.New(fault.NotFound, "there is no %s %q", kind, snip.Line(name, maxName))
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_ /:", r) })
	shared := func(item Item) (count int) {
		for _, word := range words[:min(len(words), 10)] {
			if strings.Contains(strings.ToLower(item.Name), word) {
				count++
			}
		}
		return count
	}
	like := slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return shared(item) == 0 })
	if len(like) == 0 {
		return failure
	}
	slices.SortStableFunc(like, func(a, b Item) int { return shared(b) - shared(a) })
	var names []string
	for _, item := range like[:min(len(like), 5)] {
		names = append(names, item.Name)
	}
	return failure.Hint("Did you mean %s?", strings.Join(names, ", "))
}

// Table returns a heading and a row for each pack.
func (m *Mix) Table() [][]string {
	rows := [][]string{{"Pack", "Layer", "State", "Why", "Skills", "Agents", "Version", "Source"}}
	for _, p := range m.Packs {
		row := []string{p.Name, fmt.Sprint(p.Layer), p.State, p.Why, "-", "-", cmp.Or(p.Version, "-"), p.Source}
		if p.State == Loaded {
			row[4], row[5] = fmt.Sprint(p.Skills), fmt.Sprint(p.Agents)
		}
		if p.Ref != "" {
			row[7] += " at " + p.Ref
		}
		rows = append(rows, row)
	}
	return rows
}

func (o Override) String() string {
	return fmt.Sprintf("%s %s: %s overrides %s", o.Kind, o.Name, o.Winner, strings.Join(o.Hidden, ", "))
}
