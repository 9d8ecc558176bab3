package app

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/agentic/agentic/internal/search"
	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/policy"
)

// largeFolder holds more than a search signs before it answers.
func largeFolder(t *testing.T) search.Place {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "large"), bytes.Repeat([]byte("filler\n"), 1<<20), 0o644); err != nil {
		t.Fatal(err)
	}
	files := tree.New(dir, tree.Options{Home: t.TempDir(), NoWatch: true})
	view, err := files.Refresh(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	return search.Place{View: view, Files: root, Name: ".", IsDir: true, Root: "."}
}

func TestADroppedIndexLeavesNothingToTheBackground(t *testing.T) {
	var a App
	dropped := a.Indexes("first")
	defer dropped.Search.Close()
	for i := range indexedFolders {
		a.Indexes(fmt.Sprint(i))
	}

	pattern, err := search.Compile("needle", true, false)
	if err != nil {
		t.Fatal(err)
	}
	var reads atomic.Int64
	query := search.Query{Pattern: pattern, Limit: 1, Secrecy: func(string, []byte) policy.Secrecy {
		reads.Add(1)
		return policy.NotSecret
	}}
	// The second search is spared the file only if the first has signed it before its answer.
	place := largeFolder(t)
	for range 2 {
		if _, err := dropped.Search.Grep(t.Context(), place, query); err != nil {
			t.Fatal(err)
		}
	}
	if reads.Load() != 1 {
		t.Errorf("the file was read %d times", reads.Load())
	}
}
