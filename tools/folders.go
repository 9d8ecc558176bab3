package tools

import (
	"reflect"
	"slices"
	"sync"
)

// keptFolders is how many folders keep their search indexes and the like in memory.
const keptFolders = 8

// folderCaches hold what can be rebuilt, for the folders last used.
type folderCaches struct {
	mu     sync.Mutex
	recent []folderCache // the last used first
}

type folderCache struct {
	top    string
	byType map[reflect.Type]any
}

// cached returns the one T of the workspace's folder, which create makes on first use and must make quickly.
func cached[T any](r *request, create func() *T) *T {
	c := &r.caches
	c.mu.Lock()
	defer c.mu.Unlock()
	folder := folderCache{top: r.ws.Top, byType: map[reflect.Type]any{}}
	if i := slices.IndexFunc(c.recent, func(f folderCache) bool { return f.top == folder.top }); i >= 0 {
		folder = c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
	}
	c.recent = slices.Insert(c.recent[:min(len(c.recent), keptFolders-1)], 0, folder)
	key := reflect.TypeFor[T]()
	if folder.byType[key] == nil {
		folder.byType[key] = create()
	}
	return folder.byType[key].(*T)
}
