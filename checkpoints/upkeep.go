package checkpoints

import (
	"time"
)

const (
	// An automatic checkpoint stays for keepFor, while the store is within its budget.
	keepFor = 14 * 24 * time.Hour
	// The log of calls is small beside them, and stays longer.
	keepCallsFor = 90 * 24 * time.Hour

	// Upkeep is considered after upkeepEvery steps, at the next pause of upkeepPause,
	// or without a pause after upkeepOverdue.
	upkeepEvery   = 100
	upkeepOverdue = 1000
	upkeepPause   = 2 * time.Second
	manyLoose     = 1500
	manyPacks     = 16
	// markFor is how long one turn of a collection spends on finding what is needed.
	markFor = 50 * time.Millisecond
)

// upkeep counts a project's steps. The project's lock guards it.
type upkeep struct {
	steps int
	bytes int64 // of the files that were read into the store
	timer *time.Timer
}

// noteGrowth asks for upkeep once a good part of the budget may have been added.
func (t *txn) noteGrowth(bytes int64) {
	u := &t.project.upkeep
	u.bytes += bytes
	switch {
	case u.bytes > t.engine.budget/2:
		t.scheduleUpkeep(upkeepOverdue)
	case u.bytes > t.engine.budget/8:
		t.scheduleUpkeep(max(upkeepEvery-u.steps, 0))
	}
}

func (t *txn) scheduleUpkeep(steps int) {
	e, p := t.engine, t.project
	p.upkeep.steps += steps
	if p.upkeep.steps < upkeepEvery {
		return
	}
	pause := upkeepPause
	if p.upkeep.steps >= upkeepOverdue {
		pause = 0
	}
	p.upkeep.timer = e.spawnAfter(p.upkeep.timer, pause, func() {
		if _, err := e.collect(e.life, p, whenWorthwhile); err != nil && e.life.Err() == nil {
			e.log.Warn("cannot tidy the checkpoint store", "store", p.store.Dir(), "error", err)
		}
		if err := e.tidyIdle(e.life); err != nil && e.life.Err() == nil {
			e.log.Warn("cannot tidy the stores of idle projects", "error", err)
		}
	})
}
