package policy

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

func TestInPlan(t *testing.T) {
	for _, c := range []struct{ patterns, in, out string }{
		{"", "a.go ../b/c.go d/", ""},
		{"a.go lib/b.go", "a.go ./a.go lib/b.go lib/", "a.gox x/a.go lib/c.go lib ../a.go other/"},
		{"./src/", "src src/ src/a.go src/x/y.go", "src2/a.go src/../a.go ../src/a.go"},
		{"*.go", "a.go .a.go", "x/a.go a.js"},
		{"src/**/*.go", "src/a.go src/x/y/a.go src/ src/x/", "src/a.js a.go lib/"},
		{"packages/*", "packages/a packages/a/b.go", "packages.go"},
		{"**/*.{ts,tsx}", "a.ts x/b.tsx", "a.js ../a.ts"},
		{"app/[id]/page.tsx", "app/[id]/page.tsx app/[id]/", "app/[id]/x.tsx app/[slug]/page.tsx"},
		{"app/[id]/*.tsx", "app/[id]/page.tsx", "app/[id]/a.ts"},
		{"app/[[...slug]] {{name}}", "app/[[...slug]]/page.tsx {{name}}/a.py", "app/x/page.tsx"},
		{`a\[b.txt`, "a[b.txt", "ab.txt"},
		{".", "a x/y z/", "../a"},
		{"**", "a x/y", "../a"},
		{"*/lib", "x/lib/a", "../lib/a"},
		{"../lib", "../lib/a.go ../lib/", "lib/a.go ../../lib/a.go ../app/a.go"},
		{"../*/go.mod", "../lib/go.mod", "../../go.mod"},
		{"../**", "../lib/a.go a.go", "../../a.go"},
	} {
		patterns := strings.Fields(c.patterns)
		if err := CheckPatterns(patterns); err != nil {
			t.Errorf("%q: %v", patterns, err)
		}
		for want, names := range map[bool]string{true: c.in, false: c.out} {
			for name := range strings.FieldsSeq(names) {
				if InPlan(patterns, name) != want {
					t.Errorf("InPlan(%q, %q) is not %v", patterns, name, want)
				}
			}
		}
	}
}

func TestCheckPatternsRefuses(t *testing.T) {
	for _, pattern := range []string{"", " ", "/etc/x", "~/x", `C:\x`, "src/[", "{a,b", "!a.go", "a\nb", strings.Repeat("{a,b}", 40), strings.Repeat("a", 5000)} {
		err := CheckPatterns([]string{"a.go", pattern})
		if fault.CodeOf(err) != fault.InvalidArgument || fault.HintOf(err) == "" || len(err.Error()) > 300 {
			t.Errorf("%.40q: %v", pattern, err)
		}
	}
}

func FuzzInPlan(f *testing.F) {
	f.Add("app/[id]/{a,b}/**", "app/i/a/x/")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		InPlan([]string{pattern}, name)
		if CheckPatterns([]string{pattern}) == nil && !InPlan([]string{pattern}, strings.TrimSpace(pattern)) {
			t.Errorf("%q does not cover itself", pattern)
		}
	})
}
