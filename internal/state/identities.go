package state

import (
	"database/sql"
	"fmt"
)

// Identity is what tells a project after it has been renamed or moved.
type Identity struct {
	Project string
	Folder  string // stays the same through a rename
	Origin  string // stays the same through a move to another disk, or is ""
}

// Identities returns those of all projects.
func (db *DB) Identities() ([]Identity, error) {
	return all(db, func(i *Identity) []any { return []any{&i.Project, &i.Folder, &i.Origin} }, `SELECT project, folder, origin FROM identities`)
}

// PutIdentity adds or replaces a project's identity.
func (db *DB) PutIdentity(i Identity) error {
	return db.exec(`INSERT OR REPLACE INTO identities VALUES (?, ?, ?)`, i.Project, i.Folder, i.Origin)
}

// RemoveIdentity forgets a project's identity.
func (db *DB) RemoveIdentity(project string) error {
	return db.exec(`DELETE FROM identities WHERE project = ?`, project)
}

// MoveProject rewrites every record of the project from, whose folder is now at to.
func (db *DB) MoveProject(from, to, separator string) error {
	const below = ` = ?2 || substr(%[1]s, length(?1) + 1) WHERE (%[1]s = ?1 OR substr(%[1]s, 1, length(?1) + 1) = ?1 || ?3)`
	statements := []string{
		`UPDATE log SET folder = ?2 WHERE folder = ?1`,
		`DELETE FROM chats WHERE project = ?1`,
		`UPDATE runs SET folder = ?2 WHERE folder = ?1`,
		fmt.Sprintf(`UPDATE history SET folder`+below+` AND project = ?1`, "folder"),
		fmt.Sprintf(`UPDATE OR REPLACE glances SET folder`+below, "folder"),
	}
	for _, column := range []string{"root", "folder", "source"} {
		statements = append(statements, fmt.Sprintf(`UPDATE workspaces SET %[1]s`+below+` AND project = ?1`, column))
	}
	for _, table := range []string{"history", "workspaces", "spares", "identities"} {
		statements = append(statements, `UPDATE OR REPLACE `+table+` SET project = ?2 WHERE project = ?1`)
	}
	return db.synced(func() error {
		return transact(db.sql, func(tx *sql.Tx) error {
			for _, statement := range statements {
				if _, err := tx.Exec(statement, from, to, separator); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
