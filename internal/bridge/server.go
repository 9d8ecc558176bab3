package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

const (
	// maxAddress is the longest path of a socket that every system takes.
	maxAddress = 100
	// farewell is how long a closing server waits for a client to take its last answer.
	farewell = 2 * time.Second
)

// Handler answers a request, whose capability it must check. It may call progress until it returns.
type Handler func(ctx context.Context, request Request, progress func(message string)) Result

// Server listens on a socket in a folder of its own.
type Server struct {
	listener net.Listener
	dir      string
	handle   Handler
	life     context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
}

// Listen starts a server in a new owner-only folder under temp, or under the
// system's temporary folder if temp is unusable or too long for a socket.
func Listen(temp string, handle Handler) (*Server, error) {
	var failures error
	for _, parent := range []string{temp, os.TempDir(), "/tmp"} {
		if !filepath.IsAbs(parent) || len(parent)+len("/agentic-4294967295/socket") > maxAddress {
			continue
		}
		dir, err := os.MkdirTemp(parent, "agentic-")
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		s := &Server{dir: dir, handle: handle}
		if s.listener, err = net.Listen("unix", s.Address()); err != nil {
			failures = errors.Join(failures, err, os.RemoveAll(dir))
			continue
		}
		s.life, s.end = context.WithCancel(context.Background())
		s.running.Go(s.accept)
		if err := os.Chmod(s.Address(), 0o600); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		return s, nil
	}
	return nil, fault.New(fault.IO, "cannot make a socket in a temporary folder: %v", failures).
		Hint("Set TMPDIR to a short path that can be written.")
}

// Address is the path of the socket. Its folder is removed with the server.
func (s *Server) Address() string { return filepath.Join(s.dir, "socket") }

// Reachable reports whether the socket is still there, since temporary folders get cleaned.
func (s *Server) Reachable() bool {
	_, err := os.Lstat(s.Address())
	return err == nil
}

// Close cancels the requests, waits for their answers, and removes the socket.
func (s *Server) Close() error {
	s.end()
	err := s.listener.Close()
	s.running.Wait()
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if err == nil {
			s.running.Go(func() { s.serve(conn) })
			continue
		}
		// Short of closing, it has run out of descriptors, which passes.
		select {
		case <-s.life.Done():
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// serve answers a connection's requests in turn, and reads on meanwhile to notice it closing.
func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(s.life, func() {
		_ = errors.Join(conn.SetReadDeadline(time.Now()), conn.SetWriteDeadline(time.Now().Add(farewell)))
	})()
	requests := make(chan []byte)
	in := lines(conn, maxRequest)
	go func() {
		defer close(requests)
		defer cancel()
		for in.Scan() {
			if line := bytes.TrimSpace(in.Bytes()); len(line) > 0 {
				requests <- bytes.Clone(line)
			}
		}
	}()
	for line := range requests {
		s.answer(ctx, conn, line)
	}
	if errors.Is(in.Err(), bufio.ErrTooLong) {
		_ = writeLine(conn, Failure(errTooLarge())) // nobody else is left to tell
	}
}

func errTooLarge() error {
	return fault.New(fault.TooLarge, "the request is over %d MiB", maxRequest>>20).Hint("Send less at once.")
}

// answer ignores failed writes: the client is gone, which the reader notices.
func (s *Server) answer(ctx context.Context, conn io.Writer, line []byte) {
	var request Request
	if err := json.Unmarshal(line, &request); err != nil {
		_ = writeLine(conn, Failure(fault.New(fault.InvalidArgument, "a request is one line of JSON with capability, tool and arguments")))
		return
	}
	var mu sync.Mutex
	answered := false
	result := s.handle(ctx, request, func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if !answered {
			_ = writeLine(conn, map[string]string{"progress": message})
		}
	})
	mu.Lock()
	defer mu.Unlock()
	answered = true
	if err := writeLine(conn, result); err != nil {
		_ = writeLine(conn, Failure(fault.New(fault.Internal, "cannot send the result: %w", err)))
	}
}
