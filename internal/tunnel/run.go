package tunnel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/snip"
)

const (
	owner = "tunnel"
	// grace is the time between TERM and KILL.
	grace = 2 * time.Second
)

// A run is one process of the program. It is for one goroutine at a time.
type run struct {
	*Tunnel
	child  proc.Child
	output *os.File
	lines  chan string // closed when the output ends
	// origin is the address that the program has named, or the one that it was asked for.
	origin    string
	connected bool
	// problem is the last error that the program reported, and remark the last line that was not of its log.
	problem, remark string
}

func (t *Tunnel) start() (*run, error) {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	child, err := t.launcher.Launch(owner, t.program, []*os.File{input, theirs, theirs})
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	r := &run{Tunnel: t, child: child, output: output, lines: make(chan string), origin: t.provider.wanted}
	go r.readLines()
	return r, nil
}

// readLines keeps only the start of a very long line.
func (r *run) readLines() {
	defer close(r.lines)
	for line := range snip.LineStarts(r.output, 16<<10) {
		r.lines <- string(line)
	}
}

// next returns the address each time the program says that it has connected. After an error the program has ended.
func (r *run) next(ctx context.Context) (Address, error) {
	for lines := r.lines; ; {
		select {
		case <-ctx.Done():
			return Address{}, r.end(context.Cause(ctx))
		case code := <-r.child.Exit:
			return Address{}, r.end(fmt.Errorf("ended with exit status %d", code))
		case line, open := <-lines:
			if !open {
				lines = nil
				continue
			}
			said := r.note(line)
			if said.forgotten && r.connected {
				return Address{}, r.end(errors.New("lost its address"))
			}
			if said.connected && r.origin != "" {
				r.connected, r.problem, r.remark = true, "", ""
				return Address{Origin: r.origin, Caveat: r.provider.caveat(r.origin)}, nil
			}
		}
	}
}

// follow passes on each address until the program has ended, and returns why it did. That is never nil.
func (r *run) follow(ctx context.Context, arrive func(Address)) error {
	for {
		address, err := r.next(ctx)
		if err != nil {
			return err
		}
		arrive(address)
	}
}

// note logs a line, and remembers what it says.
func (r *run) note(line string) report {
	said := r.provider.read(line)
	r.log.Debug("tunnel", "output", r.shown(line))
	if said.origin != "" {
		r.origin = said.origin
	}
	if said.problem != "" {
		r.problem = r.shown(said.problem)
	}
	if said.remark != "" {
		r.remark = r.shown(said.remark)
	}
	return said
}

// end stops the program and all that it started, and adds its last words to cause.
func (r *run) end(cause error) error {
	r.launcher.End(owner, grace)
	// A process that could not be ended may hold the pipe open.
	timer := time.AfterFunc(grace, func() { _ = r.output.Close() })
	for line := range r.lines {
		r.note(line)
	}
	timer.Stop()
	_ = r.output.Close() // It was only read.
	lastWords := cmp.Or(r.problem, r.remark)
	if lastWords == "" {
		return fmt.Errorf("%s %w", r.provider.name, cause)
	}
	return fmt.Errorf("%s %w: %s", r.provider.name, cause, lastWords)
}

// hidden matches what the log must not hold: ngrok repeats a token that it rejects, and cloudflared the URL of a failed request.
var hidden = regexp.MustCompile(`(Your authtoken: |https?://[^\s?"]+\?)[^\s"\\]+`)

// shown makes the program's text fit for the log.
func (r *run) shown(text string) string {
	text = hidden.ReplaceAllString(redact.Keys(text, r.secrets...), "${1}***")
	return snip.Line(text, 500)
}
