package state

import "time"

// logBound keeps the newest 100,000 calls, even where only reads are made and so no upkeep runs.
const logBound = `
CREATE TRIGGER log_is_bounded AFTER INSERT ON log WHEN NEW.seq % 100 = 0 BEGIN
	DELETE FROM log WHERE seq <= NEW.seq - 100000;
END;
`

// Call is one line of the log of what agents did.
type Call struct {
	Folder     string
	Workspace  string
	Host       string // the host whose own tool or prompt it was; it then has no workspace
	At         time.Time
	Tool       string
	Summary    string // the path, command or goal; never a file's content
	Outcome    string // an error code or a command's end; "" for plain success
	Checkpoint string // what undoes it, if it changed files
	Changed    string // those files, separated by NUL
	Turn       string
	Git        string // what it moved in Git's state, in a line
	Lost       string // what it destroyed that undo cannot bring back, separated by NUL
}

const selectCalls = `SELECT folder, workspace, at, tool, summary, outcome, checkpoint, changed, turn, git, lost, host FROM log `

func (c *Call) fields() []any {
	return []any{&c.Folder, &c.Workspace, instant{&c.At}, &c.Tool, &c.Summary, &c.Outcome, &c.Checkpoint, &c.Changed, &c.Turn, &c.Git, &c.Lost, &c.Host}
}

// LogCall appends to the log.
func (db *DB) LogCall(c Call) error {
	return db.exec(`INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		c.Folder, c.Workspace, c.At.UnixNano(), c.Tool, c.Summary, c.Outcome, c.Checkpoint, c.Changed, c.Turn, c.Git, c.Lost, c.Host)
}

// Calls returns up to limit of a folder's calls, the newest first. A workspace
// other than "" selects its own.
func (db *DB) Calls(folder, workspace string, limit int) ([]Call, error) {
	// The plus keeps the index of times out of it, with which all of the folder's calls would be sorted.
	return all(db, (*Call).fields, selectCalls+`WHERE +folder = ?1 AND ?2 IN ('', workspace) ORDER BY seq DESC LIMIT ?3`, folder, workspace, limit)
}

// ExpireCalls forgets calls made before cutoff.
func (db *DB) ExpireCalls(cutoff time.Time) error {
	return db.exec(`DELETE FROM log WHERE at < ?`, cutoff.UnixNano())
}
