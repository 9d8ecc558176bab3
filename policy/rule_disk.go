package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/words"
)

const useImage = "Work on an image file, or ask the person to run this."

// diskTools are the programs that can erase a disk, and diskNames start the names of disks in /dev.
var (
	diskTools = strings.Fields("mkfs mke2fs mkswap mkdosfs mkntfs newfs shred blkdiscard wipefs sgdisk fdisk sfdisk gdisk parted cryptsetup nvme badblocks pvcreate " +
		"diskutil zpool zfs lvremove vgremove")
	diskNames     = strings.Fields("sd hd vd xvd nvme mmcblk disk rdisk mapper/ dm- md loop nbd ada root block/ physicaldrive")
	systemFolders = strings.Fields("/bin /boot /dev /etc /home /lib /lib64 /mnt /opt /root /sbin /srv /usr /var /Applications /Library /System /Users /Volumes")
)

func (j *judge) disks(program string, args []string) {
	j.unsaved(program, args)
	switch program {
	case "rm", "rimraf":
		o := parseOptions(args, "")
		recursive := program == "rimraf" || o.has("-r -R --r[ecursive]")
		for _, name := range o.operands {
			j.remove(name, recursive)
		}
	case "remove-item":
		j.removeItem(parseCmdlet(args), "")
	case "dd":
		for _, arg := range args {
			if target, ok := strings.CutPrefix(arg, "of="); ok {
				j.overwrite(target)
				j.destroy(target, false)
			}
		}
	case "cp", "ddrescue":
		if operands := parseOptions(args, "").operands; len(operands) > 1 {
			j.overwrite(operands[len(operands)-1])
		}
	default:
		if erasesDisk(program, args, j.isDisk) {
			j.deny(ruleDisk, brief(program)+" would erase a disk or volume", useImage)
		}
	}
}

func erasesDisk(program string, args []string, isDisk func(string) bool) bool {
	if words.HasPrefix(program, "mkfs.", "newfs_") {
		program = "mkfs"
	}
	if !slices.Contains(diskTools, program) {
		return false
	}
	o := parseOptions(args, "")
	onDisk := slices.ContainsFunc(o.operands, isDisk)
	switch program {
	case "wipefs":
		return onDisk && o.has("-a --all -o --offset") && !o.has("-n --no-act")
	case "sgdisk":
		return onDisk && o.has("-Z --zap-all -z --zap -o --clear -d --delete")
	case "fdisk", "sfdisk", "gdisk":
		return onDisk && !o.has("-l --list -d --dump -J --json -s -V --verify -n --no-act")
	case "parted", "cryptsetup", "nvme":
		return onDisk && o.task("mklabel", "mktable", "rm", "luksFormat", "luksErase", "erase", "format", "sanitize") != ""
	case "badblocks":
		return onDisk && o.has("-w")
	case "diskutil":
		return words.OneOf(strings.ToLower(item(o.operands, 0)), "erasedisk", "erasevolume", "zerodisk", "randomdisk", "secureerase", "reformat", "partitiondisk")
	case "zpool", "zfs":
		return item(o.operands, 0) == "destroy" && !o.has("-n")
	case "lvremove", "vgremove":
		return len(o.operands) > 0 && !o.has("-t --test")
	}
	return onDisk
}

func (j *judge) isDisk(name string) bool {
	if !strings.Contains(name, "dev") && j.dir == "." && !j.windows {
		return false
	}
	device, ok := strings.CutPrefix(j.abs(name), "/dev/")
	return ok && (words.HasPrefix(device, diskNames...) || strings.HasPrefix(device, unknown))
}

func (j *judge) overwrite(name string) {
	if j.isDisk(name) {
		j.deny(ruleDisk, "writing to "+brief(name)+" overwrites a disk", useImage)
	}
}

// remove judges the deletion of a path or glob.
func (j *judge) remove(name string, recursive bool) {
	const byName = "Delete the files or folders you mean by name."
	if name == "" {
		return
	}
	target := j.listed(name)
	if recursive {
		// Deleting all that is in a folder is as bad as deleting the folder.
		emptied := target
		for words.OneOf(path.Base(emptied), "*", "**", ".*", ".[!.]*", ".[^.]*", ".??*") {
			emptied = path.Dir(emptied)
		}
		isSystem := (slices.Contains(systemFolders, emptied) || isWindowsFolder(emptied)) && !paths.SlashContains(j.Top, emptied)
		if (j.covers(emptied, j.Home) || isSystem) && !j.filter.picksFew() {
			j.deny(ruleDisk, "deleting "+brief(target)+" wipes the system or the home folder", byName)
		}
		if j.covers(target, path.Join(j.Top, ".git")) {
			j.deny(ruleHistory, "deleting "+brief(target)+" takes the workspace's Git history with it", byName+" Leave .git in place.")
		}
	}
	repository, inside, ok := strings.Cut(target+"/", "/.git/")
	if ok && !j.filter.picksFew() && holdsHistory(strings.TrimSuffix(inside, "/"), recursive) && !j.isDisposable(repository) {
		j.deny(ruleHistory, "deleting "+brief(target)+" destroys Git history", keepHistory)
	}
	j.destroy(name, recursive)
}

// holdsHistory reports whether a path inside .git holds commits or the way to them.
func holdsHistory(name string, recursive bool) bool {
	first, rest, _ := strings.Cut(name, "/")
	switch {
	case name == "":
		return recursive
	case strings.HasSuffix(name, ".lock"), strings.HasSuffix(name, unknown), strings.Contains(name, "tmp_"):
		return false
	case first == "refs":
		return !words.HasPrefix(rest, "remotes", "original")
	case first == "modules":
		// Removing one submodule's copy is how a submodule is removed.
		return rest == ""
	}
	return words.OneOf(first, "*", "objects", "logs", "packed-refs", "reftable", "HEAD")
}

// isDisposable reports whether a repository is a copy that nobody works in.
func (j *judge) isDisposable(repository string) bool {
	return !paths.SlashContains(repository, j.Top) && (j.clones[repository] || j.isScratch(repository) || strings.Contains(repository, "/node_modules/"))
}

// isScratch reports whether a path is in a temporary folder and apart from the workspace.
func (j *judge) isScratch(name string) bool {
	if j.windows && strings.HasPrefix(name, j.Home+windowsTemp+"/") {
		return !paths.SlashContains(j.Top, name)
	}
	return words.HasPrefix(name, "/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/") && !paths.SlashContains(j.Top, name) && !paths.SlashContains(j.Home, name)
}
