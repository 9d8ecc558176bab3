package workspace

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/portable"
	"github.com/agentic/agentic/internal/state"
)

// closing is one case of TestClosingKeepsWhatExistsNowhereElse. Scripts see the
// worktree as $TOP, the start of its branches' names as $BRANCH, and the ref of its merged work as $KEPT.
type closing struct {
	work  string // runs in the worktree
	force bool   // closes with force, and not after a merge
	says  string // is part of the notes, or of the error; if it is "", there must be neither
	check string // runs in the source afterwards
	want  string // is what check prints
}

func TestClosingKeepsWhatExistsNowhereElse(t *testing.T) {
	const (
		listSaved  = `cd "$TOP.saved"; find . ! -type d | sort`
		submodule  = "git -c protocol.file.allow=always submodule -q add ~/lib lib; "
		ownCommit  = "echo mine > lib/f; git -C lib commit -qam mine; "
		conflicted = "echo 2 > a; git commit -qam two; echo 3 > a; git commit -qam three; git branch -q $BRANCH.three; "
	)
	for name, c := range map[string]closing{
		"nothing of its own": {
			work: `cp ~/project/.env .; mkdir -p node_modules/x data/cache; echo 1 > node_modules/x/i.js; echo 1 > run.log; mkfifo data/pipe
				mkdir data/node_modules; echo 1 > data/node_modules/i.js
				echo 'Signature: 8a477f597d28d172789f06886806bc55' > data/cache/CACHEDIR.TAG; git clone -q ~/lib data/lib; echo 2 > a; git add a; echo 1 > new`,
			check: `ls "$TOP"* 2>/dev/null; git branch --list 'agentic/*'; cat a new`, want: "2\n1\n",
		},
		"merged work that the source loses": {
			work:  "echo 2 > a; echo 3 > new; ln -s new link; rm -r other; echo 4 > other; git update-index --assume-unchanged build/script; echo 5 > build/script; git init -q empty",
			check: `git checkout -q .; git clean -fdq; git diff --name-status HEAD $KEPT; git show $KEPT:a $KEPT:new $KEPT:other $KEPT:build/script`,
			want:  "M\ta\nM\tbuild/script\nA\tlink\nA\tnew\nA\tother\nD\tother/b\n2\n3\n4\n5\n",
		},
		"merged work that the source has committed": {
			work:  "echo 2 | tee new ~/project/new ~/project/more; cd ~/project; git add .; git commit -qm new",
			check: "git for-each-ref refs/agentic",
		},
		"ignored files": {
			work: "mkdir data; echo 1 > data/scores.csv; ln -s scores.csv data/latest; echo KEY=2 > .env; echo KEY=3 > build/.env",
			says: "(4) are in $TOP.saved.", check: listSaved + "; cat .env", want: "./.env\n./build/.env\n./data/latest\n./data/scores.csv\nKEY=2\n",
		},
		"disposable names in a kept folder": {
			work: "mkdir -p data/build data/target; echo 1 | tee data/build/d.csv data/target/labels.csv data/run.log; git clone -q ~/lib data/lib",
			says: "(3) are in $TOP.saved.", check: listSaved, want: "./data/build/d.csv\n./data/run.log\n./data/target/labels.csv\n",
		},
		"a large file": {
			work: "dd if=/dev/null of=big bs=1000000000 seek=3 2>/dev/null",
			says: "(1) are in $TOP.saved.", check: `git for-each-ref refs/agentic; wc -c < "$TOP.saved/big" | tr -d ' '`, want: "3000000000\n",
		},
		"an earlier rescue": {
			work: `mkdir "$TOP.saved"; echo old > "$TOP.saved/.env"; echo new > .env`,
			says: "are in $TOP.saved.2.", check: `cat "$TOP.saved/.env" "$TOP.saved.2/.env"`, want: "old\nnew\n",
		},
		"ignored by a file that is left out": {
			work: "git sparse-checkout set --no-cone /a; mkdir data; echo 1 > data/x",
			says: "$TOP.saved", check: "echo *; " + listSaved, want: "a build other\n./data/x\n",
		},
		"an ignored repository": {
			work: "git clone -q ~/lib node_modules/lib; cd node_modules; " + ownCommit + "git -C lib gc -q",
			says: "(1) are in $TOP.saved.", check: `git -C "$TOP.saved/node_modules/lib" log --format=%s`, want: "mine\nlib\n",
		},
		"changes in an ignored repository": {
			work: "git clone -q ~/lib data; echo mine > data/f",
			says: "$TOP.saved", check: `git -C "$TOP.saved/data" status --short`, want: " M f\n",
		},
		"only staged": {
			work: "echo staged > a; echo staged > new; git add a new; echo 1 > a; rm new",
			says: "only staged is on the branch $BRANCH-staged.", check: "git show $BRANCH-staged:a $BRANCH-staged:new", want: "staged\nstaged\n",
		},
		"staged and changed again": {
			work: "echo staged > a; git add a; echo later > a", force: true,
			says: "$BRANCH-staged", check: "git show $BRANCH-staged:a $BRANCH:a", want: "staged\nlater\n",
		},
		"staged behind a flag": {
			work: "echo staged > a; git add a; git update-index --assume-unchanged a; echo 1 > a",
			says: "$BRANCH-staged", check: "git show $BRANCH-staged:a", want: "staged\n",
		},
		"a side of a conflict": {
			work: conflicted + "echo mine > a; git checkout -qm HEAD~1; echo 1 > a",
			says: "$BRANCH-staged", check: "git show $BRANCH-staged:a~3", want: "mine\n",
		},
		"changes behind flags": {
			work: "git update-index --assume-unchanged a; git update-index --skip-worktree other/b; echo 2 > a; echo 3 > other/b", force: true,
			says: "on the branch $BRANCH.", check: "git show $BRANCH:a $BRANCH:other/b", want: "2\n3\n",
		},
		"a sparse checkout": {
			work: "git sparse-checkout set --cone --sparse-index build; echo 2 > a", force: true,
			says: "on the branch $BRANCH.", check: "git diff --name-status HEAD $BRANCH", want: "M\ta\n",
		},
		"what a filter strips": {
			work: "git config filter.strip.clean 'read -r first; echo $first'; echo 'a filter=strip' > .gitattributes; echo output >> a", force: true,
			says: "$TOP.saved", check: `cat "$TOP.saved/a"`, want: "1\noutput\n",
		},
		"merged commits": {
			work: "echo 2 > a; git commit -qam two; echo 3 > a",
			says: "commits are on the branch $BRANCH.", check: "git show $BRANCH:a; cat a", want: "2\n3\n",
		},
		"a branch of that name": {
			work: "git checkout -qb $BRANCH; echo 2 > a; git commit -qam two; git checkout -q --detach HEAD~1; echo 3 > a", force: true,
			says: "on the branch $BRANCH.2.", check: "git show $BRANCH:a $BRANCH.2:a", want: "2\n3\n",
		},
		"an unfinished rebase": {
			work: "echo 2 > a; git commit -qam two; echo 3 > a; git commit -qam three; echo aside > other/b; git rebase -q --autostash --exec false HEAD~2 || true", force: true,
			says: "$BRANCH-2", check: "git show $BRANCH-1:a $BRANCH-2:other/b", want: "3\naside\n",
		},
		"a pushed submodule": {
			work: submodule + "echo 1 > lib/.env; echo .env > lib/.gitignore",
			says: "(1) are in", check: listSaved, want: "./lib/.env\n",
		},
		"a removed submodule": {
			work: submodule + ownCommit + "git rm -qf lib",
			says: "lib has commits (1)", check: `ls "$TOP/a" | wc -l | tr -d ' '`, want: "1\n",
		},
		"a nested stash": {
			work: "git clone -q ~/lib; echo mine > lib/f; git -C lib stash -q",
			says: "lib has commits (2)", check: `git -C "$TOP/lib" show stash:f`, want: "mine\n",
		},
		"a nested tag": {
			work: "git clone -q ~/lib; " + ownCommit + "git -C lib tag v2",
			says: "lib has commits (1)", check: `git -C "$TOP/lib" show v2:f`, want: "mine\n",
		},
		"a nested index": {
			work: "git clone -q ~/lib; echo mine > lib/f; git -C lib add f; echo 1 > lib/f",
			says: "lib has changes that are only staged", check: `git -C "$TOP/lib" show :f`, want: "mine\n",
		},
	} {
		t.Run(name, c.run)
	}
}

