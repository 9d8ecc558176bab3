package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const payKey = "sk_test_4eC39HqLyjWDarjtT1zdp7dc"

// withTool puts an outside program on the home's PATH, or skips the test.
func (h *home) withTool(name string) string {
	h.t.Helper()
	dirs := os.Getenv("AGENTIC_TEST_TOOLS") + ":" + os.Getenv("PATH")
	for _, dir := range filepath.SplitList(dirs) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			h.env = append(h.env, "PATH="+binDir+":"+dirs)
			return path
		}
	}
	h.t.Skip("this machine lacks an everyday tool: " + name)
	return ""
}

func TestSecretsAreMaskedHoweverOutputIsCut(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(".env", "PAY_KEY="+payKey+"\n")
	server := h.start()
	server.call("open_workspace", args{"path": "."})
	for _, command := range []string{
		`. ./.env; yes $PAY_KEY | head -n 100000 | tr -d '\n'`,
		`echo LATE_KEY=sk_test_late$$x1y2z3 >.env.late; yes $(cat .env.late) | head -n 100000`,
	} {
		r := server.call("bash", args{"command": command})
		saved, err := os.ReadFile(r.facts["outputFile"].(string))
		must(t, err)
		mentions(t, r.text+string(saved), "***", "!sk_", "!p7dc", "!y2z3")
	}

	session := server.call("bash", args{"background": true, "command": `. ./.env; printf "key ${PAY_KEY:0:20}"; read; echo "${PAY_KEY:20} done"`}).facts["sessionId"]
	var polled string
	for !strings.Contains(polled, "key ") {
		polled += server.call("write_stdin", args{"sessionId": session, "yieldTimeMs": 250}).text
	}
	for chars := "\n"; !strings.Contains(polled, "exited"); chars = "" {
		polled += server.call("write_stdin", args{"sessionId": session, "chars": chars}).text
	}
	mentions(t, polled, "*** done", "!sk_", "!p7dc")
}

func TestSecretFilesAreMaskedAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("mixed.env", "A_KEY=sk_plain0line\n"+strings.Join(strings.Split("B_KEY=sk_wide0line\r\n", ""), "\x00")+"\x00")
	h.write("latin.env", "DB_PASSWORD=sk_p\xe4ssw0rt\n")
	h.write("windows.env", `TOOLS="C:\tools\"`+"\nPAY_KEY="+payKey+"\n")
	h.write("~/.npmrc", "//registry.example.com/:_authToken=sk_npm0made0up\n")
	h.write("~/.cargo/credentials.toml", "[registry]\ntoken = \"sk_cargo0made0up\"\n")
	server := h.start()
	server.call("open_workspace", args{"path": "."})
	mentions(t, server.call("bash", args{"command": "cat *.env ~/.npmrc ~/.cargo/credentials.toml"}).text, "B_KEY=***", "DB_PASSWORD=***", "_authToken=***", "!sk_")
	mentions(t, server.call("read", args{"path": "windows.env"}).text, "PAY_KEY=***")
	r, err := server.try(t.Context(), "read", args{"path": "mixed.env"})
	must(t, err)
	mentions(t, r.text, "not text in one encoding")

	server.call("bash", args{"command": `{ printf '\xff\xfe'; tail -n 1 windows.env | sed 's/./&\x00/g'; printf '\0'; } >$TMPDIR/wide.log`})
	mentions(t, server.call("read", args{"path": filepath.Join(h.tmp, "wide.log")}).text, "PAY_KEY=***")
}

func TestAFileThatUndoSkipsIsMaskedAndATrackedOneIsNot(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(".env.test", "PAY_KEY=tracked0001x2y3\n")
	h.sh("git init -q; echo .env >.gitignore; git add .; git commit -qm start")
	first := h.start()
	id := first.call("open_workspace", args{"path": "."}).facts["workspaceId"]

	server := h.start("AGENTIC_UNDO_SKIP=.env")
	server.call("read", args{"workspaceId": id, "path": ".gitignore"})
	mentions(t, server.call("bash", args{"workspaceId": id, "command": "cat .env.test"}).text, "tracked0001x2y3")
	h.write(".env", "PAY_KEY="+payKey+"\n")
	mentions(t, server.call("bash", args{"workspaceId": id, "command": "cat .env"}).text, "PAY_KEY=***")
}

