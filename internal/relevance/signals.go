package relevance

import (
	"cmp"
	"math"
	"slices"
)

// The signals whose weighted sum is a file's score.
const (
	textMatch      = iota // BM25 of the text, against the best file's
	textDense             // the same, slower to saturate
	textCover             // how much of the goal is in the text at all
	phraseMatch           // neighbouring words of the goal, written as one name
	exactText             // an identifier of the goal is in the text
	rarestText            // the rarest term of the goal that is in the text
	declMatch             // BM25 of the declared names
	exactDecl             // an identifier of the goal is declared
	nameMatch             // terms of the file's name
	nameCover             // how much of the name the goal has
	titleMatch            // the goal has the whole name
	folderMatch           // terms of the folders
	leadMatch             // the goal's prefix, as in "parser: …", is in the path
	namedInGoal           // the goal has the path
	commitWords           // the share of commits with the goal's words that changed it
	commitCover           // how much of the goal its commits have
	similarCommits        // the commits most like the goal changed it
	changedOften
	changedLately
	changedJustNow
	fileLength
	asideFile
	changedWithTests // it changes together with the best tests and docs
	nearBest         // it is in their folder
	signalCount
)

type signals [signalCount]float32

// candidate is a file that has something of the goal.
type candidate struct {
	file int32
	signals
	score float64
}

func descending(a, b float64) int { return cmp.Compare(b, a) }

func idf[N int | float64](with, all N) float64 {
	return math.Log(1 + (float64(all-with)+0.5)/(float64(with)+0.5))
}

// saturate is BM25's weight for a count in a text of a relative length. It nears 1.
func saturate(count, length, k, b float64) float64 { return count / (count + k*(1-b+b*length)) }

// counted is a file's part in judging rarity. That is judged mostly among the source files, which a mass of tests or data would drown.
func (d *document) counted() float64 { return max(oneIf(d.kind == source), 0.2) }

// match is a term of the goal in a file.
type match struct {
	file           int32
	term           uint8
	counts         counts
	name, inFolder bool
}

// measure returns the files that pass and have any term of the goal, with every signal that needs no other file's score.
func (c *corpus) measure(g *goal, pass func(*document) bool) []candidate {
	var matches []match
	var inText, inNames, inPath [maxGoalTerms]float64
	var length, decls, total float64
	for i, d := range c.docs {
		if d.hidden {
			continue
		}
		counted := d.counted()
		length, decls, total = length+counted*float64(d.length), decls+counted*float64(d.decls), total+counted
		for j := range g.terms {
			t := g.terms[j].term
			m := match{int32(i), uint8(j), d.count(t), slices.Contains(d.name, t), slices.Contains(d.folder, t)}
			if m.counts == 0 && !m.name && !m.inFolder {
				continue
			}
			matches = append(matches, m)
			inText[j] += counted
			inNames[j] += counted * min(m.counts.inNames(), 1)
			inPath[j] += counted * oneIf(m.name || m.inFolder)
		}
	}
	files := total + 10 // so that in a tiny project, a word that most files have still counts
	length, decls = (length+100)/(total+1), (decls+1)/(total+1)
	var nameIDF, pathIDF [maxGoalTerms]float64
	top, sum := idf(0, files), 0.0
	for j := range g.terms {
		t := &g.terms[j]
		t.idf, nameIDF[j], pathIDF[j] = t.weight*idf(inText[j], files)/top, t.weight*idf(inNames[j], files)/top, t.weight*idf(inPath[j], files)/top
		if t.form != pair && inText[j] > 0 {
			sum += t.idf
		}
	}
	sum = max(sum, 0.5)

	found := &candidates{corpus: c, pass: pass, slot: make([]int32, len(c.docs)), list: make([]candidate, 0, min(len(c.docs), len(matches)))}
	for _, m := range matches {
		s, d, t := found.at(m.file), c.docs[m.file], &g.terms[m.term]
		if s == nil {
			continue
		}
		add := func(signal int, value float64) { s[signal] += float32(value) }
		text := t.idf * saturate(m.counts.inText(), float64(d.length)/length, 1.5, 0.6)
		if t.form == pair {
			add(phraseMatch, text)
		} else if m.counts != 0 {
			add(textMatch, text)
			add(textDense, t.idf*saturate(m.counts.inText(), float64(d.length)/length, 10, 0.8))
			add(textCover, t.idf/sum)
			s[rarestText] = max(s[rarestText], float32(t.idf))
		}
		declared := nameIDF[m.term] * saturate(m.counts.inNames(), float64(d.decls)/decls, 0.8, 0.4)
		add(declMatch, declared)
		if t.form == whole {
			add(exactText, text)
			add(exactDecl, declared)
		}
		if m.name {
			add(nameMatch, pathIDF[m.term])
			add(nameCover, t.weight*oneIf(slices.Contains(d.name[:d.nameParts], t.term))/float64(max(d.nameParts, 1)))
			add(titleMatch, pathIDF[m.term]*oneIf(d.title == t.term))
		} else if m.inFolder {
			add(folderMatch, pathIDF[m.term])
		}
		add(leadMatch, pathIDF[m.term]*oneIf(t.leading && (m.name || m.inFolder)))
	}
	c.measureHistory(g, found)
	for i, d := range c.docs {
		if g.names(d.path) != nil && found.at(int32(i)) != nil {
			found.at(int32(i))[namedInGoal] = 1
		}
	}
	c.finish(found.list)
	return found.list
}

