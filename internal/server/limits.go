package server

import "time"

const (
	maxBatch = 1000 // messages in one JSON-RPC batch
	maxError = 1000 // bytes of a protocol error's message
)

// limits bounds what a peer can make the server hold or wait for.
type limits struct {
	line   int           // bytes in one message
	roots  time.Duration // for the host to list its roots
	grace  time.Duration // for calls to reply once the input has ended
	unwind time.Duration // for cancelled calls to return
}

func defaultLimits() limits {
	return limits{line: 64 << 20, roots: 2 * time.Second, grace: 3 * time.Second, unwind: 5 * time.Second}
}
