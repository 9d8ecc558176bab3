package state

import "time"

// A run's host names the process that runs it, and is empty once it has ended.
// It has no reference to its workspace, so that its answer outlasts that.
const runTables = `
CREATE TABLE runs (
	id        TEXT PRIMARY KEY,
	workspace TEXT NOT NULL,
	folder    TEXT NOT NULL,
	host      TEXT NOT NULL,
	stopping  INTEGER NOT NULL,
	started   INTEGER NOT NULL,
	body      TEXT NOT NULL,
	report    TEXT NOT NULL,
	session   BLOB NOT NULL
);
CREATE INDEX runs_by_folder ON runs (folder, started);
CREATE INDEX runs_by_host ON runs (host);
CREATE TABLE bridges (
	workspace  TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
	address    TEXT NOT NULL,
	capability TEXT NOT NULL
) WITHOUT ROWID;
`

// Run is the record of a subagent. Body and Report are JSON; lists leave out Report and Session.
type Run struct {
	ID, Workspace, Folder string
	Host                  string
	Started               time.Time
	Body, Report          string
	Session               []byte
}

func (r *Run) fields() []any {
	return []any{&r.ID, &r.Workspace, &r.Folder, &r.Host, instant{&r.Started}, &r.Body, &r.Report, &r.Session}
}

// ClaimRun records r as running, unless it is running already or so many others are.
func (db *DB) ClaimRun(r Run, most int) (claimed bool, err error) {
	ids, err := all(db, single[string], `INSERT INTO runs SELECT ?, ?, ?, ?, 0, ?, ?, ?, x''
		WHERE (SELECT count(*) FROM runs WHERE host > '') < ?
		ON CONFLICT DO UPDATE SET host = excluded.host, stopping = 0, started = excluded.started, body = excluded.body, report = excluded.report
		WHERE host = '' RETURNING id`,
		r.ID, r.Workspace, r.Folder, r.Host, r.Started.UnixNano(), r.Body, r.Report, most)
	return len(ids) > 0, err
}

// SaveRun stores r if host still runs it. A nil Session keeps the stored one.
func (db *DB) SaveRun(r Run, host string) error {
	return db.exec(`UPDATE runs SET host = ?, body = ?, report = ?, session = iif(?, ?, session) WHERE id = ? AND host = ?`,
		r.Host, r.Body, r.Report, len(r.Session) > 0, r.Session, r.ID, host)
}

// Run returns the run with that id, or nil.
func (db *DB) Run(id string) (*Run, error) {
	return first(all(db, (*Run).fields, `SELECT id, workspace, folder, host, started, body, report, session FROM runs WHERE id = ?`, id))
}

// Runs returns the newest runs that were started in a folder: by one workspace or, for "", by any.
func (db *DB) Runs(folder, workspace string, most int) ([]Run, error) {
	return all(db, (*Run).fields, `SELECT id, workspace, folder, host, started, body, '{}', x'' FROM runs
		WHERE folder = ?1 AND ?2 IN ('', workspace) ORDER BY started DESC LIMIT ?3`, folder, workspace, most)
}

// RunHost says which process runs a run.
type RunHost struct {
	Run, Host string
	Stopping  bool
}

// RunHosts returns the runs that have not ended.
func (db *DB) RunHosts() ([]RunHost, error) {
	return all(db, func(h *RunHost) []any { return []any{&h.Run, &h.Host, &h.Stopping} }, `SELECT id, host, stopping FROM runs WHERE host > ''`)
}

// StopRun asks a run's host to end it.
func (db *DB) StopRun(id string) error {
	return db.exec(`UPDATE runs SET stopping = 1 WHERE id = ?`, id)
}

// ExpireRuns forgets the ended runs that started before cutoff.
func (db *DB) ExpireRuns(cutoff time.Time) error {
	return db.exec(`DELETE FROM runs WHERE host = '' AND started < ?`, cutoff.UnixNano())
}

// Bridge is how the person's commands reach the server that opened a workspace.
type Bridge struct{ Address, Capability string }

// SetBridge records a workspace's bridge.
func (db *DB) SetBridge(workspace string, b Bridge) error {
	return db.exec(`INSERT OR REPLACE INTO bridges VALUES (?, ?, ?)`, workspace, b.Address, b.Capability)
}

// Bridge returns a workspace's bridge, or nil. Its server may be gone.
func (db *DB) Bridge(workspace string) (*Bridge, error) {
	return first(all(db, func(b *Bridge) []any { return []any{&b.Address, &b.Capability} },
		`SELECT address, capability FROM bridges WHERE workspace = ?`, workspace))
}
