package patch

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// patchCase is a line of a cases file. Expect is the whole tree afterwards.
type patchCase struct {
	Name   string
	Files  map[string]string
	Patch  string
	OK     bool
	Expect map[string]string
}

// loadCases reads the project's cases and those in the files listed in AGENTIC_TEST_PATCH_CASES.
func loadCases(t testing.TB) []patchCase {
	t.Helper()
	var cases []patchCase
	for _, name := range append([]string{"testdata/patch-cases.jsonl"}, filepath.SplitList(os.Getenv("AGENTIC_TEST_PATCH_CASES"))...) {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if isBlank(line) {
				continue
			}
			var c patchCase
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

// applyToTree does the caller's part on a tree in memory: all or nothing, in sequence.
func applyToTree(files map[string]string, text string) (map[string]string, error) {
	ops, err := Parse(text)
	if err != nil {
		return files, err
	}
	tree := map[string]string{}
	maps.Copy(tree, files)
	for _, op := range ops {
		name := path.Clean(op.Path)
		old, exists := tree[name]
		content, _, err := op.Apply([]byte(old), exists)
		if err != nil {
			return files, err
		}
		delete(tree, name)
		if op.Kind == Delete {
			continue
		}
		if op.MoveTo != "" {
			name = path.Clean(op.MoveTo)
		}
		for other := range tree {
			if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
				return files, fmt.Errorf("%s and %s cannot both be files", name, other)
			}
		}
		tree[name] = string(content)
	}
	return tree, nil
}

func TestCases(t *testing.T) {
	for _, c := range loadCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			got, err := applyToTree(c.Files, c.Patch)
			if (err == nil) != c.OK || !maps.Equal(got, c.Expect) {
				t.Errorf("got %q, error %v\nwant %q, success %v", got, err, c.Expect, c.OK)
			}
		})
	}
}