func TestACommandThatMasksACopiedSecretIsWarned(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(".env", "PAY_KEY="+payKey+"\n")
	h.write("api/config.js", "const key = '"+payKey+"'\n")
	server := h.start()
	server.call("open_workspace", args{"path": "."})
	mentions(t, server.call("bash", args{"command": "echo '/*** Keys ***/' >>api/config.js"}).text, "!Warning")
	mentions(t, server.call("bash", args{"command": `echo "const key = '***'" >api/config.js`}).text, "in place of the value of a secret in api/config.js")
}

func TestACopiedSecretIsMaskedInSearchesDiffsAndCards(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write(".env", "PAY_KEY="+payKey+"\n")
	h.write("old.txt", payKey+"\n"+strings.Repeat("same\n", 9))
	server := h.startForCards("AGENTIC_TOOLS=+grep,+show_changes", "AGENTIC_WIDGETS=full")
	server.call("open_workspace", args{"path": "."})
	step := server.call("bash", args{"command": `. ./.env; printf 'needle %0280d%s%0300d\n' 0 $PAY_KEY 0 >long.txt; cp .env copy.txt; echo end >>old.txt`}).facts["undo"]
	mentions(t, server.call("grep", args{"pattern": "needle|PAY_KEY"}).text, "copy.txt\n1:PAY_KEY=***", "0***0", "!sk_")
	mentions(t, server.call("card_diff", args{"id": step}).text, "+PAY_KEY=***", `"values masked"`, "!sk_")
	mentions(t, server.call("card_diff", args{"id": step, "file": 3, "unchanged": 2}).text, `["***","same"]`)
	mentions(t, server.call("show_changes", args{}).text, "  +PAY_KEY=***", "\n+end", "!sk_")
}

func TestAHostsCommandsAndPromptsAreMasked(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("api/.env", "DB_PASSWORD=correct-horse-battery\n")
	h.sh(`git init -q
		hook() { echo "{\"session_id\": \"s\", \"cwd\": \"$PWD\", \"hook_event_name\": \"$1\", $2}" | agentic hook claude-code; }
		hook UserPromptSubmit '"prompt": "Log in with correct-horse-battery"'
		call='"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "login correct-horse-battery >a '$(printf %0455d 0)' correct-horse-battery"}'
		hook PreToolUse "$call"; touch a; hook PostToolUse "$call"`)
	server := h.start()
	shown := server.call("open_workspace", args{"path": "."}).text + server.call("checkpoint_list", args{}).text
	mentions(t, shown, "login *** >a", "!correct-")
	mentions(t, h.sh("agentic log --json"), "Log in with ***", "login ***", "***…", "!correct-")
}

func TestEveryDenialIsExplained(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.write("~/other/a.txt", "a\n")
	h.write("~/.aws/credentials", "a\n")
	server := confined(t, h, "checkout")
	other := h.path("~/other")
	server.shell("touch ~/other/new 2>&1 | tail", true, "add "+other+" to AGENTIC_SANDBOX_WRITE")
	server.shell("echo >>~/other/a.txt; true", true, "a.txt; the person can add it to")
	server.shell("mkdir ~/.tool; true", true, ".tool; the person can add it to")
	server.shell("touch ~/.toolrc; true", true, "create it and add it")
	server.shell("cd ~/other && touch new | cat", true, "add "+other+" to")
	server.shell("seq 200000; touch ~/other/new; seq 200000", true, "add "+other+" to")
	text := server.call("bash", args{"command": "cat ~/.aws/credentials; touch ~/other/{1,2,3}; true"}).text
	if strings.Count(text, "AGENTIC_SANDBOX_READ") != 1 || strings.Count(text, "AGENTIC_SANDBOX_WRITE") != 1 {
		t.Error(text)
	}
	mentions(t, server.call("bash", args{"command": "echo 'expected 403: Permission denied'"}).text, "!sandbox")
}

