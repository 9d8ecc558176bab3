package patch

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

func TestTooManyLinesAreRefused(t *testing.T) {
	_, patchErr := Parse("*** Begin Patch\n*** Add File: a\n" + strings.Repeat("+\n", maxLines) + "*** End Patch")
	_, _, fileErr := Op{Path: "a"}.update([]byte(strings.Repeat("\n", maxLines+1)))
	for _, err := range []error{patchErr, fileErr} {
		if fault.CodeOf(err) != fault.TooLarge || fault.HintOf(err) == "" {
			t.Errorf("got %v", err)
		}
	}
}
