//go:build linux

package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestWorkflows runs the comment of each archive on its files, in a home without
// caches. The first line only asks whether the tool is installed.
func TestWorkflows(t *testing.T) {
	names, _ := filepath.Glob("testdata/workflows/*.txt")
	if len(names) == 0 {
		t.Fatal("no workflows")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			archive, err := txtar.ParseFile(name)
			f.must(err)
			for _, file := range archive.Files {
				f.put("ws/"+file.Name, string(file.Data))
			}
			f.shareToolchains()
			probe, script, _ := strings.Cut(string(archive.Comment), "\n")
			if f.outside("("+probe+") >/dev/null 2>&1 || echo missing") != "" {
				t.Skip("cannot run " + probe)
			}
			if out := f.works(script); strings.Contains(strings.ToLower(out), "permission denied") {
				t.Error(out)
			}
		})
	}
}

// shareToolchains spares Go the building of its library, and lets rustup find its compilers.
func (f *fixture) shareToolchains() {
	if cache, err := exec.Command("go", "env", "GOCACHE").Output(); err == nil {
		f.setenv("GOCACHE", strings.TrimSpace(string(cache)))
	}
	if home, err := exec.Command("rustup", "show", "home").Output(); err == nil {
		f.setenv("RUSTUP_HOME", strings.TrimSpace(string(home)))
	}
}

// serveSSH answers on a loopback port, with one sshd for each connection.
func (f *fixture) serveSSH(sshd string) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	done := make(chan struct{})
	f.t.Cleanup(func() {
		f.must(listener.Close())
		<-done
	})
	go func() {
		defer close(done)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			socket, _ := conn.(*net.TCPConn).File()
			cmd := exec.Command(sshd, "-i", "-f", os.DevNull, "-h", f.path("out/host"), "-o", "StrictModes=no", "-o", "PasswordAuthentication=no",
				"-o", "KbdInteractiveAuthentication=no", "-o", "AuthorizedKeysFile="+f.path("home/.ssh/deploy.pub"))
			cmd.Stdin, cmd.Stdout = socket, socket
			_ = cmd.Run() // the client reports what went wrong
			_, _ = socket.Close(), conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestPushThroughAnAgent(t *testing.T) {
	const sshd = "/usr/sbin/sshd"
	f := newFixture(t)
	me, err := user.Current()
	f.must(err)
	if _, err := os.Stat(sshd); err != nil {
		t.Skip(err)
	}
	// A socket's path must be short.
	sockets, err := os.MkdirTemp("", "")
	f.must(err)
	t.Cleanup(func() { f.must(os.RemoveAll(sockets)) })
	f.setenv("SSH_AUTH_SOCK", filepath.Join(sockets, "agent"))
	f.setenv("GIT_SSH_COMMAND", "ssh -F "+f.path("home/.ssh/config")) // ssh ignores HOME
	f.put("home/.ssh/known_hosts", "")
	f.put("home/.ssh/config", fmt.Sprintf("Host box\nHostName 127.0.0.1\nPort %d\nUser %s\nIdentityFile %[3]s/deploy\nIdentitiesOnly yes\n"+
		"UserKnownHostsFile %[3]s/known_hosts\nStrictHostKeyChecking accept-new\nBatchMode yes\nControlMaster auto\nControlPath %[3]s/c\n",
		f.serveSSH(sshd), me.Username, f.path("home/.ssh")))
	f.outside(`for k in $OUT/host ~/.ssh/deploy; do ssh-keygen -q -t ed25519 -N '' -f $k; done
		git init -q --bare $OUT/remote; git init -q; git add .; git commit -qm one`)
	if out := f.outside(`$GIT_SSH_COMMAND -o UserKnownHostsFile=/dev/null -o ControlPath=none box true 2>&1 || echo refused`); strings.Contains(out, "refused") {
		t.Skip("sshd does not serve this user: " + out)
	}
	f.denied("ssh-add", `git push box:$OUT/remote main`)
	f.outside(`ssh-agent -a $SSH_AUTH_SOCK >/dev/null; ssh-add -q ~/.ssh/deploy`)
	f.works(`git push box:$OUT/remote main`, `git -C $OUT/remote rev-parse main`, `grep ssh-ed25519 ~/.ssh/known_hosts`)
}
