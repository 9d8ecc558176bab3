//go:build unix

package gitcli

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away, so that nothing git starts can prompt on it,
// and cancels with a signal on which git removes its lock files.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
