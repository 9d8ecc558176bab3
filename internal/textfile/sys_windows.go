package textfile

import (
	"io/fs"
	"os"
	"sync"
	"syscall"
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

// On Windows a new file takes its owner and access list from its folder.

func copyOwner(*os.File, fs.FileInfo) error { return nil }

func copyAttributes(*os.File, target) {}
