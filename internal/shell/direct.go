package shell

import (
	"os"
	"sync"
	"syscall"
	"time"
)

// direct starts programs as the server's own children, where there is no
// supervisor. It knows them only by their group.
type direct struct {
	mu     sync.Mutex
	owners map[*group]string
}

func (d *direct) warm() error { return nil }

func (d *direct) launch(owner string, p program, files []*os.File) (child, error) {
	var process *os.Process
	var g *group
	err := p.sandbox.Spawn(p.path, p.args, func(path string, args []string) (err error) {
		p.path, p.args = path, args
		process, g, err = startGroup(p, files)
		return err
	})
	if err != nil {
		return child{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.owners == nil {
		d.owners = map[*group]string{}
	}
	d.owners[g] = owner
	exit := make(chan int, 1)
	go func() {
		code := killedCode
		if state, err := process.Wait(); err == nil {
			code = exitCode(state.Sys().(syscall.WaitStatus))
		}
		exit <- code
		d.forgetWhenEmpty(g)
	}()
	signal := func(sig syscall.Signal) bool {
		return d.signal(sig, func(other *group, _ string) bool { return other == g })
	}
	return child{exit: exit, signal: signal}, nil
}

// forgetWhenEmpty watches a group whose leader is gone: once it is empty, its id may become a stranger's.
func (d *direct) forgetWhenEmpty(g *group) {
	for g.signal(0) {
		time.Sleep(time.Second)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.owners, g)
	g.release()
}

func (d *direct) signal(sig syscall.Signal, match func(g *group, owner string) bool) (alive bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for g, owner := range d.owners {
		if match(g, owner) && g.signal(sig) {
			alive = true
		}
	}
	return alive
}

func (d *direct) end(owner string, grace time.Duration) {
	terminate(func(sig syscall.Signal) bool {
		return d.signal(sig, func(_ *group, other string) bool { return other == owner })
	}, grace)
}

func (d *direct) close() error {
	terminate(func(sig syscall.Signal) bool {
		return d.signal(sig, func(*group, string) bool { return true })
	}, shutdownGrace)
	return nil
}
