package checkpoints

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/tree"
)

func TestANamedCheckpointOutlivesAPowerCut(t *testing.T) {
	stateDir, dir := t.TempDir(), t.TempDir()
	file := filepath.Join(dir, "a.txt")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Each stage is a new process.
	stage := func(work func(*Engine, *Folder)) {
		db := state.New(stateDir)
		e := New(db, stateDir, tree.Options{}, slog.New(slog.DiscardHandler))
		work(e, e.Folder(dir, dir))
		must(errors.Join(e.Close(), db.Close()))
	}
	var saved Saved
	stage(func(_ *Engine, f *Folder) {
		must(os.WriteFile(file, []byte("saved\n"), 0o644))
		var err error
		saved, err = f.Save(t.Context(), Actor{})
		must(err)
	})
	// What was never synced may be empty, garbled or gone.
	unsynced, err := filepath.Glob(filepath.Join(stateDir, "stores", "*.git", "objects", "??", "*"))
	if len(unsynced) < 3 {
		t.Fatalf("found %v, %v", unsynced, err)
	}
	must(errors.Join(os.Truncate(unsynced[0], 0), os.WriteFile(unsynced[1], []byte("noise"), 0o600), os.Remove(unsynced[2])))
	for _, collect := range []bool{true, false} {
		stage(func(e *Engine, f *Folder) {
			must(os.WriteFile(file, []byte("later\n"), 0o644))
			_, err := f.Restore(t.Context(), Actor{}, saved.ID, nil, false)
			must(err)
			if got, _ := os.ReadFile(file); string(got) != "saved\n" {
				t.Errorf("restored %q", got)
			}
			if collect {
				_, err = e.Collect(t.Context())
				must(err)
			}
			if spares, err := e.db.Spares(dir); len(spares) > 0 || err != nil {
				t.Errorf("%d copies are left after a collection: %v", len(spares), err)
			}
		})
	}
}
