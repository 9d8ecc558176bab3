//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLoginShellAddsToTheEnvironment(t *testing.T) {
	f := newFixture(t, "SHELL=bash", "PATH=/inherited:/usr/bin:/bin", "KEPT=mine", "RAW=\xe9", "OWNER_TOKEN=hush")
	writeFile(t, filepath.Join(f.home, ".bash_profile"), `echo Welcome; echo "[$OWNER_TOKEN]" >>~/logins
export PATH=/added:/usr/bin:/bin KEPT=profile LINES2='a
b' PROFILE_TOKEN=hush PAGER=less
case $- in *i*) export INTERACTIVE=yes;; esac
`)
	f.Warm()
	f.expect(Spec{Command: `echo $PATH $KEPT "$LINES2" $INTERACTIVE $PAGER`}, "/inherited:/added:/usr/bin:/bin mine a\nb yes cat\n", 0)
	f.expect(Spec{Command: `test "$RAW" = $'\xe9' && env | grep -c hush`}, "0\n", 1)
	f.expect(Spec{Command: "cat logins"}, "[]\n", 0)

	out := f.run(Spec{Login: true, Env: []string{"KEPT=it's"}, Command: `echo ${PATH%%:*} $PAGER $KEPT; env | grep -c -e hush -e AFTER_LOGIN`})
	if !strings.HasSuffix(out.Text, "Welcome\n/inherited cat it's\n0\n") {
		t.Errorf("in a login shell: %q", out.Text)
	}
}

func TestBrokenLoginShells(t *testing.T) {
	for name, c := range map[string]struct {
		script, want string
		limit        time.Duration
	}{
		"hangs":                  {"trap '' TERM; sleep 400", "\n", 20 * time.Millisecond},
		"fails":                  {"exit 1", "\n", patience},
		"fails when interactive": {`test "$2" = -i && exit; FOUND=yes exec sh -c "$3"`, "yes\n", patience},
		"leaves a daemon":        {`sleep 400 & FOUND=yes exec sh -c "$4"`, "yes\n", patience},
	} {
		t.Run(name, func(t *testing.T) {
			shell := filepath.Join(t.TempDir(), "shell")
			writeFile(t, shell, "#!/bin/sh\n"+c.script+"\n")
			f := newFixture(t, "SHELL="+shell)
			f.loginLimit = c.limit
			f.expect(Spec{Command: "echo $FOUND"}, c.want, 0)
		})
	}
}

func TestCloseDoesNotWaitForTheLoginShell(t *testing.T) {
	f := newFixture(t)
	f.loginLimit = time.Hour
	writeFile(t, filepath.Join(f.home, ".profile"), "echo $$ up >pid; exec sleep 400\n")
	f.Warm()
	var text []byte
	eventually(t, "the profile runs", func() bool {
		text, _ = os.ReadFile(filepath.Join(f.home, "pid"))
		return len(text) > 0
	})
	if err := f.Close(); err != nil {
		t.Error(err)
	}
	wantAlive(t, false, pidsIn(t, string(text)))
}

func TestBareEnvironment(t *testing.T) {
	f := newFixture(t, "PATH=", "SHELL=/no/such/shell", "malformed")
	f.expect(Spec{Command: "ls"}, "", 0)
}

func TestPagersAndEditorsCannotHang(t *testing.T) {
	const hang = "sleep 400 #"
	f := newFixture(t, "GIT_EDITOR="+hang, "GIT_PAGER="+hang, "EDITOR="+hang, "PAGER="+hang)
	f.expect(Spec{Command: "git init -q -b main && git config user.name A && git config user.email a@example.test && seq 200 >f && git add f"}, "", 0)
	if out := f.run(Spec{Command: "git commit"}); out.ExitCode != 1 || !strings.Contains(out.Text, "empty commit message") {
		t.Errorf("got %+v", out)
	}
	if out := f.run(Spec{TTY: true, Command: "git commit -qm first && git log -p"}); !strings.HasSuffix(out.Text, "+200\n") {
		t.Errorf("got %+v", out)
	}
}

func TestMergePath(t *testing.T) {
	for _, c := range []struct{ inherited, login, want string }{
		{"", "", systemPath},
		{"/a:/bin", "", "/a:/bin"},
		{"", "/a:/bin:/b", "/a:/bin:/b"},
		{"/usr/bin:/bin", "/nvm:/usr/local/bin:/usr/bin:/bin:/games", "/nvm:/usr/local/bin:/usr/bin:/bin:/games"},
		{"/venv:/bin:/late", "/shims:/venv::/shims:/bin", "/venv:/shims:/bin:/late"},
	} {
		if got := mergePath(c.inherited, c.login); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func FuzzParseLogin(f *testing.F) {
	f.Add("Welcome", "A=1\x00B=two\nlines")
	f.Fuzz(func(t *testing.T, noise, list string) {
		if strings.Contains(noise+list, "agentic") {
			parseLogin(noise + list)
			return
		}
		output := noise + loginFence + "\n" + list + "\x00"
		if got := parseLogin(output); got != nil {
			t.Errorf("an unfinished list gave %q", got)
		}
		if got := parseLogin(output + loginFence + "\n" + noise); !slices.Equal(got, strings.Split(list, "\x00")) {
			t.Errorf("got %q", got)
		}
	})
}
