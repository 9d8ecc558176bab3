package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// besideGitMonitor compares a checkpoint with Git at its fastest: with its file system monitor and its cache of untracked files.
func (b *bench) besideGitMonitor(c *client, change func()) {
	const (
		name  = "`checkpoint_save`, beside Git's monitor"
		peer  = indexingByGit + " with `core.fsmonitor`"
		batch = 5 // checkpoints to one reading of the CPU time
	)
	if !b.only.MatchString(name) {
		return
	}
	if !hasCPUTime() || !strings.Contains(b.exec(b.monitoredGit, "version", "--build-options"), "fsmonitor--daemon") {
		fmt.Println("| Not run: Git's monitor needs Linux, and -git with a Git that has it |")
		return
	}
	monitor := b.startGitMonitor()
	defer func() {
		b.exec(b.monitoredGit, "fsmonitor--daemon", "stop")
		check(monitor.command.Wait())
	}()
	index := filepath.Join(b.scratch, "monitored-index")
	b.exec("cp", ".git/index", index)
	var gitCPU time.Duration
	git := func(arguments ...string) {
		command := b.command(append([]string{b.monitoredGit, "-c", "core.fsmonitor=true", "-c", "core.untrackedCache=true"}, arguments...)...)
		command.Env = append(command.Env, "GIT_INDEX_FILE="+index)
		check(command.Run())
		gitCPU += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	saveByGit := func() {
		git("add", "-A")
		git("write-tree")
	}
	save := func() { c.call("checkpoint_save", args{}, "Saved") }
	// Only a status fills the cache of untracked files.
	saveByGit()
	git("status")

	once := func(save func()) func(int) float64 {
		return func(int) float64 {
			change()
			return timed(save)
		}
	}
	repeatedly := func(save func()) func() {
		return func() {
			for range batch {
				change()
				save()
			}
		}
	}
	b.compare(row{name: name, peer: peer, target: 0.15, ours: once(save), theirs: once(saveByGit)})
	b.compare(row{
		name: name + ", in CPU time", peer: peer, target: 0.15,
		ours: func(int) float64 { return c.cpuTimed(repeatedly(save)) / batch },
		theirs: func(int) float64 {
			gitCPU = 0
			monitorCPU := monitor.cpuTimed(repeatedly(saveByGit))
			return (monitorCPU + float64(gitCPU)/float64(time.Millisecond)) / batch
		},
	})
}

// startGitMonitor returns once the monitor answers. The client is only for reading its CPU time.
func (b *bench) startGitMonitor() *client {
	daemon := b.command(b.monitoredGit, "fsmonitor--daemon", "run")
	daemon.Stderr = nil
	check(daemon.Start())
	const pause = 100 * time.Millisecond
	var err error
	for range time.Minute / pause {
		time.Sleep(pause)
		err = b.command(b.monitoredGit, "fsmonitor--daemon", "status").Run()
		if err == nil {
			break
		}
	}
	if err != nil {
		_ = daemon.Process.Kill() // it may have ended by itself
		check(fmt.Errorf("the monitor of Git did not start: %w", err))
	}
	return &client{command: daemon}
}
