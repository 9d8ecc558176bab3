package relevance

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/words"
)

const (
	// A goal of one line is a report if it is longer than maxTitleBytes.
	maxTitleBytes  = 250
	maxReportTerms = 1500
)

// section is the kind of text in which a report has a word.
type section uint8

const (
	inTitle section = iota
	inQuote         // between backticks in a sentence
	inProse
	inCode  // a sample, or what it prints
	inTrace // a frame of a stack trace
	sectionCount
)

// tally is how often something occurs in each section.
type tally [sectionCount]float64

var sectionWeights = tally{inTitle: 4, inQuote: 1.5, inProse: 1.5, inCode: 0.7, inTrace: 0.3}

// times is the count in a section, with repeats counting for less and less.
func (t *tally) times(in section) float64 { return math.Log2(1 + min(t[in], 7)) }

// emphasis is how much the report makes of it.
func (t *tally) emphasis() float64 {
	total := 0.0
	for in := range sectionCount {
		total += sectionWeights[in] * t.times(in)
	}
	return total
}

// report is a goal with a title and a body, such as a bug report.
type report struct {
	title *goal
	terms []reportTerm
	index map[term]int
	// words holds each word as it is spelled.
	words map[string]*reportWord
	// phrases holds each three words in a row.
	phrases map[phrase]bool
	// qualified holds each two neighbours of a dotted name, such as Cart and total in shop.Cart.total.
	qualified map[[2]string]bool
	places    []place
}

type reportTerm struct {
	term
	tally
	word string // that it came from, to show
	form form
	// common is below 1 for the words of chores.
	common float64
	// idf and weight are set by inquiry.measureText.
	idf, weight float64
}

type reportWord struct {
	tally
	text string
	// asCode says that it is written as code somewhere, and so is no word of English.
	asCode bool
}

type phrase [3]*reportWord

// chatter is what people write in a report of any fault, and what the forms ask them.
var chatter = wordSet("about above actual actually additional after again all already also although am another any anyone anything appear " +
	"appears because before behavior behaviour being believe below both cannot case cause caused causes context current currently describe " +
	"description didn done due either else even etc example expect expected fine follow following follows found get gets getting give gives " +
	"go good got happen happened happens happy he hello help here hi however idea just know let like ll look looks many may maybe might " +
	"minimal most much must need needed needs nice note noticed obviously one other out over perhaps possible pr probably problem propose " +
	"quite rather re really related reproduce reproduced reproduction same say see seem seems since solution something step steps still " +
	"such suggest sure thank thanks thing things think though tried try trying two up us used uses ve very want way well whether without " +
	"won work worked working works wrong yet your")

var (
	grammarSet = wordSet(strings.Join(grammar, " "))
	choreSet   = wordSet(strings.Join(chores, " "))
	labelSet   = wordSet("checklist checks details existing issues overview prerequisites question request summary")
)

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// lazyRegexp keeps an expression from being compiled at every start of the program.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	htmlComment = lazyRegexp(`(?s)<!--.*?-->`)
	// markup is an address, an image, or a tag that shapes a report.
	markup = lazyRegexp(`!\[[^\]]*\]\([^)]*\)|https?://[^\s)>"']+|</?(?:details|summary|img|br)\b[^>]*>`)
	// heading is a short one that names no code.
	heading = lazyRegexp(`^(?:#{1,6} [^` + "`" + `_(]{0,60}|\*\*[^*` + "`" + `_(]{0,90}\*\*:?)$`)
	// formLine is a checkbox, a field that was left empty, or a header of mail.
	formLine = lazyRegexp(`^(?:[-*] \[[ xX]\].*|_No response_|(?:From|To|Cc): .*@.*|(?:Date|Sent): .*\d:\d\d.*|On .*\d.* wrote:)$`)
	// versionLine is a name or a few, and then a version, as in a table of the environment.
	versionLine = lazyRegexp(`^[-*|+ ]*(?:[\w.@/\[\]()*` + "`" + `"'-]+[ \t:=|@]+){1,4}[v^~"'` + "`" + `]*\d+\.\d+(?:\.\d+[^=]{0,60}|[\w.+` + "`" + `-]*)$`)
)

// parseReport takes what cleanPaste gives. It returns nil for a goal that is no more than a title.
func parseReport(text string) *report {
	text = strings.TrimSpace(text)
	if len(text) <= maxTitleBytes && !strings.Contains(text, "\n") {
		return nil
	}
	text = strings.TrimSpace(htmlComment().ReplaceAllString(text, ""))
	r := &report{index: map[term]int{}, words: map[string]*reportWord{}, phrases: map[phrase]bool{}, qualified: map[[2]string]bool{}}
	preamble := preambleOf(text)
	title, body := cutTitle(strings.TrimPrefix(text[len(preamble):], "Subject: "))
	r.title = parseGoal(title)
	r.places = placesIn(text)
	r.addText(title, inTitle)
	// Sentences go first, so that a long log cannot use up the terms.
	sentences, others := sections(preamble + body)
	for _, line := range sentences {
		for i, piece := range strings.Split(line, "`") {
			r.addText(piece, []section{inProse, inQuote}[i%2])
		}
	}
	for _, line := range others {
		if isFrame(line) {
			r.addText(frameWords(line), inTrace)
		} else {
			r.addText(line, inCode)
		}
	}
	return r
}

