package relevance

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
)

// weights were fitted by BenchmarkFit, on the repositories that docs/discovery.md lists for tuning.
var weights = signals{
	textMatch: 4.64, textCover: 0.61, phraseMatch: 1.41, exactText: 0.83, rarestText: 0.63,
	declMatch: 1.69, exactDecl: 0.55, nameMatch: 1.27, nameCover: 0.86, titleMatch: 1.22,
	folderMatch: 3.57, leadMatch: 2.78, namedInGoal: 2.33, commitWords: 0.57, commitCover: 3.35,
	similarCommits: 1.54, changedOften: -0.30, changedLately: 0.87, changedJustNow: 0.47, fileLength: 1.55,
	fileDecls: -0.26, asideFile: -0.23, testMatch: -0.30, changedWith: 0.51, nearBest: 0.52,
}

func (s *signals) sum(by *signals) float64 {
	var total float32
	for i, value := range s {
		total += value * by[i]
	}
	return float64(total)
}

// handicap is how far a kind of file starts behind source, in the weights' unit: the logarithm of the odds.
func (g *goal) handicap(k kind) float64 {
	switch {
	case k == source:
		return 0
	case k == test && g.tests, k == prose && g.docs:
		return 1.5
	case k == other:
		return 3
	case k == test, k == prose:
		return 5
	}
	return 8
}

// rank returns the files that pass and match, the best first.
func (c *corpus) rank(g *goal, pass func(*document) bool) []candidate {
	list := c.measure(g, pass)
	slot := make([]int32, len(c.docs)) // one more than a file's place in list
	for i := range list {
		slot[list[i].file] = int32(i + 1)
	}
	c.borrowFromTests(list, slot)
	c.score(g, list)
	c.borrowFromLeaders(list, slot)
	c.score(g, list)
	for file, tests := range c.tests {
		for _, t := range tests {
			// A test comes after what it tests, unless tests are what was asked for.
			if slot[file] > 0 && slot[t] > 0 && !g.tests {
				list[slot[t]-1].score = min(list[slot[t]-1].score, list[slot[file]-1].score-0.01)
			}
		}
	}
	return list
}

func (c *corpus) score(g *goal, list []candidate) {
	for i := range list {
		f := &list[i]
		if f.score = f.sum(&weights); f.signals[namedInGoal] == 0 {
			f.score -= g.handicap(c.docs[f.file].kind)
		} else if at := g.names(c.docs[f.file].path); at.line > 0 || strings.Contains(at.path, "/") {
			f.score += 4 // commit subjects are too seldom this exact to fit a weight on
		}
	}
}

// best returns the n highest candidates that pass, in order.
func best(list []candidate, n int, pass func(*candidate) bool) []*candidate {
	top := make([]*candidate, 0, n+1)
	for i := range list {
		f := &list[i]
		if len(top) == n && f.score < top[n-1].score || !pass(f) {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, f, func(a, b *candidate) int {
			return cmp.Or(descending(a.score, b.score), cmp.Compare(a.file, b.file))
		})
		top = slices.Insert(top, at, f)
		top = top[:min(len(top), n)]
	}
	return top
}

// borrowFromTests credits a file with its tests' words, which often describe behaviour as a goal does.
func (c *corpus) borrowFromTests(list []candidate, slot []int32) {
	for i := range list {
		for _, t := range c.tests[list[i].file] {
			if slot[t] > 0 {
				s := &list[slot[t]-1].signals
				list[i].signals[testMatch] = max(list[i].signals[testMatch], (s[textMatch]+s[declMatch])/2)
			}
		}
	}
}

// borrowFromLeaders credits the files that change with, or lie beside, the best so far.
func (c *corpus) borrowFromLeaders(list []candidate, slot []int32) {
	leaders := best(list, 5, func(*candidate) bool { return true })
	total := 0.0
	for _, leader := range leaders {
		total += math.Exp(leader.score - leaders[0].score)
	}
	for _, leader := range leaders {
		share := math.Exp(leader.score-leaders[0].score) / total
		commits := c.past[leader.file].commits
		for _, id := range commits {
			for _, file := range c.changes[id] {
				if file != leader.file && slot[file] > 0 {
					list[slot[file]-1].signals[changedWith] += float32(share / float64(len(commits)+3))
				}
			}
		}
		// A folder's files are neighbours in the corpus.
		dir, _ := path.Split(c.docs[leader.file].path)
		for _, step := range []int32{-1, 1} {
			for file := leader.file + step; file >= 0 && int(file) < len(c.docs); file += step {
				if other, _ := path.Split(c.docs[file].path); other != dir {
					break
				} else if slot[file] > 0 {
					list[slot[file]-1].signals[nearBest] += float32(share)
				}
			}
		}
	}
}
