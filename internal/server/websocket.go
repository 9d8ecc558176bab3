package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/tools"
)

// boardNotice carries nothing, so that any scope may have it.
const boardNotice = `{"jsonrpc":"2.0","method":"notifications/agentic/board"}`

// A socket is an MCP connection with a message in each WebSocket message.
type socket struct {
	*lineConn
	rm      *remote
	visit   *visit
	ws      *websocket.Conn
	present context.Context // ends when the client has gone
	leave   context.CancelFunc
}

func (rm *remote) socket(v *visit) {
	if v.r.Header.Get("Upgrade") == "" {
		v.Header().Set("Upgrade", "websocket")
		v.refuse(http.StatusUpgradeRequired, fault.InvalidArgument, "this path takes a WebSocket; for plain HTTP, use /mcp")
		return
	}
	// Listening starts before the client can know that it is connected.
	boardChanged := make(chan struct{}, 1)
	rm.sockets.Store(boardChanged, nil)
	defer rm.sockets.Delete(boardChanged)
	// A browser insists on one of the subprotocols that it offered. The guard has checked the origin.
	ws, err := websocket.Accept(v, v.r, &websocket.AcceptOptions{Subprotocols: []string{"mcp", tokenProtocol + v.token}, InsecureSkipVerify: true})
	if err != nil {
		v.blame("client", "not a valid WebSocket handshake")
		return
	}
	defer ws.CloseNow() //nolint:errcheck // It has usually been closed, with a reason.
	ws.SetReadLimit(maxBody)
	life, end := rm.lifeOf(v, true)
	defer end(nil)
	s := &socket{rm: rm, visit: v, ws: ws}
	s.present, s.leave = context.WithCancel(context.Background())
	defer s.leave()
	s.lineConn = newLineConn(writerFunc(func(data []byte) error {
		if !revoked(life) {
			s.send(data)
		}
		return nil
	}), v.load, rm.log)
	defer s.end(nil)

	var session *mcp.ServerSession
	from := rm.peerOf(v)
	from.called = s.called
	from.elicit = func(ctx context.Context, form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.present, cancel)()
		return session.Elicit(ctx, form)
	}
	if session, err = rm.bind(life, from).Connect(life, s.lineConn, nil); err != nil {
		v.blame("server", err.Error())
		return
	}
	go s.receive(end)
	go s.heartbeat()
	for s.present.Err() == nil && life.Err() == nil {
		select {
		case <-boardChanged:
			s.send([]byte(boardNotice))
		case <-s.present.Done():
		case <-life.Done():
		}
	}
	s.wrapUp(life)
}

// wrapUp lets the calls of a client that has gone run to their end, as a
// dropped connection must not stop a command halfway.
func (s *socket) wrapUp(life context.Context) {
	select {
	case <-s.owed.cleared():
	case <-life.Done():
	}
	switch {
	case revoked(life):
		s.visit.blame("client", errRevoked.Error())
		s.hangUp(websocket.StatusPolicyViolation, errRevoked.Error())
	case life.Err() != nil:
		select {
		case <-s.owed.cleared():
		case <-time.After(unwindWait):
		}
		s.hangUp(websocket.StatusGoingAway, "the server is stopping")
	}
}

func (s *socket) hangUp(status websocket.StatusCode, reason string) {
	_ = s.ws.Close(status, reason) // The socket is closed even if the client does not answer.
}

// send takes a failure for the client's leaving. The library closes the socket on any.
func (s *socket) send(data []byte) {
	ctx, cancel := context.WithTimeout(s.present, transferWait)
	defer cancel()
	if s.ws.Write(ctx, websocket.MessageText, data) != nil {
		s.leave()
	}
}

func (s *socket) receive(end context.CancelCauseFunc) {
	for {
		_, data, err := s.ws.Read(context.Background())
		if errors.Is(err, websocket.ErrMessageTooBig) {
			s.visit.blame("client", (&longLineError{limit: maxBody}).Error())
		}
		if err != nil {
			break
		}
		if err := s.rm.recheck(s.visit); errors.Is(err, errRevoked) {
			// Leaving would cancel a write that has not returned yet, which drops the socket with no close code.
			end(err)
			return
		} else if err != nil {
			s.visit.blame("server", "cannot check the token: "+err.Error())
			s.hangUp(websocket.StatusInternalError, "cannot check the token; connect again")
			break
		}
		data = trimMessage(data)
		if len(data) > 0 && s.receiveLine(data) != nil {
			break
		}
	}
	s.leave()
}

// heartbeat keeps tunnels from closing a quiet socket, and finds a client that vanished.
func (s *socket) heartbeat() {
	for tick := time.Tick(s.rm.pace.keepAlive); ; {
		select {
		case <-s.present.Done():
			return
		case <-tick:
		}
		ctx, cancel := context.WithTimeout(s.present, s.rm.pace.pong)
		err := s.ws.Ping(ctx)
		cancel()
		if err != nil {
			if errors.Is(err, context.DeadlineExceeded) {
				s.visit.blame("client", "did not answer a ping")
			}
			s.leave()
			return
		}
	}
}

func (s *socket) called(tool string, result tools.Result) {
	attrs := []any{"client", clip(s.visit.who.Client), "scope", s.visit.who.Scope, "tool", loggable(tool)}
	if result.IsError {
		attrs = append(attrs, "failed", "tool", "reason", codeOf(result))
	}
	s.rm.log.Info("WebSocket call", attrs...)
}

// boardChanged never waits for a socket: changes that come faster than it sends are merged.
func (rm *remote) boardChanged() {
	for changed := range rm.sockets.Range {
		select {
		case changed.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}
