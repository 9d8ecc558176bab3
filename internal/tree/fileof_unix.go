//go:build unix

package tree

import (
	"io/fs"
	"syscall"
)

// FileOf returns the File that the view would hold for a name, as os.Lstat describes it.
func FileOf(name string, info fs.FileInfo) File {
	return File{Name: name, Mode: info.Mode(), Stat: StatOf(info), Links: int(info.Sys().(*syscall.Stat_t).Nlink)}
}
