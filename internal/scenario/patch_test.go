package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// TestPatchCases runs each case on disk. AGENTIC_TEST_PATCH_CASES names one more file of them.
func TestPatchCases(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(moduleRoot, "internal", "patch", "testdata", "*.jsonl"))
	if len(files) == 0 {
		t.Fatalf("no cases found: %v", err)
	}
	if extra := os.Getenv("AGENTIC_TEST_PATCH_CASES"); extra != "" {
		files = append(files, extra)
	}
	h := newHome(t)
	server := h.start("AGENTIC_TOOL_MODE=codex")
	for i, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		for n, line := range bytes.Split(bytes.TrimSpace(data), []byte("\n")) {
			var c struct {
				Name, Patch   string
				Files, Expect map[string]string
				OK            bool
			}
			must(t, json.Unmarshal(line, &c))
			dir := fmt.Sprintf("%d-%d", i, n)
			must(t, os.Mkdir(h.path(dir), 0o755))
			for name, content := range c.Files {
				h.write(dir+"/"+name, content)
			}
			server.call("open_workspace", args{"path": dir})
			r, err := server.try(t.Context(), "apply_patch", args{"patch": c.Patch})
			must(t, err)
			if got := filesIn(t, h.path(dir)); r.isError == c.OK || !maps.Equal(got, c.Expect) {
				t.Errorf("%s: %s\ngot  %q\nwant %q", c.Name, r.text, got, c.Expect)
			}
		}
	}
}

func filesIn(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(data)
		return err
	}))
	return found
}
