package gitcli

import (
	"context"
	"strings"
	"time"
)

// reftableHead is all that the HEAD file of a reftable repository ever holds.
const reftableHead = "ref: refs/heads/.invalid"

// askHead gets from git what Head otherwise reads from files. HEAD does not
// depend on the user's configuration, so git runs without it.
func (r *Repo) askHead() (Head, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	ask := func(args ...string) (string, error) {
		out, err := Git{}.Run(ctx, r.Top, args...)
		if ExitCode(err) == 1 { // detached, or unborn
			return "", nil
		}
		return strings.TrimSpace(string(out)), err
	}
	ref, err := ask("symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return Head{}, err
	}
	commit, err := ask("rev-parse", "--quiet", "--verify", "HEAD")
	if err != nil {
		return Head{}, err
	}
	return Head{Branch: strings.TrimPrefix(ref, "refs/heads/"), Commit: commit}, nil
}
