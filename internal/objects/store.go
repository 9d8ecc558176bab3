// Package objects is a bare Git repository that holds snapshots.
//
// A process may be killed at any moment, so every file appears by rename, an
// object is written before whatever refers to it, a pack before its index, and
// removal goes in the opposite order. Packs are synced to disk when written,
// loose objects only by Sync or through a Bundle.
// All use happens between Lock and Unlock.
package objects

import (
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/inuse"
)

// Hash names an object.
type Hash = plumbing.Hash

// Type is the kind of an object.
type Type = plumbing.ObjectType

// The types that a store holds.
const (
	Blob   = plumbing.BlobObject
	Tree   = plumbing.TreeObject
	Commit = plumbing.CommitObject
)

// Sum returns the name that Git gives to an object.
func Sum(kind Type, data []byte) (hash Hash) {
	digest := sha1.New()
	digest.Write(looseHeader(kind, int64(len(data))))
	digest.Write(data)
	digest.Sum(hash[:0])
	return hash
}

// ParseHash reads a Hash from its hexadecimal form. Anything else gives the zero Hash.
func ParseHash(text string) Hash {
	if !plumbing.IsHash(text) {
		return Hash{}
	}
	return plumbing.NewHash(text)
}

func looseHeader(kind Type, size int64) []byte {
	return append(strconv.AppendInt(append(kind.Bytes(), ' '), size, 10), 0)
}

// Store is one repository.
type Store struct {
	dir  string
	turn chan struct{} // the lock among this process's goroutines
	file *flock.Flock  // the lock among processes

	scan    sync.Mutex
	scanned bool // packs is current; another process may change them between locks
	packs   []*pack
	synced  map[Hash]bool
	bundled map[Hash]bool
}

// At returns the store in dir. The first Lock creates it.
func At(dir string) *Store {
	return &Store{dir: dir, turn: make(chan struct{}, 1), file: flock.New(dir + ".lock"), synced: map[Hash]bool{}, bundled: map[Hash]bool{}}
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Lock waits until no other goroutine or process uses the store.
func (s *Store) Lock(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.lockFile(ctx); err != nil {
		return err
	}
	s.scanned = false
	if err := s.create(); err != nil {
		return errors.Join(err, s.Unlock())
	}
	return nil
}

// lockFile gives up the turn if it fails.
func (s *Store) lockFile(ctx context.Context) error {
	held, err := s.file.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(s.dir), 0o700); err == nil {
			held, err = s.file.TryLock()
		}
	}
	if err == nil && !held {
		// A blocking wait is fair but cannot be cancelled, so it may outlive this call.
		result := make(chan error, 1)
		go func() { result <- s.file.Lock() }()
		select {
		case err = <-result:
		case <-ctx.Done():
			go func() {
				_ = errors.Join(<-result, s.Unlock()) // nothing was written, and nobody is left to tell
			}()
			return ctx.Err()
		}
	}
	if err != nil {
		<-s.turn
	}
	return err
}

// Exclusively runs work while no other goroutine holds the lock, and then frees
// the pack indexes. It touches nothing on disk, and neither may work.
func (s *Store) Exclusively(work func()) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	work()
	s.packs = nil
}

// Unlock ends a Lock.
func (s *Store) Unlock() error {
	for _, p := range s.packs {
		p.release()
	}
	err := s.file.Unlock()
	<-s.turn
	return err
}

