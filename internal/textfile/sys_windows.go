package textfile

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const noBlock = 0

// writing orders this process's writers. Windows cannot lock a folder against others.
var writing sync.Mutex

func lockFolder(*os.Root, string) (unlock func(), err error) {
	writing.Lock()
	return writing.Unlock, nil
}

func hardLinked(t target) bool {
	f, err := t.dir.Open(t.base)
	if err != nil {
		return false
	}
	defer f.Close()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// copyOwner copies nothing, since a new file takes its owner, access list and attributes from its folder.
// It fails with fs.ErrPermission if the old file has others, or has named streams, so that it is written in place.
func copyOwner(f *os.File, t target) error {
	old, err := t.dir.Open(t.base)
	if err != nil {
		return err
	}
	defer old.Close()
	if securityOf(old) != securityOf(f) || attributesOf(old) != attributesOf(f) || hasNamedStreams(old) {
		return fs.ErrPermission
	}
	return nil
}

func copyAttributes(*os.File, target) {}

// securityOf returns a file's owner and access list as text, or "" on a disk that has none.
func securityOf(f *os.File) string {
	const parts = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION
	descriptor, err := windows.GetSecurityInfo(windows.Handle(f.Fd()), windows.SE_FILE_OBJECT, parts)
	if err != nil || descriptor == nil {
		return ""
	}
	return descriptor.String()
}

// attributesOf returns the attributes that a person can give a file, less that of being read-only, which is its mode.
func attributesOf(f *os.File) uint32 {
	const chosen = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM | windows.FILE_ATTRIBUTE_COMPRESSED |
		windows.FILE_ATTRIBUTE_ENCRYPTED | windows.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) != nil {
		return 0
	}
	return info.FileAttributes & chosen
}

// hasNamedStreams reports whether a file has more than its content, such as the mark of a download.
func hasNamedStreams(f *os.File) bool {
	// This is a list of FILE_STREAM_INFO, each of which starts with the offset of the next, or 0.
	var list [64]uint64
	err := windows.GetFileInformationByHandleEx(windows.Handle(f.Fd()), windows.FileStreamInfo, (*byte)(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)))
	return errors.Is(err, windows.ERROR_MORE_DATA) || err == nil && uint32(list[0]) != 0
}
