package state

import (
	"database/sql"
	"fmt"

	"github.com/agentic/agentic/internal/fault"
)

// migrations[n] takes the format from version n to n+1. A released entry never
// changes; add another. Times are Unix nanoseconds, and snapshots are commit ids
// in the store of the row's project.
var migrations = []string{`
CREATE TABLE workspaces (
	id      TEXT PRIMARY KEY,
	root    TEXT NOT NULL,
	folder  TEXT NOT NULL,
	project TEXT NOT NULL,
	source  TEXT NOT NULL,
	mode    TEXT NOT NULL,
	base    TEXT NOT NULL,
	opened  INTEGER NOT NULL,
	used    INTEGER NOT NULL
);
CREATE TABLE marks (
	workspace TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
	name      TEXT NOT NULL,
	snapshot  TEXT NOT NULL,
	at        INTEGER NOT NULL,
	PRIMARY KEY (workspace, name)
) WITHOUT ROWID;
CREATE TABLE merges (
	workspace  TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
	at         INTEGER NOT NULL,
	checkpoint TEXT NOT NULL,
	snapshot   TEXT NOT NULL,
	PRIMARY KEY (workspace, at)
) WITHOUT ROWID;
CREATE TABLE seen (
	workspace TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
	path      TEXT NOT NULL,
	hash      TEXT NOT NULL,
	PRIMARY KEY (workspace, path)
) WITHOUT ROWID;
CREATE TABLE plans (
	id        TEXT PRIMARY KEY,
	workspace TEXT NOT NULL UNIQUE REFERENCES workspaces ON DELETE CASCADE,
	body      TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE checkpoints (
	id          TEXT PRIMARY KEY,
	folder      TEXT NOT NULL,
	project     TEXT NOT NULL,
	workspace   TEXT NOT NULL,
	status      TEXT NOT NULL,
	tool        TEXT NOT NULL,
	description TEXT NOT NULL,
	created     INTEGER NOT NULL,
	ended       INTEGER NOT NULL,
	snapshot    TEXT NOT NULL,
	pid         INTEGER NOT NULL,
	pinned      INTEGER NOT NULL,
	changes     TEXT NOT NULL
);
CREATE INDEX checkpoints_by_end ON checkpoints (folder, ended);
CREATE TABLE calls (
	seq        INTEGER PRIMARY KEY,
	folder     TEXT NOT NULL,
	workspace  TEXT NOT NULL,
	at         INTEGER NOT NULL,
	tool       TEXT NOT NULL,
	summary    TEXT NOT NULL,
	outcome    TEXT NOT NULL,
	checkpoint TEXT NOT NULL,
	changed    TEXT NOT NULL
);
` + spareTables + tokenTables + boardTables + runTables, cardTable + historyTables + chatTable + questionTable + glanceTable +
	timelineTables + messageTable + worktreeTables + logBound}

// checkFormat refuses a state that a newer release wrote.
func checkFormat(version int) error {
	if version <= len(migrations) {
		return nil
	}
	return fault.New(fault.Unsupported, "the state has format %d, and this agentic reads up to %d", version, len(migrations)).
		Hint("A newer agentic wrote it. Upgrade, or set AGENTIC_STATE_DIR to another folder.")
}

func migrate(db *sql.DB) error {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if err := checkFormat(version); err != nil {
		return err
	}
	_, err := db.Exec("PRAGMA journal_mode=WAL")
	for ; err == nil && version < len(migrations); version++ {
		err = transact(db, func(tx *sql.Tx) error {
			_, err := tx.Exec(migrations[version] + fmt.Sprintf("PRAGMA user_version=%d", version+1))
			return err
		})
	}
	return err
}