func TestSigningLeavesTheKeysClosed(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withTool("gpg")
	h.withTool("ssh-keygen")
	t.Cleanup(func() { h.sh("gpgconf --kill all") })
	h.sh(`git init -q; git config commit.gpgsign true; mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; touch ~/.bashrc
		gpg -q --batch --passphrase '' --quick-generate-key 'Ada Tester <ada@example.com>' future-default
		echo stored | gpg -q -e -r ada@example.com >stored.gpg`)
	const closed = "cd ~/.gnupg; cat private-keys-v1.d/* *.conf 2>&1 | cksum; gpg -K --with-colons 2>&1 | grep -c ^sec"
	before := h.sh(closed)
	h.sh("gpgconf --kill all")
	h.await(`test ! -e "$(gpgconf --list-dirs agent-socket)"`)
	server := confined(t, h, "checkout")
	server.shell("git commit -q --allow-empty -m signed", true, "")
	mentions(t, h.sh("git log -1 --format=%G?"), "G")
	h.sh(`test ! -e "$(gpgconf --list-dirs agent-socket)"`) // signing has left no agent that a command could ask directly

	server.shell("cat ~/.gnupg/private-keys-v1.d/*", false, "AGENTIC_SANDBOX_READ")
	server.shell("gpg --batch -d stored.gpg", false, "while their agent runs")
	server.shell("gpg --batch -a --export-secret-keys | grep PRIVATE", false, "not export")
	server.shell("gpg --batch --yes --delete-secret-keys $(gpg -K --with-colons | awk -F: '/^fpr/ {print $10; exit}')", false, "not export or change")
	for _, file := range []string{
		"~/.gnupg/gpg-agent.conf", "$GNUPGHOME/gpg.conf", "$GNUPGHOME/../nvm.sh", "$GNUPGHOME/trustdb.gpg", "~/.bashrc", "~/.local/share/agentic/state.db",
	} {
		server.shell("echo >>"+file, false, "denied")
	}
	server.shell("cat ~/.local/share/agentic/state.db", false, "denied")
	for _, key := range []string{"id_ed25519", "id_ed25519.pub"} {
		server.shell("git -c gpg.format=ssh -c user.signingkey=$HOME/.ssh/"+key+" commit --allow-empty -m ssh", false, "ssh-add")
	}
	if after := h.sh(closed); after != before {
		t.Errorf("the keys were %q, and are %q", before, after)
	}
	server.stop()
	h.sh(`test -z "$(ls ~/.local/share/agentic/shell)"`)
}

func TestAKeyThatThePersonHasUnlockedWorks(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withTool("gpg")
	t.Cleanup(func() { h.sh("gpgconf --kill all") })
	h.sh(`git init -q; mkdir -m 700 ~/.gnupg; printf 'pinentry-program /bin/false\ns2k-count 65536\n' >~/.gnupg/gpg-agent.conf
		gpg='gpg -q --batch --pinentry-mode loopback --passphrase made-up'
		$gpg --quick-generate-key 'Ada Tester <ada@example.com>' future-default; echo | $gpg -s >/dev/null
		echo stored | $gpg -e -r ada@example.com >stored.gpg; $gpg -d stored.gpg`)
	confined(t, h, "checkout").shell("git commit -S -q --allow-empty -m signed && gpg -q --batch -d stored.gpg", true, "stored")
	mentions(t, h.sh("git log -1 --format=%G?"), "G\n")
}

func TestVersionManagersWork(t *testing.T) {
	t.Parallel()
	const manager = `echo started >>~/starts
		sdkman_prefix="Using"
		__sdk_use() { export PATH=$HOME/java/$1:$PATH; report "$1"; }
		report() { echo "$sdkman_prefix $1"; }
		sdk() { "__sdk_$1" "$2"; }
		ls() { echo mine; }
		`
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			h := newHome(t)
			h.env = append(h.env, "SHELL="+h.withTool(shell))
			h.write("~/."+shell+"rc", manager)
			h.sh(`mkdir -p ~/java/21; printf '#!/bin/sh\necho twenty-one\n' >~/java/21/java; chmod +x ~/java/21/java; touch file`)
			server := h.start()
			server.call("open_workspace", args{"path": "."})
			for range 2 {
				server.shell("sdk use 21 && java && ls", true, "Using 21\ntwenty-one\nfile")
			}
			server.shell("java 2>&1 | grep twenty-one", false, "")
			if starts := h.sh("cat ~/starts"); starts != "started\n" {
				t.Errorf("the start-up file ran again: %q", starts)
			}
		})
	}
}

