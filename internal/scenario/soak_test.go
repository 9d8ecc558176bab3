//go:build linux

package scenario

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var soakCalls = flag.Int("soak", 600, "how many calls TestSoak makes; from 20000 on it also judges whether memory and the state level off")

const (
	soakClients = 5
	soakRounds  = 10
	// More than a server keeps in memory.
	soakFolders = 40
	// Before this, caches are still filling, and chance moves the counts too much.
	soakLevelFrom = 10_000
	// Watchers, connections and sandbox profiles, of which the evicted ones wait for the collector.
	maxDescriptors = 300
	// Those of the clients' connections and of the language servers.
	maxGoroutines = 100
)

// TestSoak has parallel clients, one on each route, make mixed calls to one server, beside hooks, language
// servers and a console. After each round the state is aged, so that every limit on it is reached.
//
//	go test ./internal/scenario -run Soak -soak 12000 -timeout 1h -v
func TestSoak(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.sh(fmt.Sprintf(`for dir in busy $(seq %d); do mkdir -p $dir/src; for i in 0 1 2 3 4 5 6 7; do seq -f "line $i %%g" 50 >$dir/src/$i.txt; done
			echo 'def one' >$dir/a.toy; done
		cd busy; git init -q; git add .; git commit -qm start`, soakFolders))
	h.env = append(h.env, "AGENTIC_UNDO_BUDGET=2MB")
	h.hookedChat("claude-code").say("A server offers itself to hooks once one has run")
	h.patience += time.Duration(*soakCalls) * time.Second / 10
	s := h.serve("AGENTIC_TOOL_MODE=full", "AGENTIC_WIDGETS=changes", "AGENTIC_LSP=auto",
		"AGENTIC_LSP_SERVERS="+jsonText(args{"toy": args{"command": toyProgram, "extensions": []string{".toy"}}}))
	console := h.soakConsole()
	h.patience = patience
	token := h.token("agentic")
	var clients []*soaker
	for i := range soakClients {
		c := &soaker{
			t: t, home: h, over: s.connect(routeNames()[i%len(routeNames())], token), console: console, chat: h.hookedChat("claude-code"),
			dice: rand.New(rand.NewPCG(uint64(i), 1)), own: fmt.Sprintf("own%d.txt", i),
		}
		c.chat.id, c.chat.cwd = c.own, h.path("busy")
		clients = append(clients, c)
	}
	for i := range soakFolders {
		clients[0].open(fmt.Sprint(i + 1))
	}

	samples := map[string][]int{}
	for round := 1; round <= soakRounds && !t.Failed(); round++ {
		var running sync.WaitGroup
		for i, c := range clients {
			running.Go(func() {
				c.busy = c.open("busy")
				// However short the run, each of these happens.
				if rare := c.rareActs(); i == round%soakClients {
					rare[round%len(rare)]()
				}
				for c.calls < *soakCalls*round/soakRounds/soakClients && !t.Failed() {
					c.act()
				}
			})
		}
		running.Wait()
		// Watchers are released in the background.
		h.await(fmt.Sprintf("[ $(ls -l /proc/%d/fd 2>/dev/null | grep -c inotify) -le 16 ]", s.pid()))
		now := h.measureState()
		now["server kB"], now["server descriptors"] = s.status("RssAnon"), s.descriptors()
		now["console kB"], now["console descriptors"] = console.process.status("RssAnon"), console.process.descriptors()
		now["language servers"] = strings.Count(h.sh("grep -lsaz '^HOME="+h.dir+"$' /proc/[0-9]*/environ | sed 's/environ$/comm/' | xargs cat 2>/dev/null || true"), toyProgram)
		for name, value := range now {
			if samples[name] == nil {
				samples[name] = make([]int, soakRounds)
			}
			samples[name][round-1] = value
		}
		if now["server descriptors"] > maxDescriptors {
			t.Errorf("too many descriptors are open:\n%s", h.sh(fmt.Sprintf("ls -l /proc/%d/fd", s.pid())))
		}
		h.ageState()
	}
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		if slices.Max(samples[name]) > 0 {
			t.Logf("%-24s %6d", name, samples[name])
		}
		if *soakCalls >= soakLevelFrom && !t.Failed() {
			requireLevel(t, name, samples[name])
		}
	}
	dump := s.quit()
	count := len(regexp.MustCompile(`(?m)^goroutine \d+ .*\n(?:.+\n)*?created by [^r]`).FindAllString(dump, -1))
	t.Logf("%d goroutines besides the runtime's", count)
	if count == 0 || count > maxGoroutines {
		t.Errorf("%d goroutines are left:\n%.20000s", count, dump)
	}
}

