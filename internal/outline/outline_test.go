package outline

import (
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	goparser "go/parser"
	gotoken "go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/agentic/agentic/internal/lang"
)

var update = flag.Bool("update", false, "rewrite the outlines in testdata")

func render(decls []Decl) string {
	var out strings.Builder
	for _, d := range decls {
		fmt.Fprintf(&out, "%s%d-%d %s | %s\n", strings.Repeat("  ", d.Depth), d.Start, d.End, d.Name, d.Signature)
	}
	return out.String()
}

// samples returns the archives in testdata, in which each source file is followed by its outline.
func samples(tb testing.TB) map[string]*txtar.Archive {
	tb.Helper()
	names, _ := filepath.Glob("testdata/*.txt")
	archives := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			tb.Fatal(err)
		}
		archives[name] = archive
	}
	if len(archives) == 0 {
		tb.Fatal("no samples")
	}
	return archives
}

func TestSamples(t *testing.T) {
	for name, archive := range samples(t) {
		for i := 0; i < len(archive.Files); i += 2 {
			file, want := archive.Files[i], &archive.Files[i+1]
			text := string(file.Data)
			language := For(file.Name, text)
			got := render(language.Parse(text))
			if *update {
				want.Data = []byte(got)
			}
			if got != string(want.Data) {
				t.Errorf("%s:\n%s\nwant:\n%s", file.Name, got, want.Data)
			}
			if crlf := render(language.Parse(strings.ReplaceAll(text, "\n", "\r\n"))); crlf != got {
				t.Errorf("%s with CRLF:\n%s\nwant:\n%s", file.Name, crlf, got)
			}
			// A file that is being written can end anywhere.
			for end := range len(text) {
				checkShape(t, language, text[:end])
				checkNames(t, language, text[:end])
			}
		}
		if *update {
			if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func checkShape(t *testing.T, language *Language, text string) {
	t.Helper()
	lines, previous := strings.Count(text, "\n")+1, Decl{Depth: -1}
	for _, d := range language.Parse(text) {
		if d.Start < max(1, previous.Start) || d.End < d.Start || d.End > lines || d.Depth > previous.Depth+1 || strings.Contains(d.Signature, "\n") {
			t.Fatalf("%+v follows %+v in %q", d, previous, text)
		}
		previous = d
	}
}

// Pieces of every sample are shuffled and read as every language.
func TestNonsenseHasAnOrderlyOutline(t *testing.T) {
	archive := samples(t)[filepath.Join("testdata", "literals.txt")]
	var all strings.Builder
	for i := 0; i < len(archive.Files); i += 2 {
		all.Write(archive.Files[i].Data)
	}
	pieces, random := strings.SplitAfter(all.String(), " "), rand.New(rand.NewPCG(6, 2))
	for range 5000 {
		text := "<?\n"[:3*random.IntN(2)]
		for range random.IntN(12) {
			at := random.IntN(len(pieces) - 5)
			text += strings.Join(pieces[at:at+1+random.IntN(5)], "")
		}
		for which := range lang.Markdown + 1 {
			checkShape(t, &Language{syntax: which, jsx: which == lang.TypeScript}, text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, archive := range samples(f) {
		for i := 0; i < len(archive.Files); i += 2 {
			f.Add(uint8(For(archive.Files[i].Name, string(archive.Files[i].Data)).syntax-lang.Go), string(archive.Files[i].Data))
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		which := lang.Go + lang.Syntax(n)%lang.Markdown
		checkShape(t, languageOf(which), text)
		for name := range languageOf(which).Names(text) {
			if len(name) > 2*maxSignature {
				t.Errorf("a name has %d bytes", len(name))
			}
		}
	})
}

func TestAgreesWithGoParser(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "go", "[a-s]*", "*.go"))
	own, _ := filepath.Glob("*.go")
	for _, name := range append(names, own...) {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files := gotoken.NewFileSet()
		file, err := goparser.ParseFile(files, name, data, goparser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		var want, got []Decl
		add := func(name *ast.Ident, node ast.Node) {
			if name.Name != "_" {
				want = append(want, Decl{Name: name.Name, Start: files.PositionFor(node.Pos(), false).Line, End: files.PositionFor(node.End(), false).Line})
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				add(node.Name, node)
			case *ast.TypeSpec:
				add(node.Name, node)
			case *ast.ValueSpec:
				add(node.Names[0], node)
			default:
				return true
			}
			return false
		})
		for _, d := range For(name, "").Parse(string(data)) {
			if d.Depth == 0 && d.Name != "_" {
				got = append(got, Decl{Name: d.Name, Start: d.Start, End: d.End})
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n%s\nwant:\n%s", name, render(got), render(want))
		}
	}
}

func TestUnknownLanguagesHaveNoOutline(t *testing.T) {
	for _, name := range []string{"data.csv", "Makefile", "go", "src/c"} {
		if language := For(name, "#!/bin/sh\n"); language != nil || language.Parse("func f() {}") != nil {
			t.Errorf("%s has an outline", name)
		}
	}
}

// BenchmarkRepeats shows that time is linear: the speed at both sizes is about the same.
func BenchmarkRepeats(b *testing.B) {
	pieces := []string{
		"(", "{", "}", "a<", "<a>", "<a ", "=<a>{", "`${", `"#{`, "=/[", `"`, "/*", "x=<<A\n", "%w(", "def f(", "def f ", "it a ", "A=", "class A ", "#if 0\n",
		"#define A 1\n", "@a ", "a,", "f(){}", "a:b\n", "a(b)\n", "fn a<", "R\"a(", "f'{", "# a\n", "const a=(b):", "if a\n", "{};", "a.",
	}
	for _, piece := range pieces {
		for _, size := range []int{32 << 10, 256 << 10} {
			text := "<?" + strings.Repeat(piece, size/len(piece))
			b.Run(fmt.Sprintf("%q/%d", piece, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)) * int64(lang.Markdown))
				for b.Loop() {
					for which := lang.Go; which <= lang.Markdown; which++ {
						languageOf(which).Parse(text)
						_ = slices.Collect(languageOf(which).Names(text))
					}
				}
			})
		}
	}
}
