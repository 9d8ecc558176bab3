package relevance

import (
	"math"
	"slices"
	"strings"
)

// The evidence whose weighted sum is a file's score for a report.
const (
	titleScore    = iota // its score if the title were the whole goal
	reportText           // BM25 of the text, against the best file's
	proseText            // the same for the report's sentences alone
	codeTerms            // the same, with terms counting for less if the project uses them in no names
	bestTerm             // the weightiest term in the text
	reportNames          // BM25 of the declared names
	quotedNames          // the same for what is between backticks
	reportCommits        // BM25 of the subjects of its commits
	nameInReport         // how much of the file's name the report has
	inFrame              // a stack trace has it
	deepFrame            // and has it near where it failed
	pathNamed            // the report has its name
	pathExact            // with a folder or a line
	moduleNamed          // the report has it as an import would
	busyFile
	outerFile        // it is in a top folder of examples, benchmarks or scripts
	followsTests     // it changes together with the best tests
	usedByBest       // the best files have its name
	besideBest       // it is in their folder
	declaresNamed    // it declares what the report names; this and the rest need the file's text
	declaresBase     // it declares the base of a class that the report names
	passagesTogether // the scores of its passages, added up as odds
	evidenceCount
)

type evidence [evidenceCount]float32

// These were fitted by BenchmarkFitReports. The first choose the files to read, and the second rank those.
var (
	indexWeights = evidence{
		titleScore: 0.31, reportText: 1.05, proseText: 2.10, codeTerms: 1.87, bestTerm: 0.50,
		reportNames: 0.95, quotedNames: 1.33, reportCommits: 0.99, nameInReport: 0.44, inFrame: 1.53,
		deepFrame: 2.03, pathNamed: 1.80, pathExact: 1.46, moduleNamed: 0.70, busyFile: -0.43,
		outerFile: -1.33, followsTests: 2.11, usedByBest: 1.06, besideBest: 0.46,
	}
	textWeights = evidence{
		titleScore: 0.12, reportText: 1.07, proseText: 1.58, codeTerms: 0.97, bestTerm: 0.65,
		reportNames: 0.19, quotedNames: 1.12, reportCommits: 1.18, nameInReport: 0.23, inFrame: 0.82,
		deepFrame: 1.37, pathNamed: 1.55, pathExact: 1.11, moduleNamed: 0.54, busyFile: -1.45,
		outerFile: -1.16, followsTests: 1.95, usedByBest: 0.84, besideBest: 0.50, declaresNamed: 1.17,
		declaresBase: 1.05, passagesTogether: 0.78,
	}
)

func dot(values, weights []float32) float64 {
	var total float32
	for i, value := range values {
		total += value * weights[i]
	}
	return float64(total)
}

// inquiry is the ranking of a corpus for one report.
type inquiry struct {
	*corpus
	*report
	mentions map[int32][]mention
	evidence []evidence // for each file
	// files is how many there are, as rarity counts them.
	files float64
	// vocabulary and pages are of the files that were read.
	vocabulary map[string]*knownWord
	pages      map[int32]*page
}

// rankReport returns the files that pass and match, scored by what the index knows.
func (c *corpus) rankReport(r *report, pass func(*document) bool) (*inquiry, []candidate) {
	q := &inquiry{corpus: c, report: r, mentions: c.locate(r.places), evidence: make([]evidence, len(c.docs))}
	q.measureText()
	q.measureFileNames()
	q.measureCommits()
	for file, list := range q.mentions {
		q.evidence[file].addMentions(list)
	}
	found := &candidates{corpus: c, pass: pass, slot: make([]int32, len(c.docs)), list: c.rank(r.title, pass)}
	for i, f := range found.list {
		found.slot[f.file] = int32(i + 1)
	}
	for file := range q.evidence {
		if q.evidence[file] != (evidence{}) {
			found.at(int32(file))
		}
	}
	list := found.list
	q.scale(list, reportText, proseText, codeTerms, bestTerm, reportNames, quotedNames, reportCommits)
	for i := range list {
		f, e := &list[i], &q.evidence[list[i].file]
		c.addStanding(f)
		e[titleScore] = float32(f.sum(&weights))
		e[busyFile] = f.signals[changedOften]
		e[outerFile] = float32(oneIf(c.isOuter(c.docs[f.file])))
		f.score = q.score(f, &indexWeights)
	}
	q.followTests(list)
	q.followSource(list)
	for i := range list {
		list[i].score = q.score(&list[i], &indexWeights)
	}
	return q, list
}

