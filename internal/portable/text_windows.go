package portable

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

func cat(shell interp.HandlerContext, files []string) error {
	if len(files) == 0 {
		_, err := io.Copy(shell.Stdout, shell.Stdin)
		return err
	}
	return each(files, func(name string) error {
		data, err := os.ReadFile(name)
		if err == nil {
			_, err = shell.Stdout.Write(data)
		}
		return err
	})
}

// seq takes the last number, or the first and the last.
func seq(out io.Writer, format string, args []string) error {
	args = append([]string{"1"}, args...)
	first, firstErr := strconv.Atoi(args[len(args)-2])
	last, lastErr := strconv.Atoi(args[len(args)-1])
	buffered := bufio.NewWriter(out)
	for n := first; n <= last; n++ {
		fmt.Fprintln(buffered, strings.Replace(format, "%g", strconv.Itoa(n), 1))
	}
	return errors.Join(firstErr, lastErr, buffered.Flush())
}

// oneLine prints the first line of a file, or the last.
func oneLine(out io.Writer, file string, last bool) error {
	data, err := os.ReadFile(file)
	if len(data) == 0 {
		return err
	}
	lines := slices.Collect(strings.Lines(string(data)))
	line := lines[0]
	if last {
		line = lines[len(lines)-1]
	}
	_, err = io.WriteString(out, line)
	return err
}

// sed takes s/OLD/NEW/ with plain text, for every line or for the one whose number precedes it.
func sed(out io.Writer, script, file string) error {
	parts := strings.Split(script, "/")
	address, substitutes := strings.CutSuffix(parts[0], "s")
	if !substitutes || len(parts) != 4 || parts[3] != "" {
		return unavailable("Windows has no sed " + script)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(string(data)))
	for i, line := range lines {
		if address == "" || address == strconv.Itoa(i+1) {
			lines[i] = strings.Replace(line, parts[1], parts[2], 1)
		}
	}
	_, err = io.WriteString(out, strings.Join(lines, ""))
	return err
}

// find takes relative folders, which "! -type d" may follow.
func find(shell interp.HandlerContext, args []string) error {
	list, withoutFolders := strings.CutSuffix(strings.Join(args, " "), " ! -type d")
	if strings.Contains(list, " -") {
		return unavailable("Windows has no find " + list)
	}
	return each(strings.Fields(list), func(root string) error {
		return fs.WalkDir(os.DirFS(filepath.Join(shell.Dir, root)), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || withoutFolders && entry.IsDir() {
				return err
			}
			_, err = fmt.Fprintln(shell.Stdout, path.Clean(root)+"/"+name)
			return err
		})
	})
}

func sortLines(shell interp.HandlerContext) error {
	data, err := io.ReadAll(shell.Stdin)
	if err != nil {
		return err
	}
	_, err = io.WriteString(shell.Stdout, strings.Join(slices.Sorted(strings.Lines(string(data))), ""))
	return err
}
