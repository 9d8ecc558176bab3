package shell

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentic/agentic/internal/sandbox"
)

// The kernel lets a confined process signal whatever shares its confinement,
// and that includes the thread that started it. So the supervisor leaves confined
// commands to a spawner, a process that nothing depends on. They become the
// supervisor's children all the same, and since they descend from one spawner, a
// command can end the server that an earlier one started.

const (
	spawnerName = "agentic-spawner"
	// maxThreads is how many profiles keep a thread.
	maxThreads = 16
	// spawnLimit is well within the server's patience with the supervisor.
	spawnLimit = answerLimit / 2
)

// spawner is the supervisor's side of that process, which starts on first use.
type spawner struct {
	socket  *os.File
	process *os.Process
}

// spawn starts a confined command, and replaces a spawner that was killed.
func (s *spawner) spawn(req request, files []uintptr) (int, error) {
	for attempt := 0; ; attempt++ {
		if s.socket == nil {
			if err := s.start(); err != nil {
				return 0, err
			}
		}
		e, err := s.ask(req, files)
		switch {
		case err == nil && e.kind == started:
			return e.pid, nil
		case err == nil:
			return 0, syscall.Errno(e.code)
		}
		s.stop()
		// These two mean that it never read the request.
		if attempt > 0 || !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET) {
			return 0, syscall.EIO
		}
	}
}

func (s *spawner) start() error {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "spawner"), os.NewFile(uintptr(fds[1]), "supervisor")
	defer theirs.Close()
	err = sandbox.Isolated(func() (err error) {
		s.process, err = os.StartProcess("/proc/self/exe", []string{spawnerName},
			&os.ProcAttr{Env: []string{"GOMAXPROCS=2"}, Files: []*os.File{theirs}})
		return err
	})
	if err != nil {
		closeAll(ours)
		return err
	}
	s.socket = ours
	return nil
}

func (s *spawner) ask(req request, files []uintptr) (event, error) {
	process := s.process
	_ = process.Signal(syscall.SIGCONT) // a command may have stopped it
	defer time.AfterFunc(spawnLimit, func() { _ = process.Kill() }).Stop()
	fds := make([]int, len(files))
	for i, fd := range files {
		fds[i] = int(fd)
	}
	data := req.encode()
	n, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.SendmsgN(int(s.socket.Fd()), data, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
	}
	if err == nil && n < len(data) {
		_, err = s.socket.Write(data[n:])
	}
	var answer [eventSize]byte
	if err == nil {
		_, err = io.ReadFull(s.socket, answer[:])
	}
	return decodeEvent(answer), err
}

// stop leaves the reaping to the supervisor's loop.
func (s *spawner) stop() {
	if s.socket != nil {
		closeAll(s.socket)
		_ = s.process.Kill() // it may be gone already
		_ = s.process.Release()
		s.socket, s.process = nil, nil
	}
}

// confinedThread starts the commands of one profile. Sharing it lets them
// inspect each other, as "lsof -i" and debuggers need to.
type confinedThread struct {
	profile uint64
	work    chan func()
}

// runSpawner answers requests until the supervisor is gone.
func runSpawner() {
	// Its other threads are not confined, so no command may trace it.
	if unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) != nil {
		return
	}
	var threads []confinedThread // the most recently used last
	for {
		req, files, err := receive()
		if err != nil {
			return
		}
		last := len(files) - 1
		var thread confinedThread
		if i := slices.IndexFunc(threads, func(t confinedThread) bool { return t.profile == req.profile }); i >= 0 {
			thread = threads[i]
			threads = slices.Delete(threads, i, i+1)
		} else if thread, err = newConfinedThread(req.profile, files[last]); err != nil {
			closeDescriptors(files)
			send(outcome(0, err))
			continue
		}
		if threads = append(threads, thread); len(threads) > maxThreads {
			close(threads[0].work)
			threads = slices.Delete(threads, 0, 1)
		}
		thread.work <- func() {
			pid, err := forkExec(req, files[:last], unix.CLONE_PARENT)
			send(outcome(pid, err))
			closeDescriptors(files)
		}
	}
}

func newConfinedThread(profile uint64, ruleset uintptr) (confinedThread, error) {
	thread, ready := confinedThread{profile, make(chan func())}, make(chan error)
	sandbox.OnThread(func() {
		err := sandbox.Restrict(ruleset)
		if ready <- err; err == nil {
			for work := range thread.work {
				work()
			}
		}
	})
	return thread, <-ready
}
