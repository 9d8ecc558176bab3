package skills

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBundledSkillsAreWrittenAndRepaired(t *testing.T) {
	if _, err := Bundled("absent", t.TempDir()); err == nil {
		t.Error("a skill that is not built in was returned")
	}
	entries, err := bundled.ReadDir("bundled")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(t.TempDir(), "new", entry.Name())
		for range 2 {
			skill, err := Bundled(entry.Name(), dir)
			if err != nil || skill.Name != entry.Name() {
				t.Fatalf("%s: got %+v, %v", entry.Name(), skill, err)
			}
			if err := os.WriteFile(skill.Path, []byte("of another version"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}
