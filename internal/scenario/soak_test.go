//go:build linux

package scenario

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var soakCalls = flag.Int("soak", 600, "how many calls TestSoak makes; from 20000 on it also judges memory and the size of the state")

const (
	soakClients = 5
	soakRounds  = 10
	// More than a server keeps in memory.
	soakFolders = 40
	// Before this, caches and the 500 checkpoints of a folder are still filling.
	soakLevelFrom = 20_000
	// Watchers, connections and sandbox profiles, of which the evicted ones wait for the collector.
	maxDescriptors = 300
)

// TestSoak has parallel clients, one on each route, make mixed calls to one server.
//
//	go test ./internal/scenario -run Soak -soak 50000 -timeout 1h -v
func TestSoak(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh(fmt.Sprintf(`for dir in busy $(seq %d); do mkdir -p $dir/src; for i in 0 1 2 3 4 5 6 7; do seq -f "line $i %%g" 50 >$dir/src/$i.txt; done; done
		cd busy; git init -q; git add .; git commit -qm start`, soakFolders))
	h.patience += time.Duration(*soakCalls) * time.Second / 10
	s := h.serve("AGENTIC_TOOL_MODE=full", "AGENTIC_WIDGETS=changes")
	h.patience = patience
	token := h.token("agentic")
	var clients []*soaker
	for i := range soakClients {
		c := &soaker{t: t, over: s.connect(routeNames()[i%len(routeNames())], token), dice: rand.New(rand.NewPCG(uint64(i), 1)), own: fmt.Sprintf("own%d.txt", i)}
		c.busy = c.open("busy")
		clients = append(clients, c)
	}
	for i := range soakFolders {
		clients[0].open(fmt.Sprint(i + 1))
	}

	var memory, stores, records []int
	for round := 1; round <= soakRounds && !t.Failed(); round++ {
		var running sync.WaitGroup
		for _, c := range clients {
			running.Go(func() {
				for c.calls < *soakCalls*round/soakRounds/soakClients && !t.Failed() {
					c.act()
				}
			})
		}
		running.Wait()
		// Watchers are released in the background.
		h.await(fmt.Sprintf("[ $(ls -l /proc/%d/fd 2>/dev/null | grep -c inotify) -le 16 ]", s.pid()))
		state := h.path("~/.local/share/agentic")
		memory, stores = append(memory, s.status("RssAnon")), append(stores, kilobytes(filepath.Join(state, "stores")))
		records = append(records, kilobytes(state)-stores[round-1])
		open := s.descriptors()
		t.Logf("%6d calls: memory %d kB, %d descriptors, stores %d kB, other state %d kB", *soakCalls*round/soakRounds, memory[round-1], open, stores[round-1], records[round-1])
		if open > maxDescriptors {
			t.Errorf("%d descriptors are open:\n%s", open, h.sh(fmt.Sprintf("ls -l /proc/%d/fd", s.pid())))
		}
	}
	if *soakCalls >= soakLevelFrom && !t.Failed() {
		requireLevel(t, "memory", memory)
		requireLevel(t, "the size of the stores", stores)
	}
	dump := s.quit()
	count := len(regexp.MustCompile(`(?m)^goroutine \d+ .*\n(?:.+\n)*?created by [^r]`).FindAllString(dump, -1))
	if t.Logf("%d goroutines besides the runtime's", count); count == 0 || count > 20+4*soakClients {
		t.Errorf("%d goroutines are left:\n%.20000s", count, dump)
	}
}

// requireLevel compares the last three samples with the three before. Steady growth from nothing would give 1.5.
func requireLevel(t *testing.T, what string, samples []int) {
	n := len(samples)
	earlier, later := samples[n-6]+samples[n-5]+samples[n-4], samples[n-3]+samples[n-2]+samples[n-1]
	if later > earlier*13/10 {
		t.Errorf("%s has not levelled off: %v", what, samples)
	}
}

// kilobytes passes over what upkeep removes meanwhile.
func kilobytes(dir string) int {
	size := int64(0)
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return int(size >> 10)
}

// quit ends the server with the signal that makes Go list its goroutines.
func (s *site) quit() string {
	s.ending.Do(func() {
		must(s.home.t, s.command.Process.Signal(syscall.SIGQUIT))
		_ = s.command.Wait() // It reports the signal.
	})
	return s.log()
}

// A soaker is one client. All share the folder "busy", and each visits the others now and then.
type soaker struct {
	t     *testing.T
	over  route
	dice  *rand.Rand
	busy  any
	own   string
	calls int
}

func (c *soaker) call(tool string, id any, arguments args) wire {
	return c.expect(nil, tool, id, arguments)
}

// expect makes a call that must fail with a code or, for nil, succeed.
func (c *soaker) expect(code any, tool string, id any, arguments args) wire {
	if c.calls++; id != nil {
		arguments["workspaceId"] = id
	}
	reply := c.over.call(tool, arguments)
	if failure := reply.facts()["error"]; failure != code || reply.text() == "" {
		c.t.Errorf("%s %v gave %v: %s", tool, arguments, failure, reply.text())
	}
	return reply
}

func (c *soaker) open(folder string) any {
	return c.call("open_workspace", nil, args{"path": folder}).facts()["workspaceId"]
}

func (c *soaker) act() {
	file, word := fmt.Sprintf("src/%d.txt", c.dice.IntN(8)), fmt.Sprintf("w%x", c.dice.Uint64())
	switch n := c.dice.IntN(100); {
	case n < 35:
		c.call("read", c.busy, args{"path": file})
	case n < 45:
		c.call("write", c.busy, args{"path": c.own, "content": "one\n" + word + "\n"})
		undo := c.call("edit", c.busy, args{"path": c.own, "oldText": "one", "newText": "two"}).facts()["undo"]
		if n == 35 {
			c.call("checkpoint_restore", c.busy, args{"id": undo, "paths": []string{c.own}})
		}
		if got := c.call("read", c.busy, args{"path": c.own}).text(); !strings.Contains(got, word) || strings.Contains(got, "one") != (n == 35) {
			c.t.Errorf("%s holds %q", c.own, got)
		}
	case n < 60:
		c.call("grep", c.busy, args{"pattern": word + "|line 3 7$"})
	case n < 68:
		c.call("glob", c.busy, args{"pattern": "**/*.txt"})
	case n < 73:
		c.expect("not_found", "read", c.busy, args{"path": word})
	case n < 81:
		c.call("bash", c.busy, args{"command": "echo " + word + " | tee " + c.own + ".out"})
	case n < 83:
		session := c.call("bash", c.busy, args{"command": "cat", "background": true}).facts()["sessionId"]
		c.call("write_stdin", c.busy, args{"sessionId": session, "kill": true})
	case n < 88:
		c.call("show_changes", c.busy, args{})
	case n < 91:
		c.call("task_context", c.busy, args{"goal": "line " + word})
	case n < 94:
		c.call("checkpoint_list", c.busy, args{})
	default:
		id := c.open(fmt.Sprint(1 + c.dice.IntN(soakFolders)))
		c.call("grep", id, args{"pattern": word})
		c.call("bash", id, args{"command": "true"})
		// Hosts seldom close what they open.
		if n%3 == 0 {
			c.call("close_workspace", id, args{})
		}
	}
}
