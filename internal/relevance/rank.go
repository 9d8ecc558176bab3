package relevance

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
)

// weights were fitted by BenchmarkFit, on the repositories that docs/discovery.md lists for tuning.
var weights = signals{
	textMatch: 2.94, textDense: 2.37, textCover: 1.07, phraseMatch: 1.25, exactText: 0.61,
	rarestText: 0.74, declMatch: 1.54, exactDecl: 0.58, nameMatch: 1.09, nameCover: 0.84,
	titleMatch: 1.23, folderMatch: 3.40, leadMatch: 2.73, namedInGoal: 2.42, commitWords: 0.44,
	commitCover: 3.25, similarCommits: 1.61, changedOften: -0.29, changedLately: 0.87, changedJustNow: 0.49,
	fileLength: 1.39, asideFile: -0.23, changedWithTests: 1.14, nearBest: 0.44,
}

func (s *signals) sum(by *signals) float64 {
	return dot(s[:], by[:])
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
	c.score(g, list)
	c.borrowFromLeaders(list, slot)
	c.score(g, list)
	for _, file := range slices.Sorted(maps.Keys(c.tests)) {
		for _, t := range c.tests[file] {
			// A test's words often describe behaviour as a goal does, so what it tests ranks at least as high.
			if slot[t] == 0 || !pass(c.docs[file]) {
				continue
			}
			score := list[slot[t]-1].score + 0.01 - 0.02*oneIf(g.tests)
			if slot[file] == 0 {
				list, slot[file] = append(list, candidate{file: file, score: score}), int32(len(list)+1)
			}
			list[slot[file]-1].score = max(list[slot[file]-1].score, score)
		}
	}
	c.keepSourceFirst(g, list)
	return list
}

// keepSourceFirst leaves the first place to source, however many copies a vendor folder holds.
func (c *corpus) keepSourceFirst(g *goal, list []candidate) {
	for _, first := range best(list, 1, c.ofKind(source)) {
		for i := range list {
			if f := &list[i]; f.score > first.score-1 && c.secondary(g, f) {
				f.score = first.score - 1/(2+f.score-first.score)
			}
		}
	}
}

// secondary reports a file that is listed after source, however well it matches.
func (c *corpus) secondary(g *goal, f *candidate) bool {
	k := c.docs[f.file].kind
	return f.signals[namedInGoal] == 0 && f.score < focusBonus/2 && (k == test && !g.tests || k == generated || k == vendored)
}

func (c *corpus) score(g *goal, list []candidate) {
	for i := range list {
		f := &list[i]
		f.score = f.sum(&weights)
		if f.signals[namedInGoal] == 0 {
			f.score -= g.handicap(c.docs[f.file].kind)
		} else if at := g.names(c.docs[f.file].path); at.line > 0 || strings.Contains(at.path, "/") {
			f.score += 4 // commit subjects are too seldom this exact to fit a weight on
		}
	}
}

func anyCandidate(*candidate) bool { return true }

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

// leaders yields the best n candidates that pass, each with its share of their odds.
func leaders(list []candidate, n int, pass func(*candidate) bool) iter.Seq2[int32, float64] {
	return func(yield func(int32, float64) bool) {
		top, total := best(list, n, pass), 0.0
		for _, f := range top {
			total += math.Exp(f.score - top[0].score)
		}
		for _, f := range top {
			if !yield(f.file, math.Exp(f.score-top[0].score)/total) {
				return
			}
		}
	}
}

// borrowFromLeaders credits the files that change with, or lie beside, the best so far.
func (c *corpus) borrowFromLeaders(list []candidate, slot []int32) {
	credit := func(file int32, signal int, value float64) {
		if slot[file] > 0 {
			list[slot[file]-1].signals[signal] += float32(value)
		}
	}
	for leader, share := range leaders(list, 5, func(f *candidate) bool { return c.docs[f.file].kind != source }) {
		commits := c.fileHistory[leader].commits
		for _, id := range commits {
			for _, file := range c.changes[id] {
				credit(file, changedWithTests, share*oneIf(file != leader)/float64(len(commits)+3))
			}
		}
	}
	for leader, share := range leaders(list, 5, c.ofKind(source)) {
		// A folder's files are neighbours in the corpus.
		dir, _ := path.Split(c.docs[leader].path)
		for _, step := range []int32{-1, 1} {
			for file := leader + step; file >= 0 && int(file) < len(c.docs); file += step {
				if other, _ := path.Split(c.docs[file].path); other != dir {
					break
				}
				credit(file, nearBest, share)
			}
		}
	}
}
