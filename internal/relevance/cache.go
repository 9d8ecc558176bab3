package relevance

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/private"
)

const (
	// A cache's file goes when it has not been used for keepCacheFor, or when later ones fill maxCacheBytes.
	keepCacheFor  = 14 * 24 * time.Hour
	maxCacheBytes = 256 << 20
	// abandonedAfter is when an unfinished file counts as left by a process that was killed.
	abandonedAfter = time.Hour
	cacheBuffer    = 256 << 10
	cacheSuffix    = ".cache"
)

// Cache keeps indexes for the next process, in a folder that may be deleted at any time. A nil Cache keeps nothing.
//
// A file is records, each after its length, and then a checksum of all that. The first record names the build that wrote it.
type Cache struct {
	Dir string
	Log *slog.Logger

	pending sync.WaitGroup
	writing sync.Mutex
}

// thisBuild tells this program from any other, which may split words or judge files in another way. It is nil if that is unknown.
var thisBuild = sync.OnceValue(func() []byte {
	// Unlike the program's path, this still leads to the running file after an upgrade.
	program, err := os.Stat("/proc/self/exe")
	if err != nil {
		name, _ := os.Executable() // the next line fails too
		program, err = os.Stat(name)
	}
	if err != nil {
		return nil
	}
	info, _ := debug.ReadBuildInfo()
	sum := sha256.Sum256(fmt.Append(nil, program.Size(), program.ModTime().UnixNano(), info))
	return sum[:]
})

// cacheName returns the name of the file that holds one kind of thing about a folder.
func cacheName(folder, kind string) string {
	sum := sha256.Sum256([]byte(folder))
	return hex.EncodeToString(sum[:16]) + "-" + kind + cacheSuffix
}

// load hands a file's records to visit, each good until the next. Nothing that it saw may be used unless load returns true.
func (c *Cache) load(name string, visit func(record []byte) bool) bool {
	if c == nil || thisBuild() == nil {
		return false
	}
	name = filepath.Join(c.Dir, name)
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > maxCacheBytes || !readRecords(file, info.Size(), visit) {
		return false
	}
	c.inBackground(func() error { return unlessGone(os.Chtimes(name, time.Time{}, time.Now())) })
	return true
}

func readRecords(file io.Reader, size int64, visit func(record []byte) bool) bool {
	left, sum := size-crc32.Size, crc32.NewIEEE()
	in := bufio.NewReaderSize(io.TeeReader(io.LimitReader(file, left), sum), cacheBuffer)
	var buffer []byte
	read := func(n int64) bool {
		if n > left {
			return false
		}
		buffer, left = slices.Grow(buffer[:0], int(n))[:n], left-n
		_, err := io.ReadFull(in, buffer)
		return err == nil
	}
	readRecord := func() bool { return read(4) && read(int64(binary.BigEndian.Uint32(buffer))) }
	if !readRecord() || !bytes.Equal(buffer, thisBuild()) {
		return false
	}
	for left > 0 {
		if !readRecord() || !visit(buffer) {
			return false
		}
	}
	stored := make([]byte, crc32.Size)
	_, err := io.ReadFull(file, stored)
	return err == nil && bytes.Equal(stored, sum.Sum(nil))
}

// save replaces a file, after it has returned.
func (c *Cache) save(name string, records iter.Seq[[]byte]) {
	if c == nil || thisBuild() == nil {
		return
	}
	c.inBackground(func() error {
		return private.Write(filepath.Join(c.Dir, name), func(file io.Writer) error { return writeRecords(file, records) })
	})
}

func writeRecords(file io.Writer, records iter.Seq[[]byte]) error {
	sum := crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), cacheBuffer)
	// Flush returns the error of any write.
	write := func(record []byte) {
		_, _ = out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), uint32(len(record))))
		_, _ = out.Write(record)
	}
	write(thisBuild())
	for record := range records {
		write(record)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := file.Write(sum.Sum(nil))
	return err
}

// inBackground makes a change to the folder, and tidies it, without holding up a reply.
func (c *Cache) inBackground(change func() error) {
	c.pending.Go(func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		c.report(errors.Join(change(), c.tidy()))
	})
}

// Close waits for what is being saved. It also tidies, so that an index expires though no other is ever made.
func (c *Cache) Close() {
	c.pending.Wait()
	c.report(c.tidy())
}

func (c *Cache) report(err error) {
	if err != nil {
		c.Log.Warn("cannot update the cache of indexes", "folder", c.Dir, "error", err)
	}
}

// tidy removes the files that are too old or too many, and those that a killed process left unfinished.
func (c *Cache) tidy() (err error) {
	entries, _ := os.ReadDir(c.Dir) // usually there is no such folder, and a save reports one that is unusable
	var files []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info() // it fails for what another process has just removed
		if err == nil && (strings.HasSuffix(entry.Name(), cacheSuffix) || private.IsUnfinished(entry.Name())) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		age := time.Since(file.ModTime()).Abs()
		keep := age < keepCacheFor && total+file.Size() <= maxCacheBytes
		if private.IsUnfinished(file.Name()) {
			keep = age < abandonedAfter
		}
		if keep {
			total += file.Size()
		} else {
			err = errors.Join(err, unlessGone(os.Remove(filepath.Join(c.Dir, file.Name()))))
		}
	}
	return err
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
