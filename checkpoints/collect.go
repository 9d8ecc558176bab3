package checkpoints

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/state"
)

// Collected describes one store after a collection.
type Collected struct {
	Project       string
	Store         string
	Expired       int // automatic checkpoints
	Before, After int64
}

// effort is how much a collection does.
type effort int

const (
	whenWorthwhile effort = iota
	whenIdle              // frees what nothing needs, but expires by age alone, as the project may have a budget of its own
	fully
)

// Collect expires old automatic checkpoints in every project, and frees all that nothing needs.
func (e *Engine) Collect(ctx context.Context) ([]Collected, error) {
	e.db.Release()
	defer e.db.Reserve()
	return e.collectAll(ctx, fully)
}

// Tidy does for every project what a server does unasked for those that it uses. It packs only where that is worthwhile.
func (e *Engine) Tidy(ctx context.Context) error {
	idleErr := e.tidyIdle(ctx)
	_, err := e.collectAll(ctx, whenWorthwhile)
	return errors.Join(idleErr, err)
}

func (e *Engine) collectAll(ctx context.Context, how effort) ([]Collected, error) {
	sources, err := e.db.Projects()
	if err != nil {
		return nil, err
	}
	var all []Collected
	for _, source := range sources {
		one, collectErr := e.collect(ctx, e.project(source), how)
		err = errors.Join(err, collectErr)
		if collectErr == nil {
			all = append(all, one)
		}
	}
	return all, err
}

// collect takes the project's lock in short turns, so that a writer never waits for all of it.
func (e *Engine) collect(ctx context.Context, p *project, how effort) (result Collected, err error) {
	p.collecting.Lock()
	defer p.collecting.Unlock()
	result = Collected{Project: p.source, Store: p.store.Dir()}
	var worthwhile bool
	err = p.turn(ctx, func() error {
		p.upkeep.steps, p.upkeep.bytes = 0, 0
		if result.Expired, err = e.expire(p); err != nil {
			return err
		}
		if result.Before, err = p.store.Size(); err != nil {
			return err
		}
		if removed, err := e.removeIfGone(p); removed || err != nil {
			return err
		}
		loose, packs, err := p.store.Clutter()
		worthwhile = how != whenWorthwhile || result.Expired > 0 || loose >= manyLoose || packs >= manyPacks || result.Before > e.budget
		return err
	})
	if err != nil || !worthwhile {
		return result, err
	}
	if result.Before > e.budget && how != whenIdle {
		trimmed, err := e.trim(ctx, p)
		if err != nil {
			return result, err
		}
		result.Expired += trimmed
	}
	m := newMarker(e, p, how == fully)
	for done := false; !done && err == nil; {
		err = p.turn(ctx, func() (err error) {
			done, err = m.collectTurn(ctx)
			return err
		})
	}
	if err != nil {
		return result, err
	}
	err = p.turn(ctx, func() error {
		switch how {
		case whenWorthwhile:
		case whenIdle:
			err = p.store.Touch()
		case fully:
			err = os.RemoveAll(filepath.Join(p.store.Dir(), statCacheDir))
		}
		if err != nil {
			return err
		}
		result.After, err = p.store.Size()
		return err
	})
	return result, err
}

// expire forgets what is too old, and removes what a killed writer left.
func (e *Engine) expire(p *project) (checkpoints int, err error) {
	if err := errors.Join(p.store.Sweep(), p.expireCaches(inodesDir, inodesLife), p.expireCaches(statCacheDir, keepFor), e.mend(p, true)); err != nil {
		return 0, err
	}
	stepsFrom := time.Now().Add(-keepFor)
	unfinished, err := e.expireUnfinished(p, stepsFrom)
	if err != nil {
		return 0, err
	}
	checkpoints, err = e.db.ExpireCheckpoints(p.source, stepsFrom)
	if err != nil {
		return 0, err
	}
	logFrom := time.Now().Add(-keepCallsFor)
	err = errors.Join(e.db.ExpireGlances(stepsFrom), e.db.ExpireCalls(logFrom), e.db.ExpireChats(logFrom), e.db.ExpireMessages(logFrom))
	return checkpoints + unfinished, err
}

// trim forgets the oldest automatic checkpoints, until the rest leave a tenth of the budget free. The newest step always stays.
func (e *Engine) trim(ctx context.Context, p *project) (expired int, err error) {
	m := newMarker(e, p, false)
	m.limit = e.budget / 10 * 9
	if err := p.turn(ctx, m.Measure); err != nil {
		return 0, err
	}
	for done := false; !done && err == nil; {
		err = p.turn(ctx, func() (err error) {
			_, done, err = m.markSome(ctx)
			if m.firstOver != nil && err == nil {
				expired, err = e.db.ExpireCheckpoints(p.source, m.firstOver.Ended.Add(time.Nanosecond))
			}
			return err
		})
	}
	return expired, err
}

