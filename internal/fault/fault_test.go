package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestCodeOf(t *testing.T) {
	_, missing := os.Open(filepath.Join(t.TempDir(), "missing"))
	for want, err := range map[Code]error{
		"":        nil,
		Stale:     fmt.Errorf("wrapped: %w", New(Stale, "changed: %w", missing)),
		NotFound:  missing,
		Cancelled: context.Canceled,
		DiskFull:  &fs.PathError{Op: "write", Err: syscall.ENOSPC},
		IO:        &fs.PathError{Op: "write", Err: syscall.EIO},
		Internal:  errors.New("other"),
	} {
		if got := CodeOf(err); got != want {
			t.Errorf("CodeOf(%v) = %q, want %q", err, got, want)
		}
	}
}

func TestHintSurvivesWrapping(t *testing.T) {
	inner := New(NoMatch, "no match").Hint("Read it again.")
	outer := New(Conflict, "a.txt: %w", inner)
	if got, want := Explain(outer), "a.txt: no match\nRead it again."; got != want {
		t.Errorf("Explain = %q, want %q", got, want)
	}
	if got := HintOf(outer.Hint("Stop.")); got != "Stop." {
		t.Errorf("the outer hint should win, got %q", got)
	}
}
