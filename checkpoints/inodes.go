package checkpoints

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/state"
)

// The process that ends a host's command has no view from before it, by which to tell a file that was renamed or changed from
// one that was moved in. So the inodes of the stored files are noted for each open call, eight bytes for each.

const (
	inodesDir = "inodes"
	inodeSize = 8
	// inodesLife is how long the note stays for a call whose end is never told.
	inodesLife = 24 * time.Hour
)

func inodesName(open state.Checkpoint) string {
	return filepath.Join(inodesDir, shortName(open.Command))
}

// saveInodes notes those of the last snapshot.
func (t *txn) saveInodes(open state.Checkpoint) error {
	var data []byte
	var add func(*node)
	add = func(n *node) {
		for i, e := range n.files {
			if e.isBlob() {
				data = binary.BigEndian.AppendUint64(data, n.source.Files[i].Stat.Inode)
			}
		}
		for _, child := range n.dirs {
			add(child)
		}
	}
	add(t.shadow)
	add(t.keptShadow)
	return storeFailure(t.writeCache(inodesName(open), data))
}

// storedInodes returns a function that reads a call's note on first use. That gives nil if there is none.
func (t *txn) storedInodes(open state.Checkpoint) func() map[uint64]bool {
	return sync.OnceValue(func() map[uint64]bool {
		data, ok := t.readCache(inodesName(open))
		if !ok || len(data)%inodeSize != 0 {
			return nil
		}
		inodes := map[uint64]bool{}
		for inode := range slices.Chunk(data, inodeSize) {
			inodes[binary.BigEndian.Uint64(inode)] = true
		}
		return inodes
	})
}