func (c closing) run(t *testing.T) {
	home := realPath(t.TempDir())
	source := filepath.Join(home, "project")
	environ := []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C", "AGENTIC_SANDBOX=off", "AGENTIC_ALLOWED_ROOTS=" + source,
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
	}
	sh := func(dir, script string) string {
		t.Helper()
		return portable.Sh(t, dir, environ, script)
	}
	// The library has a tag that is on no branch, as many do.
	sh(home, `git init -q lib; cd lib; echo 1 > f; git add .; git commit -qm lib; git tag v1 $(git commit-tree -m v1 HEAD^{tree}); cd ..
		git init -q project; cd project; mkdir other build; echo 1 > a; echo 1 > other/b; echo 1 > build/script; echo KEY=1 > .env
		printf '.env\ndata/\nnode_modules/\n*.log\n' > .gitignore; git add .; git commit -qm start`)

	cfg, err := config.Load(environ, nil)
	must(t, err)
	db := state.New(cfg.StateDir)
	r := NewRegistry(cfg, db, slog.New(slog.DiscardHandler), nil)
	t.Cleanup(func() { must(t, errors.Join(r.Shutdown(), db.Close())) })
	w, err := r.Open(t.Context(), Request{Path: source, Mode: Worktree})
	must(t, err)
	environ = append(environ, "TOP="+w.Top, "BRANCH=agentic/"+w.ID, "KEPT=refs/agentic/merged/"+w.ID)
	actor := checkpoints.Actor{Workspace: w.ID}

	sh(w.Top, c.work)
	if !c.force {
		_, err := w.Merge(t.Context(), actor, false)
		must(t, err)
	}
	notes, err := w.Close(t.Context(), actor, c.force, func() {})
	said := strings.Join(notes, "\n")
	if err != nil {
		said = fault.Explain(err)
	} else if _, err := os.Lstat(w.Top); err == nil {
		t.Errorf("the worktree is still there: %s", said)
	}
	says := strings.NewReplacer("$TOP", w.Top, "$BRANCH", "agentic/"+w.ID).Replace(c.says)
	if !strings.Contains(said, says) || says == "" && said != "" {
		t.Errorf("closing says %q, want %q", said, says)
	}
	if got := sh(source, "set +e; "+c.check); got != c.want {
		t.Errorf("got %q, want %q", got, c.want)
	}
}
