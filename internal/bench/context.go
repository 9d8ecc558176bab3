package main

import (
	"os"
	"path/filepath"
)

// firstContext times a new server's first task_context, without and with the index that an earlier one stored.
func (b *bench) firstContext() {
	const first, restarted = "`task_context`, the first", "`task_context`, the first after a restart"
	if !b.only.MatchString(first) && !b.only.MatchString(restarted) {
		return
	}
	if !hasRipgrep() {
		return
	}
	state := filepath.Join(b.scratch, "context-state")
	stored := filepath.Join(state, "index")
	ask := func(int) float64 {
		c := b.ready("AGENTIC_TOOLS=+task_context", "AGENTIC_STATE_DIR="+state)
		defer c.close()
		b.exec("sync")
		return timed(func() {
			c.call("task_context", args{"goal": "step398 in bench_subject.go overflows after a request times out"}, subject)
		})
	}
	scan := func(int) float64 { return timed(func() { b.exec("rg", "-n", "step398", ".") }) }
	b.compare(row{name: first, peer: "one ripgrep scan", target: 8, slow: true, theirs: scan, ours: func(round int) float64 {
		check(os.RemoveAll(stored))
		return ask(round)
	}})
	b.compare(row{name: restarted, peer: "one ripgrep scan", target: 3, slow: true, theirs: scan, ours: func(round int) float64 {
		if _, err := os.Stat(stored); err != nil {
			ask(round)
		}
		return ask(round)
	}})
	check(os.RemoveAll(state))
}
