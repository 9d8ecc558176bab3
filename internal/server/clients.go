package server

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/oauth"
	"github.com/agentic/agentic/policy"
)

// The transports, as GET /agents names them.
const (
	viaMCP       = "http"
	viaREST      = "rest"
	viaWebSocket = "websocket"
)

// clientList knows who is connected, or was a moment ago.
type clientList struct {
	mu      sync.Mutex
	clients map[seat]*client
}

type seat struct{ grant, transport string }

type client struct {
	Name      string       `json:"name"`
	Scope     policy.Scope `json:"scope"`
	Transport string       `json:"transport"`
	Open      int          `json:"open"` // requests or sockets
	Since     time.Time    `json:"since"`
	LastSeen  time.Time    `json:"lastSeen"`

	load *load
}

// enter counts a request until leave is called, unless its caller has too many open.
func (r *clientList) enter(who oauth.Identity, transport string) (shared *load, leave func(), ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := seat{who.Grant, transport}
	c := r.clients[at]
	if c == nil || c.gone() {
		if r.clients == nil {
			r.clients = map[seat]*client{}
		}
		maps.DeleteFunc(r.clients, func(_ seat, c *client) bool { return c.gone() })
		c = &client{Name: who.Client, Transport: transport, Since: time.Now(), load: &load{}}
		r.clients[at] = c
	}
	if c.Open >= maxOpen {
		return nil, nil, false
	}
	c.Open++
	c.Scope, c.LastSeen = who.Scope, time.Now()
	return c.load, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		c.Open--
		c.LastSeen = time.Now()
	}, true
}

func (c *client) gone() bool { return c.Open == 0 && time.Since(c.LastSeen) > rosterLife }

// seenBy lists the clients, oldest first. A guest sees only itself.
func (r *clientList) seenBy(who oauth.Identity) []client {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := []client{}
	for at, c := range r.clients {
		if !c.gone() && (who.Scope != policy.ScopeGuest || at.grant == who.Grant) {
			list = append(list, *c)
		}
	}
	slices.SortFunc(list, func(a, b client) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Name, b.Name)) })
	return list
}
