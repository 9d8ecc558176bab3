//go:build unix

package shell

import (
	"os"
	"syscall"
)

// group is a process group.
type group struct{ id int }

func startGroup(p program, files []*os.File) (*os.Process, *group, error) {
	process, err := os.StartProcess(p.path, p.args, &os.ProcAttr{Dir: p.dir, Env: p.env, Files: files, Sys: p.attributes()})
	if err != nil {
		return nil, nil, err
	}
	return process, &group{id: process.Pid}, nil
}

// attributes gives the program a session, not just a group, so that it cannot prompt on the server's terminal.
func (p program) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Setctty: p.tty}
}

func signalGroup(sig syscall.Signal, id int) bool {
	alive := syscall.Kill(-id, sig) == nil
	if alive && sig == syscall.SIGTERM {
		_ = syscall.Kill(-id, syscall.SIGCONT) // a stopped process must run to clean up
	}
	return alive
}

// release has nothing to free: a group ends with its last member.
func (g *group) release() {}
