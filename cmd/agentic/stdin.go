package main

import (
	"context"
	"io"
	"os"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/textfile"
)

// textOnStdin reads a task from standard input, in any encoding that a shell's pipe may give it.
func textOnStdin(ctx context.Context) (string, error) {
	const most = 1 << 20
	raw, err := untilStopped(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, most+1)) })
	if err != nil {
		return "", err
	}
	if len(raw) > most {
		return "", fault.New(fault.TooLarge, "the task is over 1 MiB").Hint("Save it in the project, and name the file in the task.")
	}
	text, isText := textfile.Plain(raw)
	if !isText {
		return "", fault.New(fault.BinaryFile, "the task on standard input is not text")
	}
	return text, nil
}

// untilStopped lets Ctrl-C end the wait for standard input.
func untilStopped(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return nil, fault.New(fault.Cancelled, "the run was stopped")
	}
}
