package mcpclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/snip"
)

// ErrClosed is why a connection ended that was closed from this side.
var ErrClosed = errors.New("the connection was closed")

// ErrRootsInUse is why a call was never sent that waited for its turn in vain.
var ErrRootsInUse = errors.New("it works in one workspace at a time, and a call from another is still running")

var errNoAnswer = errors.New("it ended its response without an answer")

func errTooLong(limit int) error { return fmt.Errorf("it sent a message of over %d MiB", limit>>20) }

// Error is a server's refusal of a request.
type Error jsonrpc.Error

func (e *Error) Error() string {
	text := fmt.Sprintf("%s (code %d)", snip.Marked(e.Message, 4000), e.Code)
	if len(e.Data) > 0 {
		text += " " + snip.Marked(string(e.Data), 2000)
	}
	return text
}

// NetworkError is a failure to reach a server over HTTP.
type NetworkError struct{ error }

func (e NetworkError) Unwrap() error { return e.error }

// StatusError is an HTTP status that is no success. It wraps the *Error in its body, if there is one.
type StatusError struct {
	Status int
	// Challenge is the values of the header WWW-Authenticate.
	Challenge []string

	body        string
	refusal     error
	sessionLost bool
}

func (e *StatusError) Unwrap() error { return e.refusal }

func (e *StatusError) Error() string {
	if e.refusal != nil {
		return e.refusal.Error()
	}
	return strings.TrimSpace(fmt.Sprintf("it answered HTTP %d %s", e.Status, snip.Marked(snip.OneLine(e.body), 200)))
}

// NeedsSignIn reports whether a server turned a request away for want of a token, or of one with more scopes.
func NeedsSignIn(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	if !ok {
		return false
	}
	lacksScope := e.Status == http.StatusForbidden && strings.Contains(strings.Join(e.Challenge, ","), "insufficient_scope")
	return e.Status == http.StatusUnauthorized || lacksScope
}

// lostSession ends a connection. Only the request that met it is known not to have run.
type lostSession struct {
	cause  error
	unread bool
}

func (lostSession) Error() string   { return "it has forgotten the session" }
func (e lostSession) Unwrap() error { return e.cause }

// isSessionLost reports whether a request was turned away by a server that has restarted or gone.
func isSessionLost(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.sessionLost || fault.IsErrno(err, syscall.ECONNREFUSED)
}

// Unread reports whether a request failed before the server read it. Only then may it be repeated, on a new connection.
func Unread(err error) bool {
	lost, ok := errors.AsType[lostSession](err)
	return ok && lost.unread
}

// readFailure says why a connection can no longer be read.
func readFailure(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("it ended its event stream")
	}
	// The SDK's text goes on with the session's id, and may hold the URL.
	if start, _, found := strings.Cut(err.Error(), " (session ID"); found {
		return errors.New(start)
	}
	return err
}
