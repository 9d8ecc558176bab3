package scenario

import (
	"fmt"
	"sync"
	"testing"
)

func TestFourServersCompleteEachTaskOnce(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	tasks := 1000
	if racing() {
		tasks = 100
	}
	var servers []*process
	var agents []any
	for i := range 5 {
		servers = append(servers, h.start("AGENTIC_BOARD=1", "AGENTIC_BOARD_LEASE="+[]string{"1h", "0.05"}[i/4]))
		agents = append(agents, servers[i].call("register_agent", args{"name": fmt.Sprint("agent ", i)}).facts["agent_id"])
	}
	var set []args
	for i := range tasks {
		set = append(set, args{"title": fmt.Sprint(i), "file_paths": []string{fmt.Sprint("a/", i%7), fmt.Sprint("b/", i%5)}})
	}
	servers[0].call("register_task_set", args{"agent_id": agents[0], "task_set": set})

	// The fifth is killed with a task in hand, which comes back once its lease is over.
	abandoned := servers[4].call("get_next_task", args{"agent_id": agents[4]}).facts["task_id"]
	servers[4].kill()
	h.await("agentic board | grep -q ' 0 in progress'")

	var mu sync.Mutex
	done, held := map[any]int{}, map[any]bool{}
	hold := func(paths []any, holding bool) {
		mu.Lock()
		defer mu.Unlock()
		for _, path := range paths {
			if holding && held[path] {
				t.Errorf("%s is locked twice", path)
			}
			held[path] = holding
		}
	}
	var racers sync.WaitGroup
	for i, server := range servers[:4] {
		racers.Go(func() {
			me := args{"agent_id": agents[i]}
			for !t.Failed() {
				offer := server.expect("get_next_task", me)
				if offer.facts["task_id"] == nil {
					if offer.text == "No task is ready for you." {
						return
					}
					continue
				}
				paths := offer.facts["file_paths"].([]any)
				hold(paths, true)
				server.expect("heartbeat", me)
				hold(paths, false)
				id := server.expect("complete_task", me).facts["task_id"]
				mu.Lock()
				done[id]++
				mu.Unlock()
			}
		})
	}
	racers.Wait()
	for id, times := range done {
		if times != 1 {
			t.Errorf("%s was completed %d times", id, times)
		}
	}
	if len(done) != tasks || done[abandoned] != 1 {
		t.Errorf("%d tasks were completed, and the abandoned one %d times", len(done), done[abandoned])
	}
}
