package project

import "testing"

func FuzzNpmLock(f *testing.F) {
	f.Add(`{"packages": {"": {}, "node_modules/a": {"version": "1", "optional": true}}}`, `{"packages": null}`)
	f.Fuzz(func(t *testing.T, lock, record string) {
		npmHasInstalled(lock, record)
		if !npmHasInstalled(lock, lock) {
			t.Errorf("%s differs from itself", lock)
		}
	})
}
