package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// grace is how long a server has to end by itself, and again after being asked to.
const grace = time.Second

// stdio is a server that runs as our child.
type stdio struct {
	link   *link
	input  *os.File
	turn   chan struct{} // to write
	exited chan struct{}
	// stop ends the child and all that it started.
	stop func()
}

func startStdio(l *link, e *entry, environ []string, output *tail) (transport, error) {
	output.hide(environ)
	path, environ, err := e.program(environ)
	if err != nil {
		return nil, err
	}
	var ours, theirs [3]*os.File
	defer closeAll(theirs[:])
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			closeAll(ours[:])
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	command := exec.Command(path, e.Args...)
	command.Dir, command.Env = e.Dir, append([]string{}, environ...)
	command.Stdin, command.Stdout, command.Stderr = theirs[0], theirs[1], theirs[2]
	s := &stdio{link: l, input: ours[0], turn: make(chan struct{}, 1), exited: make(chan struct{})}
	if s.stop, err = launch(command, s.exited); err != nil {
		closeAll(ours[:])
		return nil, err
	}
	var readers sync.WaitGroup
	readers.Go(func() { s.read(ours[1], output) })
	readers.Go(func() { output.follow(ours[2]) })
	go func() {
		err := command.Wait()
		close(s.exited)
		s.stop()
		// What it left behind may hold the pipes open.
		timer := time.AfterFunc(grace, func() { closeAll(ours[:]) })
		readers.Wait()
		timer.Stop()
		closeAll(ours[:])
		if err == nil {
			err = errors.New("exit status 0")
		}
		l.fail(fmt.Errorf("it ended with %w", err))
	}()
	return s, nil
}

// program returns what to run, and its whole environment.
func (e *entry) program(inherited []string) (path string, environ []string, err error) {
	environ = slices.Clone(inherited)
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		environ = append(environ, name+"="+e.Env[name])
	}
	if _, err := os.Stat(e.Dir); err != nil {
		return "", nil, fmt.Errorf("its folder %s does not exist", e.Dir)
	}
	path, err = findProgram(e.Command, e.Dir, environ)
	return path, environ, err
}

// Missing names the servers that lack their program or their folder. It starts nothing.
func (c *Config) Missing(environ []string) (findings []string) {
	for _, e := range c.entries {
		if e.Transport != viaStdio {
			continue
		}
		if _, _, err := e.program(environ); err != nil {
			findings = append(findings, c.File+": "+e.name+" cannot start: "+e.redact(err.Error()))
		}
	}
	return findings
}

// closeAll closes the ends of pipes, which have nothing to flush.
func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// findProgram searches the child's own PATH.
func findProgram(name, dir string, environ []string) (string, error) {
	candidates := []string{name}
	switch {
	case filepath.Base(name) == name:
		path, _ := lookup(environ, "PATH")
		candidates = slices.DeleteFunc(filepath.SplitList(path), func(folder string) bool { return !filepath.IsAbs(folder) })
		for i := range candidates {
			candidates[i] = filepath.Join(candidates[i], name)
		}
	case !filepath.IsAbs(name):
		candidates[0] = filepath.Join(dir, name)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	if strings.Contains(name, " ") {
		return "", fmt.Errorf(`there is no program %q; its arguments belong under "args"`, name)
	}
	return "", fmt.Errorf("there is no program %q to run", name)
}

func lookup(environ []string, name string) (value string, set bool) {
	for _, variable := range slices.Backward(environ) {
		if key, value, _ := strings.Cut(variable, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// read takes a line that is no message, such as a banner, for a part of the log.
func (s *stdio) read(from *os.File, output *tail) {
	in := bufio.NewScanner(from)
	in.Buffer(make([]byte, 64<<10), maxMessage)
	in.Split(splitLines())
	for in.Scan() {
		if !s.link.receive(in.Bytes()) {
			output.add(in.Bytes())
		}
	}
	if errors.Is(in.Err(), bufio.ErrTooLong) {
		s.link.fail(errTooLong())
	}
	// Its exit says more, if that comes.
	time.AfterFunc(3*grace, func() { s.link.fail(errors.New("it closed its output")) })
}

// splitLines is bufio.ScanLines without searching a long line again after each read.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// send writes on the caller's goroutine, since each hand-over adds to a warm call.
func (s *stdio) send(ctx context.Context, m *message) error {
	line, err := encode(m)
	if err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// Half a message cannot be taken back, so a write that outlasts its caller ends the link.
	written := make(chan struct{})
	defer close(written)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-written:
		case <-time.After(grace):
			s.link.fail(errors.New("it does not read its input"))
			closeAll([]*os.File{s.input})
		}
	})()
	_, _ = s.input.Write(append(line, '\n')) // its exit or its silence says more of a failure
	return nil
}

func (s *stdio) close() {
	closeAll([]*os.File{s.input})
	select {
	case <-s.exited:
	case <-time.After(grace):
		s.stop()
		<-s.exited
	}
}
