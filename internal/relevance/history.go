package relevance

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/gitcli"
)

const (
	maxCommits = 3000
	// maxCommitFiles leaves out sweeps, whose words say nothing of any one file.
	maxCommitFiles = 40
	logPatience    = 4 * time.Second
)

// history is the latest commits, newest first.
type history struct {
	head    string
	commits []commit
	byTerm  map[term][]int32
}

type commit struct {
	paths []string // as they are called now
	terms int
}

// fileHistory is what history says of one file.
type fileHistory struct {
	commits []int32
	// Each commit counts for less the more files it changed, and in the last two, the older it is.
	often, lately, justNow float64
}

// refreshed returns the history at dir's HEAD. Ranking works without one, so
// where Git is missing, fails or is too slow, the history is empty.
func (h *history) refreshed(ctx context.Context, git gitcli.Git, dir string, cache *Cache) *history {
	var head gitcli.Head
	repo := gitcli.Find(dir)
	if repo != nil {
		head, _ = repo.Head()
	}
	if h != nil && h.head == head.Commit {
		return h
	}
	var log string
	if head.Commit != "" {
		log = readLog(ctx, git, dir, repo, head.Commit, cache)
	}
	if ctx.Err() != nil {
		return h
	}
	return parseLog(head.Commit, log)
}

func readLog(ctx context.Context, git gitcli.Git, dir string, repo *gitcli.Repo, head string, cache *Cache) string {
	// A shallow clone can gain history while its HEAD stays. Any other has no such file.
	cutAt, _ := os.ReadFile(filepath.Join(repo.CommonDir, "shallow"))
	version := head + "\x00" + repo.Top + "\x00" + string(cutAt)
	if log, ok := cache.loadLog(dir, version); ok {
		return log
	}
	limited, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	// Exact renames need no file's content, and a partial clone must not fetch what it lacks.
	out, err := git.Run(limited, dir, "-c", "protocol.allow=never", "-c", "log.showRoot=false", "log", "-z", "-n", strconv.Itoa(maxCommits),
		"--no-merges", "--no-show-signature", "--encoding=UTF-8", "--relative", "--name-status", "-M100%", "--format=%x01%s", head, "--")
	if err == nil {
		cache.saveLog(dir, version, out)
	}
	return string(out)
}

func parseLog(head, log string) *history {
	h := &history{head: head, byTerm: map[term][]int32{}}
	now := map[string]string{} // what each path is called at HEAD
	current := func(name string) string {
		if _, ok := now[name]; !ok {
			name = strings.Clone(name)
			now[name] = name
		}
		return now[name]
	}
	for record := range strings.SplitSeq("\x00"+log, "\x00\x01") {
		fields := strings.Split(record, "\x00")
		var c commit
		for i := 1; i+1 < len(fields); i += 2 {
			if strings.HasPrefix(strings.TrimSpace(fields[i]), "R") && i+2 < len(fields) {
				now[fields[i+1]] = current(fields[i+2])
				i++
			} else if len(c.paths) <= maxCommitFiles {
				c.paths = append(c.paths, current(fields[i+1]))
			}
		}
		if len(c.paths) == 0 || len(c.paths) > maxCommitFiles {
			continue
		}
		id := int32(len(h.commits))
		termsOf(fields[0][:min(len(fields[0]), 300)], func(t term, _ form) {
			if list := h.byTerm[t]; len(list) == 0 || list[len(list)-1] != id {
				h.byTerm[t], c.terms = append(list, id), c.terms+1
			}
		})
		h.commits = append(h.commits, c)
	}
	return h
}

func (c *corpus) linkHistory(h *history) {
	c.history, c.changes, c.fileHistory = h, make([][]int32, len(h.commits)), make([]fileHistory, len(c.docs))
	for age, commit := range h.commits {
		share := 1 / math.Sqrt(float64(len(commit.paths)))
		for _, name := range commit.paths {
			if i, ok := c.byPath[name]; ok {
				p := &c.fileHistory[i]
				c.changes[age], p.commits = append(c.changes[age], i), append(p.commits, int32(age))
				p.often += share
				p.lately += share * math.Exp2(-float64(age)/300)
				p.justNow += share * math.Exp2(-float64(age)/30)
			}
		}
	}
}

// mentions reports that a commit which changed a file had the term in its subject.
func (c *corpus) mentions(file int32, t term) bool {
	return slices.ContainsFunc(c.history.byTerm[t], func(id int32) bool { return slices.Contains(c.changes[id], file) })
}
