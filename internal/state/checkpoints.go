package state

import "time"

// Status says what became of the step that follows a checkpoint.
type Status string

// A record starts as Named, Writing or Running. Only the last two are unfinished.
const (
	Named     Status = "named"     // saved on request; no step follows
	Writing   Status = "writing"   // Changes is an intent, which a crash may have cut short
	Running   Status = "running"   // a command of process PID, or a call of Host, is under way
	Done      Status = "done"      // the step can be undone
	Uncertain Status = "uncertain" // the changes may be the person's own
	Undone    Status = "undone"    // the step was taken back
	Reversal  Status = "reversal"  // the step took another back, so undo passes over it
	Lost      Status = "lost"      // undo found that nothing of the step can come back, and said so
	Shown     Status = "shown"     // no step, but the changes that a review showed; never listed
	Waiting   Status = "waiting"   // no step, but where a host's call goes on from if its end is still told; never listed
)

// Doubt says why a step is Uncertain. Undo passes over a step that has none or Beside, and stops at any other.
type Doubt string

// The doubts. A Running record has Beside once its command has outlived its call.
const (
	Beside      Doubt = "beside"      // a session or a background process was running
	Overlapping Doubt = "overlapping" // two commands were running
	Late        Doubt = "late"        // the command outlived its call, and then ended by itself
	HeadMoved   Doubt = "head"        // HEAD moved, but the command ran no git
	Untraced    Doubt = "untraced"    // Git's state changed, and the command may have run a git that was not seen
	Failed      Doubt = "failed"      // a host's file tool failed, and its file changed all the same
	Unseen      Doubt = "unseen"      // the snapshot before a host's call failed, so an older one stands in
	Unsettled   Doubt = "unsettled"   // the changes were not recorded as the command ended
	// Outlived is for a Named record: some of the steps after it have expired.
	Outlived Doubt = "outlived"
)

// Checkpoint is a snapshot and, unless it is Named, the step that followed.
type Checkpoint struct {
	ID          string
	Folder      string
	Project     string
	Workspace   string
	Host        string // the host whose own tool made the step; it then has no workspace
	Status      Status
	Tool        string
	Description string
	Created     time.Time
	Ended       time.Time // the Unix epoch while unfinished
	Snapshot    string
	PID         int
	Pinned      bool // Changes holds files that the snapshot does not
	// Command is the same in the records that are parts of one long command's step, and otherwise "".
	Command string
	Doubt   Doubt
	Turn    string
	// These three are in forms that package checkpoints defines.
	Changes, Git, Undoes string
}

const selectCheckpoints = `SELECT ` + firstColumns + `, command, doubt, turn, git, undoes, host FROM history `

func (c *Checkpoint) fields() []any {
	return []any{&c.ID, &c.Folder, &c.Project, &c.Workspace, &c.Status, &c.Tool, &c.Description,
		instant{&c.Created}, instant{&c.Ended}, &c.Snapshot, &c.PID, &c.Pinned, &c.Changes, &c.Command, &c.Doubt, &c.Turn, &c.Git, &c.Undoes, &c.Host}
}

// PutCheckpoint adds or replaces a record. A Named one is synced to disk.
func (db *DB) PutCheckpoint(c Checkpoint) error {
	exec, ended := db.exec, c.Ended.UnixNano()
	switch c.Status {
	case Named:
		exec = db.execSynced
	case Writing, Running:
		ended = 0
	}
	return exec(`INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		c.ID, c.Folder, c.Project, c.Workspace, string(c.Status), c.Tool, c.Description,
		c.Created.UnixNano(), ended, c.Snapshot, c.PID, c.Pinned, c.Changes, c.Command, string(c.Doubt), c.Turn, c.Git, c.Undoes, c.Host)
}

// SetStatus changes a finished record's status.
func (db *DB) SetStatus(id string, status Status) error {
	return db.exec(`UPDATE history SET status = ? WHERE id = ?`, string(status), id)
}

// SetDoubt gives every part of a command's step one doubt.
func (db *DB) SetDoubt(command string, doubt Doubt) error {
	return db.exec(`UPDATE history SET doubt = ? WHERE command = ? AND command != ''`, string(doubt), command)
}

// Parts returns the finished records of a command, the newest first.
func (db *DB) Parts(command string) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE command = ? AND command != '' AND ended > 0 ORDER BY ended DESC`, command)
}

// OpenCalls returns the Running and Waiting records whose Command starts with prefix, the oldest first.
func (db *DB) OpenCalls(prefix string) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE command != '' AND command >= ?1 AND command < ?1 || char(127)
		AND status IN ('running', 'waiting') ORDER BY created`, prefix)
}

// StandingSteps returns the steps of a turn, in any folder, that have not been taken back, the newest first.
// It leaves out those that were only seen beside a command.
func (db *DB) StandingSteps(turn string) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE turn = ? AND turn != ''
		AND (status = 'done' OR status = 'uncertain' AND doubt NOT IN ('', 'beside')) ORDER BY ended DESC`, turn)
}

// LastEnd returns when a folder's last record ended, or the Unix epoch.
func (db *DB) LastEnd(folder string) (end time.Time, err error) {
	_, err = all(db, func(*struct{}) []any { return []any{instant{&end}} }, `SELECT coalesce(max(ended), 0) FROM history WHERE folder = ?`, folder)
	return end, err
}