// preambleOf returns the lines before the title: the start of a form, or a trace whose message comes last.
func preambleOf(text string) string {
	end, inTrace := 0, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		inTrace = trimmed == "Traceback (most recent call last):" || isFrame(trimmed) || inTrace && words.HasPrefix(line, " ", "\t")
		if !inTrace && trimmed != "" && !isFence(trimmed) && !isLabel(trimmed) && !formLine().MatchString(trimmed) {
			break
		}
		end += len(line)
	}
	return text[:end]
}

// isLabel tells the heading of a form's field from a title that is written as a heading.
func isLabel(line string) bool {
	return heading().MatchString(line) && !slices.ContainsFunc(words.Letters(line), func(word string) bool { return isTelling(word) && !labelSet[word] })
}

func isFence(line string) bool {
	return words.HasPrefix(line, "```", "~~~") && strings.Count(line, "```") < 2
}

// cutTitle takes the first line, or its first sentences if it is long. A line such as "Fix this bug:" takes the next one with it.
func cutTitle(text string) (title, body string) {
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		if end > maxTitleBytes || slices.ContainsFunc(words.Letters(line), isTelling) {
			break
		}
	}
	if end > maxTitleBytes {
		head := text[:maxTitleBytes]
		end = strings.LastIndex(head, ". ") + 1
		if end == 0 {
			end = strings.LastIndexAny(head, " \n") + 1
		}
	}
	return strings.TrimSpace(text[:end]), text[end:]
}

func isTelling(lower string) bool {
	return !grammarSet[lower] && !choreSet[lower] && !chatter[lower] && lower != "report" && lower != "title"
}

// sections sorts the lines of a body into sentences and all else, and leaves out the form and the versions.
func sections(body string) (sentences, others []string) {
	fenced := false
	for line := range strings.Lines(body) {
		trimmed := strings.TrimSpace(line)
		if isFence(trimmed) {
			fenced = !fenced
			continue
		}
		if trimmed == "" || !fenced && (heading().MatchString(trimmed) || formLine().MatchString(trimmed)) {
			continue
		}
		if isFrame(trimmed) {
			others = append(others, trimmed)
			continue
		}
		if versionLine().MatchString(trimmed) && !strings.Contains(trimmed, " = ") {
			continue
		}
		trimmed = markup().ReplaceAllString(trimmed, " ")
		if fenced || words.HasPrefix(line, "\t", "    ") || words.HasPrefix(trimmed, ">>>", "$ ", "In [") {
			others = append(others, trimmed)
		} else {
			sentences = append(sentences, trimmed)
		}
	}
	return sentences, others
}

func (r *report) addText(text string, in section) {
	var last phrase
	previousEnd := 0
	for at, spelled := range wordsIn(text) {
		end := at + len(spelled)
		word := r.words[spelled]
		if word == nil {
			word = &reportWord{text: spelled}
			r.words[spelled] = word
		}
		word.tally[in]++
		last = phrase{last[1], last[2], word}
		if last[0] != nil {
			r.phrases[last] = true
		}
		gap := text[min(previousEnd, at):at] // words overlap in a script that has no spaces
		previousEnd = end
		if last[1] != nil && words.OneOf(gap, ".", "::", "#", "().", "->") {
			r.qualified[[2]string{last[1].text, spelled}] = true
			last[1].asCode, word.asCode = true, true
		}
		called := strings.HasPrefix(text[end:], "(")
		if called || in != inTitle && in != inProse || strings.HasSuffix(gap, "`") || strings.ToLower(spelled[1:]) != spelled[1:] || strings.Contains(spelled, "_") {
			word.asCode = true
		}
		if last[1] != nil && len(gap) == 1 && in != inTrace && len(last[1].text)+len(spelled) <= maxWord {
			both := text[at-1-len(last[1].text) : end]
			r.addTerm(reportTerm{term: joined(last[1].text + spelled), word: both, form: pair, common: 1}, in)
		}
		r.addWord(spelled, in)
	}
}

func (r *report) addWord(word string, in section) {
	lower := strings.ToLower(word)
	if grammarSet[lower] || chatter[lower] && in == inProse || isDigit(word[0]) {
		return
	}
	common := 1.0
	if choreSet[lower] || chatter[lower] {
		common = 0.3
	}
	split(word, func(t term, f form) { r.addTerm(reportTerm{term: t, word: word, form: f, common: common}, in) })
}

func (r *report) addTerm(t reportTerm, in section) {
	at, known := r.index[t.term]
	if !known {
		// Most pairs of words are no name, so they may not crowd out the rest.
		if len(r.terms) >= maxReportTerms || t.form == pair && len(r.terms) >= maxReportTerms/2 {
			return
		}
		at = len(r.terms)
		r.index[t.term] = at
		r.terms = append(r.terms, t)
	}
	if r.terms[at].form == pair && t.form != pair {
		r.terms[at].form, r.terms[at].word = t.form, t.word
	}
	r.terms[at].tally[in]++
}