// LastWritten returns when a file was last added to the store, or Touch called. It needs no lock.
func (s *Store) LastWritten() (time.Time, error) {
	info, err := os.Stat(s.path(tempDir))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// Touch counts as a write.
func (s *Store) Touch() error { return os.Chtimes(s.path(tempDir), time.Time{}, time.Now()) }

// Remove deletes the store with its lock's file, so it is only for one that nobody is about to use.
func (s *Store) Remove() error {
	for _, p := range s.packs {
		p.release()
	}
	s.packs, s.scanned = nil, false
	clear(s.synced)
	clear(s.bundled)
	// The refs go before their objects, and HEAD before the folders that Lock would otherwise not make again.
	for _, part := range []string{"HEAD", "refs", "."} {
		if err := os.RemoveAll(s.path(part)); err != nil {
			return err
		}
	}
	_ = os.Remove(s.file.Path()) // Windows keeps a file that is open, and this one is empty.
	return nil
}

func (s *Store) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

const config = `[core]
	repositoryformatversion = 0
	bare = true
[gc]
	auto = 0
`

func (s *Store) create() error {
	if _, err := os.Lstat(s.path("HEAD")); err == nil {
		return nil
	}
	for _, dir := range []string{"objects/pack", "refs/heads", snapshotRefs, tempDir} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
	}
	if err := s.WriteFile("config", []byte(config)); err != nil {
		return err
	}
	if err := s.WriteFile("HEAD", []byte("ref: "+mainRef+"\n")); err != nil {
		return err
	}
	return syncAll(s.path("config"), s.path("HEAD"), s.path("refs"), s.path("objects"), s.dir, filepath.Dir(s.dir))
}

// tempDir holds files on their way in. Under the lock, any that it holds are leftovers.
const tempDir = "incoming"

// WriteFile atomically replaces a file in the store's folder.
func (s *Store) WriteFile(name string, data []byte) error {
	temp, err := os.CreateTemp(s.path(tempDir), "")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = rename(temp.Name(), s.path(name))
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

func rename(from, to string) error {
	err := inuse.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(to), 0o700); err == nil {
			err = inuse.Rename(from, to)
		}
	}
	return err
}

// Has reports whether the store holds an object. It is safe for concurrent use.
func (s *Store) Has(hash Hash) (bool, error) {
	if holder, err := s.packWith(hash); holder != nil || err != nil {
		return err == nil, err
	}
	// A power cut can leave an unsynced object empty; it is then written again.
	info, err := os.Lstat(s.path(looseName(hash)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Size() > 0, err
}

// Read returns an object's content, checked against its name.
func (s *Store) Read(hash Hash) (Type, []byte, error) {
	var kind Type
	var data []byte
	holder, err := s.packWith(hash)
	if holder != nil {
		kind, data, err = holder.read(hash)
	} else if err == nil {
		kind, data, err = s.readLoose(hash)
	}
	if errors.Is(err, fs.ErrNotExist) && !s.Chunks(hash).IsZero() {
		var whole bytes.Buffer
		err = s.CopyLarge(&whole, s.Chunks(hash))
		kind, data = Blob, whole.Bytes()
	}
	if err == nil && Sum(kind, data) != hash {
		err = errors.New("its content does not match its name")
	}
	var errno syscall.Errno
	switch {
	case err == nil:
		return kind, data, nil
	case errors.As(err, &errno) && !errors.Is(err, fs.ErrNotExist):
		return 0, nil, fault.New(fault.IO, "cannot read object %s in %s: %w", hash, s.dir, err).
			Hint("Try again; if it fails again, ask the user to check that folder.")
	}
	return 0, nil, fault.New(fault.IO, "object %s in %s is %w: %w", hash, s.dir, ErrDamaged, err).Hint("Try another checkpoint.")
}

// ErrDamaged is in Read's error if reading again will not help.
var ErrDamaged = errors.New("missing or damaged")

// Room returns how many bytes the store can take and still leave the disk usable.
func (s *Store) Room() int64 {
	const margin = 4 << 20
	free, err := freeBytes(s.dir)
	if err != nil {
		return math.MaxInt64 // a write finds out
	}
	return free - margin
}

// Join moves the store in the folder from to the folder to, and keeps what is there already.
func Join(from, to string) error {
	if !exists(to) {
		return inuse.Rename(from, to)
	}
	err := filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if target := to + name[len(from):]; err == nil && !entry.IsDir() && !exists(target) {
			err = rename(name, target)
		}
		return err
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}

// WithTemp calls work with a new file, which it then removes.
func (s *Store) WithTemp(work func(*os.File) error) error {
	file, err := os.CreateTemp(s.path(tempDir), "")
	if err != nil {
		return err
	}
	return errors.Join(work(file), file.Close(), os.Remove(file.Name()))
}
