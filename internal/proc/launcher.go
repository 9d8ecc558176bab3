// Package proc starts programs and answers for all that they start in turn: it
// knows when those have ended, and none of them outlives its Launcher.
//
// On Linux a supervisor, which is this very binary run as a subreaper, is the parent
// of every program. Elsewhere a program is known by its process group or job object.
package proc

import (
	"os"
	"syscall"
	"time"

	"github.com/agentic/agentic/internal/sandbox"
)

const (
	// KilledCode is the exit code of a program whose real status was lost with it.
	KilledCode = 128 + int(syscall.SIGKILL)
	// shutdownGrace is the time between TERM and KILL once a Launcher is closing.
	shutdownGrace = 500 * time.Millisecond
)

// Launcher starts programs on behalf of owners. It is safe for concurrent use.
type Launcher interface {
	// Warm does ahead of time what the first Launch would have to do.
	Warm() error
	// Launch starts a program with the files as its first descriptors. The caller closes them.
	Launch(owner string, p Program, files []*os.File) (Child, error)
	// End stops the owner's programs and whatever they left running, and waits.
	End(owner string, grace time.Duration)
	// Close is End for every owner. The caller must launch nothing after it.
	Close() error
}

// Program is what to execute.
type Program struct {
	Path, Dir string   // both absolute
	Args      []string // from the program's own name on
	Env       Env
	TTY       bool             // descriptor 0 becomes the controlling terminal
	Sandbox   *sandbox.Profile // if set, the program runs confined by it or not at all
	// Console, on Windows, is the terminal, and takes the place of the descriptors.
	Console *Console
	// RawArgs, on Windows, follows the program's name without any quoting, in place of Args. It is for cmd.
	RawArgs string
}

// Child is a program that was started, as the leader of its own session.
type Child struct {
	// Exit yields the exit code once. It is 128 plus the signal if the program was killed.
	Exit <-chan int
	// Drained is closed once the program and all that it started have ended, or its owner
	// has. If the program left nothing running, that happens before Exit yields.
	Drained <-chan struct{}
	// Signal reaches the program's session. After the exit its id may be a stranger's.
	Signal Signaller
}

// Terminate sends the child's session TERM, and KILL after grace. It reports whether all of it ended.
func (c Child) Terminate(grace time.Duration) bool { return terminate(c.Signal, grace) }

// Signaller signals a set of processes and reports whether any was alive. Signal 0 only asks.
type Signaller func(syscall.Signal) bool

// terminate asks processes to end, and kills those that are left after grace.
// It gives up on any that cannot be killed, such as another user's.
func terminate(signal Signaller, grace time.Duration) bool {
	const patience = 2 * time.Second
	return !signal(syscall.SIGTERM) || repeat(signal, 0, grace) || repeat(signal, syscall.SIGKILL, patience)
}

// repeat sends sig until nobody is left to receive it or the time is up.
func repeat(signal Signaller, sig syscall.Signal, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; signal(sig); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
