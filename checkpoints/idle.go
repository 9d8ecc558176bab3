package checkpoints

import (
	"context"
	"errors"
	"os"
	"time"
)

// tidyIdle does the upkeep of the projects in which nothing has been stored for as long as a step
// lasts. No server may ever open them again, and their stores would otherwise stay as they are.
func (e *Engine) tidyIdle(ctx context.Context) error {
	if !e.tidying.TryLock() {
		return nil
	}
	defer e.tidying.Unlock()
	sources, err := e.db.Projects()
	for _, source := range sources {
		if p := e.project(source); ctx.Err() == nil && p.isIdle() {
			_, collectErr := e.collect(ctx, p, whenIdle)
			err = errors.Join(err, collectErr)
		}
	}
	return err
}

func (p *project) isIdle() bool {
	written, err := p.store.LastWritten()
	return err == nil && time.Since(written) > keepFor
}

// removeIfGone removes the store of a project that has no record left, once its folder is gone too.
func (e *Engine) removeIfGone(p *project) (removed bool, err error) {
	if _, err := os.Lstat(p.source); !isGone(err) {
		return false, nil
	}
	if needed, err := e.db.HasRecords(p.source); needed || err != nil {
		return false, err
	}
	if err := p.store.Remove(); err != nil {
		return false, err
	}
	clear(p.listings)
	return true, e.db.RemoveIdentity(p.source)
}

// expireUnfinished forgets the old records of commands whose end no process came back to record.
func (e *Engine) expireUnfinished(p *project, cutoff time.Time) (removed int, err error) {
	records, err := e.db.RunningSince(p.source, cutoff)
	for _, record := range records {
		if err == nil && e.abandoned(record) {
			err = e.db.RemoveCheckpoint(record.ID)
			removed++
		}
	}
	return removed, err
}
