package server

import (
	"context"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/agentic/agentic/internal/fault"

	"github.com/agentic/agentic/tools"
)

// ServeStdio serves one host, a JSON-RPC message per line, until in ends, out
// is closed or ctx is cancelled; none of these is an error. Calls still running
// are cancelled, after a short grace if in ended, and still get their reply. A
// read that is blocked on in is left behind, as standard input cannot be
// interrupted.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	var roots *hostRoots
	if s.catalogue.NeedsHostRoots() {
		roots = &hostRoots{log: s.log, tools: sync.OnceValue(func() []tools.Info { return s.catalogue.Tools(tools.Caller{}) })}
	}
	life, cancelCalls := context.WithCancel(ctx)
	defer cancelCalls()
	conn := newLineConn(out, &load{}, s.log)
	session, err := s.bind(life, peer{roots: roots, large: &conn.large}).Connect(ctx, conn, nil)
	if err != nil {
		return err
	}
	go func() {
		defer cancelCalls()
		conn.receive(newLineReader(in, s.maxLine))
		conn.awaitReplies(life)
	}()
	select {
	case <-life.Done():
	case <-conn.ended:
	}

	unwound := make(chan struct{})
	go func() {
		defer close(unwound)
		select {
		case <-conn.owed.cleared():
		case <-conn.ended:
		}
		conn.end(nil)
		_ = session.Wait() // It only repeats conn.cause.
	}()
	select {
	case <-unwound:
	case <-time.After(unwindWait):
		s.log.Warn("stopping although a cancelled call has not finished")
		conn.end(nil)
	}
	if conn.cause == nil || fault.IsErrno(conn.cause, syscall.EPIPE) || errors.Is(conn.cause, io.ErrClosedPipe) {
		return nil
	}
	return fault.New(fault.IO, "lost the connection to the host: %w", conn.cause).Hint("Start the server again.")
}

// awaitReplies gives the calls of a host whose input has ended their grace. That starts
// again while calls still leave the queue, and for a time while the host has a reply to take.
func (c *lineConn) awaitReplies(life context.Context) {
	before, _ := c.queue.backlog()
	for moved := time.Now(); ; {
		select {
		case <-c.owed.cleared():
			return
		case <-life.Done():
			return
		case <-time.After(graceWait):
		}
		dequeued, untaken := c.queue.backlog()
		if dequeued != before {
			before, moved = dequeued, time.Now()
		} else if !untaken || time.Since(moved) >= transferWait {
			return
		}
	}
}
