package relevance

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyTheLatestSubfoldersStayIndexed(t *testing.T) {
	p := newProject(t)
	for i := range 3 * keptCorpora {
		within := fmt.Sprint("package", i%(keptCorpora+2))
		p.write(within+"/retry.py", "def retry(): pass\n")
		files := filesAt(t, p.dir, p.git)
		files.Within = within
		answer, err := p.index.Find(t.Context(), files, p.git, Query{Goal: "retry", Budget: 1000})
		if err != nil || len(answer.Files) != 1 || len(p.index.corpora) != min(i+1, keptCorpora) {
			t.Fatalf("%v, %v, with %d kept", answer, err, len(p.index.corpora))
		}
	}
}

func TestFixturesAreNotNamedAsTests(t *testing.T) {
	const code = "def cart(): pass\n"
	p := newProject(t, "src/cart.py", code, "tests/test_cart.py", code, "tests/apps/cart.py", code, "tests/fixtures/test_cart.py", code)
	if got := p.find(Query{Goal: "cart"}).Files[0]; !slices.Equal(got.Tests, []string{"tests/test_cart.py"}) {
		t.Errorf("got %+v", got)
	}
}