// RemoveCheckpoint forgets a record.
func (db *DB) RemoveCheckpoint(id string) error {
	return db.exec(`DELETE FROM history WHERE id = ?`, id)
}

// Checkpoint returns the record with that id, or nil.
func (db *DB) Checkpoint(id string) (*Checkpoint, error) {
	return first(all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE id = ?`, id))
}

// Checkpoints returns up to limit of a folder's finished records that ended
// after since, the newest first. A negative limit means all.
func (db *DB) Checkpoints(folder string, since time.Time, limit int) ([]Checkpoint, error) {
	var after int64
	if !since.IsZero() {
		after = since.UnixNano()
	}
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE folder = ? AND ended > ? AND status NOT IN ('shown', 'waiting') ORDER BY ended DESC LIMIT ?`,
		folder, after, limit)
}

// Pinned returns a folder's finished steps that hold ignored files and ended after since, the oldest first.
func (db *DB) Pinned(folder string, since time.Time) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE folder = ? AND ended > ? AND pinned ORDER BY ended`,
		folder, since.UnixNano())
}

// Unfinished returns a folder's Writing and Running records.
func (db *DB) Unfinished(folder string) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE folder = ? AND ended = 0`, folder)
}

// RunningSince returns a project's Running records that were made before cutoff.
func (db *DB) RunningSince(project string, cutoff time.Time) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE project = ? AND status = 'running' AND created < ?`, project, cutoff.UnixNano())
}

// ExpireCheckpoints forgets a project's finished automatic checkpoints that ended before cutoff.
func (db *DB) ExpireCheckpoints(project string, cutoff time.Time) (removed int, err error) {
	err = db.exec(`UPDATE history AS saved SET doubt = ?3 WHERE project = ?1 AND status = 'named' AND doubt = '' AND EXISTS (
		SELECT 1 FROM history WHERE folder = saved.folder AND ended > saved.ended AND ended < ?2 AND status NOT IN ('named', 'shown', 'waiting'))`,
		project, cutoff.UnixNano(), string(Outlived))
	if err != nil {
		return 0, err
	}
	ids, err := all(db, single[string], `DELETE FROM history WHERE project = ? AND status != 'named' AND ended > 0 AND ended < ? RETURNING id`,
		project, cutoff.UnixNano())
	return len(ids), err
}

// History returns all of a project's records: those that never expire, and then the others from the newest.
func (db *DB) History(project string) ([]Checkpoint, error) {
	return all(db, (*Checkpoint).fields, selectCheckpoints+`WHERE project = ? ORDER BY status = 'named' OR ended = 0 DESC, ended DESC`, project)
}

// MarkedSnapshots returns the snapshots of a project that its workspaces need.
func (db *DB) MarkedSnapshots(project string) ([]string, error) {
	return all(db, single[string], `
		SELECT snapshot FROM marks JOIN workspaces ON id = workspace WHERE project = ?1
		UNION SELECT snapshot FROM merges JOIN workspaces ON id = workspace WHERE project = ?1
		UNION SELECT old_base FROM transfers JOIN workspaces ON id = workspace WHERE project = ?1
		UNION SELECT new_base FROM transfers JOIN workspaces ON id = workspace WHERE project = ?1`, project)
}

// Projects returns those that have a record, or had one and so may have a store.
func (db *DB) Projects() ([]string, error) {
	return all(db, single[string], `SELECT project FROM history UNION SELECT project FROM workspaces UNION SELECT project FROM identities`)
}

// HasRecords reports whether a project has a checkpoint or a workspace.
func (db *DB) HasRecords(project string) (bool, error) {
	found, err := all(db, single[int], `SELECT 1 FROM history WHERE project = ?1 UNION ALL SELECT 1 FROM workspaces WHERE project = ?1 LIMIT 1`, project)
	return len(found) > 0, err
}

// Folders returns a record, without an id, for each folder that has checkpoints or a chat.
func (db *DB) Folders() ([]Workspace, error) {
	return all(db, func(w *Workspace) []any { return []any{&w.Root, &w.Folder, &w.Project} },
		`SELECT folder, folder, project FROM history UNION SELECT folder, folder, project FROM chats WHERE folder != ''`)
}

// Sync makes every record so far survive a power cut.
func (db *DB) Sync() error {
	// A commit that changes nothing is not synced, so write a field of the header.
	// It is not the version, which a newer agentic may have raised meanwhile.
	return db.execSynced("PRAGMA application_id=0x41474e54")
}

// IsStep reports a finished record that is neither a named checkpoint nor kept only for the engine's own use.
func (s Status) IsStep() bool { return s == Done || s == Reversal || s.IsRemarkable() }

// IsNamed reports a checkpoint that was saved on request.
func (s Status) IsNamed() bool { return s == Named }

// IsRemarkable reports a step that lists show with its status: one in doubt, taken back or beyond undo.
func (s Status) IsRemarkable() bool { return s == Uncertain || s == Undone || s == Lost }

// IsUncertain reports a step whose changes may be the person's own.
func (s Status) IsUncertain() bool { return s == Uncertain }
