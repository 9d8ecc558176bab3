package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	// subject is the file that is read and changed.
	subject        = "src0/bench_subject.go"
	peerPackage    = "@modelcontextprotocol/server-filesystem"
	peerName       = "`server-filesystem`"
	indexingByGit  = "`git add -A && git write-tree`"
	subjectLines   = 400
	subjectVersion = "const version = %d\n"
	subjectPackage = "package subject\n"
)

func subjectText(version int) []byte {
	text := fmt.Appendf([]byte(subjectPackage), subjectVersion, version)
	for i := range subjectLines - 2 {
		text = fmt.Appendf(text, "func step%03d(a, b int) int { return a*%[1]d + b }\n", i+1)
	}
	return text
}

func (b *bench) server(env ...string) *exec.Cmd {
	command := b.command(b.binary, "stdio", "--root", b.project)
	command.Env = append(command.Env, append([]string{"AGENTIC_TOOLS=+grep,+show_changes"}, env...)...)
	return command
}

// ready returns a client whose workspace has its first snapshot.
func (b *bench) ready(env ...string) *client {
	c := connect(b.server(env...))
	c.call("open_workspace", args{"path": b.project}, "workspaceId")
	c.call("checkpoint_save", args{}, "Saved")
	return c
}

func (b *bench) measure() {
	b.firstSnapshot()
	c := b.ready()
	defer c.close()
	b.besideFilesystemServer(c)
	b.besideNoSyntaxCheck(c)
	b.besideBareBash(c)
	b.besideNoSecrets()
	b.besideGit(c)
	b.withoutWatcher(c)
	b.besideRipgrep(c)
	b.firstContext()
	b.besideGoVet()
	b.besideNoKeptFiles(c)
	b.deepRestore()
	b.readyWorktree()
	b.console()
	fmt.Printf("\nThe server ended with %.0f MB resident.\n", c.megabytes())
	b.largeFiles()

	plain, size := connect(b.command(b.binary, "stdio")), 0
	defer plain.close()
	for _, tool := range plain.request("tools/list", args{}).Result.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
	}
	fmt.Printf("The default tools' names, descriptions and schemas take %d bytes (target: 12,000).\n", size)
}

func (b *bench) besideBareBash(c *client) {
	ours := func(int) float64 { return timed(func() { c.call("bash", args{"command": "true"}, "code 0") }) }
	bare := func(env ...string) func(int) float64 {
		return func(int) float64 {
			command := b.command("bash", "-c", "true")
			command.Env = append(command.Env, env...)
			return timed(func() { check(command.Run()) })
		}
	}
	b.compare(row{name: "`bash` of `true`", peer: "`bash -c true`", target: 2, ours: ours, theirs: bare()})
	// A command always gets a UTF-8 locale, which bash takes time to load.
	b.compare(row{name: "`bash` of `true`, in one locale", peer: "`LANG=C.UTF-8 bash -c true`", target: 2, ours: ours, theirs: bare("LANG=C.UTF-8")})
}

func (b *bench) firstSnapshot() {
	store := filepath.Join(b.scratch, "store")
	var opening []float64
	b.compare(row{
		name: "First snapshot, with the opening", peer: "`git add -A` into an empty store", target: 0.5, slow: true,
		ours: func(int) float64 {
			check(os.RemoveAll(store))
			b.exec("sync")
			c := connect(b.server("AGENTIC_STATE_DIR=" + store))
			defer c.close()
			open := timed(func() { c.call("open_workspace", args{"path": b.project}, "workspaceId") })
			opening = append(opening, open)
			return open + timed(func() { c.call("checkpoint_save", args{}, "Saved") })
		},
		theirs: func(int) float64 {
			check(os.RemoveAll(store))
			b.exec("git", "init", "-q", "--bare", store)
			b.exec("sync")
			return timed(func() { b.exec("git", "--git-dir", store, "--work-tree", ".", "add", "-A") })
		},
	})
	if len(opening) > 0 {
		fmt.Printf("| Of that, `open_workspace` | %s ms | | | | |\n", figure(median(opening)))
		check(os.RemoveAll(store))
		b.exec("sync")
	}
}

