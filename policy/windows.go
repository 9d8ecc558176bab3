package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/words"
)

var windowsFolders = []string{"", "/windows", "/windows/system32", "/program files", "/program files (x86)", "/programdata", "/users"}

// slashed returns a path that a command wrote in the rules' own form. On Windows, C:\src, c:/src and Git Bash's /c/src are one.
func (j *judge) slashed(name string) string {
	if !j.windows && j.dialect == posix {
		return name
	}
	slashed := strings.ReplaceAll(name, `\`, "/")
	switch {
	case !j.windows && paths.HasDrive(name): // a program of Windows, run from WSL
		return "/mnt/" + strings.ToLower(name[:1]) + slashed[2:]
	case !j.windows:
		return slashed
	case strings.HasPrefix(slashed, "//./"): // a device
		return "/dev/" + strings.ToLower(slashed[4:])
	}
	rooted := paths.Rooted(paths.WindowsPath(name))
	// Git Bash has a root of its own. For other programs it is that of the current drive.
	if path.IsAbs(rooted) && paths.RootedVolume(rooted) == "" && (j.dialect != posix || name[0] == '\\') && !strings.HasPrefix(rooted, "/"+unknown) {
		return paths.RootedVolume(j.Dir) + rooted
	}
	return rooted
}

// isWindowsFolder reports the top of a drive, and the folders there that hold the system or a user's all. WSL has drives in /mnt.
func isWindowsFolder(abs string) bool {
	if strings.HasPrefix(abs, "/mnt/") {
		abs = paths.Rooted(strings.TrimSuffix(paths.WindowsPath(abs), "/"))
	}
	drive := paths.RootedVolume(abs)
	below := strings.ToLower(abs[len(drive):])
	return len(drive) == len("/C:") && (slices.Contains(windowsFolders, below) || path.Dir(below) == "/users" && !strings.Contains(below, unknown))
}

// windowsVariable returns the usual value of one of the variables that Windows sets, or unknown.
func (j *judge) windowsVariable(name string) string {
	home := j.Home
	if !j.windows {
		home = "C:/Users/~" // a stand-in, for a program of Windows that is run from WSL
	}
	rooted := paths.Rooted(home)
	volume := paths.RootedVolume(rooted)
	drive := strings.TrimPrefix(volume, "/")
	switch name = strings.ToUpper(name); name {
	case "USERPROFILE":
		return home
	case "USERNAME", "USER":
		return path.Base(home)
	case "HOMEDRIVE", "SYSTEMDRIVE":
		return drive
	case "HOMEPATH":
		return strings.ReplaceAll(rooted[len(volume):], "/", `\`)
	case "SYSTEMROOT", "WINDIR":
		return drive + "/Windows"
	case "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA":
		return drive + "/" + strings.NewReplacer("files", " files", "(", " (").Replace(strings.ToLower(name))
	case "TEMP", "TMP":
		return home + windowsTemp
	}
	return unknown
}

// windowsTemp is the temporary folder, below the home.
const windowsTemp = "/AppData/Local/Temp"

// windowsDisks judges the programs and cmdlets that erase a disk.
func (j *judge) windowsDisks(program string, args []string, stdin string) {
	erases := false
	switch program {
	case "format", "format.com":
		erases = slices.ContainsFunc(args, func(arg string) bool {
			drive, _, _ := strings.Cut(arg, "/") // a switch needs no space before it
			return isDrive(strings.TrimSuffix(drive, `\`))
		})
	case "format-volume", "clear-disk", "remove-partition":
		erases = !parseCmdlet(args).has(whatIf)
	case "diskpart":
		for line := range strings.Lines(strings.ToLower(stdin)) {
			erases = erases || words.OneOf(item(strings.Fields(line), 0), "clean", "format", "delete")
		}
	}
	if erases {
		j.deny(ruleDisk, brief(program)+" would erase a disk or volume", useImage)
	}
}

func isDrive(name string) bool { return len(name) == len("C:") && paths.HasDrive(name) }

// changeDirByName follows the changes of folder that are one word in PowerShell and cmd: D:, cd.. and cd\src.
func (j *judge) changeDirByName(word string) bool {
	switch {
	case isDrive(word) && !paths.SlashContains(path.Clean(j.slashed(word)), j.abs(".")):
		j.changeDir("cd", []string{word})
	case words.HasPrefix(strings.ToLower(word), "cd..", `cd\`):
		j.changeDir("cd", []string{word[len("cd"):]})
	default:
		return false
	}
	return true
}
