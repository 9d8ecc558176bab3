package server

import "time"

// These bound what a peer can make the server hold or wait for.
const (
	maxLine  = 64 << 20 // bytes in one message
	maxBatch = 1000     // messages in one JSON-RPC batch
	maxError = 1000     // bytes of a protocol error's message

	rootsWait  = 2 * time.Second // for the host to list its roots
	graceWait  = 3 * time.Second // for calls to reply once the input has ended
	unwindWait = 5 * time.Second // for cancelled calls to return
)

// These bound what one connection has in flight. See requestQueue.
const (
	maxRecent       = 32      // requests that have just started, and replies that the client has not taken
	maxUntakenBytes = 4 << 20 // of those replies, past which no request starts
	maxRunning      = 256
	maxRunningBytes = 256 << 20
	maxWaiting      = 10_000
	maxWaitingBytes = 16 << 20

	maxRecentOfCaller = 2 * maxRecent // past which each of its connections starts one at a time
	maxHeldBytes      = 64 << 20      // of a caller's replies, past which no member of a batch starts

	slowAfter        = 100 * time.Millisecond // with no start, after which the recent requests count as slow
	slowInCrowdAfter = time.Second            // the same, past maxRecentOfCaller
)

// These hold on a network.
const (
	maxBody     = 16 << 20 // bytes in a request's body or a WebSocket message
	maxHeader   = 64 << 10 // bytes in a request's headers
	maxOpen     = 256      // requests or sockets of one grant on one transport
	maxSessions = 2000

	headerWait   = 10 * time.Second
	transferWait = 2 * time.Minute // for a body to arrive, or a reply to be taken
	idleWait     = 2 * time.Minute // for a connection's next request
	rosterLife   = 5 * time.Minute // for which a quiet client is still listed
)

// pace is how often a network server does what it repeats. Tests quicken it.
type pace struct {
	recheck   time.Duration // of the token behind a call or socket
	keepAlive time.Duration // between pings, and between comments in a quiet reply
	pong      time.Duration // for a ping to be answered
}

func usualPace() pace {
	return pace{recheck: time.Second, keepAlive: 20 * time.Second, pong: 40 * time.Second}
}
