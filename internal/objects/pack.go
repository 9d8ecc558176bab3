package objects

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// pack is a finished pack. Its file is open only while the store is locked.
type pack struct {
	base   string // the path without .pack or .idx
	index  *idxfile.MemoryIndex
	reader *packfile.Packfile
}

func (s *Store) currentPacks() ([]*pack, error) {
	s.scan.Lock()
	defer s.scan.Unlock()
	if s.scanned {
		return s.packs, nil
	}
	files, err := os.ReadDir(s.path("objects", "pack"))
	if err != nil {
		return nil, err
	}
	var packs []*pack
	for _, file := range files {
		base, isIndex := strings.CutSuffix(s.path("objects", "pack", file.Name()), ".idx")
		if !isIndex {
			continue
		}
		if known := slices.IndexFunc(s.packs, func(p *pack) bool { return p.base == base }); known >= 0 {
			packs = append(packs, s.packs[known])
			continue
		}
		p, err := loadPack(base)
		if err != nil {
			return nil, err
		}
		packs = append(packs, p)
	}
	s.packs, s.scanned = packs, true
	return packs, nil
}

func loadPack(base string) (*pack, error) {
	file, err := os.Open(base + ".idx")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(bufio.NewReader(file)).Decode(index); err != nil {
		return nil, &os.PathError{Op: "read", Path: file.Name(), Err: err}
	}
	return &pack{base: base, index: index}, nil
}

// packWith returns a pack that holds an object, or nil.
func (s *Store) packWith(hash Hash) (*pack, error) {
	packs, err := s.currentPacks()
	for _, p := range packs {
		if p.has(hash) {
			return p, nil
		}
	}
	return nil, err
}

func (p *pack) has(hash Hash) bool {
	found, _ := p.index.Contains(hash) // an index in memory cannot fail
	return found
}

func (p *pack) read(hash Hash) (Type, []byte, error) {
	if p.reader == nil {
		file, err := osfs.New(filepath.Dir(p.base)).Open(filepath.Base(p.base) + ".pack")
		if err != nil {
			return 0, nil, err
		}
		p.reader = packfile.NewPackfileWithCache(p.index, nil, file, cache.NewObjectLRU(cache.MiByte), 0)
	}
	object, err := p.reader.Get(hash)
	if err != nil {
		return 0, nil, err
	}
	content, err := object.Reader()
	if err != nil {
		return 0, nil, err
	}
	defer content.Close()
	data := make([]byte, object.Size())
	_, err = io.ReadFull(content, data)
	return object.Type(), data, err
}

func (p *pack) release() {
	if p.reader != nil {
		_ = p.reader.Close() // it was only read
		p.reader = nil
	}
}
