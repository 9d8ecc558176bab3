package relevance

import (
	"os"
	"path/filepath"
	"testing"
)

func TestANestedTestFolderWithoutTestsIsSource(t *testing.T) {
	const code = "login\n"
	p := newProject(t, "shop/test/client.py", code, "api/spec/client.go", code, "test/client.py", code, "tests/app/test/client.py", code,
		"web/test/client.js", code, "bank/test/client.py", code, "bank/test/unit/test_rates.py", "")
	want := func(name, kind string) {
		t.Helper()
		got := p.find(Query{Goal: "login", Focus: []string{name}}).Files[0]
		if got.Path != name || got.Kind != kind {
			t.Errorf("%s should be of the kind %q: %+v", name, kind, got)
		}
	}
	want("shop/test/client.py", "")
	want("api/spec/client.go", "")
	for _, name := range []string{"test/client.py", "tests/app/test/client.py", "web/test/client.js", "bank/test/client.py"} {
		want(name, "test")
	}

	p.write("shop/test/test_cart.py", "")
	want("shop/test/client.py", "test")
	if err := os.Remove(filepath.Join(p.dir, "shop/test/test_cart.py")); err != nil {
		t.Fatal(err)
	}
	want("shop/test/client.py", "")
}
