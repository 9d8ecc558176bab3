package gateway

import (
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// Supervise must be called at the start of main. Only Linux has keepers, so here it returns at once.
func Supervise() {}

func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func launch(command *exec.Cmd, exited <-chan struct{}) (stop func(), err error) {
	detach(command)
	return func() {
		select {
		case <-exited:
		default:
			if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run() != nil {
				_ = command.Process.Kill() // it may have ended by itself
			}
		}
	}, command.Start()
}
