package scenario

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// needs puts the everyday tools on the home's PATH, and skips the test if a program is not there.
func (h *home) needs(programs ...string) {
	h.t.Helper()
	if tools := os.Getenv("AGENTIC_TEST_TOOLS"); tools != "" {
		h.env = append(h.env, "PATH="+strings.Join([]string{binDir, tools, os.Getenv("PATH")}, string(os.PathListSeparator)))
	}
	for _, program := range programs {
		if _, err := h.trySh("command -v " + program); err != nil {
			h.t.Skip("needs " + program)
		}
	}
}

// openWorktree returns the opening's text and the worktree's root, once any set-up has ended.
func (p *process) openWorktree(setup bool) (text, root string) {
	p.home.t.Helper()
	opened := p.call("open_workspace", args{"path": p.home.project, "mode": "worktree", "setup": setup})
	p.finish(opened)
	root, _ = opened.facts["root"].(string)
	return opened.text, root
}

// finish waits for a result's session, if it has one, and returns all that was said.
func (p *process) finish(r result) string {
	p.home.t.Helper()
	text := r.text
	for r.facts["sessionId"] != nil {
		r = p.call("write_stdin", args{"sessionId": r.facts["sessionId"]})
		text += r.text
	}
	return text
}

func TestEightWorktreesServeAndMerge(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.needs("node")
	h.write("server.js", `require("http").createServer((_, reply) => reply.end(require("fs").readFileSync(process.argv[2])))
		.listen(process.env.AGENTIC_PORT, "127.0.0.1", () => console.log("listening"))`)
	h.write("routes.txt", "first\nlast\n")
	h.sh("git init -q; git add .; git commit -qm start")
	p := h.start()

	var ids []any
	var ports []string
	for i := range 8 {
		p.openWorktree(true)
		ids = append(ids, h.workspace.Load())
		page := fmt.Sprintf("page%d.txt", i)
		p.call("write", args{"path": page, "content": page})
		if i >= 5 {
			p.call("edit", args{"path": "routes.txt", "oldText": "first\n", "newText": "first\n" + page + "\n"})
		}
		server := p.call("bash", args{"command": "node server.js " + page, "background": true})
		for !strings.Contains(server.text, "listening") {
			server = p.call("write_stdin", args{"sessionId": server.facts["sessionId"], "yieldTimeMs": 250})
		}
		// Another server must know the same port.
		other := h.start()
		words := strings.Fields(other.call("bash", args{"command": "echo $AGENTIC_PORT"}).text)
		other.stop()
		ports = append(ports, words[len(words)-1])
	}
	for i, port := range ports {
		reply, err := http.Get("http://127.0.0.1:" + port)
		must(t, err)
		body, err := io.ReadAll(reply.Body)
		must(t, err)
		must(t, reply.Body.Close())
		mentions(t, string(body), fmt.Sprintf("page%d.txt", i))
	}

	for i, id := range ids {
		h.workspace.Store(id)
		if i > 5 {
			refused, err := p.try(t.Context(), "worktree_merge", args{})
			must(t, err)
			mentions(t, refused.text, "conflicts with", "resolve")
			mentions(t, p.call("worktree_merge", args{"resolve": true}).text, "Conflict in routes.txt")
			p.call("bash", args{"command": "grep -v '^[<=>]' routes.txt >new && mv new routes.txt"})
		}
		mentions(t, p.call("worktree_merge", args{}).text, "Merged into")
		mentions(t, p.call("close_workspace", args{}).text, "Ended 1 session")
	}
	mentions(t, h.sh("cat routes.txt; ls page* | wc -l | tr -d ' '"), "first\npage7.txt\npage6.txt\npage5.txt\nlast\n8\n")
}

// readyProject is a small project of one package manager. Its test prints what its own code answers,
// by way of the installed package where there is one. None needs a registry.
type readyProject struct {
	programs            []string
	files               map[string]string
	install, test, code string
}

func nodeProject(program, dependency, install string) readyProject {
	return readyProject{
		programs: []string{"node", program}, install: install, test: program + " test", code: "lib/index.js",
		files: map[string]string{
			"package.json":        `{"name": "app", "workspaces": ["lib"], "dependencies": {"lib": "` + dependency + `"}, "scripts": {"test": "answer"}}`,
			"pnpm-workspace.yaml": "packages: [lib]\n",
			"lib/package.json":    `{"name": "lib", "version": "1.0.0", "bin": {"answer": "cli.js"}}`,
			"lib/cli.js":          "#!/usr/bin/env node\nconsole.log(require('./index.js'))\n",
			"lib/index.js":        "module.exports = 'from the source'\n",
		},
	}
}

