package scenario

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 10, "how often TestKills kills, over all kinds of work")

const crashFiles = 60

func crashFile(i int) string { return fmt.Sprintf("d%d/f%d", i%6, i) }

// crashSide is a script that gives a folder one of two states, which differ in every way.
func crashSide(side int) string {
	return fmt.Sprintf(`chmod -R u+w .; rm -rf d? swap only? link twin
		mkdir d0 d1 d2 d3 d4 d5 only%[1]d; for ((i = 0; i < %[2]d; i++)); do echo side %[1]d file $i > d$((i %% 6))/f$i; done
		ln -s only%[1]d link; chmod 555 d3
		if [ %[1]d = 0 ]; then echo file > swap; chmod 600 swap; else mkdir -m 750 swap; echo inner > swap/inner; fi
		echo side %[1]d > pair; ln pair twin`, side, crashFiles)
}

// A crash is one kind of work that takes the project from one side to the other.
type crash struct {
	*home
	server *process
	random *rand.Rand
	// work makes ready to go to a side, and returns the call that does it.
	work func(side int) (tool string, arguments args)
	// sign returns a path that changes part of the way through.
	sign func() string
	// first is the file that the first call after a start reads.
	first string
}

// TestKills kills the binary as it works. The next start must find every change whole or absent.
func TestKills(t *testing.T) {
	kinds := map[string]func(*crash){
		"apply_patch": (*crash).patches, "write": (*crash).writes, "checkpoint_restore": (*crash).restores,
		"worktree_merge": (*crash).merges, "gc": (*crash).collections, "undo": (*crash).undos,
	}
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			c := &crash{home: newHome(t), random: rand.New(rand.NewPCG(4, 9)), first: "readme"}
			c.sign = func() string { return c.path(crashFile(c.random.IntN(crashFiles))) }
			c.env = append(c.env, "AGENTIC_TOOLS=+apply_patch", "AGENTIC_STATE_DIR="+c.path("~/state"))
			c.sh("echo > readme; git init -q; git add .; git commit -qm start")
			c.server = c.start()
			c.server.call("open_workspace", args{"path": c.project})
			kind(c)
		})
	}
}

func (c *crash) patches() {
	c.work = func(side int) (string, args) {
		patch := "*** Begin Patch\n"
		for i := range crashFiles {
			patch += fmt.Sprintf("*** Add File: %s\n+side %d file %d\n", crashFile(i), side, i)
		}
		patch += fmt.Sprintf("*** Update File: moves%d\n*** Move to: moves%d\n@@\n-%[1]d\n+%[2]d\n", 1-side, side)
		return "apply_patch", args{"patch": patch + "*** End Patch\n"}
	}
	c.write("moves1", "1\n")
	c.run(false)
}

func (c *crash) writes() {
	c.work = func(side int) (string, args) {
		return "write", args{"path": "big/file", "content": strings.Repeat(fmt.Sprintln("this is side", side), 50_000)}
	}
	c.first, c.sign = "big/file", func() string { return c.path("big") }
	c.run(false)
}

func (c *crash) restores() {
	var ids [2]any
	for side := range ids {
		c.sh(crashSide(side))
		ids[side] = c.server.call("checkpoint_save", args{}).facts["checkpointId"]
	}
	c.work = func(side int) (string, args) { return "checkpoint_restore", args{"id": ids[side]} }
	c.run(true)
}

func (c *crash) merges() {
	root := c.server.call("open_workspace", args{"path": c.project, "mode": "worktree"}).facts["root"]
	c.work = func(side int) (string, args) {
		c.sh(fmt.Sprintf("cd '%s'; %s", root, crashSide(side)))
		return "worktree_merge", args{}
	}
	c.run(true)
}

func (c *crash) rounds() int { return (*kills + 5) / 6 }

// run kills the work again and again. If it is idempotent, it is repeated after every kill.
func (c *crash) run(idempotent bool) {
	var sides [2]map[string]string
	var takes time.Duration
	for i := range 3 {
		tool, arguments := c.work(i % 2)
		start := time.Now()
		c.server.call(tool, arguments)
		takes, sides[i%2] = time.Since(start), c.contents()
	}
	var torn, whole int
	for round := range c.rounds() {
		side := (round + 1) % 2
		tool, arguments := c.work(side)
		c.stir(round)
		c.strike(round, takes, c.server.kill, func() { _, _ = c.server.try(c.t.Context(), tool, arguments) })
		if now := c.contents(); !maps.Equal(now, sides[0]) && !maps.Equal(now, sides[1]) {
			torn++
		}
		c.server = c.start()
		c.server.call("read", args{"path": c.first, "limit": 1})
		done := maps.Equal(c.contents(), sides[side])
		if done {
			whole++
		} else {
			c.require(sides[1-side], round)
		}
		c.fsck()
		if !done || idempotent {
			c.server.call(tool, arguments)
			c.require(sides[side], round)
		}
	}
	c.report(torn, fmt.Sprintf("; %d changes stayed", whole))
}

