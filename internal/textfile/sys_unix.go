//go:build unix

package textfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentic/agentic/internal/fault"
)

const (
	noBlock = syscall.O_NONBLOCK | syscall.O_NOCTTY

	// lockPatience bounds the wait, since any program can lock a folder and keep it.
	lockPatience = 10 * time.Second
)

func lockFolder(dir *os.Root, name string) (unlock func(), err error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	fd, start := int(f.Fd()), time.Now()
	for pause := 20 * time.Microsecond; time.Since(start) < lockPatience; pause = min(2*pause, 2*time.Millisecond) {
		// Any other error means a file system without locks, where the check must do alone.
		if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, unix.EINTR) {
			return func() {
				// Closing is not enough while a forked child shares the descriptor.
				_ = unix.Flock(fd, unix.LOCK_UN)
				_ = f.Close()
			}, nil
		}
		time.Sleep(pause)
	}
	_ = f.Close()
	return nil, fault.New(fault.Conflict, "another program keeps the folder of %s locked", name).
		Hint("Wait for it to finish, or stop it, then try again.")
}

func hardLinked(t target) bool { return t.old.Sys().(*syscall.Stat_t).Nlink > 1 }

// copyOwner fails with fs.ErrPermission if f cannot be given the old file's owner and group.
func copyOwner(f *os.File, t target) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	want, have := t.old.Sys().(*syscall.Stat_t), info.Sys().(*syscall.Stat_t)
	if want.Uid == have.Uid && want.Gid == have.Gid {
		return nil
	}
	err = f.Chown(int(want.Uid), int(want.Gid))
	// EINVAL is an owner that this user namespace cannot name.
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return fs.ErrPermission
	}
	return err
}

// copyAttributes copies the extended attributes, ACLs among them, that this user may set.
func copyAttributes(f *os.File, t target) {
	old, err := t.dir.OpenFile(t.base, os.O_RDONLY|noBlock, 0)
	if err != nil {
		return
	}
	defer old.Close()
	from, to := int(old.Fd()), int(f.Fd())
	// A new file inherits the folder's default ACL, which the old one may not have had.
	_ = unix.Fremovexattr(to, "system.posix_acl_access")
	names, _ := sized(func(buf []byte) (int, error) { return unix.Flistxattr(from, buf) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		// Capabilities vouch for the old content: a write in place drops them too.
		if name == "" || name == "security.capability" {
			continue
		}
		if value, ok := sized(func(buf []byte) (int, error) { return unix.Fgetxattr(from, name, buf) }); ok {
			_ = unix.Fsetxattr(to, name, value, 0)
		}
	}
}

// sized calls get for the size of its answer, then for the answer.
func sized(get func([]byte) (int, error)) ([]byte, bool) {
	n, err := get(nil)
	if err != nil || n == 0 {
		return nil, err == nil
	}
	buf := make([]byte, n)
	if n, err = get(buf); err != nil {
		return nil, false
	}
	return buf[:n], true
}