func readyProjects() map[string]readyProject {
	npm := nodeProject("npm", "*", "npm install --offline --no-audit")
	delete(npm.files, "pnpm-workspace.yaml")
	// A packed dependency comes from the store, which pnpm would link to.
	pnpm := nodeProject("pnpm", "workspace:*", "tar czf packed.tgz package && pnpm add --offline -w ./packed.tgz && pnpm install --offline")
	pnpm.files["package/package.json"] = `{"name": "packed", "version": "1.0.0"}`
	return map[string]readyProject{
		"npm":  npm,
		"pnpm": pnpm,
		"uv": {
			programs: []string{"uv", "python3"}, install: "uv sync --offline", test: ".venv/bin/python -c 'import app; print(app.answer)'", code: "src/app/__init__.py",
			files: map[string]string{
				"pyproject.toml":      "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.8'\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n",
				"src/app/__init__.py": "answer = 'from the source'\n",
			},
		},
		"go": {
			programs: []string{"go"}, install: "true", test: "go test -v .", code: "app_test.go",
			files: map[string]string{
				"go.mod":      "module app\n",
				"app_test.go": "package app\n\nimport \"testing\"\n\nfunc TestAnswer(t *testing.T) { t.Log(\"from the source\") }\n",
			},
		},
	}
}

// run installs the project in the source, and requires that a new worktree tests its own code. It returns the opening and the worktree.
func (r readyProject) run(h *home) (opening, root string) {
	h.needs(r.programs...)
	h.env = append(h.env, "npm_config_update_notifier=false", "npm_config_offline=true", "UV_OFFLINE=1")
	h.write(".gitignore", "node_modules\n.venv\n__pycache__\n")
	for name, content := range r.files {
		h.write(name, content)
	}
	h.sh(r.install + "; git init -q; git add .; git commit -qm start")
	p := h.start()
	opening, root = p.openWorktree(true)
	p.call("edit", args{"path": r.code, "oldText": "the source", "newText": "the worktree"})
	mentions(h.t, p.finish(p.call("bash", args{"command": r.test})), "code 0", "from the worktree")
	if shared := h.sh("cd '" + root + "'; find . -type f -links +1; grep -rlF '" + h.project + "/' . --exclude=.git || true"); shared != "" {
		h.t.Errorf("these are shared with the source, or point at it:\n%s", shared)
	}
	mentions(h.t, p.call("worktree_merge", args{}).text, "Changed: M "+r.code+"\n")
	return opening, root
}

func TestAWorktreeTestsItsOwnCode(t *testing.T) {
	t.Parallel()
	for name, project := range readyProjects() {
		t.Run(name, func(t *testing.T) { project.run(newHome(t)) })
	}
}

// moveToXFS puts the home on a new XFS image.
func (h *home) moveToXFS() {
	if runtime.GOOS != "linux" {
		h.t.Skip("XFS cannot be mounted here")
	}
	h.needs("mkfs.xfs")
	image := filepath.Join(h.tmp, "xfs.img")
	h.sh("truncate -s 400M " + image + "; mkfs.xfs -q -m reflink=1 " + image)
	if output, err := h.trySh("mount -o loop " + image + " ~"); err != nil {
		h.t.Skip("XFS cannot be mounted here: " + output)
	}
	h.t.Cleanup(func() { must(h.t, exec.Command("umount", "--lazy", h.dir).Run()) })
	must(h.t, os.Mkdir(h.project, 0o755))
	h.write("~/.gitconfig", gitConfig)
}

func TestDependenciesAreClonedOnXFS(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"npm", "pnpm"} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.moveToXFS()
			project := readyProjects()[name]
			project.install += `; echo original >node_modules/file; ln -s "$PWD/lib" node_modules/linked; mkdir node_modules/.cache; pwd -P >node_modules/.cache/paths`
			opening, root := project.run(h)
			mentions(t, opening, "Copied from the source: node_modules.")
			if strings.Contains(opening, "Set up with") {
				t.Errorf("it installed too:\n%s", opening)
			}
			inside := "cd " + root + "/node_modules; "
			mentions(t, h.sh("("+inside+"echo changed >>file; readlink linked; test ! -e .cache); cat node_modules/file; echo end"), root+"/lib\noriginal\nend")

			// Another lock file needs an install.
			h.sh("for lock in *lock*; do echo >>$lock; done")
			opening, _ = h.start().openWorktree(true)
			mentions(t, opening, "Set up with: "+name)
		})
	}
}

func TestWorktreesOfFilteredRepositories(t *testing.T) {
	t.Parallel()
	for program, c := range map[string]struct{ setUp, beforeMerge string }{
		"git-crypt": {"git-crypt init; echo 'data filter=git-crypt' >.gitattributes", "sed -i.bak s/^1$/one/ data; rm data.bak"},
		// The source holds only the pointer.
		"git-lfs": {"git lfs install --local; git lfs track data", "git show HEAD:data >data"},
	} {
		t.Run(program, func(t *testing.T) {
			h := newHome(t)
			h.needs(program)
			h.sh("git init -q; " + c.setUp + "; seq 5 >data; git add .; git commit -qm start")
			p := h.start()
			p.openWorktree(false)
			p.call("edit", args{"path": "data", "oldText": "5", "newText": "five"})
			h.sh(c.beforeMerge)
			p.call("worktree_merge", args{})
			mentions(t, h.sh("cat data"), map[string]string{"git-crypt": "one", "git-lfs": "1"}[program]+"\n2\n3\n4\nfive\n")
			p.call("close_workspace", args{})
		})
	}
}
