package shell

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// supervisorName, as the only argument, tells the binary to be the supervisor.
const supervisorName = "agentic-supervisor"

// canSupervise says that this binary calls Supervise. Executing one that does
// not would start a second server, or run the tests again.
var canSupervise bool

// Supervise must be the first call in main and in TestMain. It returns at once,
// unless this process was started as the supervisor of a Runner's commands.
func Supervise() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		canSupervise = true
		return
	}
	s := &supervisor{socket: os.Stdin, commands: map[int]bool{}, spawned: make(chan struct{}, 1)}
	s.run()
	syscall.Exit(0) // os.Exit would linger for a second in a race build
}

// supervisor is the parent of every command, and adopts their orphans. When the
// server's end of the socket closes, for whatever reason, it kills them all.
type supervisor struct {
	socket  *os.File
	spawned chan struct{}

	mu       sync.Mutex // orders a command's started event before its exited event
	commands map[int]bool
}

func (s *supervisor) run() {
	if unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil {
		return
	}
	// Handling these also undoes an inherited "ignore", under which Ctrl-C would not work.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGQUIT)
	go func() {
		<-signals
		_ = unix.Shutdown(unix.Stdin, unix.SHUT_RD) // ends the loop below
	}()
	go s.reap()
	for s.serve() == nil {
		select {
		case s.spawned <- struct{}{}:
		default:
		}
	}
	self := os.Getpid()
	terminate(func(sig syscall.Signal) bool {
		// Ask the kernel, because a scan can miss a process that keeps forking.
		if errors.Is(unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD) {
			return false
		}
		signalFamilies(sig, func(p procEntry) bool { return p.parent == self })
		return true
	}, shutdownGrace)
}

// serve answers one request.
func (s *supervisor) serve() error {
	req, files, err := s.receive()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := spawn(req, files)
	for _, fd := range files {
		_ = unix.Close(int(fd))
	}
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		s.send(event{kind: failed, code: int(errno)})
		return nil
	}
	s.commands[pid] = true
	s.send(event{kind: started, pid: pid})
	return nil
}

// spawn is the one place where a command comes to life, and so where to confine
// it: a Landlock ruleset can travel as one more descriptor of the request.
func spawn(req request, files []uintptr) (int, error) {
	setMark(req.mark)
	return syscall.ForkExec(req.path, req.args, &syscall.ProcAttr{Dir: req.dir, Env: req.env, Files: files, Sys: req.attributes()})
}

func (s *supervisor) receive() (request, []uintptr, error) {
	var length [lengthSize]byte
	control := make([]byte, unix.CmsgSpace(4*maxDescriptors))
	n, controlSize, err := 0, 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		n, controlSize, _, _, err = unix.Recvmsg(unix.Stdin, length[:], control, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return request{}, nil, err
	}
	if _, err := io.ReadFull(s.socket, length[n:]); err != nil {
		return request{}, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil || len(messages) != 1 {
		return request{}, nil, errMalformed
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return request{}, nil, err
	}
	files := make([]uintptr, len(fds))
	for i, fd := range fds {
		files[i] = uintptr(fd)
	}
	body := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(s.socket, body); err != nil {
		return request{}, nil, err
	}
	req, err := decodeRequest(body)
	return req, files, err
}

// send ignores a failure: it means that the server is gone, which receive notices.
func (s *supervisor) send(e event) {
	data := e.encode()
	_, _ = s.socket.Write(data[:])
}

// reap collects commands and orphans alike, and reports the commands.
func (s *supervisor) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-s.spawned
			continue
		}
		s.mu.Lock()
		if s.commands[pid] {
			delete(s.commands, pid)
			s.send(event{kind: exited, pid: pid, code: exitCode(status)})
		}
		s.mu.Unlock()
	}
}
