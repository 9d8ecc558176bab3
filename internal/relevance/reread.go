package relevance

import (
	"math"
	"slices"
	"strings"
)

const (
	// rereadFiles is how many source files are read for a report, unless they are larger than rereadBytes together.
	rereadFiles = 25
	rereadBytes = 4 << 20
	// minToCite keeps a name that is also a plain word of the report out of the reasons.
	minToCite = 0.5
	// textShare is the second ranking's part in the final one. The two err on different reports.
	textShare = 0.7
)

// reread returns the best files of list, scored again by their text. Of any kind, it reads as
// many as can be listed. A file for which text returns false is left out.
func (q *inquiry) reread(list []candidate, listed int, text func(*document) (string, bool)) []candidate {
	q.vocabulary, q.pages = map[string]*knownWord{}, map[int32]*page{}
	var kept []candidate
	var pages []*page
	size := 0
	for _, f := range slices.Concat(best(list, listed, anyCandidate), best(list, rereadFiles, q.ofKind(source))) {
		if q.pages[f.file] != nil || size > rereadBytes && len(kept) >= listed {
			continue
		}
		content, ok := text(q.docs[f.file])
		if !ok {
			continue
		}
		size += len(content)
		p := newPage(f.file, q.docs[f.file].path, content)
		q.measurePassages(p)
		q.measureDecls(p)
		q.measureMentions(p)
		q.pages[f.file] = p
		kept, pages = append(kept, *f), append(pages, p)
	}
	q.measureQuotes(pages)
	q.measureNamed(pages)
	q.scorePassages(pages)
	q.scale(kept, declaresNamed)
	for i := range kept {
		// What focus added stays.
		f := &kept[i]
		f.score += textShare * (q.score(f, &textWeights) - q.score(f, &indexWeights))
	}
	return kept
}

// rarityOf is that of a whole word, and 0 for a word of grammar.
func (q *inquiry) rarityOf(word *reportWord) float64 {
	if at, ok := q.index[joined(word.text)]; ok {
		return q.terms[at].idf
	}
	return 0
}

// measureQuotes shares out each phrase of the report among the passages that have it.
func (q *inquiry) measureQuotes(pages []*page) {
	passagesWith := map[phrase]float64{}
	for _, p := range pages {
		for i := range p.passages {
			for _, quoted := range p.passages[i].phrases {
				passagesWith[quoted]++
			}
		}
	}
	for _, p := range pages {
		for i := range p.passages {
			s, total := &p.passages[i], 0.0
			for _, quoted := range s.phrases {
				for _, word := range quoted {
					total += q.rarityOf(word) / passagesWith[quoted]
				}
			}
			s.clues[quotedText] = float32(math.Log1p(total))
		}
	}
}

// measureNamed credits the files that declare what the report names, letter for letter, or the base of such a class.
func (q *inquiry) measureNamed(pages []*page) {
	declaredIn := map[string][]int32{}
	for _, p := range pages {
		for _, d := range p.decls {
			if name := shortName(d); !slices.Contains(declaredIn[name], p.file) {
				declaredIn[name] = append(declaredIn[name], p.file)
			}
		}
	}
	raise := func(file int32, kind int, to float64) {
		q.evidence[file][kind] = max(q.evidence[file][kind], float32(to))
	}
	for _, p := range pages {
		weights := map[string]float64{}
		for _, d := range p.decls {
			word := q.words[shortName(d)]
			if word == nil {
				continue
			}
			weight := word.emphasis() * max(oneIf(word.asCode), 0.3) * math.Sqrt(q.rarityOf(word)/float64(len(declaredIn[word.text])))
			raise(p.file, declaresNamed, weight)
			// A Rust impl has the name of a type that may be declared elsewhere.
			if weight >= minToCite && weights[word.text] == 0 && !strings.HasPrefix(d.Signature, "impl") {
				weights[word.text] = weight
				p.names = append(p.names, word.text)
			}
			if !word.asCode || d.Depth > 0 || !strings.Contains(d.Signature, "class ") {
				continue
			}
			for _, base := range wordsIn(d.Signature) {
				for _, file := range declaredIn[base] {
					raise(file, declaresBase, oneIf(file != p.file && base != word.text)*min(word.emphasis()/5, 1)/float64(len(declaredIn[base])))
				}
			}
		}
		slices.SortStableFunc(p.names, func(a, b string) int { return descending(weights[a], weights[b]) })
		p.names = p.names[:min(len(p.names), 3)]
	}
}

// scorePassages makes the clues that are sums relative to the best passage's, as scale does for files, and adds up.
func (q *inquiry) scorePassages(pages []*page) {
	sums := []int{passageText, titleCover, ownName, outerName, quotedText}
	var ofSource, ofAll clues
	for _, p := range pages {
		isSource := oneIf(q.docs[p.file].kind == source)
		for i := range p.passages {
			for _, k := range sums {
				ofAll.raise(k, float64(p.passages[i].clues[k]))
				ofSource.raise(k, float64(p.passages[i].clues[k])*isSource)
			}
		}
	}
	for _, p := range pages {
		top, odds := &ofAll, 0.0
		if q.docs[p.file].kind == source {
			top = &ofSource
		}
		for i := range p.passages {
			s := &p.passages[i]
			for _, k := range sums {
				s.clues[k] /= top[k] + 1
			}
			s.score = dot(s.clues[:], clueWeights[:])
			odds += math.Exp(s.score)
		}
		q.evidence[p.file][passagesTogether] = float32(math.Log1p(odds))
	}
}