// isOuter tells a project's tools and examples from a folder of that name within its own packages.
func (c *corpus) isOuter(d *document) bool {
	if !d.aside {
		return false
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(d.path, c.within+"/"), "/")
	return slices.Contains(asideDirs, strings.ToLower(top))
}

// sampleHandicap sets tests and docs further behind source than for a short goal, since they resemble a report's samples and sentences.
const sampleHandicap = 1

func (q *inquiry) score(f *candidate, by *evidence) float64 {
	score := dot(q.evidence[f.file][:], by[:])
	if k := q.docs[f.file].kind; k != source {
		score -= q.title.handicap(k) + sampleHandicap
	}
	return score
}

// reportMatch is a term of the report in a file's text.
type reportMatch struct {
	file   int32
	term   uint16
	counts counts
}

// matches returns the report's terms in each file. It goes through the files' terms, so a long report costs little more than a short one.
func (q *inquiry) matches() []reportMatch {
	var maybe [1 << 16]bool
	for _, t := range q.terms {
		maybe[t.term>>16] = true
	}
	var list []reportMatch
	for file, d := range q.docs {
		for i, t := range d.terms {
			if !maybe[t>>16] {
				continue
			}
			if at, ok := q.index[t]; ok {
				list = append(list, reportMatch{int32(file), uint16(at), d.counts[i]})
			}
		}
	}
	return list
}

// rarity nears 1 for what few files have.
func (q *inquiry) rarity(files float64) float64 { return idf(files, q.files) / idf(0, q.files) }

// measureText weighs the report's terms, and credits the files that have them.
func (q *inquiry) measureText() {
	var length, decls float64
	for _, d := range q.docs {
		if !d.hidden {
			length += d.counted() * float64(d.length)
			decls += d.counted() * float64(d.decls)
			q.files += d.counted()
		}
	}
	length, decls = (length+100)/(q.files+1), (decls+1)/(q.files+1)
	q.files += 10 // so that in a tiny project, a word that most files have still counts
	matches := q.matches()
	inText, inNames := make([]float64, len(q.terms)), make([]float64, len(q.terms))
	for _, m := range matches {
		inText[m.term] += q.docs[m.file].counted()
		inNames[m.term] += q.docs[m.file].counted() * min(m.counts.inNames(), 1)
	}
	worth := make([]evidence, len(q.terms))
	for i := range q.terms {
		t, w := &q.terms[i], &worth[i]
		t.idf = t.common * q.rarity(inText[i])
		t.weight = t.idf * t.emphasis()
		asName := t.common * q.rarity(inNames[i])
		w[reportNames] = float32(asName * t.emphasis())
		w[quotedNames] = float32(asName * t.times(inQuote))
		w[bestTerm] = float32(t.weight)
		w[codeTerms] = float32(t.weight * math.Sqrt((inNames[i]+0.2)/(inText[i]+1)))
		if t.form != pair {
			w[reportText] = float32(t.weight)
			w[proseText] = float32(t.idf * t.times(inProse))
		}
	}
	for _, m := range matches {
		e, w, d := &q.evidence[m.file], &worth[m.term], q.docs[m.file]
		count, size := m.counts.inText(), float64(d.length)/length
		often := float32(saturate(count, size, 1.5, 0.75))
		declared := float32(saturate(m.counts.inNames(), float64(d.decls)/decls, 0.8, 0.4))
		e[reportText] += w[reportText] * float32(saturate(count, size, 8, 0.9))
		e[codeTerms] += w[codeTerms] * float32(saturate(count, size, 3, 0.75))
		e[proseText] += w[proseText] * often
		e[bestTerm] = max(e[bestTerm], w[bestTerm]*often)
		e[reportNames] += w[reportNames] * declared
		e[quotedNames] += w[quotedNames] * declared
	}
}

