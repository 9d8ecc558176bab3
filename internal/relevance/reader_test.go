package relevance

import (
	"cmp"
	"flag"
	"go/build"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/outline"
)

var trees = flag.String("trees", filepath.Join(build.Default.GOROOT, "src", "encoding"), "comma-separated folders whose documents are checked against a plain count")

// plainCount is what a reader must find, written for clarity alone.
func plainCount(name, text string, maxTerms int) (d document) {
	inText, inNames := map[term]int{}, map[term]int{}
	for _, word := range wordsIn(text) {
		d.length++
		if !isDigit(word[0]) || len(word) < 6 && word[1] != 'x' {
			split(word, func(t term, _ form) { inText[t]++ })
		}
	}
	for _, decl := range outline.For(name, text).Parse(text) {
		d.decls++
		termsOf(decl.Name, func(t term, _ form) { inNames[t] = min(inNames[t]+1, 3) })
	}
	all := maps.Clone(inText)
	maps.Copy(all, inNames)
	d.terms = slices.Collect(maps.Keys(all))
	if len(d.terms) > maxTerms {
		slices.SortFunc(d.terms, func(a, b term) int { return cmp.Or(inNames[b]-inNames[a], inText[b]-inText[a], cmp.Compare(a, b)) })
		d.terms = d.terms[:maxTerms]
	}
	slices.Sort(d.terms)
	for _, t := range d.terms {
		d.counts = append(d.counts, countsOf(inText[t], inNames[t]))
	}
	return d
}

func checkDocuments(t *testing.T, files Files, maxTerms int) {
	t.Helper()
	var docs []*document
	for name, file := range files.View.All() {
		if file.Mode.IsRegular() {
			docs = append(docs, &document{path: name, stat: file.Stat})
		}
	}
	readAll(t.Context(), files, docs, maxTerms)
	for _, got := range docs {
		limit := int64(maxOtherBytes)
		if kindOf(got.path, "") == source {
			limit = maxSourceBytes
		}
		text, ok := files.text(got.path, limit)
		if got.kind == generated {
			text = text[:min(len(text), maxOtherBytes)]
		}
		want := plainCount(got.path, text, maxTerms)
		if got.hidden == ok || got.length != want.length || got.decls != want.decls || !slices.Equal(got.terms, want.terms) || !slices.Equal(got.counts, want.counts) {
			t.Fatalf("%s has %d words, %d names and %d terms, want %d, %d and %d, or other counts",
				got.path, got.length, got.decls, len(got.terms), want.length, want.decls, len(want.terms))
		}
	}
}

func TestDocumentsOfRealFiles(t *testing.T) {
	for dir := range strings.SplitSeq(*trees, ",") {
		files := filesAt(t, dir, userGit())
		checkDocuments(t, files, 1<<14)
		checkDocuments(t, files, 100)
	}
}

func TestDocumentsOfOddTexts(t *testing.T) {
	pieces := strings.Split("a|Z|_|9|0x|read|File|HTTP|é|Ü|漢|字|—| | |\n|@|[|`|{|/|:|\nfunc |\nvar |a_b2C_dd_eeFf_gg|"+strings.Repeat("long", 15), "|")
	p, random := newProject(t), rand.New(rand.NewPCG(25, 1))
	for i := range 200 {
		var text strings.Builder
		for range random.IntN(2000) {
			piece := pieces[random.IntN(len(pieces))]
			if i%2 == 0 || piece[0] < 0x80 {
				text.WriteString(piece)
			}
		}
		p.write(strings.Repeat("d/", i%3)+strings.Repeat("f", 1+i)+".go", text.String())
	}
	p.write("bom.go", "\ufefffunc Marked() {}", "wide.txt", "\xff\xfea\x00b\x00", "latin.txt", "gr\xf6\xdfe", "late.txt", strings.Repeat("text ", 2000)+"\x00")
	p.write("often.go", strings.Repeat("var same sameThing\n", 2000))
	for _, maxTerms := range []int{1, 40, 1 << 14} {
		checkDocuments(t, filesAt(t, p.dir, p.git), maxTerms)
	}
}
