package state

import "time"

const spareTables = `
CREATE TABLE spares (
	project  TEXT NOT NULL,
	snapshot TEXT NOT NULL,
	made     INTEGER NOT NULL,
	bundle   BLOB NOT NULL
);
`

// Spare is a copy of the objects of a snapshot that its store has not synced yet.
type Spare struct {
	Snapshot string
	Made     time.Time
	Bundle   []byte
}

// AddSpare stores a copy. The next synced record makes it durable.
func (db *DB) AddSpare(project string, s Spare) error {
	return db.exec(`INSERT INTO spares VALUES (?, ?, ?, ?)`, project, s.Snapshot, s.Made.UnixNano(), s.Bundle)
}

// Spares returns a project's copies.
func (db *DB) Spares(project string) ([]Spare, error) {
	return all(db, func(s *Spare) []any { return []any{&s.Snapshot, instant{&s.Made}, &s.Bundle} },
		`SELECT snapshot, made, bundle FROM spares WHERE project = ?`, project)
}

// RemoveSpares forgets a project's copies.
func (db *DB) RemoveSpares(project string) error {
	return db.exec(`DELETE FROM spares WHERE project = ?`, project)
}
