// Package state keeps Agentic's records in one SQLite file that several
// processes use at once. The file is created on first use.
package state

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
)

// DB is the state file. It is safe for concurrent use.
type DB struct {
	dir string

	mu         sync.Mutex
	sql        *sql.DB
	statements map[string]*sql.Stmt
}

// New returns the state kept in dir, without touching the disk.
func New(dir string) *DB { return &DB{dir: dir} }

// NewID returns a random id such as ws_k3x9q2mz7a.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:10]) }

// Exists reports whether anything was ever stored, so that a question need not create the file.
func (db *DB) Exists() bool {
	_, err := os.Stat(db.path())
	return !errors.Is(err, os.ErrNotExist)
}

// Close releases the file. A later use opens it again.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.sql == nil {
		return nil
	}
	err := db.sql.Close()
	db.sql, db.statements = nil, nil
	return err
}

func (db *DB) path() string { return filepath.Join(db.dir, "state.db") }

func (db *DB) open() error {
	if err := os.MkdirAll(db.dir, 0o700); err != nil {
		return err
	}
	// SQLite does not wait for a rival while it switches a new file to WAL mode.
	gate := flock.New(db.path() + ".lock")
	if err := gate.Lock(); err != nil {
		return err
	}
	defer gate.Close()
	if !db.Exists() {
		if err := os.WriteFile(db.path(), nil, 0o600); err != nil {
			return err
		}
	}
	// Without fullfsync, a sync on macOS leaves the data in the drive's cache. Other systems ignore it.
	handle, err := db.connect("_txlock=immediate&_pragma=synchronous(NORMAL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)")
	if err != nil {
		return err
	}
	handle.SetMaxOpenConns(1)
	if err := migrate(handle); err != nil {
		return errors.Join(err, handle.Close())
	}
	db.sql, db.statements = handle, map[string]*sql.Stmt{}
	return nil
}

// connect opens the file with the driver's options.
func (db *DB) connect(options string) (*sql.DB, error) {
	abs, err := filepath.Abs(db.path())
	if err != nil {
		return nil, err
	}
	name := paths.FileURL(abs)
	name.RawQuery = "_pragma=busy_timeout(30000)&" + options
	return sql.Open("sqlite", name.String())
}

// use runs fn on the prepared form of query, alone on the one connection.
func (db *DB) use(query string, fn func(*sql.Stmt) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.sql == nil {
		if err := db.open(); err != nil {
			// Even reading needs a little room, for SQLite's index of its log.
			db.Release()
			if db.open() != nil {
				return db.explain(err)
			}
		}
	}
	statement := db.statements[query]
	if statement == nil {
		var err error
		if statement, err = db.sql.Prepare(query); err != nil {
			return db.explain(err)
		}
		db.statements[query] = statement
	}
	return db.explain(fn(statement))
}

func (db *DB) exec(query string, args ...any) error {
	return db.use(query, func(s *sql.Stmt) error {
		_, err := s.Exec(args...)
		return err
	})
}

// execSynced is exec for a record that must survive a power cut.
func (db *DB) execSynced(query string, args ...any) error {
	return db.synced(func() error {
		_, err := db.sql.Exec(query, args...)
		return err
	})
}

// synced runs write alone on the one connection, and makes what it commits survive a power cut.
func (db *DB) synced(write func() error) error {
	return db.use("SELECT 1", func(*sql.Stmt) error {
		if _, err := db.sql.Exec("PRAGMA synchronous=FULL"); err != nil {
			return err
		}
		err := write()
		_, resetErr := db.sql.Exec("PRAGMA synchronous=NORMAL")
		return errors.Join(err, resetErr)
	})
}

// transact commits what change does, unless it fails.
func transact(handle *sql.DB, change func(*sql.Tx) error) error {
	tx, err := handle.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After Commit it has nothing to do.
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// all returns the rows of a query; fields names where each column goes.
func all[T any](db *DB, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var found []T
	err := db.use(query, func(s *sql.Stmt) error {
		rows, err := s.Query(args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var row T
			if err := rows.Scan(fields(&row)...); err != nil {
				return err
			}
			found = append(found, row)
		}
		return rows.Err()
	})
	return found, err
}

// first returns the first of rows, or nil.
func first[T any](rows []T, err error) (*T, error) {
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

func single[T any](value *T) []any { return []any{value} }

func (db *DB) explain(err error) error {
	if err == nil || fault.HintOf(err) != "" {
		return err
	}
	var failure *sqlite.Error
	if fault.CodeOf(err) == fault.DiskFull || errors.As(err, &failure) && failure.Code()&0xff == sqlite3.SQLITE_FULL {
		return fault.New(fault.DiskFull, "cannot record state in %s: %w", db.dir, err).
			Hint("Free some disk space, then try again.")
	}
	return fault.New(fault.IO, "cannot use the state in %s: %w", db.dir, err).
		Hint("Ask the user to check that folder, or to set AGENTIC_STATE_DIR to a writable one.")
}

// instant scans a column of Unix nanoseconds.
type instant struct{ to *time.Time }

func (i instant) Scan(value any) error {
	nanos, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	*i.to = time.Unix(0, nanos)
	return nil
}
