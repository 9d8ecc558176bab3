package outline

import (
	"flag"
	"fmt"
	"go/build"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var trees = flag.String("trees", filepath.Join(build.Default.GOROOT, "src", "runtime", "cgo"), "comma-separated folders in which Names must agree with Parse")

func checkNames(t *testing.T, language *Language, text string) {
	t.Helper()
	var want []string
	for _, d := range language.Parse(text) {
		want = append(want, d.Name)
	}
	slices.Sort(want)
	if got := slices.Sorted(language.Names(text)); !slices.Equal(got, want) {
		t.Fatalf("the names are %q, want %q, in %.2000q", got, want, text)
	}
}

func TestNamesWhereABodyCannotBeSkipped(t *testing.T) {
	for _, c := range [][2]string{
		{"a.c", "struct __attribute__((packed)) { int f(void); } a;"},
		{"a.c", "void f() { if (a) {\n#define INNER 1\n} }\nint g;"},
		{"a.c", "int f(a) int a; int b; { return a; }\nint g;"},
		{"a.cc", "void f() { g(R\"(\"})\"); }\nint h() { return 1'0 + '}'; }\nint i;"},
		{"a.go", "func f() { g(\n}\nfunc h() { _ = `}` /* } */ }\ntype I interface { M() }"},
		{"a.go", "func f() {\n\tif a {\n\nfunc g() {\n}\n"},
		{"A.java", "record A(int a) { void f() { } }\nenum B() { C; void g() {} }"},
	} {
		checkNames(t, For(c[0], ""), c[1])
	}
}

func TestNamesOfNonsense(t *testing.T) {
	pieces := strings.Fields(`{ } ( ) [ ] = ; ; , a FOO struct enum class interface func type var typedef operator int @ # . : < > " ' /* */ // \ 1 ` + "`")
	pieces = append(pieces, "\n", "\n", "\n\t", "\n#if 0\n", "\n#if A\n", "\n#else\n", "\n#endif\n", "\n#define X 1\n")
	random := rand.New(rand.NewPCG(25, 2))
	var nonsense func(depth int) string
	nonsense = func(depth int) (text string) {
		for range random.IntN(8) {
			if depth > 0 && random.IntN(3) == 0 {
				text += fmt.Sprintf([]string{"{%s}", "(%s)", "(){%s}"}[random.IntN(3)], nonsense(depth-1))
			} else {
				text += pieces[random.IntN(len(pieces))] + " "[:random.IntN(2)]
			}
		}
		return text
	}
	for range 3000 {
		text := nonsense(3)
		for _, name := range []string{"a.go", "a.c", "A.java"} {
			checkNames(t, For(name, ""), text)
		}
	}
}

func TestNamesOfRealFiles(t *testing.T) {
	for dir := range strings.SplitSeq(*trees, ",") {
		err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || For(name, "") == nil {
				return err
			}
			text, err := os.ReadFile(name)
			checkNames(t, For(name, ""), string(text))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
