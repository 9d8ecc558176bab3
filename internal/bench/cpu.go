package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// hasCPUTime reports whether this system tells the CPU time of a running process precisely, as Linux does.
func hasCPUTime() bool {
	_, err := os.Stat("/proc/self/schedstat")
	return err == nil
}

// cpuTime is how many milliseconds the server's threads have run, in user and system mode.
// It leaves out the server's children, and threads that have ended.
func (c *client) cpuTime() float64 {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", c.command.Process.Pid))
	check(err)
	var total time.Duration
	for _, name := range threads {
		text, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		check(err)
		var ran time.Duration
		_, err = fmt.Sscan(string(text), &ran)
		check(err)
		total += ran
	}
	return float64(total) / float64(time.Millisecond)
}

// cpuTimed is the CPU time that the server spends on work. It first waits for the server to come to
// rest, so that what the server does after its last reply counts too. Give it many calls at once.
func (c *client) cpuTimed(work func()) float64 {
	start := c.cpuTimeAtRest()
	work()
	return c.cpuTimeAtRest() - start
}

// cpuTimeAtRest waits until the server has all but stopped running, or for ten seconds.
func (c *client) cpuTimeAtRest() float64 {
	const pause, resting = 20 * time.Millisecond, 0.1
	total := c.cpuTime()
	for range 10 * time.Second / pause {
		time.Sleep(pause)
		before := total
		total = c.cpuTime()
		if total-before < resting {
			break
		}
	}
	return total
}