func (c *crash) collections() {
	c.sh(crashSide(0))
	first, id := c.contents(), c.server.call("checkpoint_save", args{}).facts["checkpointId"]
	c.sign = func() string { return filepath.Join(c.store(), []string{"incoming", "objects/pack"}[c.random.IntN(2)]) }
	start := time.Now()
	c.sh("agentic gc")
	takes, torn := time.Since(start), 0
	for round := range c.rounds() {
		// This leaves a pack of garbage, and loose objects to keep.
		c.stir(0)
		c.server.call("bash", args{"command": "true"})
		c.sh(fmt.Sprintf("rm -r noise; echo %d | tee d[0-2]/*", round))
		last, lastID := c.contents(), c.server.call("checkpoint_save", args{}).facts["checkpointId"]
		files := func() string { return c.sh("cd '" + c.store() + "'; find incoming objects refs -type f | sort") }
		before, gc := files(), c.command(filepath.Join(binDir, "agentic"), "gc")
		must(c.t, gc.Start())
		c.strike(round, 2*takes, func() { _ = gc.Process.Kill() }, func() { _ = gc.Wait() })
		killed := files()
		c.fsck()
		c.sh("agentic gc")
		if killed != before && killed != files() {
			torn++
		}
		c.server.call("checkpoint_restore", args{"id": id})
		c.require(first, round)
		c.server.call("checkpoint_restore", args{"id": lastID})
		c.require(last, round)
		c.fsck()
		if strings.Contains(files(), "incoming") {
			c.t.Fatalf("round %d left temporary files:\n%s", round, files())
		}
	}
	c.report(torn, "")
}

// stir gives the next snapshot something new to store: loose objects, or a pack.
func (c *crash) stir(round int) {
	for i := range []int{120, 3, 3}[round%3] {
		c.write(fmt.Sprint("noise/", i), fmt.Sprint(c.random.Uint64()))
	}
}

// strike kills work once a sign of it shows or, in every other pair of rounds, at a random moment.
func (c *crash) strike(round int, takes time.Duration, kill, work func()) {
	sign := c.sign()
	before, err := os.Lstat(sign)
	must(c.t, err)
	moment := time.Now().Add(time.Duration(c.random.Int64N(int64(takes))))
	due := func() bool {
		if round%4 >= 2 {
			return time.Now().After(moment)
		}
		now, err := os.Lstat(sign)
		return err != nil || !os.SameFile(before, now) || !now.ModTime().Equal(before.ModTime())
	}
	done := make(chan struct{}, 1)
	go func() {
		work()
		done <- struct{}{}
	}()
	for len(done) == 0 && !due() {
		continue
	}
	kill()
	<-done
}

func (c *crash) report(torn int, more string) {
	c.t.Logf("%d of %d kills landed in the middle of a change%s", torn, c.rounds(), more)
	// A few kills may all miss, but many must not.
	if torn == 0 && c.rounds() >= 20 {
		c.t.Error("the kills proved nothing")
	}
}

// contents returns the mode and content of all in the project, temporary files included.
func (c *crash) contents() map[string]string {
	found := map[string]string{}
	must(c.t, filepath.Walk(c.project, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var data []byte
		var target string
		switch {
		case info.Name() == ".git" || info.Name() == "noise":
			return fs.SkipDir
		case info.Mode().IsRegular():
			data, err = os.ReadFile(path)
		case !info.IsDir():
			target, err = os.Readlink(path)
		}
		found[strings.TrimPrefix(path, c.project)] = fmt.Sprintf("%v %s%s", info.Mode(), data, target)
		return err
	}))
	return found
}

func (c *crash) require(want map[string]string, round int) {
	c.t.Helper()
	got := c.contents()
	either := maps.Clone(got)
	maps.Copy(either, want)
	for name := range either {
		if got[name] != want[name] {
			c.t.Errorf("round %d: %s is %.40q, want %.40q", round, name, got[name], want[name])
		}
	}
	if c.t.Failed() {
		c.t.FailNow()
	}
}

func (c *crash) store() string {
	stores, err := filepath.Glob(c.path("~/state/stores/*.git"))
	if err != nil || len(stores) != 1 {
		c.t.Fatalf("the stores are %v: %v", stores, err)
	}
	return stores[0]
}

func (c *crash) fsck() {
	c.t.Helper()
	c.sh("git --git-dir='" + c.store() + "' fsck --strict")
}
