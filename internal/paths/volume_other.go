//go:build !windows

package paths

import (
	"runtime"
	"strings"
)

// onOwnVolume gives an absolute path the one spelling of its start. macOS shows
// /Users and its like a second time, on the data volume, and no link tells of it.
func onOwnVolume(abs string) string {
	if runtime.GOOS != "darwin" {
		return abs
	}
	return withoutSecondMount("/System/Volumes/Data", abs)
}

// withoutSecondMount drops mount from the start of a path whose first folder there is also at the root.
func withoutSecondMount(mount, abs string) string {
	rest, onMount := strings.CutPrefix(abs, mount+"/")
	first, _, _ := strings.Cut(rest, "/")
	if onMount && SameFile(mount+"/"+first, "/"+first) {
		return "/" + rest
	}
	return abs
}

// askListed never finds a name here, where only a folder's listing tells its spelling.
func askListed(_, _ string) (listed string, found bool) { return "", false }

// HasNumber reports whether the disk gives a file a number of its own. Only some on Windows do not.
func HasNumber(string) bool { return true }

// OnShare returns a path on a mapped network drive as \\host\share\..., and any other as it is.
func OnShare(abs string) string { return abs }
