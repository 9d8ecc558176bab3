package relevance

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/outline"
)

const (
	maxRegionLines = 160
	maxRegions     = 3
	// A file or declaration of up to smallLines is read whole, and so is a gap of up to gapLines.
	smallLines = 60
	gapLines   = 8
	// nearLines are taken on each side of a match that is in no declaration of a readable size.
	nearLines = 15
	// What reading costs beyond the text: a line's number, and a region's heading and footer.
	lineCost, regionCost = 6, 100
	maxLineBytes         = 2000
	// minShare is the least of the budget that is worth giving to a file.
	minShare = 800
)

// Region is a run of lines, counted from 1 and inclusive.
type Region struct {
	Start int `json:"startLine"`
	End   int `json:"endLine"`
}

// chosenFile is a file that ranks high enough to be offered, with the parts of it that match the goal.
type chosenFile struct {
	path     string
	costs    []int // costs[n] is the cost of reading the first n lines
	excerpts []*excerpt
	// names are the declared names that match best, and declared has their terms.
	names    []string
	declared map[term]bool
	// pointer says how a report points to it, if it does.
	pointer string
}

// excerpt is a declaration, or a window of lines, in which the goal's terms occur.
type excerpt struct {
	Region
	score     float64
	peak      int // the line to keep if it must be cut
	peakScore float64
	times     map[int]float64 // by the term's place in the goal
}

func lineCosts(lines []string) []int {
	costs := make([]int, len(lines)+1)
	for i, line := range lines {
		costs[i+1] = costs[i] + min(len(line), maxLineBytes) + lineCost
	}
	return costs
}

func readChosenFile(g *goal, name, text string) *chosenFile {
	lines := slices.Collect(strings.Lines(text))
	p := &chosenFile{path: name, costs: lineCosts(lines), declared: map[term]bool{}}
	if len(lines) == 0 {
		return p
	}
	decls := outline.For(name, text).Parse(text)
	owner := owners(decls, lines)
	excerptAt := func(line int) *excerpt {
		if owner[line] == nil {
			s := &excerpt{Region: Region{line, line}}
			for ; s.Start > max(1, line-nearLines) && owner[s.Start-1] == nil; s.Start-- {
				owner[s.Start-1] = s
			}
			for ; s.End < min(len(lines), line+nearLines) && owner[s.End+1] == nil; s.End++ {
				owner[s.End+1] = s
			}
			owner[line] = s
		}
		s := owner[line]
		if s.times == nil {
			s.times, s.peak, p.excerpts = map[int]float64{}, line, append(p.excerpts, s)
		}
		return s
	}
	raise := func(line int, by float64) {
		s := excerptAt(line)
		s.score += by
		if by*2 > s.peakScore {
			s.peak, s.peakScore = line, by*2
		}
	}
	for i, line := range lines {
		found, weight := g.within(line)
		for _, j := range found {
			s := excerptAt(i + 1)
			s.times[j]++
			if weight > s.peakScore {
				s.peak, s.peakScore = i+1, weight
			}
		}
	}
	for _, s := range p.excerpts {
		for j := range g.terms {
			s.score += g.terms[j].idf * saturate(s.times[j], float64(s.End-s.Start)/smallLines, 1, 0.3)
		}
		s.score += s.peakScore / 2
	}
	for rank, d := range matchingDecls(g, decls) {
		raise(d.Start, d.weight/2)
		if rank < 3 && !slices.Contains(p.names, d.Name) {
			p.names = append(p.names, d.Name)
			termsOf(d.Name, func(t term, _ form) { p.declared[t] = true })
		}
	}
	if at := g.names(name); at != nil && at.line > 0 && at.line <= len(lines) {
		raise(at.line, 100)
	}
	if len(p.excerpts) == 0 {
		p.excerpts = []*excerpt{{Region: Region{1, min(len(lines), smallLines)}, peak: 1}}
	}
	slices.SortStableFunc(p.excerpts, func(a, b *excerpt) int { return descending(a.score, b.score) })
	return p
}

// within returns the places in the goal of the terms that text has, and their weight.
func (g *goal) within(text string) (found []int, weight float64) {
	for _, word := range wordsIn(text) {
		positions, known := g.byWord[word]
		if !known {
			split(word, func(t term, _ form) {
				if j, ok := g.index[t]; ok {
					positions = append(positions, j)
				}
			})
			g.byWord[word] = positions
		}
		for _, j := range positions {
			if !slices.Contains(found, j) {
				found, weight = append(found, j), weight+g.terms[j].idf
			}
		}
	}
	return found, weight
}

