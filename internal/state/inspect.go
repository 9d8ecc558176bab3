package state

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentic/agentic/internal/fault"
)

// Inspect checks that the file is sound and of a known format. It neither creates nor upgrades it.
func (db *DB) Inspect(ctx context.Context) error {
	if !db.Exists() {
		return nil
	}
	file, err := os.OpenFile(db.path(), os.O_RDWR, 0)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return fault.New(fault.CodeOf(err), "cannot use the state: %w", err).
			Hint("Make it a file that you may read and write, or set AGENTIC_STATE_DIR to another folder.")
	}
	version, err := db.soundVersion(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fault.New(fault.IO, "%s is damaged: %w", db.path(), err).
			Hint("Stop every agentic, then rename %s. A new one starts without the old workspaces, checkpoints and tokens; your projects' files are not affected.", db.dir)
	case version > len(migrations):
		return fault.New(fault.Unsupported, "the state has format %d, and this agentic reads up to %d", version, len(migrations)).
			Hint("A newer agentic wrote it. Upgrade, or set AGENTIC_STATE_DIR to another folder.")
	}
	return nil
}

func (db *DB) soundVersion(ctx context.Context) (version int, err error) {
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(db.path()), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(30000)"}
	// With no log, no process has the file open, and a reader that locks would leave a log behind.
	if _, err := os.Stat(db.path() + "-wal"); err != nil {
		name.RawQuery += "&immutable=1"
	}
	handle, err := sql.Open("sqlite", name.String())
	if err != nil {
		return 0, err
	}
	defer handle.Close()
	var verdict string
	if err := handle.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return 0, err
	}
	if verdict != "ok" {
		return 0, errors.New(strings.Join(strings.Fields(verdict), " "))
	}
	err = handle.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version)
	return version, err
}
