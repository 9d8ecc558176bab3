package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// maxVariants bounds the texts that a part of a pattern is spelt out as.
	maxVariants = 16
	// maxNeedles is where one pass of the automaton beats a pass for each text.
	maxNeedles = 4
	// blur is set in every byte that is compared or hashed, so that ASCII case does
	// not matter. That it confuses some other bytes too only lets more through.
	blur = 0x20
)

// need is a condition on the blurred texts that a line holds. The zero need always holds.
type need struct {
	text     string
	grams    []uint32 // of text
	all, any []need
}

func (n need) always() bool { return n.text == "" && n.all == nil && n.any == nil }

func anyOf(options []need) need {
	if len(options) == 0 || slices.ContainsFunc(options, need.always) {
		return need{}
	}
	if len(options) == 1 {
		return options[0]
	}
	return need{any: options}
}

func allOf(parts []need) need {
	parts = slices.DeleteFunc(parts, need.always)
	if len(parts) == 0 {
		return need{}
	}
	return need{all: parts}
}

// anchors returns a few texts of which a line must hold one, or nil.
func (n need) anchors() (texts []string) {
	if n.text != "" {
		return []string{n.text}
	}
	for _, part := range n.all {
		if other := part.anchors(); other != nil && (texts == nil || cost(other) < cost(texts)) {
			texts = other
		}
	}
	for _, option := range n.any {
		other := option.anchors()
		texts = append(texts, other...)
		if other == nil || len(texts) > maxNeedles {
			return nil
		}
	}
	return texts
}

// weakened keeps only the strongest part wherever n needs several. Its strength is the fewest grams that meet it.
func (n need) weakened() (weak need, strength int) {
	switch {
	case n.all != nil:
		for _, part := range n.all {
			if other, grams := part.weakened(); grams > strength {
				weak, strength = other, grams
			}
		}
		return weak, strength
	case n.any != nil:
		strength = maxGramText
		for _, option := range n.any {
			other, grams := option.weakened()
			weak.any, strength = append(weak.any, other), min(strength, grams)
		}
		return weak, strength
	}
	return n, len(n.grams)
}

// cost guesses the work of searching for texts: a pass for each, and a look at each line that has one.
func cost(texts []string) (total float64) {
	for _, text := range texts {
		total += 1 + 30*frequency(text)
	}
	return total
}

// frequency guesses the share of lines that hold text.
func frequency(text string) float64 {
	share := 1.0
	for i := range len(text) {
		share *= 0.2 + 0.4*float64(commonness(text[i]))/float64(len(commonBytes))
	}
	return share
}

// shape is what is known of the matches of a part of a pattern: all of them, or else a need.
type shape struct {
	variants []string
	need     need
}

func (s shape) required() need {
	if s.variants == nil {
		return s.need
	}
	options := make([]need, len(s.variants))
	for i, text := range s.variants {
		options[i] = need{text: text, grams: gramsOf(text)}
	}
	return anyOf(options)
}

func exactly(variants ...string) shape {
	slices.Sort(variants)
	return shape{variants: slices.Compact(variants)}
}

// blurred leaves alone the ASCII that has no case, so that a needle can look for that very byte.
func blurred(r rune) string {
	if isCaseless(r) {
		return string(r)
	}
	text := utf8.AppendRune(nil, r)
	for i := range text {
		text[i] |= blur
	}
	return string(text)
}

func isCaseless(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) }

// hasOddFolds reports whether text holds a Kelvin sign or a long s, the only
// characters outside ASCII that match an ASCII letter when case is ignored.
func hasOddFolds(text []byte) bool {
	return bytes.Contains(text, []byte("\u212A")) || bytes.Contains(text, []byte("\u017F"))
}

func (p *Pattern) analyse(re *syntax.Regexp) shape {
	parts := make([]shape, len(re.Sub))
	if re.Op != syntax.OpStar {
		for i, sub := range re.Sub {
			parts[i] = p.analyse(sub)
		}
	}
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return exactly("")
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			parts = append(parts, p.character(r, re.Flags&syntax.FoldCase != 0))
		}
		return sequence(parts)
	case syntax.OpCharClass:
		return class(re.Rune)
	case syntax.OpConcat, syntax.OpCapture:
		return sequence(parts)
	case syntax.OpAlternate:
		return choice(parts)
	case syntax.OpQuest:
		return choice(append(parts, exactly("")))
	case syntax.OpPlus:
		return shape{need: parts[0].required()}
	}
	return shape{}
}

func (p *Pattern) character(r rune, fold bool) shape {
	variants := []string{blurred(r)}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		if r < utf8.RuneSelf && other >= utf8.RuneSelf {
			p.folds = true
		} else {
			variants = append(variants, blurred(other))
		}
	}
	return exactly(variants...)
}

func class(ranges []rune) shape {
	var variants []string
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			variants = append(variants, blurred(r))
			if len(variants) > maxVariants/2 {
				return shape{}
			}
		}
	}
	return exactly(variants...)
}

func choice(parts []shape) shape {
	var variants []string
	options, known := make([]need, len(parts)), true
	for i, part := range parts {
		options[i], known = part.required(), known && part.variants != nil
		variants = append(variants, part.variants...)
	}
	if known && len(variants) <= maxVariants {
		return exactly(variants...)
	}
	return shape{need: anyOf(options)}
}

func sequence(parts []shape) shape {
	const longEnough = 64
	var needs []need
	run := exactly("")
	for _, part := range parts {
		switch {
		case part.variants == nil:
			needs, run = append(needs, run.required(), part.need), exactly("")
		case len(run.variants)*len(part.variants) > maxVariants || len(run.variants[0]) >= longEnough:
			needs, run = append(needs, run.required()), part
		default:
			var joined []string
			for _, left := range run.variants {
				for _, right := range part.variants {
					joined = append(joined, left+right)
				}
			}
			run = exactly(joined...)
		}
	}
	if needs == nil {
		return run
	}
	return shape{need: allOf(append(needs, run.required()))}
}
