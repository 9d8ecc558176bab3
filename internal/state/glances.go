package state

import "time"

// A folder has a row while the snapshots of its steps since that time still wait for a walk.
const glanceTable = `
CREATE TABLE glances (
	folder TEXT PRIMARY KEY,
	since  INTEGER NOT NULL,
	walked INTEGER NOT NULL
) WITHOUT ROWID;
`

// Glances says that the steps after Since wait for a walk. Their snapshots rest on one from Walked, or later.
type Glances struct{ Since, Walked time.Time }

// AddGlances adds steps to those of a folder that wait.
func (db *DB) AddGlances(folder string, g Glances) error {
	return db.exec(`INSERT INTO glances VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET walked = ?3 WHERE ?3 < walked`,
		folder, g.Since.UnixNano(), g.Walked.UnixNano())
}

// Glances returns nil if no step of a folder waits.
func (db *DB) Glances(folder string) (*Glances, error) {
	fields := func(g *Glances) []any { return []any{instant{&g.Since}, instant{&g.Walked}} }
	return first(all(db, fields, `SELECT since, walked FROM glances WHERE folder = ?`, folder))
}

// RemoveGlances notes that no step of a folder waits any more.
func (db *DB) RemoveGlances(folder string) error {
	return db.exec(`DELETE FROM glances WHERE folder = ?`, folder)
}

// ExpireGlances removes the rows from before cutoff of folders that have no record left.
func (db *DB) ExpireGlances(cutoff time.Time) error {
	return db.exec(`DELETE FROM glances WHERE since < ? AND NOT EXISTS (SELECT 1 FROM history WHERE history.folder = glances.folder)`, cutoff.UnixNano())
}

// SetSnapshot gives a record another snapshot.
func (db *DB) SetSnapshot(id, snapshot string) error {
	return db.exec(`UPDATE history SET snapshot = ? WHERE id = ?`, snapshot, id)
}
