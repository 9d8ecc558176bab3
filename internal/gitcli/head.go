package gitcli

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

// Head is what a work tree has checked out.
type Head struct {
	// Branch is the short name, or "" when detached.
	Branch string
	// Commit is "" on a branch that has no commit yet.
	Commit string
}

// Head reads HEAD from the repository's files. Only for the reftable format,
// which has no such files, does it run git.
func (r *Repo) Head() (Head, error) {
	value, err := readLine(filepath.Join(r.GitDir, "HEAD"))
	if value == reftableHead {
		return r.askHead()
	}
	// core.preferSymlinkRefs makes HEAD a link to the branch's file.
	if link, linkErr := os.Readlink(filepath.Join(r.GitDir, "HEAD")); linkErr == nil && strings.HasPrefix(link, "refs/") {
		value, err = "ref: "+link, nil
	}
	var head Head
	for depth := 0; err == nil && depth <= maxSymrefDepth; depth++ {
		ref, symbolic := strings.CutPrefix(value, "ref:")
		ref = strings.TrimSpace(ref)
		if isObjectID(value) || value == "" && depth > 0 {
			head.Commit = value
			return head, nil
		}
		if !symbolic || !strings.HasPrefix(ref, "refs/") || strings.Contains(ref, "..") {
			break
		}
		head.Branch = strings.TrimPrefix(ref, "refs/heads/")
		value, err = r.readRef(ref)
	}
	if err == nil {
		err = errors.New("it names neither a branch nor a commit")
	}
	return Head{}, fault.New(fault.GitFailed, "cannot read HEAD in %s: %w", r.GitDir, err).
		Hint("Run `git status` there to see what is wrong.")
}

const maxSymrefDepth = 5

// readRef returns a ref's text, or "" if there is no such ref.
func (r *Repo) readRef(ref string) (string, error) {
	value, err := readLine(filepath.Join(r.CommonDir, ref))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return r.packed.lookup(filepath.Join(r.CommonDir, "packed-refs"), ref)
	}
	return value, err
}

func isObjectID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// packedRefs remembers the last answer from a file that can hold many thousands of refs.
type packedRefs struct {
	mu          sync.Mutex
	info        fs.FileInfo
	ref, commit string
}

func (p *packedRefs) lookup(path, ref string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return "", nil
	} else if err != nil {
		return "", err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ref == ref && os.SameFile(info, p.info) && info.Size() == p.info.Size() && info.ModTime().Equal(p.info.ModTime()) {
		return p.commit, nil
	}
	// A file this new can be rewritten without its time moving on.
	settled := time.Since(info.ModTime()) > 2*time.Second
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	commit, err := findPacked(file, ref)
	if err == nil && settled {
		p.info, p.ref, p.commit = info, ref, commit
	}
	return commit, err
}

func findPacked(r io.Reader, ref string) (string, error) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		line := lines.Bytes()
		if cut := len(line) - len(ref) - 1; cut > 0 && line[cut] == ' ' && string(line[cut+1:]) == ref {
			return string(line[:cut]), nil
		}
	}
	return "", lines.Err()
}
