package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentic/agentic/internal/paths"
)

const (
	// relistWait is how long a server has to ask for roots that have changed.
	relistWait = time.Second
	// applyWait is how long it has to apply them. The protocol has no message which says that it has.
	applyWait = 100 * time.Millisecond
)

// sharedRoots are the roots of a connection with a handshake, which has one set for all of its calls.
// Once a server has asked for them, they change only while no call runs. The client's lock guards them.
type sharedRoots struct {
	folders []string
	// mixed says that the server first asked while calls with different roots ran, so what it holds is not known.
	mixed bool
	// asked is closed once the server has been given these folders.
	asked chan struct{}
	// ready is closed once calls may go ahead.
	ready chan struct{}
}

func newSharedRoots(folders []string) *sharedRoots {
	return &sharedRoots{folders: folders, asked: make(chan struct{}), ready: make(chan struct{})}
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// enter waits until the connection has the call's roots, and counts the call as running until leave.
func (c *Client) enter(ctx context.Context, call *activeCall) (leave func(), err error) {
	c.mu.Lock()
	for c.Offer.Roots && (c.roots.mixed || !slices.Equal(c.roots.folders, call.Roots)) {
		if len(c.calls) == 0 || !c.asksRoots {
			c.changeRoots(call.Roots)
			break
		}
		left := c.callLeft
		c.mu.Unlock()
		select {
		case <-left:
		case <-ctx.Done():
			return nil, ErrRootsInUse
		}
		c.mu.Lock()
	}
	var withdraw context.CancelFunc
	call.questions, withdraw = context.WithCancel(context.Background())
	c.calls = append(c.calls, call)
	ready := c.roots.ready
	c.mu.Unlock()

	<-ready
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calls = slices.DeleteFunc(c.calls, func(other *activeCall) bool { return other == call })
		close(c.callLeft)
		c.callLeft = make(chan struct{})
		if ctx.Err() != nil {
			c.abandoned[call.Identity] = time.Now()
		}
		// A question that was put through this call may belong to another that still runs.
		if len(c.calls) == 0 || ctx.Err() != nil {
			withdraw()
		}
	}, nil
}

// changeRoots needs the client's lock. It waits only for a server that asked for the last roots.
func (c *Client) changeRoots(folders []string) {
	follows := isClosed(c.roots.asked)
	roots := newSharedRoots(folders)
	c.roots = roots
	go func() {
		defer close(roots.ready)
		c.tell(&jsonrpc.Request{Method: "notifications/roots/list_changed"})
		if !follows {
			return
		}
		select {
		case <-roots.asked:
			time.Sleep(applyWait)
		case <-time.After(relistWait):
		}
	}()
}

// runsElsewhere reports a running call with other roots than these. It needs the client's lock.
func (c *Client) runsElsewhere(folders []string) bool {
	return slices.ContainsFunc(c.calls, func(call *activeCall) bool { return !slices.Equal(call.Roots, folders) })
}

// listRoots returns the answer to roots/list, and a function to call once that is sent. The request came with the
// call during, which is nil if the transport does not say. No call is ever given the roots of another.
func (c *Client) listRoots(during *activeCall) (result json.RawMessage, sent func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asksRoots = true
	if c.runsElsewhere(c.roots.folders) {
		c.roots = newSharedRoots(c.calls[0].Roots)
		c.roots.mixed = c.runsElsewhere(c.roots.folders)
		close(c.roots.asked)
		close(c.roots.ready)
	}
	roots, folders := c.roots, c.roots.folders
	hasLeft := during != nil && during.questions != nil && !slices.Contains(c.calls, during)
	switch {
	case during != nil && slices.Contains(c.calls, during):
		folders = during.Roots
	case c.runsElsewhere(folders), hasLeft && !slices.Equal(during.Roots, folders):
		return nil, func() {}, errors.New("no roots were given, since calls from several workspaces overlapped; call the tool again")
	}
	return rootsResult(folders), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !isClosed(roots.asked) {
			close(roots.asked)
		}
	}, nil
}

func rootsResult(folders []string) json.RawMessage {
	roots := []map[string]string{}
	for _, path := range folders {
		roots = append(roots, map[string]string{"uri": paths.FileURL(path).String(), "name": filepath.Base(path)})
	}
	result, _ := json.Marshal(map[string]any{"roots": roots}) // strings always encode
	return result
}
