package main

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/portable"
)

func TestTour(t *testing.T) {
	portable.NotUnderWine(t, portable.ShellStartsNothing)
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, want := range []string{"Prices are whole cents", "want 1791", "D ideas.txt", "1\tNever committed", "That is the loop"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the tour never shows %q:\n%s", want, &out)
		}
	}
}