func (b *bench) besideFilesystemServer(c *client) {
	if !slices.ContainsFunc([]string{"Start", "Idle memory", "`read`", "`edit`"}, b.only.MatchString) {
		return
	}
	dir := filepath.Join(b.scratch, "peer")
	if output, err := exec.Command("npm", "install", "--silent", "--prefix", dir, peerPackage).CombinedOutput(); err != nil {
		fmt.Printf("| Not run: npm install %s: %v %s |\n", peerPackage, err, output)
		return
	}
	peerCommand := func() *exec.Cmd {
		command := b.command("node", filepath.Join(dir, "node_modules", peerPackage, "dist", "index.js"), b.project)
		command.Stderr = nil
		return command
	}
	start := func(command func() *exec.Cmd) func(int) float64 {
		return func(int) float64 {
			var started *client
			defer func() { started.close() }()
			return timed(func() { started = connect(command()) })
		}
	}
	idle := func(command func() *exec.Cmd) func(int) float64 {
		return func(int) float64 {
			started := connect(command())
			defer started.close()
			started.request("tools/list", args{})
			return started.megabytes()
		}
	}
	ourCommand := func() *exec.Cmd { return b.server() }
	b.compare(row{name: "Start, to the `initialize` reply", peer: peerName, target: 0.03, ours: start(ourCommand), theirs: start(peerCommand)})
	b.compare(row{name: "Idle memory", peer: peerName, target: 0.33, unit: "MB", slow: true, ours: idle(ourCommand), theirs: idle(peerCommand)})

	peer := connect(peerCommand())
	defer peer.close()
	read := func(c *client, tool string) func(int) float64 {
		return func(int) float64 { return timed(func() { c.call(tool, args{"path": b.path(subject)}, "step398") }) }
	}
	version := 0
	edit := func(c *client, tool string) func(int) float64 {
		return func(int) float64 {
			version++
			edits := []args{{"oldText": fmt.Sprintf(subjectVersion, version-1), "newText": fmt.Sprintf(subjectVersion, version)}}
			return timed(func() { c.call(tool, args{"path": b.path(subject), "edits": edits}, "+const version") })
		}
	}
	// Node compiles hot code as it goes, so both sides get a run-up.
	for round := range 200 {
		read(peer, "read_text_file")(round)
		read(c, "read")(round)
	}
	for round := range 50 {
		edit(peer, "edit_file")(round)
		edit(c, "edit")(round)
	}
	b.compare(row{name: "`read` of 400 lines", peer: "its `read_text_file`", target: 0.5, ours: read(c, "read"), theirs: read(peer, "read_text_file")})
	b.compare(row{name: "`edit`, with its checkpoint", peer: "its `edit_file`", target: 1, ours: edit(c, "edit"), theirs: edit(peer, "edit_file")})
}

// editor makes a file of 400 lines, and returns a function that times one more edit of it.
func (b *bench) editor(c *client, file string) func(int) float64 {
	check(os.WriteFile(b.path(file), subjectText(0), 0o644))
	version := 0
	return func(int) float64 {
		version++
		edits := []args{{"oldText": fmt.Sprintf(subjectVersion, version-1), "newText": fmt.Sprintf(subjectVersion, version)}}
		return timed(func() { c.call("edit", args{"path": file, "edits": edits}, "+const version") })
	}
}

// besideNoSyntaxCheck makes the same edits to the same text, under a name that has no syntax.
func (b *bench) besideNoSyntaxCheck(c *client) {
	const name = "`edit` of 400 lines of Go, with the syntax check"
	if !b.only.MatchString(name) {
		return
	}
	checked, unchecked := b.editor(c, "src0/bench_checked.go"), b.editor(c, "src0/bench_unchecked.txt")
	for round := range 50 {
		checked(round)
		unchecked(round)
	}
	b.compare(row{name: name, peer: "the same in a `.txt`", target: 1.2, ours: checked, theirs: unchecked})
	c.call("edit", args{"path": "src0/bench_checked.go", "oldText": "step398(", "newText": "step398"}, "no longer parses")
	c.call("show_changes", args{}, "changed")
}

func (b *bench) besideGit(c *client) {
	version := 1_000_000
	change := func() {
		// Otherwise a flush by one side would also pay for what the other has just written.
		b.exec("sync")
		version++
		check(os.WriteFile(b.path(subject), subjectText(version), 0o644))
	}
	index := filepath.Join(b.scratch, "index")
	b.exec("cp", ".git/index", index)
	git := func(int) float64 {
		change()
		add, write := b.command("git", "add", "-A"), b.command("git", "write-tree")
		add.Env = append(add.Env, "GIT_INDEX_FILE="+index)
		write.Env = add.Env
		return timed(func() {
			check(add.Run())
			check(write.Run())
		})
	}
	git(0)
	for _, tool := range [][2]string{{"checkpoint_save", "Saved"}, {"show_changes", "1 file changed"}} {
		b.compare(row{name: "`" + tool[0] + "`, one file changed", peer: indexingByGit, target: 0.1, theirs: git, ours: func(int) float64 {
			change()
			return timed(func() { c.call(tool[0], args{}, tool[1]) })
		}})
	}
	b.besideGitMonitor(c, change)
	b.hooks(change, git)
}
