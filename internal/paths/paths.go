// Package paths answers the questions about paths that many packages share:
// what lies in a folder, where links lead, and what ~ and a glob stand for.
//
// A function that takes a folder and a name takes the folder first.
package paths

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Contains reports whether the folder dir is name or holds it. Both are clean
// system paths, and only their spellings are compared. An empty dir contains nothing.
func Contains(dir, name string) bool { return contains(dir, name, filepath.Separator) }

// AnyContains reports whether one of the folders contains name.
func AnyContains(dirs []string, name string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Contains(dir, name) })
}

// SlashContains is Contains for slash paths. The folder "." is the top, and contains every name.
func SlashContains(dir, name string) bool { return dir == "." || contains(dir, name, '/') }

func contains(dir, name string, separator byte) bool {
	rest, ok := strings.CutPrefix(name, dir)
	if !ok || dir == "" {
		return false
	}
	return rest == "" || rest[0] == separator || dir[len(dir)-1] == separator
}

// Relative returns the slash path of name within dir, which is "." for dir itself,
// and whether dir contains name. Both are clean and absolute. Unlike Contains, it asks
// the disk on systems that take another case or Unicode form for the same folder.
func Relative(dir, name string) (string, bool) {
	if !Contains(dir, name) {
		dir = sameFolderAbove(dir, name)
		if dir == "" {
			return "", false
		}
	}
	return path.Clean("./" + filepath.ToSlash(name[len(dir):])), true
}

// sameFolderAbove returns the start of name that is another spelling of dir, or "".
func sameFolderAbove(dir, name string) string {
	if runtime.GOOS == "linux" {
		// Only some of its disks ignore case, and on those an inode number may depend on the spelling.
		if Contains(Fold(dir), Fold(name)) && Contains(Spell("", dir), name) {
			return Spell("", dir)
		}
		return ""
	}
	want, err := os.Stat(dir)
	if err != nil {
		return ""
	}
	for ; ; name = filepath.Dir(name) {
		if info, err := os.Lstat(name); err == nil && os.SameFile(info, want) && confirmSame(dir, name) {
			return name
		}
		if name == filepath.Dir(name) {
			return ""
		}
	}
}

// ExpandHome puts home in place of the ~ in "~" and "~/rest". It returns any other
// name as it is, and every name if home is empty. It does not clean the result,
// because ".." after a link does not lead where its spelling says.
func ExpandHome(home, name string) string {
	if home != "" && (name == "~" || len(name) > 1 && name[0] == '~' && os.IsPathSeparator(name[1])) {
		return home + name[1:]
	}
	return name
}

// SameFile reports whether two paths lead to one file or folder that exists.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second) && confirmSame(a, b)
}

// confirmSame is for two names that os.SameFile takes for one. It takes all files without a number for one, so then the names decide.
func confirmSame(a, b string) bool {
	return HasNumber(a) || Fold(filepath.Clean(a)) == Fold(filepath.Clean(b))
}

// Tilde spells a path under home with ~.
func Tilde(home, name string) string {
	if name != home && Contains(home, name) {
		return filepath.Join("~", name[len(home):])
	}
	return name
}

// FileURL returns the file: address of an absolute path.
func FileURL(abs string) *url.URL {
	// A drive's letter has no slash before it.
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/")}
}

// IsDir reports whether path is a folder, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
