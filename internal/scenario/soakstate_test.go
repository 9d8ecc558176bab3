//go:build linux

package scenario

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// soakRoundLasts makes four rounds outlast the log, which is kept longest.
const soakRoundLasts = 24 * 24 * time.Hour

func (h *home) stateDir() string { return h.path("~/.local/share/agentic") }

func (h *home) openState() *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(h.stateDir(), "state.db")+"?_pragma=busy_timeout(30000)")
	must(h.t, err)
	return db
}

// measureState counts the rows of every table, and the entries and kilobytes of everything in the state directory.
func (h *home) measureState() map[string]int {
	db := h.openState()
	defer db.Close()
	var tables string
	must(h.t, db.QueryRow(`SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'`).Scan(&tables))
	sizes := map[string]int{}
	for table := range strings.FieldsSeq(tables) {
		var rows int
		must(h.t, db.QueryRow(`SELECT count(*) FROM `+table).Scan(&rows))
		sizes["rows of "+table] = rows
	}
	entries, err := os.ReadDir(h.stateDir())
	must(h.t, err)
	for _, entry := range entries {
		path := filepath.Join(h.stateDir(), entry.Name())
		sizes[entry.Name()+" kB"] = kilobytes(path)
		if inside, err := os.ReadDir(path); err == nil {
			sizes["entries of "+entry.Name()] = len(inside)
		}
	}
	caches, err := filepath.Glob(filepath.Join(h.stateDir(), "stores/*/[si][tn][ao]*/*"))
	must(h.t, err)
	sizes["stat and inodes files"] = len(caches)
	return sizes
}

// kilobytes passes over what upkeep removes meanwhile.
func kilobytes(dir string) int {
	size := int64(0)
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return int(size >> 10)
}

// ageState moves what is stored into the past. It also takes the tables that keep their newest rows a quarter of the way to their limit.
func (h *home) ageState() {
	db := h.openState()
	defer db.Close()
	_, err := db.Exec(fmt.Sprintf(`BEGIN IMMEDIATE;
		UPDATE workspaces SET opened = opened - %[1]d, used = used - %[1]d;
		UPDATE marks SET at = at - %[1]d;
		UPDATE history SET created = created - %[1]d, ended = ended - %[1]d WHERE ended > 0;
		UPDATE log SET at = at - %[1]d;
		UPDATE chats SET seen = seen - %[1]d;
		UPDATE messages SET created = created - %[1]d;
		UPDATE questions SET asked = asked - %[1]d;
		INSERT INTO cards SELECT coalesce(max(seq), 0) + 5000, randomblob(8), '' FROM cards;
		INSERT INTO openers SELECT coalesce(max(seq), 0) + 1250, hex(randomblob(8)), '' FROM openers;
		COMMIT`, soakRoundLasts))
	must(h.t, err)
	for _, pattern := range []string{"output/*", "stores/*/incoming", "stores/*/stat/*", "stores/*/inodes/*", "stores/*.lock"} {
		files, err := filepath.Glob(filepath.Join(h.stateDir(), pattern))
		must(h.t, err)
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				_ = os.Chtimes(file, time.Time{}, info.ModTime().Add(-soakRoundLasts)) // Upkeep may have removed it.
			}
		}
	}
}

// A soakConsole is a console with an open page, whose person denies every question.
type soakConsole struct {
	*runningConsole
	home *home
	key  string
}

func (h *home) soakConsole() *soakConsole {
	c := &soakConsole{runningConsole: h.startConsole("--no-open"), home: h}
	c.key = c.signIn(h.t, c.code)
	page, _, err := websocket.Dial(h.t.Context(), c.url+"live", nil) //nolint:bodyclose // Dial closes it.
	must(h.t, err)
	page.SetReadLimit(-1)
	must(h.t, page.Write(h.t.Context(), websocket.MessageText, []byte(c.key)))
	var overview struct{ Questions []struct{ ID string } }
	must(h.t, wsjson.Read(h.t.Context(), page, &overview))
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		for wsjson.Read(context.Background(), page, &overview) == nil && h.t.Context().Err() == nil {
			for _, question := range overview.Questions {
				// One that is shown again before its answer arrives is refused the second time.
				c.post(h.t, "answer", args{"id": question.ID}, "Authorization", "Bearer "+c.key)
			}
		}
	}()
	h.t.Cleanup(func() {
		_ = page.CloseNow() // The reader may have closed it.
		<-closed
	})
	return c
}

func (c *soakConsole) call(route string, body args) (answer map[string]any) {
	body["folder"] = c.home.path("busy")
	status, text := c.post(c.home.t, route, body, "Authorization", "Bearer "+c.key)
	if err := json.Unmarshal([]byte(text), &answer); status != http.StatusOK || err != nil {
		c.home.t.Errorf("the console answered %s with %d: %.500s", route, status, text)
	}
	return answer
}