// marker finds what a project's records need, over several turns.
type marker struct {
	*objects.Collection
	engine   *Engine
	project  *project
	thorough bool
	marked   map[[2]string]bool // the id and status of each record that has been marked
	// With a limit in bytes, marking ends at firstOver, the newest record that does not fit.
	limit     int64
	firstOver *state.Checkpoint
}

func newMarker(e *Engine, p *project, thorough bool) *marker {
	return &marker{Collection: p.store.NewCollection(thorough), engine: e, project: p, thorough: thorough, marked: map[[2]string]bool{}}
}

func (m *marker) collectTurn(ctx context.Context) (done bool, err error) {
	if err := m.engine.mend(m.project, true); err != nil {
		return false, err
	}
	commits, complete, err := m.markSome(ctx)
	if err != nil || !complete {
		return false, err
	}
	// A record that a power cut brought back must not name what is removed here.
	if err := m.engine.db.Sync(); err != nil {
		return false, err
	}
	return m.Turn(ctx, objects.Roots{Commits: commits})
}

// markSome marks for a short time. If it is then complete, commits are all the snapshots that are needed.
func (m *marker) markSome(ctx context.Context) (commits []objects.Hash, complete bool, err error) {
	snapshots, err := m.lastingSnapshots()
	if err != nil {
		return nil, false, err
	}
	records, err := m.engine.db.History(m.project.source)
	if err != nil {
		return nil, false, err
	}
	for _, name := range snapshots {
		if commits, err = m.markSnapshot(ctx, commits, name); err != nil {
			return nil, false, err
		}
	}
	deadline, stepKept := time.Now().Add(markFor), false
	for _, record := range records {
		key := [2]string{record.ID, string(record.Status)}
		isNew := !m.marked[key]
		if commits, err = m.markSnapshot(ctx, commits, record.Snapshot); err == nil && isNew {
			err = m.markContent(ctx, record)
		}
		if err == nil && record.Status.IsNamed() {
			commits, err = m.markLineage(ctx, commits, record)
		}
		if err != nil {
			return nil, false, err
		}
		m.marked[key] = true
		expires := record.Status != state.Named && record.Ended.UnixNano() > 0
		if expires && stepKept && isNew && m.limit > 0 && m.Bytes > m.limit {
			m.firstOver = &record
			break
		}
		if !stepKept && record.Status.IsStep() {
			stepKept = true
			m.leaveRoomForHistory()
		}
		if isNew && time.Now().After(deadline) {
			return nil, false, nil
		}
	}
	return commits, true, nil
}

// leaveRoomForHistory raises the limit if what is marked so far, which cannot expire, takes the share of the older steps.
// Forgetting all of those would free next to nothing.
func (m *marker) leaveRoomForHistory() {
	if m.limit > 0 {
		m.limit = max(m.limit, m.Bytes+(m.engine.budget-m.engine.heldBudget())/10*9)
	}
}

// lastingSnapshots returns those of the workspaces' marks and, unless thorough, those that the next snapshots build on.
func (m *marker) lastingSnapshots() ([]string, error) {
	snapshots, err := m.engine.db.MarkedSnapshots(m.project.source)
	for _, f := range m.engine.folders.all() {
		if !m.thorough && f.project == m.project && f.shadow != nil && m.project.store.Kept(f.last.commit) {
			snapshots = append(snapshots, f.last.commit.String())
		}
	}
	return snapshots, err
}

// markSnapshot appends the snapshot to commits, unless the store lacks it. A record can outlive its snapshot, if someone deleted the store.
func (m *marker) markSnapshot(ctx context.Context, commits []objects.Hash, name string) ([]objects.Hash, error) {
	commit := objects.ParseHash(name)
	if has, err := m.project.store.Has(commit); err != nil || !has {
		return commits, err
	}
	if m.Marked(commit) {
		return append(commits, commit), nil
	}
	s, err := readSnapshot(m.project.store, commit)
	if err != nil {
		return nil, err
	}
	return append(commits, commit), m.Mark(ctx, objects.Roots{Commits: []objects.Hash{commit}, Trees: []objects.Hash{s.kept}})
}

// markLineage appends to commits the other snapshots that a handed-over checkpoint needs.
func (m *marker) markLineage(ctx context.Context, commits []objects.Hash, record state.Checkpoint) ([]objects.Hash, error) {
	commit := objects.ParseHash(record.Snapshot)
	if has, err := m.project.store.Has(commit); err != nil || !has {
		return commits, err
	}
	known, err := lineageOf(m.project.store, commit)
	for _, name := range known.commits() {
		if err == nil {
			commits, err = m.markSnapshot(ctx, commits, name)
		}
	}
	return commits, err
}

func (m *marker) markContent(ctx context.Context, record state.Checkpoint) error {
	changes, err := decodeChanges(record.Changes)
	if err != nil {
		return err
	}
	blobs := gitOf(record).blobs()
	for _, c := range changes {
		for _, e := range [...]entry{c.from, c.to} {
			if e.isBlob() {
				blobs = append(blobs, e.hash)
			}
		}
	}
	return m.Mark(ctx, objects.Roots{Blobs: blobs})
}
