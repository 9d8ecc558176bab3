package gateway

import (
	"bytes"
	"os"
	"slices"
	"sync"

	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/snip"
)

// tail keeps the last lines that a server logged.
type tail struct {
	mu    sync.Mutex
	lines []string
	// inherited are the credentials in the server's environment.
	inherited []string
}

func (t *tail) hide(environ []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inherited = redact.InOptions(environ)
}

func (t *tail) add(line []byte) {
	const most, longest = 10, 2000
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines[max(0, len(t.lines)-most+1):], string(line[:min(len(line), longest)]))
}

func (t *tail) follow(from *os.File) {
	for line := range snip.LineStarts(from, 4<<10) {
		t.add(line)
	}
}

// last returns the lines as they may be shown.
func (t *tail) last(e *entry) (lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.lines {
		lines = append(lines, snip.Line(redact.Keys(line, slices.Concat(e.secrets, t.inherited)...), 300))
	}
	return lines
}
