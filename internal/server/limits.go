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
