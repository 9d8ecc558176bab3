package app

import (
	"slices"
	"sync"

	"github.com/agentic/agentic/internal/relevance"
	"github.com/agentic/agentic/internal/search"
)

// indexedFolders is how many folders keep their indexes in memory.
const indexedFolders = 8

// Indexes speed up the searches in one folder. They can always be rebuilt.
type Indexes struct {
	Search    search.Index
	Relevance relevance.Index

	folder string
}

type indexCache struct {
	mu     sync.Mutex
	recent []*Indexes // the last used first
	stored relevance.Cache
}

// Indexes returns those of a folder, which are empty at first.
func (a *App) Indexes(folder string) *Indexes {
	found, dropped := a.indexes.use(folder)
	if dropped != nil {
		dropped.Search.Close() // endSigning no longer finds it
	}
	return found
}

// DropIndexes frees those of a folder that is about to be removed. Windows would not remove it while they read there.
func (a *App) DropIndexes(folder string) {
	c := &a.indexes
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := c.take(folder); found != nil {
		found.Search.Close()
	}
}

// take removes a folder's indexes from the list and returns them, or nil. It needs c.mu.
func (c *indexCache) take(folder string) *Indexes {
	i := slices.IndexFunc(c.recent, func(one *Indexes) bool { return one.folder == folder })
	if i < 0 {
		return nil
	}
	found := c.recent[i]
	c.recent = slices.Delete(c.recent, i, i+1)
	return found
}

// use puts a folder's indexes first. It also returns those that had to make room, or nil.
func (c *indexCache) use(folder string) (found, dropped *Indexes) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found = c.take(folder)
	if found == nil {
		found = &Indexes{folder: folder, Relevance: relevance.Index{Cache: &c.stored}}
	}
	if len(c.recent) == indexedFolders {
		dropped, c.recent = c.recent[indexedFolders-1], c.recent[:indexedFolders-1]
	}
	c.recent = slices.Insert(c.recent, 0, found)
	return found, dropped
}

// endSigning ends what searches have left to the background.
func (c *indexCache) endSigning() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range c.recent {
		one.Search.Close()
	}
}
