package portable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
)

// runUtility does what the tests' scripts ask of the usual utilities, and no more.
func runUtility(shell interp.HandlerContext, name string, args []string) error {
	flags := ""
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flags, args = flags+args[0][1:], args[1:]
	}
	only := func(known string) bool { return strings.Trim(flags, known+"-") == "" }
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	var files []string
	for _, arg := range args {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(shell.Dir, arg)
		}
		files = append(files, arg)
	}
	switch {
	case name == "chmod", name == "mkdir" && has("m"):
		return unavailable("Windows has no Unix modes")
	case name == "mkfifo":
		return unavailable("Windows has no FIFOs")
	case name == "mkdir":
		return each(files, func(dir string) error { return os.MkdirAll(dir, 0o755) })
	case name == "rm" && (has("r") || has("f")):
		return each(files, os.RemoveAll)
	case name == "rm", name == "rmdir":
		return each(files, os.Remove)
	case name == "mv":
		return toTarget(files, os.Rename)
	case name == "cp" && only("Rrp"):
		return toTarget(files, func(from, to string) error { return copyAll(from, to, has("p")) })
	case name == "ln" && len(args) == 2:
		return link(args[0], files[0], files[1], has("s"), has("f"))
	case name == "touch" && only(""):
		return each(files, func(file string) error { return touch(file, time.Now()) })
	case name == "touch" && only("dtr") && len(args) > 1:
		when, err := timeFor(flags, args[0], files[0])
		if err != nil {
			return err
		}
		return each(files[1:], func(file string) error { return touch(file, when) })
	case name == "cat" && only(""):
		return cat(shell, files)
	case name == "tee" && only(""):
		data, err := io.ReadAll(shell.Stdin)
		_, outErr := shell.Stdout.Write(data)
		return errors.Join(err, outErr, each(files, func(file string) error { return os.WriteFile(file, data, 0o644) }))
	case name == "seq" && only(""):
		return seq(shell.Stdout, "%g", args)
	case name == "seq" && only("f"):
		return seq(shell.Stdout, args[0], args[1:])
	case (name == "head" || name == "tail") && flags == "n1" && len(args) == 1:
		return oneLine(shell.Stdout, files[0], name == "tail")
	case name == "sed" && only("") && len(args) == 2:
		return sed(shell.Stdout, args[0], files[1])
	case name == "find" && only(""):
		return find(shell, args)
	case name == "sort" && only("") && len(args) == 0:
		return sortLines(shell)
	}
	return unavailable("Windows has no " + strings.TrimSuffix(name+" -"+flags, " -"))
}

func each(files []string, do func(string) error) (err error) {
	for _, file := range files {
		err = errors.Join(err, do(file))
	}
	return err
}

// toTarget takes each file to the last one, or into it if that is another folder.
func toTarget(files []string, do func(from, to string) error) error {
	target := files[len(files)-1]
	return each(files[:len(files)-1], func(from string) error {
		if info, err := os.Stat(target); err == nil && info.IsDir() && !strings.EqualFold(from, target) {
			return do(from, filepath.Join(target, filepath.Base(from)))
		}
		return do(from, target)
	})
}

func copyAll(from, to string, keepTimes bool) error {
	return filepath.Walk(from, func(source string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		target := to + source[len(from):]
		if info.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		if dest, err := os.Readlink(source); err == nil {
			return os.Symlink(dest, target)
		}
		data, err := os.ReadFile(source)
		if err == nil {
			err = os.WriteFile(target, data, info.Mode())
		}
		if err != nil || !keepTimes {
			return err
		}
		return os.Chtimes(target, time.Time{}, info.ModTime())
	})
}

func link(dest, file, name string, symbolic, force bool) error {
	if force {
		if err := os.RemoveAll(name); err != nil {
			return err
		}
	}
	switch {
	case !symbolic:
		return os.Link(file, name)
	case UnderWine():
		return unavailable("Wine has no symbolic links")
	}
	if err := os.Symlink(dest, name); err != nil {
		return unavailable("this user cannot make symbolic links: " + err.Error())
	}
	return nil
}

func touch(name string, when time.Time) error {
	if _, err := os.Stat(name); err != nil {
		if err := os.WriteFile(name, nil, 0o644); err != nil {
			return err
		}
	}
	return os.Chtimes(name, time.Time{}, when)
}

// timeFor reads the value of touch's flag -d, -t or -r. For the last, file is that value as a path.
func timeFor(flag, value, file string) (time.Time, error) {
	switch flag {
	case "d":
		return time.ParseInLocation(time.DateOnly, value, time.Local)
	case "t":
		return time.ParseInLocation("200601021504", value, time.Local)
	}
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
