package packs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// clone fills an empty folder with the files of a pack, and returns their commit.
// The address is never stored, since it may hold a password.
// The git program does it: linking go-git's transports takes the idle server over 20 MB.
func (c cache) clone(ctx context.Context, e *entry, dir string) (string, error) {
	git := func(args ...string) (string, error) {
		out, err := c.git.Run(ctx, dir, append([]string{"-c", "core.autocrlf=false"}, args...)...)
		if err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			return "", errors.New(strings.Replace(first, "fatal: ", "", 1))
		}
		return strings.TrimSpace(string(out)), nil
	}
	if _, err := git("init", "-q", "--template="); err != nil {
		return "", err
	}
	wanted := "FETCH_HEAD"
	_, err := git("fetch", "-q", "--depth=1", "--no-tags", "--", e.origin.address, cmp.Or(e.Ref, "HEAD"))
	if err != nil && len(e.Ref) >= 4 && strings.Trim(strings.ToLower(e.Ref), "0123456789abcdef") == "" {
		// A short commit id can be found only in the whole history.
		wanted = e.Ref
		_, err = git("fetch", "-q", "--tags", "--", e.origin.address, "refs/heads/*:refs/remotes/origin/*")
	}
	if err != nil {
		return "", err
	}
	commit, err := git("rev-parse", "-q", "--verify", wanted+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("%s has no commit %s", e.origin.shown, e.Ref)
	}
	_, err = git("checkout", "-q", "--detach", commit)
	return commit, err
}
