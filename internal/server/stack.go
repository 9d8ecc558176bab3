package server

import "runtime"

// growStack makes the goroutine's stack large enough for a tool's call, in one step and while it is shallow.
// Otherwise the runtime copies it at each doubling, deep within SQLite, which takes a twentieth of the call.
//
//go:noinline
func growStack() {
	var frame [32 << 10]byte
	runtime.KeepAlive(&frame)
}