func (q *inquiry) measureFileNames() {
	for file, d := range q.docs {
		for _, t := range d.name[:d.nameParts] {
			if _, ok := q.index[t]; ok {
				q.evidence[file][nameInReport] += 1 / float32(d.nameParts)
			}
		}
	}
}

func (q *inquiry) measureCommits() {
	h := q.history
	times := map[int32]float64{}
	for _, t := range q.terms {
		with := h.byTerm[t.term]
		clear(times)
		for _, id := range with {
			for _, file := range q.changes[id] {
				times[file] += 1 / math.Sqrt(float64(len(h.commits[id].paths)))
			}
		}
		weight := t.common * t.emphasis() * idf(len(with), len(h.commits)+10) / idf(0, len(h.commits)+10)
		for file, n := range times {
			q.evidence[file][reportCommits] += float32(weight * saturate(n, q.fileHistory[file].often/10, 1, 0.5))
		}
	}
}

func (e *evidence) addMentions(list []mention) {
	raise := func(kind int, to float64) { e[kind] = max(e[kind], float32(to)) }
	for _, m := range list {
		switch {
		case m.frame:
			raise(inFrame, m.share)
			raise(deepFrame, m.share/float64(1+m.depth))
		case m.module:
			raise(moduleNamed, m.share)
		default:
			raise(pathNamed, m.share)
			raise(pathExact, m.share*oneIf(m.line > 0 || len(m.segments) > 1))
		}
	}
}

// scale makes sums relative to the best file's, so that a long report does not outweigh the other evidence.
// Source is measured against source alone.
func (q *inquiry) scale(list []candidate, kinds ...int) {
	var ofSource, ofAll evidence
	for i := range list {
		file := list[i].file
		for _, k := range kinds {
			ofAll[k] = max(ofAll[k], q.evidence[file][k])
			if q.docs[file].kind == source {
				ofSource[k] = max(ofSource[k], q.evidence[file][k])
			}
		}
	}
	for i := range list {
		top := &ofAll
		if q.docs[list[i].file].kind == source {
			top = &ofSource
		}
		for _, k := range kinds {
			q.evidence[list[i].file][k] /= top[k] + 1
		}
	}
}

func (c *corpus) ofKind(k kind) func(*candidate) bool {
	return func(f *candidate) bool { return c.docs[f.file].kind == k }
}

// followTests credits the files that were changed together with the tests that are most like the report.
func (q *inquiry) followTests(list []candidate) {
	credit := map[int32]float64{}
	for leader, share := range leaders(list, 15, q.ofKind(test)) {
		commits := q.fileHistory[leader].commits
		for _, id := range commits {
			for _, file := range q.changes[id] {
				credit[file] += share / float64(len(commits)+3) / math.Sqrt(float64(len(q.changes[id])))
			}
		}
	}
	for file, sum := range credit {
		q.evidence[file][followsTests] = float32(math.Sqrt(2*sum) * oneIf(q.docs[file].kind != test))
	}
}

// followSource credits the files whose names the best source has, as in its imports, and those that lie beside it.
func (q *inquiry) followSource(list []candidate) {
	near := best(list, 300, q.ofKind(source))
	titled := map[term]float64{}
	for _, d := range q.docs {
		titled[d.title] += oneIf(d.kind == source)
	}
	for leader, share := range leaders(list, 10, q.ofKind(source)) {
		for _, f := range near {
			if f.file == leader {
				continue
			}
			d, e := q.docs[f.file], &q.evidence[f.file]
			e[usedByBest] += float32(share * saturate(q.docs[leader].count(d.title).inText(), 1, 3, 0) / math.Sqrt(titled[d.title]))
			e[besideBest] += float32(share * oneIf(slices.Equal(d.folder, q.docs[leader].folder)))
		}
	}
}
