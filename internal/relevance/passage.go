package relevance

import (
	"math"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/outline"
)

const (
	maxPassageLines = 50
	// A declaration of under wholeLines is one passage with those within it.
	wholeLines = 25
)

// The clues whose weighted sum is a passage's score.
const (
	passageText   = iota // BM25, with terms counting for less if much of the file has them
	bestInFile           // the same, against the file's best passage
	titleCover           // how much of the title is in it
	ownName              // the report's terms in the declaration's name
	outerName            // and in the name of the one around it
	qualifiedName        // the report has both names, as in Cart.total
	quotedText           // it has words of the report in the same order, as where a message is raised
	lineNamed            // the report points to a line of it
	frameNamed           // a frame names its function
	codeLines            // the logarithm of its lines that are no comment
	constructor          // its name matches for the class's sake
	betweenDecls
	clueCount
)

type clues [clueCount]float32

// clueWeights were fitted by BenchmarkFitReports.
var clueWeights = clues{
	passageText: 1.59, bestInFile: 2.02, titleCover: 1.04, ownName: 0.92, outerName: 2.03,
	qualifiedName: 1.53, quotedText: 1.44, lineNamed: 2.02, frameNamed: 0.87, codeLines: 0.89,
	constructor: -1.10, betweenDecls: 0.59,
}

func (c *clues) raise(kind int, to float64) { c[kind] = max(c[kind], float32(to)) }

// page is a file that was read for a report. Its passages are in order, and hold each line once.
type page struct {
	chosenFile
	file     int32
	lines    []string
	decls    []outline.Decl
	outer    []int // for each declaration, the one around it, or -1
	passages []passage
}

// passage is a declaration without those within it, a piece of a long one, or the lines between two.
type passage struct {
	Region
	clues
	decl    int // or -1
	peak    int // the line to keep if it must be cut
	phrases []phrase
	score   float64
}

func newPage(file int32, name, text string) *page {
	p := &page{file: file, lines: slices.Collect(strings.Lines(text)), decls: outline.For(name, text).Parse(text)}
	p.chosenFile = chosenFile{path: name, costs: lineCosts(p.lines), declared: map[term]bool{}}
	owner := slices.Repeat([]int{-1}, len(p.lines)+1)
	for i, d := range p.decls {
		outer := owner[d.Start]
		p.outer = append(p.outer, outer)
		if d.End == d.Start || outer >= 0 && p.decls[outer].End-p.decls[outer].Start < wholeLines {
			continue
		}
		start := d.Start
		for start > 1 && owner[start-1] == outer && isComment(p.lines[start-2]) {
			start--
		}
		for line := start; line <= d.End; line++ {
			owner[line] = i
		}
	}
	for start := 1; start <= len(p.lines); {
		end := start
		for end < len(p.lines) && (owner[end+1] == owner[start] || strings.TrimSpace(p.lines[end]) == "") {
			end++
		}
		size := end - start + 1
		pieces := (size + maxPassageLines - 1) / maxPassageLines
		for i := range pieces {
			r := Region{start + size*i/pieces, start + size*(i+1)/pieces - 1}
			p.passages = append(p.passages, passage{Region: r, decl: owner[start], peak: r.Start})
		}
		start = end + 1
	}
	return p
}

// passageAt returns the passage that has a line of the page.
func (p *page) passageAt(line int) *passage {
	at, _ := slices.BinarySearchFunc(p.passages, line, func(s passage, line int) int { return s.End - line })
	return &p.passages[at]
}

// raiseDecl raises a clue of every passage that is a declaration's own.
func (p *page) raiseDecl(decl, kind int, to float64) {
	if to <= 0 {
		return
	}
	d := p.decls[decl]
	for line := d.Start; line <= d.End; {
		s := p.passageAt(line)
		if s.decl == decl || line == d.Start {
			s.raise(kind, to)
		}
		line = s.End + 1
	}
}

// knownWord is what a word of a file shares with the report.
type knownWord struct {
	word  *reportWord // or nil
	terms []int
	size  float64 // how many terms it has in all
}

func (q *inquiry) lookUp(word string) *knownWord {
	known := q.vocabulary[word]
	if known == nil {
		known = &knownWord{word: q.words[word]}
		split(word, func(t term, _ form) {
			known.size++
			if at, ok := q.index[t]; ok {
				known.terms = append(known.terms, at)
			}
		})
		q.vocabulary[word] = known
	}
	return known
}

