//go:build unix && !linux

package gateway

import "os/exec"

// Supervise must be called at the start of main. Only Linux has keepers, so here it returns at once.
func Supervise() {}

func launch(command *exec.Cmd, exited <-chan struct{}) (stop func(), err error) {
	return launchGroup(command, exited)
}
