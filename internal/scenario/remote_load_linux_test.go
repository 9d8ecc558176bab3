package scenario

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestLoad is brief unless AGENTIC_TEST_LOAD is set. Its times are reported, never judged.
func TestLoad(t *testing.T) {
	t.Parallel()
	const clients = 100
	rounds, full := 1, os.Getenv("AGENTIC_TEST_LOAD") != ""
	if full {
		rounds = 20
	}
	h := newHome(t)
	s, token := h.serve(), h.token("agentic")
	t.Logf("idle: %d kB", s.status("VmRSS"))
	if full {
		abandonSessions(t, s, token)
	}

	var running sync.WaitGroup
	started := time.Now()
	for i := range clients {
		running.Go(func() {
			name := routeNames()[i%len(routeNames())]
			over := s.connect(name, token)
			id, path := over.call("open_workspace", args{"path": "."}).facts()["workspaceId"], fmt.Sprintf("f%d.txt", i)
			for round := range rounds {
				content := fmt.Sprintf("client %d round %d", i, round)
				wrote := over.call("write", args{"workspaceId": id, "path": path, "content": content})
				if got := over.call("read", args{"workspaceId": id, "path": path}).text(); wrote.facts()["undo"] == nil || !strings.Contains(got, content) {
					t.Errorf("over %s, write gave %q and read gave %q", name, wrote.text(), got)
					return
				}
			}
		})
	}
	running.Wait()
	t.Logf("%d clients, %d calls: %v, peak %d kB", clients, clients*(1+2*rounds), time.Since(started), s.status("VmHWM"))
	if full {
		timeRoutes(t, s, token)
	}
}

func abandonSessions(t *testing.T, s *site, token string) {
	var sizes []int
	for range 4 {
		for range 5000 {
			if got := s.fetch(token, "/mcp", rpc("initialize", greeting())); got.status != http.StatusOK || got.session == "" {
				t.Fatalf("initialize gave %d %s", got.status, got.text())
			}
		}
		sizes = append(sizes, s.status("VmRSS"))
	}
	t.Logf("after each 5,000 abandoned sessions: %v kB", sizes)
	if sizes[3] > sizes[0]*5/4 {
		t.Error("memory grew with the sessions")
	}
}

func timeRoutes(t *testing.T, s *site, token string) {
	for _, name := range routeNames() {
		over := s.connect(name, token)
		id := over.call("open_workspace", args{"path": "."}).facts()["workspaceId"]
		times := make([]time.Duration, 1000)
		for i := range times {
			started := time.Now()
			over.call("read", args{"workspaceId": id, "path": "f0.txt"})
			times[i] = time.Since(started)
		}
		slices.Sort(times)
		t.Logf("median read over %s: %v", name, times[len(times)/2])
	}
}
