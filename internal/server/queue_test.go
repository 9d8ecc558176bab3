package server

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentic/agentic/internal/config"
)

// flood sends lines with ids from 1000 in the background, and counts those that the server has read.
func (h *host) flood(count int, line func(id int) string) *atomic.Int64 {
	var read atomic.Int64
	go func() {
		for i := range count {
			if _, err := io.WriteString(h.in, line(1000+i)+"\n"); err != nil {
				return
			}
			read.Add(1)
		}
	}()
	pass(time.Minute)
	return &read
}

// pass lets the bubble's clock run on.
func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func (h *host) stopReading() (resume func()) {
	synctest.Wait()
	unread := make(chan struct{})
	h.out.unread = unread
	return func() { close(unread) }
}

func (h *host) wantResults(count int) {
	h.t.Helper()
	answered := map[string]bool{}
	for line := range strings.Lines(h.out.take()) {
		id, _, isResult := strings.Cut(line, `,"result":`)
		if !isResult || answered[id] {
			h.t.Fatalf("got %.300s", line)
		}
		answered[id] = true
	}
	if len(answered) != count {
		h.t.Errorf("%d of %d requests were answered", len(answered), count)
	}
}

func TestAHostThatDoesNotReadIsHeldBack(t *testing.T) {
	padding := `"arguments":{"a":"` + strings.Repeat("x", 256<<10) + `"}`
	for _, c := range []struct {
		name       string
		sent, held int
		line       func(id int) string
	}{
		{"calls", maxWaiting + 500, maxWaiting, func(id int) string { return call(id, "echo") }},
		{"pings", maxWaiting + 500, maxWaiting, func(id int) string { return request(id, "ping", "") }},
		{"large calls", 150, maxWaitingBytes / len(padding), func(id int) string { return call(id, "echo", padding) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			withHost(t, false, func(h *host) {
				h.start()
				resume := h.stopReading()
				read := h.flood(c.sent, c.line)
				if ran := strings.Count(h.history(), "echo"); ran > maxRecent || int(read.Load()) > c.held+maxRecent+2 {
					h.t.Errorf("%d calls ran, and %d were read", ran, read.Load())
				}
				resume()
				h.wantResults(c.sent)
			})
		})
	}
}

func TestWaitingCallsOutlastTheInput(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		resume := h.stopReading()
		h.flood(200, func(id int) string { return call(id, "echo") })
		h.closeInput()
		pass(transferWait / 2)
		resume()
		h.wantResults(200)
	})
}

func TestAHostThatNeitherWritesNorReadsIsLeft(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		resume := h.stopReading()
		h.flood(200, func(id int) string { return call(id, "echo") })
		h.closeInput()
		if err := <-h.done; err != nil {
			h.t.Error(err)
		}
		before := h.history()
		resume()
		h.wantHistory(before)
	})
}

func TestWaitingCallsDoNotRunOnceTheServerStops(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		resume := h.stopReading()
		h.flood(200, func(id int) string { return call(id, "echo") })
		before := h.history()
		h.stop()
		resume()
		if got := h.out.take(); strings.Count(got, "\n") != 200 || !strings.Contains(got, "was not run") {
			h.t.Errorf("got %.500s", got)
		}
		h.wantHistory(before)
	})
}

func TestSlowCallsHoldUpNothing(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.initialize("2025-11-25", `{"elicitation":{}}`)
		question := regexp.MustCompile(`"id":\d+`).FindString(h.ask(call(1, "ask"), "elicitation/create"))
		h.flood(maxRunning-2, func(id int) string { return call(id, "wait") })
		h.stillServes()

		// With the last place taken and the queue full, only a further call is refused.
		h.flood(1+maxWaiting, func(id int) string { return call(id+maxRunning, "wait") })
		h.ask(call(2, "echo"), `"id":2`, "too many requests")
		h.ask(request(3, "ping", ""), `"id":3`, `"result"`)
		h.ask(fmt.Sprintf(`{"jsonrpc":"2.0",%s,"result":{"action":"accept","content":{"allow":true}}}`, question), `"id":1`, "answered true")
		h.ask(notification("cancelled", `"requestId":1000`))
		if history := h.history(); strings.Count(history, "wait") != maxRunning+1 || strings.Count(history, "cancelled") != 1 {
			h.t.Errorf("%d calls started, and %d were cancelled", strings.Count(history, "wait"), strings.Count(history, "cancelled"))
		}
	})
}

func TestAWaitingCallIsCancelledWithoutRunning(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		resume := h.stopReading()
		h.flood(100, func(id int) string { return request(id, "ping", "") })
		h.write(call(1, "wait") + "\n" + notification("cancelled", `"requestId":1`) + "\n" + call(1, "echo") + "\n")
		synctest.Wait()
		resume()
		h.wantResults(101)
		h.wantHistory("echo")
	})
}

func TestBatchesHoldOnlySoMuch(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.initialize("2025-03-26", "{}")
		members := []string{call(1, "wait")}
		for id := range 2 * maxHeldBytes >> 20 {
			members = append(members, call(1000+id, "megabyte"))
		}
		h.ask("[" + strings.Join(members, ",") + "]")
		h.stillServes()
		h.release <- struct{}{}
		got, ran := h.out.take(), strings.Count(h.history(), "megabyte")
		if ran > maxHeldBytes>>20+maxRecent || ran+strings.Count(got, "was not run") != len(members)-1 {
			h.t.Errorf("%d calls ran, and %d were refused", ran, strings.Count(got, "was not run"))
		}
		h.ask("["+call(1, "echo")+"]", `"result"`)
	})
}

func TestConnectionsShareTheirCallersRoom(t *testing.T) {
	shared := &load{}
	var queues []*requestQueue
	started := 0
	for range maxOpen {
		q := newRequestQueue(shared)
		queues = append(queues, q)
		for i := range maxRecent {
			id, _ := jsonrpc.MakeID(float64(i))
			if q.add(&jsonrpc.Request{ID: id}) == startNow {
				started++
			} else if i == 0 {
				t.Fatal("a connection with nothing running had to wait for others")
			}
		}
		q.hold(1)
	}
	if started > maxRecentOfCaller+maxOpen {
		t.Errorf("%d requests started", started)
	}
	for _, q := range queues {
		q.close()
	}
	if shared.recent.Load() != 0 || shared.heldBytes.Load() != 0 {
		t.Errorf("closed connections still count: %d requests, %d bytes", shared.recent.Load(), shared.heldBytes.Load())
	}
}

func TestEveryCallOfAFloodedSocketIsAnswered(t *testing.T) {
	const calls = 3 * maxRunning
	l := newSite(t, config.Config{}).dial("agentic")
	padding := `"arguments":{"a":"` + strings.Repeat("x", 8<<10) + `"}`
	for id := range calls {
		l.ask(call(1+id, "echo", padding))
	}
	for range calls {
		l.ask("", `"result"`)
	}
}
