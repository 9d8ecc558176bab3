package tree

import (
	"io/fs"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// AgeOf returns the age of the file at an absolute path, which os.Lstat described as info.
func AgeOf(_ string, info fs.FileInfo) Age {
	age := Age{Written: info.ModTime()}
	if sys, ok := info.Sys().(*syscall.Win32FileAttributeData); ok && sys.CreationTime != (syscall.Filetime{}) && !underWine() {
		age.Born = time.Unix(0, sys.CreationTime.Nanoseconds())
	}
	return age
}

// underWine tells where the creation time is only the write time again, so that a folder would change its identity.
var underWine = sync.OnceValue(func() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
})

// FileClock returns a time that no file made from now on will be older than.
func FileClock() time.Time {
	var now syscall.Filetime
	syscall.GetSystemTimeAsFileTime(&now)
	clock := time.Unix(0, now.Nanoseconds())
	if underWine() { // Linux stamps its files, from a clock that lags by up to a tick
		return clock.Add(-10 * time.Millisecond)
	}
	return clock
}
