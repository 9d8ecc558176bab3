//go:build linux || darwin

package search

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/agentic/agentic/internal/tree"
)

// Without O_NONBLOCK, a file that has just become a FIFO would hang the search.
const openFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY

// open spares most files the dozen system calls of os.Root and os.File.
func (o opener) open(name string, size int64) (file, error) {
	fd, err := openBeneath(int(o.top.Fd()), name)
	switch {
	case err == nil:
		return descriptor{fd, size}, nil
	case errors.Is(err, unix.ELOOP):
		return nil, fs.ErrNotExist // a link has taken the file's place
	}
	return o.openSlowly(name)
}

type descriptor struct {
	fd   int
	size int64 // as the view has it
}

func (d descriptor) ReadAt(p []byte, offset int64) (total int, err error) {
	for total < len(p) {
		n, err := unix.Pread(d.fd, p[total:], offset+int64(total))
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return total, err
		}
		// A short read that ends where the file should needs no second one to confirm it.
		total += n
		if n == 0 || total < len(p) && offset+int64(total) == d.size {
			return total, io.EOF
		}
	}
	return total, nil
}

func (d descriptor) matches(s tree.Stat) bool {
	var now unix.Stat_t
	return unix.Fstat(d.fd, &now) == nil && now.Size == s.Size && now.Mtim.Nano() == s.Mtime
}

func (d descriptor) Close() error { return unix.Close(d.fd) }