// measurePassages finds the report's terms and phrases in each passage.
func (q *inquiry) measurePassages(p *page) {
	type hit struct {
		in    *passage
		term  int
		often float64
	}
	var hits []hit
	times, passagesWith := make([]float64, len(q.terms)), make([]float64, len(q.terms))
	for i := range p.passages {
		s := &p.passages[i]
		found, length := q.count(p, s, times)
		for _, at := range found {
			hits = append(hits, hit{s, at, saturate(times[at], length/80, 1.2, 0.5)})
			passagesWith[at]++
			times[at] = 0
		}
	}
	all, top := float64(len(p.passages)+2), float32(1)
	for _, h := range hits {
		t := &q.terms[h.term]
		h.in.clues[passageText] += float32(t.weight * h.often * idf(passagesWith[h.term], all) / idf(0, all))
		h.in.clues[titleCover] += float32(t.common * math.Sqrt(t.idf) * oneIf(t.tally[inTitle] > 0 && t.form == part))
		top = max(top, h.in.clues[passageText])
	}
	inDocstring := false
	for i := range p.passages {
		s, code := &p.passages[i], 0.5
		for _, line := range p.lines[s.Start-1 : s.End] {
			quotes := strings.Count(line, `"""`)
			code += oneIf(!inDocstring && quotes == 0 && !isComment(line) && len(strings.TrimSpace(line)) > 2)
			inDocstring = inDocstring != (quotes%2 == 1)
		}
		s.clues[codeLines] = float32(math.Log(code))
		s.clues[bestInFile] = s.clues[passageText] / top
		s.clues[betweenDecls] = float32(oneIf(s.decl < 0))
	}
}

// count adds a passage's terms to times, and notes its phrases and its peak. It returns those terms, and its length in words.
func (q *inquiry) count(p *page, s *passage, times []float64) (found []int, length float64) {
	var last phrase
	peakWeight := 0.0
	for number := s.Start; number <= s.End; number++ {
		line, weight := p.lines[number-1], 0.0
		for _, word := range wordsIn(line[:min(len(line), maxLineBytes)]) {
			length++
			known := q.lookUp(word)
			for _, at := range known.terms {
				if times[at] == 0 {
					found = append(found, at)
				}
				times[at]++
				weight += q.terms[at].weight
			}
			last = phrase{last[1], last[2], known.word}
			if !slices.Contains(last[:], nil) && q.phrases[last] && !slices.Contains(s.phrases, last) {
				s.phrases = append(s.phrases, last)
			}
		}
		if weight > peakWeight {
			s.peak, peakWeight = number, weight
		}
	}
	return found, length
}

// shortName is a declared name without the type that it may begin with.
func shortName(d outline.Decl) string { return d.Name[strings.LastIndexAny(d.Name, ".: ")+1:] }

// container is the name that qualifies a declaration: that of its type, or else of its file.
func (p *page) container(decl int) string {
	if outer := p.outer[decl]; outer >= 0 {
		return shortName(p.decls[outer])
	}
	if qualifier, _, ok := strings.Cut(p.decls[decl].Name, "."); ok {
		return qualifier
	}
	return title(p.path)
}

var constructors = []string{"__init__", "__new__", "constructor", "new", "initialize"}

// measureDecls credits the declarations whose names have the report's words.
func (q *inquiry) measureDecls(p *page) {
	likeness := make([]float64, len(p.decls))
	for i, d := range p.decls {
		name, outer := shortName(d), p.outer[i]
		if len(name) < 2 || len(name) > maxWord {
			continue
		}
		known := q.lookUp(name)
		for _, at := range known.terms {
			likeness[i] += q.terms[at].weight / math.Sqrt(known.size)
		}
		p.raiseDecl(i, ownName, likeness[i])
		if known.word != nil {
			p.raiseDecl(i, qualifiedName, oneIf(q.qualified[[2]string{p.container(i), name}]))
		}
		if outer >= 0 {
			p.raiseDecl(i, outerName, likeness[outer])
			p.raiseDecl(i, constructor, oneIf(slices.Contains(constructors, name) || name == p.container(i)))
		}
	}
}

// measureMentions credits the lines that the report points to. A frame may come from another
// version of the file, so its line counts only if that is in the function that it names.
func (q *inquiry) measureMentions(p *page) {
	frames := 0.0
	for _, m := range q.mentions[p.file] {
		if decl := p.declOf(m.place); decl >= 0 {
			frames++
			p.raiseDecl(decl, frameNamed, 1/frames)
			if m.line < p.decls[decl].Start || m.line > p.decls[decl].End {
				continue
			}
		}
		if m.line > 0 && m.line <= len(p.lines) {
			s := p.passageAt(m.line)
			if s.clues[lineNamed] == 0 {
				s.peak = m.line
			}
			s.raise(lineNamed, m.share*(1-0.5*oneIf(m.frame)))
		}
	}
}

// declOf returns the declaration that a frame names, or -1. Of several it takes a small one near the frame's line.
func (p *page) declOf(frame *place) int {
	nearest, distance := -1, math.MaxInt
	for _, word := range wordsIn(frame.rest) {
		for i, d := range p.decls {
			away := max(d.Start-frame.line, frame.line-d.End, 0) + (d.End-d.Start)/4
			if away < distance && strings.HasSuffix(d.Name, word) && shortName(d) == word {
				nearest, distance = i, away
			}
		}
	}
	return nearest
}
