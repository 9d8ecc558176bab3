package scenario

import (
	"strings"
	"testing"
)

func TestUndoingARunSaysWhenItStopsHalfway(t *testing.T) {
	t.Parallel()
	h := runHome(t, newMockModel(t, "local", calling("edit", sumFix), calling("write", `{"path": "new.txt", "content": "x"}`), modelTurn{text: "Done."}))
	_, stderr := h.runAgent(true)
	h.write("sum.sh", "echo 5\n")
	_, rest, _ := strings.Cut(stderr, wholeUndo)
	undo, _, _ := strings.Cut(rest, "\n")
	h.sh(undo + ` 2>&1 | grep -q 'only the steps above were undone' && grep -q 'echo 5' sum.sh && [ ! -e new.txt ]`)
	h.write("sum.sh", "echo $((2 + 3))\n")
	h.sh(undo + "; " + untouched)
}
