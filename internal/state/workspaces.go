package state

import "time"

// Workspace is the record behind a workspace id.
type Workspace struct {
	ID      string
	Root    string // the folder that was opened
	Folder  string // what snapshots cover: Root, or the top of its repository
	Project string // the checkout whose store it uses: Folder, unless that is a worktree
	Source  string // the Folder that a worktree merges into; otherwise ""
	Mode    string
	Base    string // the commit that a worktree started from
	Opened  time.Time
	Used    time.Time
}

const selectWorkspaces = `SELECT id, root, folder, project, source, mode, base, opened, used FROM workspaces `

func (w *Workspace) fields() []any {
	return []any{&w.ID, &w.Root, &w.Folder, &w.Project, &w.Source, &w.Mode, &w.Base, instant{&w.Opened}, instant{&w.Used}}
}

// AddWorkspace records a new workspace.
func (db *DB) AddWorkspace(w Workspace) error {
	return db.exec(`INSERT INTO workspaces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		w.ID, w.Root, w.Folder, w.Project, w.Source, w.Mode, w.Base, w.Opened.UnixNano(), w.Used.UnixNano())
}

// Workspace returns the workspace with that id, or nil.
func (db *DB) Workspace(id string) (*Workspace, error) {
	return first(all(db, (*Workspace).fields, selectWorkspaces+`WHERE id = ?`, id))
}

// Workspaces returns every workspace, the newest first.
func (db *DB) Workspaces() ([]Workspace, error) {
	return all(db, (*Workspace).fields, selectWorkspaces+`ORDER BY opened DESC`)
}

// UseWorkspace notes when a workspace was last used.
func (db *DB) UseWorkspace(id string, at time.Time) error {
	return db.exec(`UPDATE workspaces SET used = ? WHERE id = ?`, at.UnixNano(), id)
}

// RemoveWorkspace forgets a workspace with its plan and marks. Its checkpoints stay.
func (db *DB) RemoveWorkspace(id string) error {
	return db.exec(`DELETE FROM workspaces WHERE id = ?`, id)
}

// Seen is the content that a workspace last saw in a file.
type Seen struct{ Path, Hash string }

func (s *Seen) fields() []any { return []any{&s.Path, &s.Hash} }

// See records what a workspace saw.
func (db *DB) See(workspace string, s Seen) error {
	return db.exec(`INSERT INTO seen VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET hash = excluded.hash WHERE hash != excluded.hash`, workspace, s.Path, s.Hash)
}

// Seen returns what a workspace last saw at path, or nil.
func (db *DB) Seen(workspace, path string) (*Seen, error) {
	return first(all(db, (*Seen).fields, `SELECT path, hash FROM seen WHERE workspace = ? AND path = ?`, workspace, path))
}

// AllSeen returns every file that a workspace has seen.
func (db *DB) AllSeen(workspace string) ([]Seen, error) {
	return all(db, (*Seen).fields, `SELECT path, hash FROM seen WHERE workspace = ?`, workspace)
}

// Plan is a workspace's current plan. Body is JSON.
type Plan struct{ ID, Body string }

// SetPlan replaces a workspace's plan.
func (db *DB) SetPlan(workspace string, p Plan) error {
	return db.exec(`INSERT OR REPLACE INTO plans VALUES (?, ?, ?)`, p.ID, workspace, p.Body)
}

// Plan returns a workspace's plan, or nil.
func (db *DB) Plan(workspace string) (*Plan, error) {
	return first(all(db, func(p *Plan) []any { return []any{&p.ID, &p.Body} },
		`SELECT id, body FROM plans WHERE workspace = ?`, workspace))
}

// ExpireWorkspaces forgets the workspaces of a mode that were last used before cutoff.
func (db *DB) ExpireWorkspaces(mode string, cutoff time.Time) error {
	return db.exec(`DELETE FROM workspaces WHERE mode = ? AND used < ?`, mode, cutoff.UnixNano())
}

// WorktreeAt returns the workspace that made the worktree in folder, or nil.
func (db *DB) WorktreeAt(folder string) (*Workspace, error) {
	return first(all(db, (*Workspace).fields, selectWorkspaces+`WHERE folder = ? AND source != ''`, folder))
}
