package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
)

func listen(t testing.TB, handle Handler) (*Server, *Client) {
	t.Helper()
	// This folder is too deep for a socket.
	s, err := Listen(filepath.Join(t.TempDir(), strings.Repeat("x", 100)), handle)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, FromEnvironment((&Client{Address: s.Address(), Capability: "key"}).Environment())
}

func echo(_ context.Context, r Request, progress func(string)) Result {
	progress("one")
	progress("")
	return Result{Text: r.Capability + " " + r.Tool, Raw: r.Arguments, Facts: map[string]any{"n": int64(1234567890123456789)}}
}

func TestACallKeepsProgressAndExactNumbers(t *testing.T) {
	portable.NotUnderWine(t, "has no Unix sockets")
	s, client := listen(t, echo)
	var heard []string
	client.Progress = func(message string) { heard = append(heard, message) }
	const arguments = `{"n":1234567890123456789}`
	got, err := client.Call(t.Context(), "tool", json.RawMessage(arguments))
	if err != nil || got.Text != "key tool" || string(got.Raw) != arguments || got.Facts["n"] != json.Number("1234567890123456789") || !slices.Equal(heard, []string{"one", ""}) {
		t.Errorf("got %+v, %v after %q", got, err, heard)
	}
	for _, path := range []string{s.Address(), filepath.Dir(s.Address())} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not the owner's alone: %v, %v", path, info, err)
		}
	}
	if err := s.Close(); err != nil || s.Reachable() {
		t.Errorf("closing gave %v or left the socket", err)
	}
	if _, err := client.Call(t.Context(), "tool", nil); fault.CodeOf(err) != fault.IO {
		t.Errorf("a call after closing gave %v", err)
	}
}

func TestClosingEitherEndCancels(t *testing.T) {
	portable.NotUnderWine(t, "has no Unix sockets")
	started, cancelled := make(chan bool), make(chan bool, 2)
	s, client := listen(t, func(ctx context.Context, _ Request, _ func(string)) Result {
		started <- true
		<-ctx.Done()
		cancelled <- true
		return Failure(ctx.Err())
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	if _, err := client.Call(ctx, "wait", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call gave %v", err)
	}
	<-cancelled
	go func() { <-started; _ = s.Close() }()
	if got, err := client.Call(t.Context(), "wait", nil); err != nil || fault.CodeOf(got.Err()) != fault.Cancelled {
		t.Errorf("a closing server answered %+v, %v", got, err)
	}
}

func TestBadLinesAreAnsweredAndTheConnectionGoesOn(t *testing.T) {
	portable.NotUnderWine(t, "has no Unix sockets")
	s, client := listen(t, func(_ context.Context, r Request, _ func(string)) Result { return Result{Text: r.Tool} })
	conn, err := net.Dial("unix", s.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Write([]byte("hello\n\n{\"tool\":\"second\"}\r\n")); err != nil {
		t.Fatal(err)
	}
	var first, second Result
	in := json.NewDecoder(conn)
	if err := errors.Join(in.Decode(&first), in.Decode(&second)); err != nil || fault.CodeOf(first.Err()) != fault.InvalidArgument || second.Text != "second" {
		t.Errorf("got %+v and %+v, %v", first, second, err)
	}
	if _, err := client.Call(t.Context(), "big", strings.Repeat("x", maxRequest)); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("a huge request gave %v", err)
	}
}

func TestFromEnvironment(t *testing.T) {
	if client := FromEnvironment([]string{"HOME=/home/ada"}); client != nil {
		t.Errorf("outside a command there is %+v", client)
	}
	if _, err := FromEnvironment([]string{"AGENTIC_WORKSPACE_ID=ws_1"}).Call(t.Context(), "tool", nil); fault.CodeOf(err) != fault.Unsupported {
		t.Errorf("a command without a bridge gave %v", err)
	}
	client := FromEnvironment((&Client{NoSocket: "the disk is full"}).Environment())
	if _, err := client.Call(t.Context(), "tool", nil); fault.CodeOf(err) != fault.Unsupported || !strings.HasSuffix(err.Error(), ": the disk is full") {
		t.Errorf("a command whose server has no socket gave %v", err)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"capability":"k","tool":"t","arguments":{"a":[1]}}`))
	f.Add([]byte(`{"tool":1}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var out bytes.Buffer
		(&Server{handle: echo}).answer(t.Context(), &out, line)
		answers := bytes.Split(bytes.TrimSuffix(out.Bytes(), []byte("\n")), []byte("\n"))
		var last frame
		if err := json.Unmarshal(answers[len(answers)-1], &last); err != nil || last.Progress != nil || len(answers) > 3 {
			t.Errorf("the answer is %q", out.Bytes())
		}
	})
}