// owners gives each line the declaration to read it in, with the comment above that: the
// outermost one that is small, or else the innermost one that fits a region.
func owners(decls []outline.Decl, lines []string) []*excerpt {
	owner := make([]*excerpt, len(lines)+1)
	if len(lines) <= smallLines {
		decls = []outline.Decl{{Start: 1, End: len(lines)}}
	}
	for _, d := range decls {
		outer := owner[d.Start]
		if d.End-d.Start >= maxRegionLines || outer != nil && outer.End-outer.Start < smallLines {
			continue
		}
		s := &excerpt{Region: Region{d.Start, d.End}}
		for s.Start > 1 && s.End-s.Start < maxRegionLines-1 && owner[s.Start-1] == outer && isComment(lines[s.Start-2]) {
			s.Start--
		}
		for line := s.Start; line <= s.End; line++ {
			owner[line] = s
		}
	}
	return owner
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && strings.Contains("/*#", line[:1])
}

type matchingDecl struct {
	outline.Decl
	weight float64
}

// matchingDecls returns the declarations whose names are nearly as like the goal as the best one's.
func matchingDecls(g *goal, decls []outline.Decl) []matchingDecl {
	var list []matchingDecl
	for _, d := range decls {
		found, weight := g.within(d.Name)
		if !slices.ContainsFunc(found, func(j int) bool { return g.terms[j].weight == 1 }) {
			continue
		}
		size := 0.0
		termsOf(d.Name, func(term, form) { size++ })
		list = append(list, matchingDecl{d, weight * math.Pow(float64(len(found))/size, 0.25)})
	}
	slices.SortStableFunc(list, func(a, b matchingDecl) int { return descending(a.weight, b.weight) })
	list = list[:min(len(list), 8)]
	for len(list) > 1 && list[len(list)-1].weight < 0.6*list[0].weight {
		list = list[:len(list)-1]
	}
	return list
}

func (p *chosenFile) cost(r Region) int {
	return p.costs[r.End] - p.costs[r.Start-1] + regionCost + 2*len(p.path)
}

func (p *chosenFile) costOfAll(list []Region) int {
	total := 0
	for _, r := range list {
		total += p.cost(r)
	}
	return total
}

// allotRegions gives each file its regions. Better files get more of the budget, and what one leaves goes to the next.
func allotRegions(budget int, pages []*chosenFile, files []File) {
	paid := min(len(pages), max(1, budget/minShare))
	shares := 0.0
	for rank := range paid {
		shares += 1 / float64(rank+2)
	}
	for rank, p := range pages {
		share, allowed := 1/float64(rank+2), 4*minShare
		files[rank].OverBudget = rank >= paid
		if rank < paid {
			allowed, shares = int(float64(budget)*share/shares), shares-share
		}
		files[rank].Regions = p.regions(allowed)
		budget -= p.costOfAll(files[rank].Regions)
	}
}

// regions returns the best spots that fit, in the file's order. The very best is cut to fit.
func (p *chosenFile) regions(allowed int) []Region {
	list := []Region{}
	for rank, s := range p.excerpts[:min(len(p.excerpts), 2*maxRegions)] {
		r := s.Region
		if r.End-r.Start < gapLines {
			r = Region{max(1, r.Start-gapLines/2), min(len(p.costs)-1, r.End+gapLines/2)}
		}
		for rank == 0 && r.Start < r.End && p.cost(r) > allowed {
			if s.peak-r.Start > (r.End-s.peak)/2 {
				r.Start++
			} else {
				r.End--
			}
		}
		next := joinRegions(append(slices.Clone(list), r))
		if rank == 0 || p.costOfAll(next) <= allowed && len(next) <= maxRegions && s.score >= 0.55*p.excerpts[0].score {
			list = next
		}
	}
	return list
}

func joinRegions(list []Region) []Region {
	slices.SortFunc(list, func(a, b Region) int { return cmp.Compare(a.Start, b.Start) })
	out := list[:1]
	for _, r := range list[1:] {
		last := &out[len(out)-1]
		if r.Start <= last.End+gapLines+1 && r.End-last.Start < maxRegionLines {
			last.End = max(last.End, r.End)
		} else if r.End > last.End {
			r.Start = max(r.Start, last.End+1)
			out = append(out, r)
		}
	}
	return out
}
