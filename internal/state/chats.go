package state

import (
	"database/sql"
	"errors"
	"time"
)

const chatTable = `
CREATE TABLE chats (
	id        TEXT PRIMARY KEY,
	dir       TEXT NOT NULL,
	folder    TEXT NOT NULL,
	project   TEXT NOT NULL,
	workspace TEXT NOT NULL,
	turn      TEXT NOT NULL,
	prompt    TEXT NOT NULL,
	working   INTEGER NOT NULL,
	seen      INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX chats_at_work ON chats (seen) WHERE working;
CREATE TABLE chat_turns (
	turn TEXT PRIMARY KEY,
	chat TEXT NOT NULL
) WITHOUT ROWID;
`

// Chat is what a host's hooks have told of one conversation.
type Chat struct {
	ID  string
	Dir string // where it began
	// Folder and Project are Dir's, as in a Workspace. They are "" if that is outside the allowed roots.
	Folder, Project string
	Workspace       string // the one in which it last called a tool of ours
	Turn            string
	Prompt          string // a hash of the last event if that was a prompt, and otherwise ""
	Working         bool   // its turn has not ended
	Seen            time.Time
}

const selectChat = `SELECT id, dir, folder, project, workspace, turn, prompt, working, seen FROM chats WHERE id = ?`

func (c *Chat) fields() []any {
	return []any{&c.ID, &c.Dir, &c.Folder, &c.Project, &c.Workspace, &c.Turn, &c.Prompt, &c.Working, instant{&c.Seen}}
}

// Chat returns the chat with that id, or nil.
func (db *DB) Chat(id string) (*Chat, error) { return first(all(db, (*Chat).fields, selectChat, id)) }

// UpdateChat lets change rewrite a chat, which may be new, while no other process can.
func (db *DB) UpdateChat(id string, change func(*Chat)) (Chat, error) {
	c := Chat{ID: id}
	err := db.use("SELECT 1", func(*sql.Stmt) error {
		return transact(db.sql, func(tx *sql.Tx) error {
			if err := tx.QueryRow(selectChat, id).Scan(c.fields()...); err != nil && !errors.Is(err, sql.ErrNoRows) {
				return err
			}
			lastTurn := c.Turn
			change(&c)
			_, err := tx.Exec(`INSERT OR REPLACE INTO chats VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				c.ID, c.Dir, c.Folder, c.Project, c.Workspace, c.Turn, c.Prompt, c.Working, c.Seen.UnixNano())
			if err != nil || c.Turn == lastTurn {
				return err
			}
			_, err = tx.Exec(`INSERT OR REPLACE INTO chat_turns VALUES (?, ?)`, c.Turn, c.ID)
			return err
		})
	})
	return c, err
}

// ChatOfTurn returns the id of the chat that had a turn, or "".
func (db *DB) ChatOfTurn(turn string) (string, error) {
	chats, err := all(db, single[string], `SELECT chat FROM chat_turns WHERE turn = ?`, turn)
	if len(chats) == 0 {
		return "", err
	}
	return chats[0], err
}

// ChatTurn returns the turn of a chat that is at work, uses a workspace and has been seen since a time, or "".
// Failing that, it takes one of the workspace's folder that uses no other, and has been seen since lately.
func (db *DB) ChatTurn(workspace, folder string, since, lately time.Time) (string, error) {
	turns, err := all(db, single[string], `SELECT turn FROM chats WHERE working AND seen > ?3
		AND (workspace = ?1 OR folder = ?2 AND seen > ?4 AND workspace NOT IN (SELECT id FROM workspaces))
		ORDER BY workspace = ?1 DESC, seen DESC LIMIT 1`, workspace, folder, since.UnixNano(), lately.UnixNano())
	if len(turns) == 0 {
		return "", err
	}
	return turns[0], err
}

// ExpireChats forgets the chats that were last seen before cutoff, and the turns that nothing names any more.
func (db *DB) ExpireChats(cutoff time.Time) error {
	if err := db.exec(`DELETE FROM chats WHERE seen < ?`, cutoff.UnixNano()); err != nil {
		return err
	}
	return db.exec(`DELETE FROM chat_turns WHERE chat NOT IN (SELECT id FROM chats) OR turn NOT IN (SELECT turn FROM chats)
		AND NOT EXISTS (SELECT 1 FROM history WHERE history.turn = chat_turns.turn AND history.turn != '')
		AND NOT EXISTS (SELECT 1 FROM log WHERE log.turn = chat_turns.turn AND tool = 'prompt')`)
}
