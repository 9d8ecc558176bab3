package objects

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"github.com/agentic/agentic/internal/inuse"
)

// Batch adds objects to a store. Add is safe for concurrent use.
type Batch struct {
	store  *Store
	packed bool

	mu     sync.Mutex
	added  map[Hash]bool
	file   *os.File // the pack so far, once it has an object
	out    *bufio.Writer
	offset uint64
	index  idxfile.Writer
}

const (
	// packFrom is the number of objects from which one pack beats loose files.
	packFrom = 100
	// packHeader is the size of a pack's signature, version and count.
	packHeader = 12
)

// NewBatch starts to add about count objects. End it with Finish or Abort.
func (s *Store) NewBatch(count int) *Batch {
	return &Batch{store: s, packed: count >= packFrom, added: map[Hash]bool{}}
}

// Add stores an object unless the store has it. It can be read after Finish.
func (b *Batch) Add(kind Type, data []byte) (Hash, error) {
	hash := Sum(kind, data)
	if has, err := b.store.Has(hash); has || err != nil {
		return hash, err
	}
	return hash, b.put(hash, kind, data)
}

// addPacked is Add for an object that must be in a pack, even if the store has it loose.
func (b *Batch) addPacked(kind Type, data []byte) (Hash, error) {
	hash := Sum(kind, data)
	if holder, err := b.store.packWith(hash); holder != nil || err != nil {
		return hash, err
	}
	return hash, b.put(hash, kind, data)
}

func (b *Batch) put(hash Hash, kind Type, data []byte) error {
	b.mu.Lock()
	again := b.added[hash]
	b.added[hash] = true
	b.mu.Unlock()
	if again {
		return nil
	}
	if !b.packed {
		b.mu.Lock()
		delete(b.store.synced, hash)
		delete(b.store.bundled, hash)
		b.mu.Unlock()
		return b.store.writeLoose(hash, kind, data)
	}
	entry, err := deflate(compressors, entryHeader(kind, len(data)), data)
	if err != nil {
		return err
	}
	checksum := crc32.ChecksumIEEE(entry)

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		if b.file, err = os.CreateTemp(b.store.path(tempDir), ""); err != nil {
			return err
		}
		b.out, b.offset = bufio.NewWriterSize(io.NewOffsetWriter(b.file, packHeader), 1<<18), packHeader
	}
	b.index.Add(hash, b.offset, checksum)
	b.offset += uint64(len(entry))
	_, err = b.out.Write(entry)
	return err
}

// entryHeader holds the type and the size: four bits of it, then seven to a byte.
func entryHeader(kind Type, size int) []byte {
	header := append(make([]byte, 0, 64+size/3), byte(kind)<<4|byte(size&0x0f))
	size >>= 4
	if size > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, uint64(size))
	}
	return header
}

// Finish makes the batch's objects part of the store.
func (b *Batch) Finish() error {
	if b.file == nil {
		return nil
	}
	checksum, err := b.seal()
	if err != nil {
		return errors.Join(err, b.Abort())
	}
	temp, base := b.file.Name(), b.store.path("objects", "pack", "pack-"+checksum.String())
	err = b.file.Close()
	b.file = nil
	if err == nil {
		err = inuse.Rename(temp, base+".pack")
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	index, err := b.writeIndex(checksum, temp, base+".idx")
	if err != nil {
		return err
	}
	b.store.packs = append(b.store.packs, &pack{base: base, index: index})
	return syncAll(b.store.path("objects", "pack"))
}

// seal gives the pack its header, which needs the count, and its checksum.
func (b *Batch) seal() (checksum Hash, err error) {
	if err := b.out.Flush(); err != nil {
		return checksum, err
	}
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(b.added)))
	if _, err := b.file.WriteAt(header, 0); err != nil {
		return checksum, err
	}
	digest := sha1.New()
	if _, err := io.Copy(digest, io.NewSectionReader(b.file, 0, int64(b.offset))); err != nil {
		return checksum, err
	}
	digest.Sum(checksum[:0])
	if _, err := b.file.WriteAt(checksum[:], int64(b.offset)); err != nil {
		return checksum, err
	}
	// The sync of the index, before anything can find the pack, empties the drive's cache.
	return checksum, sendToDrive(b.file)
}

func (b *Batch) writeIndex(checksum Hash, temp, path string) (*idxfile.MemoryIndex, error) {
	if err := b.index.OnFooter(checksum); err != nil {
		return nil, err
	}
	index, err := b.index.Index()
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if _, err := idxfile.NewEncoder(&encoded).Encode(index); err != nil {
		return nil, err
	}
	if err := os.WriteFile(temp, encoded.Bytes(), 0o600); err != nil {
		return nil, err
	}
	if err := syncAll(temp); err != nil {
		return nil, err
	}
	return index, inuse.Rename(temp, path)
}

// Abort drops a pack that was not finished. Loose objects stay until Collect.
func (b *Batch) Abort() error {
	if b.file == nil {
		return nil
	}
	file := b.file
	b.file = nil
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
