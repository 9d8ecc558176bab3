package tools

import (
	"fmt"
	"strings"

	"github.com/agentic/agentic/internal/app"
	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/snip"
)

// opencode passes on only the first 2,000 lines and 51,200 bytes of a result. Handlers keep to maxBody
// and maxBodyLines, which leave room for the lines around the body, and say how to get the rest.
const (
	maxResult      = 42_000
	maxResultLines = 1999
	maxBody        = 38_000
	maxBodyLines   = app.MaxOutputLines

	// A result that is still too long keeps this much of its end, where a command's outcome and a footer stand.
	keptEnd      = 3000
	keptEndLines = 80
)

// cutMiddle makes any text fit a result, in at most so many lines.
func cutMiddle(text string, lines int) string {
	if len(text) <= maxResult && strings.Count(text, "\n") < lines {
		return text
	}
	end := snip.LastLines(snip.Tail(text, keptEnd), keptEndLines)
	start := snip.FirstLines(snip.Head(text[:len(text)-len(end)], maxBody), lines-keptEndLines-3)
	return fmt.Sprintf("%s\n[Cut here: %d more bytes. Ask for less at once.]\n%s", strings.TrimSuffix(start, "\n"), len(text)-len(start)-len(end), end)
}

// cutLines returns as many whole lines as fit in size and in a body, or the start of a first line that is too long.
func cutLines(text string, size int) string {
	kept := snip.FirstLines(snip.Head(text, size), maxBodyLines)
	if end := strings.LastIndexByte(kept, '\n'); end >= 0 && len(kept) < len(text) {
		return kept[:end+1]
	}
	return kept
}

// textShares divides bytes and lines fairly among texts, and returns how many bytes of each fit.
func textShares(texts []string, size, lines int) []int {
	needs := make([]int, len(texts))
	for i, text := range texts {
		needs[i] = diff.CountLines(snip.Head(text, max(size, 0)))
	}
	for i, share := range shares(needs, lines) {
		needs[i] = len(snip.FirstLines(texts[i], share))
	}
	return shares(needs, size)
}

// shares divides a budget fairly: what one does not need goes to the others.
func shares(needs []int, budget int) []int {
	given := make([]int, len(needs))
	for hungry := len(needs); hungry > 0 && budget >= hungry; {
		each := budget / hungry
		hungry = 0
		for i, need := range needs {
			extra := min(need-given[i], each)
			given[i], budget = given[i]+extra, budget-extra
			if given[i] < need {
				hungry++
			}
		}
	}
	return given
}
