package gitstate

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/gitcli"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/tree"
)

// TraceEnv returns the variables that make each git of a command note itself in the file trace.
func TraceEnv(trace string) []string { return []string{"GIT_TRACE2=" + trace, "GIT_TRACE2_BRIEF=1"} }

// readingCommands never move a ref or change what the index holds.
var readingCommands = strings.Fields("status diff log show rev-parse rev-list ls-files ls-tree grep blame describe cat-file " +
	"for-each-ref show-ref merge-base diff-index diff-files diff-tree check-ignore check-attr shortlog version _run_git_alias_")

// maxTraceLine has room for the line that holds all of a git's arguments.
const maxTraceLine = 16 << 20

// traced is what a trace shows of a command's gits.
type traced struct {
	writes    bool // one of them may have changed a repository
	worktrees []string
}

func readTrace(trace string) (found traced, err error) {
	// A command can put anything at that path.
	if info, statErr := os.Lstat(trace); statErr != nil || !info.Mode().IsRegular() {
		return found, ignoreMissing(statErr)
	}
	file, err := os.Open(trace)
	if err != nil {
		return found, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxTraceLine)
	for lines.Scan() {
		switch event, rest, _ := strings.Cut(lines.Text(), " "); event {
		case "cmd_name":
			name, _, _ := strings.Cut(rest, " ")
			found.writes = found.writes || !slices.Contains(readingCommands, name)
		case "worktree":
			found.worktrees = append(found.worktrees, rest)
		}
	}
	slices.Sort(found.worktrees)
	found.worktrees = slices.Compact(found.worktrees)
	return found, lines.Err()
}

// RanIn reports whether a trace shows a git that may have changed the repository, or cannot be read.
func (r *Repo) RanIn(trace string) bool {
	found, err := readTrace(trace)
	here := slices.ContainsFunc(found.worktrees, func(top string) bool {
		other := gitcli.At(top)
		return other != nil && paths.SameFile(other.CommonDir, r.CommonDir)
	})
	return found.writes && here || err != nil
}

// MovedRefs returns the work trees in which a trace shows a git, and whose refs have been written since a time.
func MovedRefs(trace string, since time.Time) []string {
	found, _ := readTrace(trace) // what could be read still counts
	if !found.writes {
		return nil
	}
	return slices.DeleteFunc(found.worktrees, func(top string) bool {
		repo := gitcli.At(top)
		return repo == nil || !RefsWrittenSince(repo, since)
	})
}

// RefsWrittenSince reports whether HEAD, a branch, a tag or the stash may have been written since a time.
func RefsWrittenSince(repo *gitcli.Repo, since time.Time) bool {
	r := Repo{Repo: repo, refs: part{witnesses: map[string]tree.Stat{}}}
	r.witnessRefs()
	for _, stat := range r.refs.witnesses {
		if stat.Mtime >= since.UnixNano() {
			return true
		}
	}
	return false
}
