package relevance

import (
	"math"
	"slices"
)

const (
	maxReportRegions = 6
	// minChance is the least chance of holding the fault, for each 1,000 bytes, at which a passage is worth reading.
	minChance = 0.002
	// doubt evens out the files' odds, so that the first does not take the whole budget.
	doubt = 1.5
	// maxReasonTerms is how many of a report's terms a reason may draw on.
	maxReasonTerms = 40
)

// answerReport returns the best files for a report, from a list that rankReport gave and focus may have changed.
func (q *inquiry) answerReport(list []candidate, focused, budget int, text func(*document) (string, bool)) ([]*candidate, []File) {
	list = q.reread(list, mostFiles+focused, text)
	q.keepSourceFirst(q.title, list)
	chosen := q.choose(q.title, list, focused)
	files, read := make([]File, len(chosen)), make([]*chosenFile, len(chosen))
	title, body := wholeWords(q.title.terms), wholeWords(q.weightiest())
	for i, f := range chosen {
		p := q.pages[f.file]
		q.prepare(p)
		files[i].Reason = q.reason(title, body, f, &p.chosenFile)
		read[i] = &p.chosenFile
	}
	allotRegions(budget, read, files)
	q.addPassages(budget, chosen, files)
	return chosen, files
}

// weightiest returns the terms that the report makes most of, of those that any file has.
func (q *inquiry) weightiest() []goalTerm {
	var list []goalTerm
	for _, t := range q.terms {
		if t.common == 1 && t.form != pair && t.idf < 1 {
			list = append(list, goalTerm{term: t.term, word: t.word, form: t.form, weight: 1, idf: t.weight})
		}
	}
	slices.SortStableFunc(list, func(a, b goalTerm) int { return descending(a.idf, b.idf) })
	return list[:min(len(list), maxReasonTerms)]
}

// wholeWords returns a goal to give reasons by. A file that has only a part of a name is not said to have the name.
func wholeWords(terms []goalTerm) *goal {
	return &goal{terms: slices.DeleteFunc(slices.Clone(terms), func(t goalTerm) bool { return t.term != joined(t.word) })}
}

// prepare sets what the reason for a page and its first region are made from.
func (q *inquiry) prepare(p *page) {
	for _, name := range p.names {
		termsOf(name, func(t term, _ form) { p.declared[t] = true })
	}
	e := &q.evidence[p.file]
	switch {
	case e[inFrame] == 1:
		p.pointer = "in the stack trace"
	case e[pathNamed] == 1 || e[moduleNamed] == 1:
		p.pointer = "named in the goal"
	}
	if len(p.passages) > 0 {
		// A line that the report gives comes before the function of the file's deepest frame, and that before the rest.
		merit := func(s *passage) float64 {
			return s.score + 200*oneIf(s.clues[lineNamed] == 1) + 100*oneIf(s.clues[frameNamed] == 1)
		}
		top := slices.MinFunc(p.passages, func(a, b passage) int { return descending(merit(&a), merit(&b)) })
		p.excerpts = []*excerpt{{Region: top.Region, peak: top.peak}}
	}
}

// addPassages spends what is left of the budget on the passages that are likeliest to hold the fault, for their length.
func (q *inquiry) addPassages(budget int, chosen []*candidate, files []File) {
	type offer struct {
		rank int
		Region
		worth float64
	}
	var offers []offer
	top, odds := math.Inf(-1), 0.0
	for _, f := range chosen {
		top = max(top, f.score)
	}
	for _, f := range chosen {
		odds += math.Exp((f.score - top) / doubt)
	}
	for rank, f := range chosen {
		if files[rank].OverBudget {
			continue
		}
		p := q.pages[f.file]
		budget -= p.costOfAll(files[rank].Regions)
		ofFile, within := math.Exp((f.score-top)/doubt)/odds, 0.0
		for i := range p.passages {
			within += math.Exp(p.passages[i].score)
		}
		for i := range p.passages {
			s := &p.passages[i]
			worth := 1000 * ofFile * math.Exp(s.score) / within / float64(p.cost(s.Region))
			if worth >= minChance {
				offers = append(offers, offer{rank, s.Region, worth})
			}
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return descending(a.worth, b.worth) })
	for _, o := range offers {
		p, file := q.pages[chosen[o.rank].file], &files[o.rank]
		next := joinRegions(append(slices.Clone(file.Regions), o.Region))
		more := p.costOfAll(next) - p.costOfAll(file.Regions)
		if more <= budget && len(next) <= maxReportRegions {
			file.Regions = next
			budget -= more
		}
	}
}