// TestRealVersionManagers switches versions in a command, with each manager set up as its installer does it.
// The person's shell is $sh. A manager that is no program is found by a variable, as $source.
func TestRealVersionManagers(t *testing.T) {
	t.Parallel()
	const fake = `fake() { mkdir -p "${1%/*}"; printf '#!/bin/sh\necho v22.1.0\n' >"$1"; chmod +x "$1"; }; `
	for name, c := range map[string]struct{ variable, setUp, startUp, command string }{
		"nvm": {
			variable: "AGENTIC_TEST_NVM",
			setUp:    "fake ~/.nvm/versions/node/v22.1.0/bin/node",
			startUp:  "export NVM_DIR=$HOME/.nvm; . $source --no-use",
			command:  "nvm use 22 && node -v",
		},
		"fnm": {
			setUp:   "fake ~/.local/share/fnm/node-versions/v22.1.0/installation/bin/node",
			startUp: `eval "$(fnm env --shell $sh)"`,
			command: "fnm use 22 && node -v",
		},
		"conda": {
			setUp:   "fake env/bin/tool; mkdir env/conda-meta; touch env/conda-meta/history; conda shell.$sh hook | grep -v '^conda activate' >~/conda.sh",
			startUp: ". ~/conda.sh",
			command: "conda activate ./env && tool",
		},
		"pyenv": {
			setUp:   "fake ~/.pyenv/versions/22.1.0/bin/tool",
			startUp: `eval "$(pyenv init - $sh)"`,
			command: "pyenv shell 22.1.0 && tool",
		},
		"sdkman": {
			variable: "AGENTIC_TEST_SDKMAN",
			setUp: `mkdir ~/.sdkman; cd ~/.sdkman; mkdir etc ext var src; cp $source/sdkman-*.sh src; mv src/sdkman-init.sh .
				echo sdkman_healthcheck_enable=false >etc/config; echo java >var/candidates; echo linuxx64 >var/platform
				fake candidates/java/22/bin/java; mkdir -p candidates/java/17/bin; ln -s 17 candidates/java/current`,
			startUp: "export SDKMAN_CANDIDATES_API=http://127.0.0.1:9; . ~/.sdkman/sdkman-init.sh",
			command: "sdk use java 22 && java",
		},
	} {
		for _, shell := range []string{"bash", "zsh"} {
			t.Run(name+"/"+shell, func(t *testing.T) {
				h := newHome(t)
				h.env = append(h.env, "SHELL="+h.withTool(shell))
				known := "sh=" + shell + " source=" + os.Getenv(c.variable) + "; "
				if c.variable == "" {
					known += "PATH=$PATH:" + filepath.Dir(h.withTool(name)) + "; " // Debian's profile resets it
				} else if os.Getenv(c.variable) == "" {
					t.Skip("this machine lacks an everyday tool: " + name)
				}
				h.sh(known + fake + c.setUp)
				h.write("~/."+shell+"rc", known+c.startUp+"\n")
				server := h.start("AGENTIC_TOOLS=+exec_command")
				server.call("open_workspace", args{"path": "."})
				for _, runIn := range []string{"bash", shell} {
					mentions(t, server.call("exec_command", args{"cmd": c.command, "shell": runIn, "yieldTimeMs": 45_000}).text, "\nv22.1.0\n", "code 0", "!sandbox")
				}
			})
		}
	}
}

