//go:build unix

package textfile

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agentic/agentic/internal/fault"
)

// scratch returns a root holding the file f, and checks at the end that no temporary file is left.
func scratch(t *testing.T) *os.Root {
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	must(t, root.WriteFile("f", []byte("old"), 0o644))
	must(t, root.Chmod("f", 0o644))
	t.Cleanup(func() {
		if left, _ := fs.Glob(root.FS(), TempPrefix+"*"); left != nil {
			t.Errorf("left behind: %v", left)
		}
		must(t, root.Close())
	})
	return root
}

func wantFile(t *testing.T, root *os.Root, name, content string, perm fs.FileMode) {
	t.Helper()
	got, info, err := ReadFile(root, name)
	if must(t, err); string(got) != content || info.Mode() != perm {
		t.Errorf("%s holds %q with mode %v, want %q with %v", name, got, info.Mode(), content, perm)
	}
}

func put(content string) Put { return Put{Content: []byte(content)} }

func TestBadPathsAreRefusedAtOnce(t *testing.T) {
	root, outside := scratch(t), t.TempDir()
	must(t, root.Mkdir("dir", 0o755))
	must(t, unix.Mkfifo(filepath.Join(root.Name(), "fifo"), 0o644))
	must(t, root.Symlink(outside, "out"))
	must(t, root.Symlink("loop", "loop"))
	for _, c := range []struct {
		name string
		code fault.Code
		part string
	}{
		{"dir", fault.InvalidArgument, "is a folder"},
		{"dir/", fault.InvalidArgument, "is a folder"},
		{".", fault.InvalidArgument, "is a folder"},
		{"fifo", fault.InvalidArgument, "FIFO"},
		{"fifo/x", fault.InvalidArgument, "not a folder"},
		{"f/x", fault.InvalidArgument, "not a folder"},
		{"no/x", fault.NotFound, "no/x does not exist"},
		{"../x", fault.OutsideRoot, "outside"},
		{"out/x", fault.OutsideRoot, "outside"},
		{filepath.Join(outside, "x"), fault.OutsideRoot, "outside"},
		{"loop/x", fault.InvalidArgument, "loop"},
		{"a\x00b", fault.InvalidArgument, "not a valid file name"},
		{strings.Repeat("n", 300), fault.InvalidArgument, "too long"},
	} {
		_, _, err := ReadFile(root, c.name)
		wantFault(t, err, c.code, c.part)
		wantFault(t, Replace(root, c.name, put("x")), c.code, c.part)
	}
}

func TestReadFileLimits(t *testing.T) {
	root := scratch(t)
	must(t, os.Truncate(filepath.Join(root.Name(), "f"), 0))
	if content, _, err := ReadFile(root, "f"); content == nil {
		t.Errorf("an empty file must differ from an absent one: %v", err)
	}
	must(t, os.Truncate(filepath.Join(root.Name(), "f"), MaxSize+1))
	_, _, err := ReadFile(root, "f")
	wantFault(t, err, fault.TooLarge, "32 MiB")
}

func TestClassifyKeepsTheCause(t *testing.T) {
	err := Classify(&fs.PathError{Op: "write", Path: TempPrefix + "x", Err: syscall.ENOSPC}, "a.txt")
	wantFault(t, err, fault.DiskFull, "no space left for a.txt\nFree")
	if !errors.Is(err, syscall.ENOSPC) || Classify(nil, "a") != nil || Classify(err, "b").Error() != err.Error() {
		t.Error("causes, nil and faults should pass through")
	}
}

func TestReplaceModes(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	root := scratch(t)
	long := strings.Repeat("n", 255)
	must(t, Replace(root, long, put("new")))
	wantFile(t, root, long, "new", 0o640)
	must(t, Replace(root, "exact", Put{Perm: 0o777, SetPerm: true}))
	wantFile(t, root, "exact", "", 0o777)

	must(t, root.Chmod("f", 0o755|fs.ModeSetuid))
	reader, _, err := Open(root, "f")
	must(t, err)
	defer reader.Close()
	must(t, Replace(root, "f", put("longer")))
	wantFile(t, root, "f", "longer", 0o755|fs.ModeSetuid)
	if n, _ := reader.Read(make([]byte, 9)); n != len("old") {
		t.Error("a reader of the old file saw the write")
	}

	must(t, root.Chmod("f", 0o444))
	wantFault(t, Replace(root, "f", put("x")), fault.Forbidden, "read-only")
	must(t, Replace(root, "f", Put{Content: []byte("forced"), Detach: true}))
	wantFile(t, root, "f", "forced", 0o444)
}

