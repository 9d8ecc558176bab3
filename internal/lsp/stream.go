package lsp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"
)

const (
	maxQueued = 8192
	// A server floods if it sends more than this while it is told and asked nothing.
	floodBytes, floodMessages = 32 << 20, 100_000
)

var (
	errFlood   = errors.New("sent far too much, and was stopped")
	errDeaf    = errors.New("stopped reading its input")
	errGarbled = errors.New("wrote something that is not the protocol")
	errExited  = errors.New("exited")
	// errRetired is the cause of an end that is no fault of the server's.
	errRetired = errors.New("was stopped")
)

// stream carries a server's messages. Writing never blocks, and reading is bounded.
type stream struct {
	process *Process
	reader  *bufio.Reader
	queue   chan any
	end     context.CancelCauseFunc

	bytes, messages atomic.Int64 // received since the last call of forgive
}

func newStream(life context.Context, process *Process, end context.CancelCauseFunc) *stream {
	s := &stream{process: process, queue: make(chan any, maxQueued), end: end}
	s.reader = bufio.NewReaderSize(s, 64<<10)
	go s.writeQueued(life)
	return s
}

func (s *stream) writeQueued(life context.Context) {
	writer := bufio.NewWriter(s.process.Input)
	for {
		select {
		case message := <-s.queue:
			if errors.Join(jsonrpc2.VSCodeObjectCodec{}.WriteObject(writer, message), writer.Flush()) != nil {
				s.end(errExited)
			}
		case <-life.Done():
			return
		}
	}
}

// resetFloodCount starts the count towards a flood anew.
func (s *stream) resetFloodCount() {
	s.bytes.Store(0)
	s.messages.Store(0)
}

// WriteObject queues a message.
func (s *stream) WriteObject(message any) error {
	select {
	case s.queue <- message:
		return nil
	default:
		s.end(errDeaf)
		return errDeaf
	}
}

// Read is the server's output, up to a flood.
func (s *stream) Read(into []byte) (int, error) {
	n, err := s.process.Output.Read(into)
	if s.bytes.Add(int64(n)) > floodBytes || s.messages.Load() > floodMessages {
		s.end(errFlood)
		return 0, errFlood
	}
	if err != nil {
		s.end(errExited)
		return n, io.EOF
	}
	return n, nil
}

// ReadObject returns the next message. Any failure ends the session.
func (s *stream) ReadObject(message any) error {
	s.messages.Add(1)
	err := jsonrpc2.VSCodeObjectCodec{}.ReadObject(s.reader, message)
	if err != nil {
		s.end(errGarbled)
	}
	return err
}

// Close does nothing, since the session closes the pipes as it stops the program.
func (s *stream) Close() error { return nil }
