package state

// Folders returns a record, without an id, for each folder that has checkpoints.
func (db *DB) Folders() ([]Workspace, error) {
	return all(db, func(w *Workspace) []any { return []any{&w.Root, &w.Folder, &w.Project} },
		`SELECT DISTINCT folder, folder, project FROM checkpoints`)
}
