package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentic/agentic/internal/fault"
)

func TestMalformedLinesAreRefused(t *testing.T) {
	const notJSON, invalid = -32700, -32600
	withHost(t, false, func(h *host) {
		h.start()
		for _, c := range []struct {
			line, id string
			code     int
		}{
			{"private words", "null", notJSON},
			{"\x00\x01", "null", notJSON},
			{`{"jsonrpc":"2.0","id":7,"method":"private`, "7", notJSON},
			{call(7, "echo") + " private", "7", notJSON},
			{call(7, "echo", "\"arguments\":{\"a\":\"private\xff\"}"), "7", notJSON},
			{call(7, "echo", `"arguments":`+strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)), "7", notJSON},
			{"[" + call(7, "echo"), "null", notJSON},
			{"null", "null", invalid},
			{"42", "null", invalid},
			{"{}", "null", invalid},
			{"[]", "null", invalid},
			{`{"id":"x","method":"ping"}`, `"x"`, invalid},
			{`{"jsonrpc":"2.0","id":7}`, "7", invalid},
			{`{"jsonrpc":"2.0","id":7,"method":5}`, "7", invalid},
			{`{"jsonrpc":"2.0","id":{"id":7},"method":"ping"}`, "null", invalid},
			{"[" + strings.Repeat("1,", maxBatch) + "1]", "null", invalid},
		} {
			got := h.ask(c.line, `"id":`+c.id+",", fmt.Sprintf(`"code":%d`, c.code))
			if got += h.log.take(); strings.Contains(got, "private") {
				h.t.Errorf("the line was quoted: %s", got)
			}
		}
		h.wantHistory("")
		h.stillServes()
	})
}

