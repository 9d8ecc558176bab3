package paths

import (
	"slices"
	"testing"
)

var (
	onUnix    = System{}
	onWindows = System{Windows: true}
	onWSL     = System{Distribution: "Ubuntu"}
)

func TestPathsAsTheyAreWritten(t *testing.T) {
	for system, wanted := range map[System]map[string]string{
		onUnix: {
			"file:///src/my%20app": "/src/my app", "file:///src/c#/100%?": "/src/c#/100%?", "FILE://localhost/src": "/src", "file:/src": "/src",
			"file://other/src": "file://other/src", "file:name": "file:name", "/src/a%20b": "/src/a%20b", `C:\src`: `C:\src`, "/c/src": "/c/src",
		},
		onWindows: {
			"file:///c%3A/src": "c:/src", "file://C:/src": "C:/src", "file://server/share": "//server/share", `C:\src`: `C:\src`,
			"/c/src": "C:/src", "/c": "C:/", "/C:/src": "C:/src", "/C:": "C:/", "/cygdrive/d/a": "D:/a", "/mnt/c/a": "C:/a",
			`\\?\C:\src`: "C:/src", `\\?\UNC\host\share`: "//host/share", `\c\src`: `\c\src`, "/src/c": "/src/c", "c/src": "c/src",
		},
		onWSL: {
			`C:\src\a`: "/mnt/c/src/a", "file:///d%3A/a": "/mnt/d/a", `\\wsl.localhost\ubuntu\home\me`: "/home/me", "file://wsl%24/Ubuntu/a": "/a",
			`\\wsl$\Ubuntu`: "/", `\\wsl$\Debian\a`: `\\wsl$\Debian\a`, "/c/src": "/c/src", `a\b`: `a\b`,
		},
	} {
		for name, want := range wanted {
			if got := system.Path(name); got != want {
				t.Errorf("%+v: %s is %s, want %s", system, name, got, want)
			}
		}
	}
}

func TestBackslashesInGlobs(t *testing.T) {
	for glob, want := range map[string]string{`src\**\*.go`: "src/**/*.go", `app\[id]\*`: "app/[id]/*", `app\\[id\]\*`: `app/\[id\]/*`} {
		if got := onWindows.Glob(glob); got != want || onUnix.Glob(glob) != glob {
			t.Errorf("%s is %s, want %s", glob, got, want)
		}
	}
}

func TestSemicolonsSplitOnlyListsOfWindows(t *testing.T) {
	both := []string{`C:\a`, `D:\b`}
	if !slices.Equal(onWindows.Split(`C:\a;D:\b`), both) || !slices.Equal(onWSL.Split(`C:\a;D:\b`), both) {
		t.Error("a list was not split")
	}
	if len(onWSL.Split(`/home/me;C:\a`)) != 2 {
		t.Error("a list that starts with a path of Linux was not split")
	}
	if len(onUnix.Split("/a;b")) != 1 || len(onWSL.Split("/a;b")) != 1 {
		t.Error("a name was split")
	}
}
