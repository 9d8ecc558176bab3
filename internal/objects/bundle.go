package objects

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"time"
)

// Bundle returns copies of the loose objects among hashes that are not yet synced,
// each as its name, a four-byte length and its file. Whoever makes the bundle
// durable, in one write, need not sync them. It returns false if they exceed limit.
func (s *Store) Bundle(hashes []Hash, limit int) (bundle []byte, ok bool, err error) {
	for _, hash := range hashes {
		if s.synced[hash] || s.bundled[hash] {
			continue
		}
		if holder, err := s.packWith(hash); err != nil {
			return nil, false, err
		} else if holder != nil {
			continue
		}
		path := s.path(looseName(hash))
		if info, err := os.Lstat(path); err != nil || int64(len(bundle))+info.Size() > int64(limit) {
			return nil, false, err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, false, err
		}
		bundle = append(binary.BigEndian.AppendUint32(append(bundle, hash[:]...), uint32(len(data))), data...)
	}
	return bundle, true, nil
}

// bundleHeader is the size of an object's name and length in a bundle.
const bundleHeader = len(Hash{}) + 4

// Bundled notes that a bundle from Bundle has been stored.
func (s *Store) Bundled(bundle []byte) {
	for len(bundle) > 0 {
		s.bundled[Hash(bundle)] = true
		bundle = bundle[bundleHeader+int(binary.BigEndian.Uint32(bundle[bundleHeader-4:])):]
	}
}

// Mend rewrites the objects of a bundle that a power cut has damaged, with the ref
// of its commit, and returns all of their names. A bundle that was made before the
// store, which someone has since deleted, is of no use alone.
func (s *Store) Mend(commit Hash, bundle []byte, made time.Time) (hashes []Hash, err error) {
	if info, err := os.Stat(s.path("config")); err != nil || info.ModTime().After(made) {
		return nil, err
	}
	const header = bundleHeader
	for len(bundle) > 0 {
		if len(bundle) < header || int64(len(bundle)-header) < int64(binary.BigEndian.Uint32(bundle[header-4:])) {
			return nil, fmt.Errorf("the copy of snapshot %s is cut short", commit)
		}
		hash, end := Hash(bundle), header+int(binary.BigEndian.Uint32(bundle[header-4:]))
		if _, _, err := s.Read(hash); err != nil {
			if err := s.WriteFile(looseName(hash), bundle[header:end]); err != nil {
				return nil, err
			}
			delete(s.synced, hash)
		}
		hashes, bundle = append(hashes, hash), bundle[end:]
	}
	if ref, _ := os.ReadFile(s.path(refName(commit))); string(bytes.TrimSpace(ref)) != commit.String() {
		return hashes, s.Keep(commit)
	}
	return hashes, nil
}
