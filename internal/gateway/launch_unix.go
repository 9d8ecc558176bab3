//go:build unix

package gateway

import (
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// detach gives a child a session of its own, out of reach of the terminal's signals.
func detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// launchGroup starts a child whose process group stands for all that it starts.
func launchGroup(command *exec.Cmd, exited <-chan struct{}) (stop func(), err error) {
	detach(command)
	if err := command.Start(); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() {
		if syscall.Kill(-command.Process.Pid, syscall.SIGTERM) != nil {
			return
		}
		select {
		case <-exited:
		case <-time.After(grace):
		}
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // the group may be empty by now
	}), nil
}
