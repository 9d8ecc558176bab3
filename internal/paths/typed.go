package paths

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// System is what decides how a path that someone wrote is read.
type System struct {
	Windows bool
	// Distribution is the name of the Linux that runs under WSL, or "".
	Distribution string
}

// Here returns the system that the program runs on.
func Here() System {
	return System{Windows: runtime.GOOS == "windows", Distribution: os.Getenv("WSL_DISTRO_NAME")}
}

// Typed is Here().Path, with the system's separators if it has changed the name.
func Typed(name string) string {
	path := Here().Path(name)
	if path == name {
		return name
	}
	return filepath.FromSlash(path)
}

// Path returns the system's own form of a path as people and hosts write it. It takes file URIs. Windows takes
// the forms of Git Bash, Cygwin, WSL and editors, such as /c/src and /C:/src. WSL takes those of Windows.
// Any other name, and a URI of another machine, stays as it is.
func (s System) Path(name string) string {
	path, isURI := uriPath(name)
	switch {
	case path == "":
		return name
	case s.Windows:
		return WindowsPath(path)
	case s.Distribution != "":
		path = s.wslPath(path)
	}
	if isURI && (strings.HasPrefix(path, "//") || !strings.HasPrefix(path, "/")) {
		return name
	}
	return path
}

// uriPath returns the path in a file URI, as //host/path for another machine, or else the name itself.
// It avoids url.Parse, which would cut an unescaped "/src/c#/app" down to "/src/c".
func uriPath(name string) (path string, isURI bool) {
	scheme, path, _ := strings.Cut(name, ":")
	if !strings.EqualFold(scheme, "file") || !strings.HasPrefix(path, "/") {
		return name, false
	}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	rest, hasHost := strings.CutPrefix(path, "//")
	host, _, _ := strings.Cut(rest, "/")
	switch {
	case !hasHost:
	case host == "", strings.EqualFold(host, "localhost"):
		path = rest[len(host):]
	case HasDrive(host):
		path = rest
	}
	return path, true
}

// WindowsPath starts a path with its drive or share, however those were written. It works on every system.
func WindowsPath(name string) string {
	slashed := strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(slashed, "//?/UNC/"); ok {
		return "//" + rest
	}
	for _, prefix := range [...]string{"//?/", "/"} {
		if rest, ok := strings.CutPrefix(slashed, prefix); ok && HasDrive(rest) {
			return rest[:2] + "/" + strings.TrimPrefix(rest[2:], "/")
		}
	}
	// With a backslash first, \c\src is a folder of the current drive.
	for _, prefix := range [...]string{"/cygdrive/", "/mnt/", "/"} {
		rest, ok := strings.CutPrefix(name, prefix)
		letter, below, _ := strings.Cut(rest, "/")
		if ok && len(letter) == 1 && isLetter(letter[0]) {
			return strings.ToUpper(letter) + ":/" + below
		}
	}
	return name
}

// wslPath finds a Windows path where WSL mounts drives by default, or in the distribution's own share.
func (s System) wslPath(name string) string {
	slashed := strings.ReplaceAll(name, `\`, "/")
	if drive := strings.TrimPrefix(slashed, "/"); HasDrive(drive) {
		return "/mnt/" + strings.ToLower(drive[:1]) + drive[2:]
	}
	for _, host := range [...]string{"wsl.localhost", "wsl$"} {
		share := "//" + host + "/" + s.Distribution + "/"
		if strings.EqualFold(slashed+"/", share) {
			return "/"
		}
		if len(slashed) >= len(share) && strings.EqualFold(slashed[:len(share)], share) {
			return slashed[len(share)-1:]
		}
	}
	return name
}

// HasDrive reports whether a name is a drive, as C: is, or an absolute path on one. It works on every system.
func HasDrive(name string) bool {
	return len(name) >= 2 && isLetter(name[0]) && name[1] == ':' && (len(name) == 2 || name[2] == '/' || name[2] == '\\')
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// Glob returns a glob with slashes. On Windows a backslash separates folders, unless the glob
// shows by \] or \} that it escapes brackets.
func (s System) Glob(glob string) string {
	switch {
	case !s.Windows:
		return glob
	case strings.Contains(glob, `\]`), strings.Contains(glob, `\}`):
		return strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, `\{`, `\{`, `\}`, `\}`, `\`, "/").Replace(glob)
	}
	return strings.ReplaceAll(glob, `\`, "/")
}

// Split cuts a list of paths at its semicolons, as Windows writes them. Elsewhere a name may hold one,
// so only WSL cuts, and only a list with a Windows path in it.
func (s System) Split(list string) []string {
	parts := strings.Split(list, ";")
	isOfWindows := func(part string) bool { return s.wslPath(part) != part }
	if s.Windows || s.Distribution != "" && slices.ContainsFunc(parts, isOfWindows) {
		return parts
	}
	return []string{list}
}
