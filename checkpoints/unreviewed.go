package checkpoints

import "context"

// Unreviewed returns what Review would show, and leaves the review point where it is.
func (f *Folder) Unreviewed(ctx context.Context, actor Actor) (changes []Change, err error) {
	err = f.locked(ctx, actor, func(t *txn) error {
		base, taken, err := t.reviewBase("")
		if err != nil {
			return err
		}
		now, err := t.snapshot(false)
		if err != nil {
			return err
		}
		found, err := t.compare(base, now, false)
		if err == nil {
			err = t.addPinned(&found, base, taken)
		}
		changes = describe(found.changes)
		return err
	})
	return changes, err
}