func TestReplaceLinks(t *testing.T) {
	root := scratch(t)
	must(t, root.Link("f", "twin"))
	for _, content := range []string{"much longer", "a"} {
		must(t, Replace(root, "f", put(content)))
		wantFile(t, root, "twin", content, 0o644)
	}
	must(t, root.Chmod("f", 0o444))
	must(t, Replace(root, "f", Put{Content: []byte("b"), Perm: 0o400, SetPerm: true}))
	must(t, Replace(root, "f", Put{Content: []byte("split"), Detach: true}))
	wantFile(t, root, "twin", "b", 0o400)

	must(t, Symlink(root, "twin", "f"))
	wantFile(t, root, "f", "b", 0o400)
	wantFault(t, Replace(root, "f", put("x")), fault.InvalidArgument, "symbolic link")
	must(t, Replace(root, "f", Put{Content: []byte("file"), Detach: true, Perm: 0o600, SetPerm: true, Check: true, Expect: []byte("twin")}))
	wantFile(t, root, "f", "file", 0o600)
	wantFile(t, root, "twin", "b", 0o400)
	wantFault(t, Symlink(root, "f", "."), fault.InvalidArgument, "folder")
}

func TestReplaceKeepsOwnerAndAttributes(t *testing.T) {
	root := scratch(t)
	path, owner := filepath.Join(root.Name(), "f"), os.Geteuid()
	if owner == 0 && root.Chown("f", 1234, 1234) == nil {
		owner = 1234
	}
	hasAttributes := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil
	must(t, Replace(root, "f", put("new")))
	var stat unix.Stat_t
	if must(t, unix.Stat(path, &stat)); int(stat.Uid) != owner {
		t.Errorf("owner %d, want %d", stat.Uid, owner)
	}
	if value, _ := sized(func(buf []byte) (int, error) { return unix.Getxattr(path, "user.note", buf) }); hasAttributes && string(value) != "kept" {
		t.Errorf("attribute %q", value)
	}
}

func TestReplaceInAFolderThatIsNotWritable(t *testing.T) {
	root := scratch(t)
	must(t, root.Chmod(".", 0o555))
	defer func() { must(t, root.Chmod(".", 0o755)) }()
	must(t, Replace(root, "f", put("new")))
	wantFile(t, root, "f", "new", 0o644)
	if os.Geteuid() != 0 {
		wantFault(t, Replace(root, "g", put("new")), fault.Forbidden, "permission denied for g")
	}
}

// A limit on file size fails a write half way, as a full disk does.
func TestFailedWriteKeepsTheOldContent(t *testing.T) {
	root := scratch(t)
	must(t, root.Link("f", "twin"))
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()
	for _, detach := range []bool{false, true} {
		wantFault(t, Replace(root, "f", Put{Content: make([]byte, 2<<20), Detach: detach}), fault.TooLarge, "larger")
		wantFile(t, root, "f", "old", 0o644)
	}
}

func TestReplaceChecks(t *testing.T) {
	root := scratch(t)
	wantFault(t, Replace(root, "f", Put{Check: true}), fault.Stale, "created")
	wantFault(t, Replace(root, "f", Put{Check: true, Expect: []byte("odd")}), fault.Stale, "changed")
	wantFault(t, Replace(root, "g", Put{Check: true, Expect: []byte{}}), fault.Stale, "removed")
	wantFile(t, root, "f", "old", 0o644)
	must(t, Replace(root, "f", Put{Check: true, Expect: []byte("old")}))
	must(t, Replace(root, "f", Put{Check: true, Expect: []byte{}}))
	must(t, Replace(root, "g", Put{Check: true}))
}

func TestProcessesLoseNoUpdates(t *testing.T) {
	const writers, each, variable = 4, 100, "TEXTFILE_TEST_FOLDER"
	if dir := os.Getenv(variable); dir != "" {
		root, err := os.OpenRoot(dir)
		must(t, err)
		for done := 0; done < each; {
			old, _, err := ReadFile(root, "f")
			must(t, err)
			n, _ := strconv.Atoi(string(old))
			if err = Replace(root, "f", Put{Content: []byte(strconv.Itoa(n + 1)), Check: true, Expect: old}); fault.CodeOf(err) != fault.Stale {
				must(t, err)
				done++
			}
		}
		return
	}
	root := scratch(t)
	var children []*exec.Cmd
	for range writers {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+root.Name())
		must(t, child.Start())
		children = append(children, child)
	}
	for _, child := range children {
		must(t, child.Wait())
	}
	wantFile(t, root, "f", strconv.Itoa(writers*each), 0o644)
}