// finish adds what holds whatever the goal, and scales the sums so that a long goal does not outweigh that.
func (c *corpus) finish(list []candidate) {
	var ofSource, ofAll signals
	for i := range list {
		isSource := c.docs[list[i].file].kind == source
		for signal, value := range &list[i].signals {
			ofAll[signal] = max(ofAll[signal], value)
			if isSource {
				ofSource[signal] = max(ofSource[signal], value)
			}
		}
	}
	for i := range list {
		s, d := &list[i].signals, c.docs[list[i].file]
		best := &ofAll
		if d.kind == source {
			best = &ofSource
		}
		for _, signal := range []int{textMatch, textDense, phraseMatch, exactText, declMatch, exactDecl, nameMatch, titleMatch, folderMatch} {
			s[signal] /= best[signal] + 0.5
		}
		c.addStanding(&list[i])
	}
}

// addStanding sets the signals that hold whatever the goal.
func (c *corpus) addStanding(f *candidate) {
	s, d, p := &f.signals, c.docs[f.file], &c.fileHistory[f.file]
	s[changedOften] = float32(math.Log1p(p.often) / 4)
	s[changedLately] = float32(math.Log1p(p.lately) / 2)
	s[changedJustNow] = float32(math.Log1p(p.justNow))
	s[fileLength] = float32(math.Log1p(float64(d.length)) / 8)
	s[asideFile] = float32(oneIf(d.aside))
}

func (c *corpus) measureHistory(g *goal, found *candidates) {
	h := c.history
	likeness := make([]float64, len(h.commits))
	times := map[int32]float64{}
	top, sum := idf(0, len(h.commits)+10), 0.0
	for _, t := range g.terms {
		if n := len(h.byTerm[t.term]); n > 0 || t.form == part {
			sum += t.weight * idf(n, len(h.commits)+10) / top
		}
	}
	for _, t := range g.terms {
		with := h.byTerm[t.term]
		weight, all := t.weight*idf(len(with), len(h.commits)+10)/top, 0.0
		clear(times)
		for _, id := range with {
			likeness[id] += weight / sum
			recent := 0.3 + math.Exp2(-float64(id)/500)
			all += recent
			for _, file := range c.changes[id] {
				times[file] += recent / math.Sqrt(float64(len(h.commits[id].paths)))
			}
		}
		for file, n := range times {
			if s := found.at(file); s != nil {
				s[commitWords] += float32(weight * math.Sqrt(n/(all+1)))
				s[commitCover] += float32(weight / sum * saturate(n, c.fileHistory[file].often/10, 1, 0.5))
			}
		}
	}
	for id, like := range likeness {
		if like == 0 {
			continue
		}
		for _, file := range c.changes[id] {
			if s := found.at(file); s != nil {
				s[similarCommits] = max(s[similarCommits], float32(like/math.Pow(float64(len(h.commits[id].paths)), 0.25)))
			}
		}
	}
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// candidates collects the files that have any signal.
type candidates struct {
	*corpus
	pass func(*document) bool
	list []candidate
	slot []int32 // one more than a file's place in list, 0 if it is new, -1 if it does not pass
}

// at returns a file's signals, good until the next call, or nil if it is not to be ranked.
func (f *candidates) at(file int32) *signals {
	if f.slot[file] == 0 {
		f.slot[file] = -1
		if !f.docs[file].hidden && f.pass(f.docs[file]) {
			f.list = append(f.list, candidate{file: file})
			f.slot[file] = int32(len(f.list))
		}
	}
	if f.slot[file] < 0 {
		return nil
	}
	return &f.list[f.slot[file]-1].signals
}