func TestRepliesAreNeverAnswered(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		const complaint = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`
		h.ask(complaint)
		h.ask("[" + complaint + "]")
		h.ask(`{"jsonrpc":"2.0","id":5,"result":{}}`)
		h.ask(`{"jsonrpc":"2.0","id":5,"result":"` + strings.Repeat("x", testLineLimit) + `"}`)
		h.stillServes()
	})
}

func TestFraming(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.ask("\n \t\r\n\ufeff")
		h.ask("\ufeff "+request(1, "ping", "")+"\r", `"id":1`)
		for _, b := range []byte(request(2, "ping", "")) {
			h.write(string(b))
		}
		h.ask("", `"id":2`)
		h.write(request(3, "ping", ""))
		h.closeInput()
		h.expect(`"id":3`)
	})
}

func TestOversizedLines(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		sized := func(size int) string {
			const head, tail = `{"method":"tools/call","params":{"name":"echo","arguments":{"id":1,"a":"\"}}`, `"}},"jsonrpc":"2.0","id":"last"}`
			return head + strings.Repeat("x", size-len(head+tail)) + tail
		}
		h.ask(sized(testLineLimit), `"id":"last"`, `"result"`, strings.Repeat("x", testLineLimit-200))
		h.ask(sized(testLineLimit+1), `"id":"last"`, "over the limit")
		h.ask(sized(testLineLimit*5), `"id":"last"`, "over the limit")
		h.stillServes()
		h.write(strings.Repeat("x", testLineLimit*2))
		h.closeInput()
		h.expect(`"id":null`, "over the limit")
	})
}

func TestBatches(t *testing.T) {
	withHost(t, false, func(h *host) {
		batch := func(members ...string) string { return "[" + strings.Join(members, ",") + "]" }
		wantReplies := func(got string, n int) {
			var replies []json.RawMessage
			if err := json.Unmarshal([]byte(got), &replies); err != nil || len(replies) != n {
				h.t.Errorf("got %.500s, want %d replies", got, n)
			}
		}
		h.initialize("2025-03-26", "{}")
		h.ask(batch(notification("a", ""), notification("b", "")))
		wantReplies(h.ask(batch(call(1, "echo"), "5", notification("a", ""), call(2, "panic"), "[]"), `"id":1`, `"id":2`, `"id":null`), 4)

		h.ask(batch(call(1, "wait"), call(2, "echo"), call(1, "echo")))
		h.stillServes()
		h.release <- struct{}{}
		wantReplies(h.expect("released", `"id":2`, "still running"), 3)

		h.ask(batch(call(1, "wait"), call(2, "echo")))
		wantReplies(h.ask(notification("cancelled", `"requestId":1`), `"id":2`), 1)
		h.ask(batch(call(1, "wait"), notification("cancelled", `"requestId":1`)))

		most := make([]string, maxBatch)
		for i := range most {
			most[i] = request(i, "ping", "")
		}
		wantReplies(h.ask(batch(most...), `"id":0`), maxBatch)
	})
}

func TestAnIDInUseIsRefusedWithoutIt(t *testing.T) {
	withHost(t, false, func(h *host) {
		h.start()
		h.ask(call(1, "wait"))
		h.ask(call(1, "echo"), `"id":null`, "still running")
		h.release <- struct{}{}
		h.expect(`"id":1`, "released")
	})
}

func TestStoppingWithACallInFlight(t *testing.T) {
	broken := errors.New("broken")
	failWrite := func(err error) func(*host) {
		return func(h *host) {
			h.out.fail(err)
			h.write(request(2, "ping", "") + "\n")
		}
	}
	for _, c := range []struct {
		name, tool string
		stop       func(*host)
		reply      []string
		history    string
		code       fault.Code
	}{
		{"input ends and the call finishes", "wait", func(h *host) {
			h.closeInput()
			h.expect()
			h.release <- struct{}{}
		}, []string{"released"}, "wait", ""},
		{"input ends and the call goes on", "wait", (*host).closeInput, []string{"cancelled"}, "wait cancelled", ""},
		{"input ends and the call ignores it", "stubborn", (*host).closeInput, nil, "stubborn", ""},
		{"signal", "wait", func(h *host) { h.stop() }, []string{"cancelled"}, "wait cancelled", ""},
		{"output closed", "wait", failWrite(syscall.EPIPE), nil, "wait cancelled", ""},
		{"output fails", "wait", failWrite(broken), nil, "wait cancelled", fault.IO},
		{"input fails", "wait", func(h *host) { h.in.CloseWithError(broken) }, nil, "wait cancelled", fault.IO},
	} {
		t.Run(c.name, func(t *testing.T) {
			withHost(t, false, func(h *host) {
				h.start()
				h.ask(call(1, c.tool))
				c.stop(h)
				if err := <-h.done; fault.CodeOf(err) != c.code {
					h.t.Errorf("ended with %v, want code %q", err, c.code)
				}
				if c.name != "input fails" { // Its reply races with the end of the connection.
					h.expect(c.reply...)
				}
				h.wantHistory(c.history)
				if log := h.log.take(); strings.Contains(log, "has not finished") != (c.tool == "stubborn") {
					h.t.Errorf("logged %q", log)
				}
			})
		})
	}
}

func TestPipedRequestsAllGetWholeReplies(t *testing.T) {
	const calls = 500
	var in strings.Builder
	for id := range calls {
		fmt.Fprintln(&in, call(id, "echo", meta(firstStateless, "{}")))
	}
	var out bytes.Buffer
	if err := New(&catalogue{}, "1", slog.New(slog.DiscardHandler)).ServeStdio(t.Context(), strings.NewReader(in.String()), &out); err != nil {
		t.Fatal(err)
	}
	answered := map[jsonrpc.ID]bool{}
	for line := range bytes.Lines(out.Bytes()) {
		message, _ := decode(line)
		reply, ok := message.(*jsonrpc.Response)
		if !ok || reply.Error != nil {
			t.Fatalf("got %s", line)
		}
		answered[reply.ID] = true
	}
	if len(answered) != calls {
		t.Errorf("%d of %d calls were answered", len(answered), calls)
	}
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		call(1, "echo", meta(firstStateless, "{}")),
		request(1, "initialize", `"protocolVersion":"2025-03-26"`) + "\n[" + call(2, "picture") + ",5]",
		`{"a":"\"","id":"x"` + "\n\ufeff\r\n" + notification("cancelled", `"requestId":1`),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		c := &catalogue{release: make(chan struct{})}
		close(c.release)
		s := New(c, "1", slog.New(slog.NewTextHandler(io.Discard, nil)))
		s.maxLine = 300
		var out bytes.Buffer
		if err := s.ServeStdio(t.Context(), strings.NewReader(input), &out); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) || !bytes.Contains(line, []byte(`{"jsonrpc":"2.0"`)) {
				t.Errorf("wrote %q", line)
			}
		}
	})
}
