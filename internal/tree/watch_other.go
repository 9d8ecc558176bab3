//go:build !linux

package tree

// watcher is always nil here. Only inotify promises that an event is queued
// before the call that caused it returns, so other systems walk.
type watcher struct{}

func newWatcher() *watcher         { return nil }
func (*watcher) add(*node, folder) {}
func (*watcher) remove(*node)      {}
func (*watcher) drain() bool       { return false }
func (*watcher) settle() bool      { return true }
func (*watcher) close() error      { return nil }
