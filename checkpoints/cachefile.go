package checkpoints

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"
)

// readCache returns the content of one of the store's files that may be deleted, if it is whole.
func (t *txn) readCache(name string) (data []byte, ok bool) {
	data, _ = os.ReadFile(filepath.Join(t.store.Dir(), name)) // what was not read whole fails its checksum
	return checked(data)
}

func checked(file []byte) (data []byte, ok bool) {
	end := len(file) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(file[:end]) != binary.BigEndian.Uint32(file[end:]) {
		return nil, false
	}
	return file[:end], true
}

func (t *txn) writeCache(name string, data []byte) error {
	// A rename over an old file would make ext4 flush the new one, and the checksum makes that needless.
	if err := t.removeCache(name); err != nil {
		return err
	}
	return t.store.WriteFile(name, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func (t *txn) removeCache(name string) error {
	if err := os.Remove(filepath.Join(t.store.Dir(), name)); !isGone(err) {
		return err
	}
	return nil
}

// expireCaches removes the files in one of the store's folders that have not been written for a time.
func (p *project) expireCaches(folder string, life time.Duration) error {
	dir := filepath.Join(p.store.Dir(), folder)
	files, err := os.ReadDir(dir)
	if isGone(err) {
		return nil
	}
	for _, file := range files {
		if info, statErr := file.Info(); statErr == nil && time.Since(info.ModTime()) > life {
			err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
		}
	}
	return err
}
