package shell

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
)

// Write types chars. Without a terminal, Ctrl-C interrupts the group and Ctrl-D
// closes stdin. It does nothing after the exit, and gives up on a command that does not read.
func (p *Process) Write(ctx context.Context, chars string) error {
	limited, stop := context.WithTimeout(ctx, p.stall)
	defer stop()
	if p.job.console != nil {
		// To a console of Windows, only a carriage return is the Enter key.
		chars = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(chars)
	}
	for sent := 0; sent < len(chars) && !p.exited(); {
		part := chars[sent:]
		if i := strings.IndexAny(part, ctrlC+ctrlD); i >= 0 && !p.tty {
			part = part[:max(i, 1)]
		}
		n, err := p.send(limited, part)
		sent += n
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return ctx.Err()
		case limited.Err() != nil:
			return fault.New(fault.IO, "the command is not reading its input: it took %d of %d bytes", sent, len(chars)).
				Hint("Check its output, then send the rest or end it.")
		case waitIfBusy(err):
		case p.Wait(ctx, 4*linger): // it was exiting
		default:
			return fault.New(fault.InvalidArgument, "the command's input is closed").
				Hint(`It can still be polled, interrupted with \u0003 or killed. To type into a command, start it with a terminal.`)
		}
	}
	return nil
}

func (p *Process) send(ctx context.Context, part string) (int, error) {
	in := p.job.in
	switch {
	case part == ctrlC && !p.tty:
		p.job.Signal(syscall.SIGINT)
		return 1, nil
	case part == ctrlD && !p.tty:
		closeAll(in)
		return 1, nil
	case in == nil:
		return 0, os.ErrClosed
	}
	select {
	case p.writing <- struct{}{}:
		defer func() { <-p.writing }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(in.SetWriteDeadline(time.Now()), os.ErrNoDeadline) {
			closeAll(in) // the only way to end a write on Windows
		}
		close(interrupted)
	})
	n, err := in.WriteString(part)
	if !stop() {
		<-interrupted
		_ = in.SetWriteDeadline(time.Time{}) // if it is closed, the next write says so
	}
	return n, err
}

// Resize sets the terminal's size; 0 keeps a dimension. It does nothing without a terminal or after the exit.
func (p *Process) Resize(columns, rows int) error {
	if err := checkSize(columns, rows); err != nil || !p.tty {
		return err
	}
	p.mu.Lock()
	p.columns, p.rows = cmp.Or(columns, p.columns), cmp.Or(rows, p.rows)
	err := p.job.resize(p.columns, p.rows)
	if p.cleaner.screen != nil {
		// Rows of the old width may still be on their way.
		p.cleaner.screen.columns, p.masker.Width = p.columns, min(p.columns, p.masker.Width)
	}
	p.mu.Unlock()
	if err != nil && !p.Wait(context.Background(), time.Second) {
		return fault.New(fault.IO, "cannot resize the terminal: %w", err)
	}
	return nil
}

func checkSize(columns, rows int) error {
	if min(columns, rows) < 0 || max(columns, rows) > math.MaxUint16 {
		return fault.New(fault.InvalidArgument, "a terminal cannot have %d columns and %d rows", columns, rows).
			Hint("Use sizes from 1 to %d.", math.MaxUint16)
	}
	return nil
}