// requireLevel compares the last three samples with the three before. Steady growth from nothing would give 1.5.
func requireLevel(t *testing.T, what string, samples []int) {
	const chance = 30 // by which small counts differ
	n := len(samples)
	earlier, later := samples[n-6]+samples[n-5]+samples[n-4], samples[n-3]+samples[n-2]+samples[n-1]
	if later > earlier*13/10+chance {
		t.Errorf("%s has not levelled off: %v", what, samples)
	}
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
	t       *testing.T
	home    *home
	over    route
	console *soakConsole
	chat    *hookedChat
	dice    *rand.Rand
	busy    any
	own     string
	calls   int
}

func (c *soaker) call(tool string, id any, arguments args) wire {
	return c.expect(nil, tool, id, arguments)
}

// expect makes a call that must fail with a code or, for nil, succeed.
func (c *soaker) expect(code any, tool string, id any, arguments args) wire {
	c.calls++
	if id != nil {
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
	case n < 5:
		rare := c.rareActs()
		rare[c.dice.IntN(len(rare))]()
	case n < 35:
		c.call("read", c.busy, args{"path": file})
	case n < 45:
		c.call("write", c.busy, args{"path": c.own, "content": "old_" + word + "\n"})
		undo := c.call("edit", c.busy, args{"path": c.own, "oldText": "old_", "newText": "new_"}).facts()["undo"]
		if n == 35 {
			c.call("checkpoint_restore", c.busy, args{"id": undo, "paths": []string{c.own}})
		}
		if got := c.call("read", c.busy, args{"path": c.own}).text(); !strings.Contains(got, word) || strings.Contains(got, "old_"+word) != (n == 35) {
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
		if n%2 == 0 {
			c.call("diagnostics", id, args{"paths": []string{"a.toy"}})
		}
		// Hosts seldom close what they open.
		if n%3 == 0 {
			c.call("close_workspace", id, args{})
		}
	}
}

func (c *soaker) word() string { return fmt.Sprintf("w%x", c.dice.Uint64()) }

func (c *soaker) rareActs() []func() {
	return []func(){c.takeHookedTurn, c.breakCode, c.beRefused, c.useConsole, c.useWorktree, c.useShortLivedFolder, c.printMuch}
}

func (c *soaker) takeHookedTurn() {
	c.calls += 6
	c.chat.say(c.word())
	c.chat.editFile("busy/hooked-"+c.own, c.word())
	c.chat.run("echo " + c.word() + " >busy/hooked-" + c.own)
	c.chat.send(c.chat.stop)
}

func (c *soaker) breakCode() {
	file, name := c.own+".toy", c.word()
	c.call("write", c.busy, args{"path": file, "content": "use " + name + "\n"})
	if got := c.call("diagnostics", c.busy, args{"paths": []string{file}}).text(); !strings.Contains(got, name+" is not defined") {
		c.t.Errorf("the language server said %q", got)
	}
}

// beRefused asks for a command that the console denies, so it is never run.
func (c *soaker) beRefused() {
	reply := c.expect("command_denied", "bash", c.busy, args{"command": "git push --force ./nowhere " + c.word()})
	if reply.facts()["consent"] != "refused" {
		c.t.Errorf("the console did not answer: %s", reply.text())
	}
}

func (c *soaker) useConsole() {
	c.calls += 4
	step := c.call("write", c.busy, args{"path": c.own, "content": c.word()}).facts()["undo"]
	c.console.call("timeline", args{})
	review := c.console.call("review", args{"span": args{"step": step}})
	c.console.call("files", args{"id": review["id"]})
	c.console.call("comment", args{"comment": args{"workspaceId": c.busy, "path": c.own, "line": 1, "text": "Why?"}})
}

func (c *soaker) useWorktree() {
	id := c.call("open_workspace", nil, args{"path": "busy", "mode": "worktree"}).facts()["workspaceId"]
	c.call("bash", id, args{"command": "echo " + c.word() + " >new.txt"})
	c.call("close_workspace", id, args{"force": true})
}

func (c *soaker) useShortLivedFolder() {
	folder := c.word()
	c.home.write(folder+"/a.txt", folder)
	c.call("write", c.open(folder), args{"path": "b.txt", "content": c.word()})
	if err := os.RemoveAll(c.home.path(folder)); err != nil {
		c.t.Error(err)
	}
}

func (c *soaker) printMuch() { c.call("bash", c.busy, args{"command": "seq 10000"}) }
