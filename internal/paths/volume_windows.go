package paths

import (
	"math"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// onOwnVolume gives an absolute path the one spelling of its drive or share.
// A drive made by subst becomes the folder that it stands for.
func onOwnVolume(abs string) string {
	volume := filepath.VolumeName(abs)
	rest := abs[len(volume):]
	if !HasDrive(volume) {
		return strings.ToLower(volume) + rest
	}
	// One such drive may stand for a folder of another, and they may form a loop.
	for range maxLinks {
		// A mapped network drive keeps its letter, since cmd cannot start in a share.
		folder := substituted(volume)
		if !HasDrive(folder) {
			break
		}
		volume, rest = folder[:2], filepath.Join(`\`, folder[2:], rest)
	}
	return strings.ToUpper(volume) + rest
}

// substituted returns the path that subst gave a drive, or "". A real drive stands for \Device\NAME instead.
func substituted(drive string) string {
	name, err := windows.UTF16PtrFromString(drive)
	if err != nil {
		return ""
	}
	var targets [4 * windows.MAX_PATH]uint16 // the drive's earlier targets follow its present one
	if _, err := windows.QueryDosDevice(name, &targets[0], uint32(len(targets))); err != nil {
		return ""
	}
	folder, isPath := strings.CutPrefix(windows.UTF16ToString(targets[:]), `\??\`)
	if !isPath {
		return ""
	}
	return folder
}

// OnShare returns a path on a mapped network drive as \\host\share\..., and any other as it is.
func OnShare(abs string) string {
	if !HasDrive(abs) {
		return abs
	}
	if share := shareOf(abs[:2]); share != "" {
		return filepath.Join(share, abs[2:])
	}
	return abs
}

// OnDrive returns a path in a share by way of a drive that is mapped to it, and any other as it is.
func OnDrive(abs string) string {
	for letter := 'A'; letter <= 'Z' && !HasDrive(abs); letter++ {
		drive := string(letter) + ":"
		share := shareOf(drive)
		if len(share) <= len(abs) && Contains(Fold(share), Fold(abs)) {
			return filepath.Join(drive+`\`, abs[len(share):])
		}
	}
	return abs
}

var getConnection = windows.NewLazySystemDLL("mpr.dll").NewProc("WNetGetConnectionW")

// shareOf returns the network folder that a drive stands for, or "". It does not reach for that host.
func shareOf(drive string) string {
	if folder, isShare := strings.CutPrefix(substituted(drive), `UNC\`); isShare {
		return `\\` + strings.TrimSuffix(folder, `\`)
	}
	if windows.GetDriveType(windows.StringToUTF16Ptr(drive+`\`)) != windows.DRIVE_REMOTE {
		return ""
	}
	var share [4 * windows.MAX_PATH]uint16
	name, size := windows.StringToUTF16Ptr(drive), uint32(len(share))
	status, _, _ := getConnection.Call(uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&share)), uintptr(unsafe.Pointer(&size)))
	if status != 0 {
		return ""
	}
	return strings.TrimSuffix(windows.UTF16ToString(share[:]), `\`)
}

// HasNumber reports whether the disk gives a file a number of its own.
// Some shares give 0 for every file, and ReFS gives all ones for each number that does not fit.
func HasNumber(name string) bool {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return false
	}
	handle, err := windows.CreateFile(wide, 0, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return false
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // It was only asked.
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(handle, &info)
	number := uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
	return err == nil && number != 0 && number != math.MaxUint64
}

// askListed returns the listed spelling of a name in one call, which spares reading its folder.
func askListed(dir, name string) (listed string, found bool) {
	pattern, err := windows.UTF16PtrFromString(filepath.Join(dir, name))
	if err != nil || strings.ContainsAny(name, `*?<>":`) || strings.Trim(name, ". ") == "" {
		return "", false
	}
	var entry windows.Win32finddata
	search, err := windows.FindFirstFile(pattern, &entry)
	if err != nil {
		return "", false
	}
	_ = windows.FindClose(search) // it was only read
	return windows.UTF16ToString(entry.FileName[:]), true
}
