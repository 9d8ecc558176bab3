package objects

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"
)

// fitsOneBlock is the size up to which a loose object takes one block of a disk, compressed or not.
const fitsOneBlock = 4000

// Writers of zlib's format are large, so they are reused. A copier does not compress.
var compressors, copiers = writersOf(zlib.BestSpeed), writersOf(zlib.NoCompression)

func writersOf(level int) *sync.Pool {
	return &sync.Pool{New: func() any {
		w, _ := zlib.NewWriterLevel(nil, level) // the level is valid
		return w
	}}
}

// deflate appends the parts to prefix, through one of the writers.
func deflate(writers *sync.Pool, prefix []byte, parts ...[]byte) ([]byte, error) {
	out := bytes.NewBuffer(prefix)
	w := writers.Get().(*zlib.Writer)
	defer writers.Put(w)
	w.Reset(out)
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	w.Reset(nil)
	return out.Bytes(), err
}

func looseName(hash Hash) string {
	hex := hash.String()
	return filepath.Join("objects", hex[:2], hex[2:])
}

func (s *Store) writeLoose(hash Hash, kind Type, data []byte) error {
	writers := compressors
	if len(data) <= fitsOneBlock {
		writers = copiers
	}
	packed, err := deflate(writers, nil, looseHeader(kind, int64(len(data))), data)
	if err != nil {
		return err
	}
	return s.WriteFile(looseName(hash), packed)
}

// decompressors cost more to make than a small object does to read, so they are reused too.
var decompressors sync.Pool

func decompressorOf(compressed io.Reader) (io.Reader, error) {
	if idle, ok := decompressors.Get().(io.Reader); ok {
		return idle, idle.(zlib.Resetter).Reset(compressed, nil)
	}
	return zlib.NewReader(compressed)
}

func (s *Store) readLoose(hash Hash) (Type, []byte, error) {
	file, err := os.Open(s.path(looseName(hash)))
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	inflated, err := decompressorOf(file)
	if err != nil {
		return 0, nil, err
	}
	defer decompressors.Put(inflated)
	content := bufio.NewReaderSize(inflated, 64)
	header, err := content.ReadSlice(0)
	if err != nil {
		return 0, nil, err
	}
	name, digits, _ := strings.Cut(string(header[:len(header)-1]), " ")
	kind, kindErr := plumbing.ParseObjectType(name)
	size, sizeErr := strconv.ParseUint(digits, 10, 31)
	if kindErr != nil || sizeErr != nil {
		return 0, nil, fmt.Errorf("bad header %q", header)
	}
	// A damaged header must not decide how much memory is taken: deflate shrinks 1032 times at most.
	if info, err := file.Stat(); err != nil || int64(size) > 1032*info.Size() {
		return 0, nil, errors.Join(fmt.Errorf("bad size %d", size), err)
	}
	data := make([]byte, size)
	_, err = io.ReadFull(content, data)
	return kind, data, err
}

// looseObjects lists every loose object.
func (s *Store) looseObjects() ([]Hash, error) {
	dirs, err := os.ReadDir(s.path("objects"))
	if err != nil {
		return nil, err
	}
	var found []Hash
	for _, dir := range dirs {
		if len(dir.Name()) != 2 {
			continue
		}
		files, err := os.ReadDir(s.path("objects", dir.Name()))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if name := dir.Name() + file.Name(); plumbing.IsHash(name) {
				found = append(found, ParseHash(name))
			}
		}
	}
	return found, nil
}

// Sync makes objects survive a power cut, and with them the ref of a commit.
func (s *Store) Sync(commit Hash, hashes []Hash) error {
	paths := map[string]bool{s.path(snapshotRefs): true}
	if ref := s.path(refName(commit)); exists(ref) {
		paths[ref] = true
	}
	var loose []Hash
	for _, hash := range append(hashes, commit) {
		holder, err := s.packWith(hash)
		if err != nil {
			return err
		}
		if holder == nil && !s.synced[hash] {
			path := s.path(looseName(hash))
			paths[path], paths[filepath.Dir(path)], paths[s.path("objects")] = true, true, true
			loose = append(loose, hash)
		}
	}
	list := make([]string, 0, len(paths))
	for path := range paths {
		list = append(list, path)
	}
	if err := syncAll(list...); err != nil {
		return err
	}
	for _, hash := range loose {
		s.synced[hash] = true
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
