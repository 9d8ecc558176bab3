package tools

import (
	"sync"
	"time"
)

// whileSlow reports message as progress each second, until stop has returned.
func (r *request) whileSlow(message string) (stop func()) {
	if r.call.Progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-tick:
				r.call.Progress(message)
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}
