//go:build !linux

package shell

import "log/slog"

// Supervise must be the first call in main and in TestMain. Only Linux has a
// supervisor, so here it returns at once.
func Supervise() {}

func newLauncher(*slog.Logger) launcher { return &direct{} }
