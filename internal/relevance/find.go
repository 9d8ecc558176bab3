package relevance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gitcli"
)

const (
	// Files after the first few are listed only while they are within a margin of the best.
	fewFiles, mostFiles = 5, 8
	margin              = 3.0
	maxTests            = 3
	// focusBonus puts whatever matches in a focused folder before the rest.
	focusBonus = 100
)

// Query asks for the files that a task needs.
type Query struct {
	Goal string
	// Focus and Exclude hold files, folders and globs, relative to Files.Within.
	Focus, Exclude []string
	// Budget is how many bytes the regions to read may take, as numbered lines.
	Budget int
}

// Answer is what was found. Its paths are relative to Files.Within.
type Answer struct {
	Files []File
	Notes []Note
	// Unmatched are the members of Query.Focus that hold no file to offer.
	Unmatched []string
}

// File is a file to read.
type File struct {
	Path string `json:"path"`
	// Kind is "test", "docs", "generated", "vendored" or "".
	Kind    string   `json:"kind,omitempty"`
	Reason  string   `json:"reason"`
	Regions []Region `json:"regions"`
	Tests   []string `json:"tests,omitempty"`
	// OverBudget says that no budget was left for its regions.
	OverBudget bool `json:"-"`
}

// Find returns the best files for a goal, the best first.
func (x *Index) Find(ctx context.Context, files Files, git gitcli.Git, q Query) (Answer, error) {
	g, r := parse(q.Goal)
	if len(g.terms) == 0 && r == nil && len(q.Focus) == 0 {
		return Answer{}, fault.New(fault.InvalidArgument, "the goal has no words to look for").
			Hint("Say what is to be done, with any names or error text that you know.")
	}
	focus, err := patternsOf(files, q.Focus)
	if err != nil {
		return Answer{}, err
	}
	exclude, err := patternsOf(files, q.Exclude)
	if err != nil {
		return Answer{}, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	c, err := x.refresh(ctx, files, git)
	if err != nil {
		return Answer{}, err
	}
	pass := func(d *document) bool { return !d.hidden && !exclude.match(files.below(d.path)) }
	// A file is read again, and may have become secret since it was indexed.
	text := func(d *document) (string, bool) { return files.text(d.path, maxSourceBytes) }
	var answer Answer
	var list []candidate
	var chosen []*candidate
	if r == nil {
		list, answer.Unmatched = c.focus(files, c.rank(g, pass), focus, pass)
		chosen, answer.Files = c.answerGoal(g, list, len(focus), q.Budget, text)
	} else {
		ranking, matching := c.rankReport(r, pass)
		list, answer.Unmatched = c.focus(files, matching, focus, pass)
		chosen, answer.Files = ranking.answerReport(list, len(focus), q.Budget, text)
	}
	for i, f := range chosen {
		file, d := &answer.Files[i], c.docs[f.file]
		file.Path, file.Kind = files.below(d.path), d.kind.String()
		for _, t := range c.tests[f.file] {
			if pass(c.docs[t]) && !isFixture(c.docs[t].path) && len(file.Tests) < maxTests {
				file.Tests = append(file.Tests, files.below(c.docs[t].path))
			}
		}
	}
	answer.Notes = findNotes(files, g, exclude)
	return answer, nil
}

// parse returns a short goal, or a report and its title.
func parse(text string) (*goal, *report) {
	text = cleanPaste(text)
	if r := parseReport(text); r != nil && len(r.terms) > 0 {
		return r.title, r
	}
	return parseGoal(text), nil
}

// answerGoal returns the best files for a short goal, each with its reason and regions.
func (c *corpus) answerGoal(g *goal, list []candidate, focused, budget int, text func(*document) (string, bool)) (chosen []*candidate, files []File) {
	var read []*chosenFile
	for _, f := range c.choose(g, list, focused) {
		content, ok := text(c.docs[f.file])
		if !ok {
			continue
		}
		p := readChosenFile(g, c.docs[f.file].path, content)
		chosen, read = append(chosen, f), append(read, p)
		files = append(files, File{Reason: c.reason(g, g, f, p)})
	}
	allotRegions(budget, read, files)
	return chosen, files
}

// choose returns the files to list. Those that were named in focus come on top of the limit.
func (c *corpus) choose(g *goal, list []candidate, focused int) []*candidate {
	top := best(list, mostFiles+focused, anyCandidate)
	for n, f := range top {
		if f.score < 1.5*focusBonus && (n >= mostFiles || n >= fewFiles && f.score < top[0].score-margin) {
			top = top[:n]
			break
		}
	}
	slices.SortStableFunc(top, func(a, b *candidate) int { return cmp.Compare(oneIf(c.secondary(g, a)), oneIf(c.secondary(g, b))) })
	return top
}

// focus raises the files that the caller pointed at. One that was named is offered even if nothing in it matches.
func (c *corpus) focus(files Files, list []candidate, focus patterns, pass func(*document) bool) (_ []candidate, unmatched []string) {
	if len(focus) == 0 {
		return list, nil
	}
	ranked := make([]bool, len(c.docs))
	for _, f := range list {
		ranked[f.file] = true
	}
	for _, p := range focus {
		var members []int32
		for i, d := range c.docs {
			if p.match(files.below(d.path)) && pass(d) {
				members = append(members, int32(i))
			}
		}
		if len(members) == 0 {
			unmatched = append(unmatched, p.given)
		} else if !slices.ContainsFunc(members, func(i int32) bool { return ranked[i] }) {
			for _, i := range members[:min(len(members), 3)] {
				list, ranked[i] = append(list, candidate{file: i}), true
			}
		}
	}
	for i := range list {
		name := files.below(c.docs[list[i].file].path)
		if slices.ContainsFunc(focus, func(p pattern) bool { return p.given == name }) {
			list[i].score += 2 * focusBonus
		} else if focus.match(name) {
			list[i].score += focusBonus
		}
	}
	return list, unmatched
}

// reason says in a few words why a file was chosen. The words to cite from its text are those of body, which for a short goal is g.
func (c *corpus) reason(g, body *goal, f *candidate, p *chosenFile) string {
	d := c.docs[f.file]
	var parts, said []string
	say := func(lead string, words []string) {
		words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(said, word) })
		if len(words) > 0 {
			parts, said = append(parts, lead+" "+strings.Join(words, ", ")), append(said, words...)
		}
	}
	if f.score > focusBonus/2 {
		parts = append(parts, "in focusPaths")
	}
	switch {
	case p.pointer != "":
		parts = append(parts, p.pointer)
	case f.signals[namedInGoal] > 0:
		parts = append(parts, "named in the goal")
	default:
		say("path has", g.wordsWhere(func(t term) bool { return slices.Contains(d.name, t) || slices.Contains(d.folder, t) }))
	}
	if d.kind == prose {
		say("headings", p.names)
	} else {
		say("declares", p.names)
	}
	say("mentions", body.wordsWhere(func(t term) bool { return d.count(t) != 0 && !p.declared[t] }))
	if g == body || len(parts) < 2 {
		say("changed in commits about", g.wordsWhere(func(t term) bool { return !p.declared[t] && c.mentions(f.file, t) }))
	}
	if len(parts) == 0 && len(c.tests[f.file]) > 0 {
		say("its tests mention", g.wordsWhere(func(t term) bool {
			return slices.ContainsFunc(c.tests[f.file], func(test int32) bool { return c.docs[test].count(t) != 0 })
		}))
	}
	if len(parts) == 0 {
		return "a weak match"
	}
	return strings.Join(parts, "; ")
}