func TestDirenv(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.withTool("direnv")
	h.env = append(h.env, "GONE=here")
	h.write("api/.envrc", "export STAGE=one PAGER=less API_TOKEN=$(echo 1 | cksum | tr -d ' ')\nunset GONE\nPATH_add bin\ndotenv_if_exists\necho >>../loads\n")
	server := confined(t, h, "checkout")
	run := func(dir string) string {
		return server.call("bash", args{"workingDirectory": dir, "command": `echo "[$STAGE $PAGER $API_TOKEN $GONE]" ${PATH%%:*}; agentic --version >/dev/null`}).text
	}
	mentions(t, run("api"), "[ cat  here]", "`direnv allow`")
	mentions(t, run("api"), "[ cat  here]", "!direnv")
	server.shell("direnv allow api", false, "Only the person")

	h.sh("direnv allow api")
	mentions(t, run("api"), "[one cat *** ] "+h.path("api/bin"), "code 0", "A loads", "!direnv")
	mentions(t, run("api"), "[one cat *** ]", "!loads")
	mentions(t, run("."), "[ cat  here]")
	server.shell("echo 1 | cksum | tr -d ' '", true, "***\n")
	mentions(t, server.call("bash", args{"workingDirectory": "api", "command": "env | grep ^DIRENV_DIFF"}).text, "DIRENV_DIFF=***")
	h.write("api/.env", "STAGE=two\n")
	mentions(t, run("api"), "[two cat")

	h.sh("echo 'touch ~/escaped' >>api/.envrc")
	mentions(t, run("api"), "[ cat  here]", "`direnv allow`")
	h.sh("direnv allow api")
	mentions(t, run("api"), "[two cat", "AGENTIC_SANDBOX_WRITE")
	h.sh("test ! -e ~/escaped; direnv deny api")
	mentions(t, run("api"), "[ cat  here]", "`direnv allow`")

	h.sh("echo 'test -e ~/unlocked || exit 1; export STAGE=three' >api/.envrc; direnv allow api")
	for range 2 {
		mentions(t, run("api"), "because it failed")
	}
	h.sh("touch ~/unlocked; touch -d tomorrow api/.envrc")
	mentions(t, run("api"), "[three cat", "!direnv")
}

func TestReadFollowsTheWork(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []string{"auto", "off"} {
		h := newHome(t)
		h.env = append(h.env, "GOMODCACHE="+h.path("~/go/pkg/mod"), "KUBECONFIG="+h.path("~/go/pkg/mod/cluster"))
		h.write(".env", "PAY_KEY="+payKey+"\n")
		h.sh(`mkdir -p ~/go/pkg/mod/a@v1 ~/.cargo/registry/src ~/.cache/tool ~/.ssh; cd ~
			for f in go/pkg/mod/a@v1/a.go go/pkg/mod/cluster .cargo/registry/src/a.rs .cargo/credentials.toml .cache/tool/token .ssh/id_rsa $TMPDIR/theirs; do echo text >$f; done`)
		h.await(`touch $TMPDIR/later; test $TMPDIR/later -nt $TMPDIR/theirs`)
		h.await(`touch $TMPDIR/latest; test $TMPDIR/latest -nt $TMPDIR/later`)
		server := h.start("AGENTIC_SANDBOX=" + sandbox)
		server.call("open_workspace", args{"path": "."})
		server.shell("cd $TMPDIR; mkdir d; cat ~/project/.env >d/build.log; ln -s ~/.ssh/id_rsa link", true, "")
		log := filepath.Join(h.tmp, "d/build.log")
		mentions(t, server.call("read", args{"path": log}).text, "PAY_KEY=***")
		mentions(t, server.call("read_many", args{"paths": []string{"~/go/pkg/mod/a@v1/a.go", "~/.cargo/registry/src/a.rs", "~/go/pkg/mod/a@v1"}}).text, "text", "!Error")
		refused := func(path string) {
			if r, err := server.try(t.Context(), "read", args{"path": path}); err != nil || r.facts["error"] != "outside_root" {
				t.Errorf("sandbox %s: %s: %v\n%s", sandbox, path, err, r.text)
			}
		}
		for _, path := range []string{"~/go/pkg/mod/cluster", "~/.cargo/credentials.toml", "~/.cache/tool/token", h.tmp + "/link", h.tmp + "/theirs"} {
			refused(path)
		}
		server.call("open_workspace", args{"path": "."})
		refused(log)
	}
}
