package tree

import (
	"io/fs"
	"syscall"
)

// StatOf returns the Stat that the view would hold for a file.
func StatOf(info fs.FileInfo) Stat {
	stat := Stat{Size: info.Size(), Mtime: info.ModTime().UnixNano()}
	if sys, ok := info.Sys().(*syscall.Stat_t); ok {
		stat.Ctime, stat.Inode = sys.Ctim.Nano(), sys.Ino
	}
	return stat
}
