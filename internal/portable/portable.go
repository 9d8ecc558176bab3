// Package portable lets tests run on every system, or skip with the reason why they cannot. Only tests import it.
package portable

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/agentic/agentic/internal/paths"
)

// Windows reports whether the tests run on Windows.
const Windows = runtime.GOOS == "windows"

// TempDir is t.TempDir as Agentic spells it. macOS reaches it through a link, and Windows may give a short name.
func TempDir(t testing.TB) string { return paths.Spell("", paths.Real(t.TempDir())) }

// Abs returns an absolute path for a slash path that starts at the root. Nothing need be there.
func Abs(name string) string {
	if Windows {
		return "C:" + filepath.FromSlash(name)
	}
	return name
}

// NotOnWindows skips a test there. lacks completes "Windows has no".
func NotOnWindows(t testing.TB, lacks string) {
	t.Helper()
	if Windows {
		t.Skip("Windows has no " + lacks)
	}
}

// ShellStartsNothing is the limit of Wine for a script that runs programs, as `git submodule` is.
const ShellStartsNothing = "runs Git's shell, but not a program that this forks"

// NotUnderWine skips a test there. limit completes "Wine".
func NotUnderWine(t testing.TB, limit string) {
	t.Helper()
	if UnderWine() {
		t.Skip("Wine " + limit)
	}
}

// NeedsSymlinks skips a test where symbolic links cannot be made: Windows asks for a privilege, and Wine only pretends.
func NeedsSymlinks(t testing.TB) {
	t.Helper()
	if !Windows {
		return
	}
	NotUnderWine(t, "has no symbolic links")
	if err := os.Symlink("target", filepath.Join(t.TempDir(), "link")); err != nil {
		t.Skip("this user cannot make symbolic links: ", err)
	}
}
