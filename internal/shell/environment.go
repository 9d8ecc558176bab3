package shell

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/snip"
)

const (
	systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
	// afterLoginName holds the script that a login shell runs between its profile and the command.
	afterLoginName = "AGENTIC_AFTER_LOGIN"
)

// forced keeps commands from waiting for a person. Git's editor accepts the prepared
// text, so "rebase --continue" works and a commit without a message fails at once.
var forced = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "PSQL_PAGER=cat", "BAT_PAGER=cat", "AWS_PAGER=",
	"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"EDITOR=false", "VISUAL=false", "GH_EDITOR=false", "HGEDITOR=false", "SVN_EDITOR=false", "KUBE_EDITOR=false",
	"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1", "DEBIAN_FRONTEND=noninteractive",
	"TERM=dumb", "NO_COLOR=1",
}

// stale variables describe some other shell or terminal than the command's.
var stale = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "PS1", "PS2", "PROMPT_COMMAND",
	"COLUMNS", "LINES", "COLORTERM", "FORCE_COLOR", "CLICOLOR_FORCE", "GPG_TTY",
}

// environment is what every command starts from.
type environment struct {
	variables proc.Env
	secrets   []string // the names that were withheld
	shell     string   // the default; "" if there is none
	windows   bool     // a command line cannot be trusted with a command's text

	functions       *functions // nil if the person has no version manager
	direnv, gpgconf string     // the programs, if they are installed
	gnupgHome       string
	masked          []string // the values that output must not show
}

// newEnvironment adds to the inherited variables those that only the login shell has.
func newEnvironment(inherited, login proc.Env, secret func(string) bool) environment {
	e := environment{windows: runtime.GOOS == "windows"}
	path := mergePath(inherited.Get("PATH"), login.Get("PATH"))
	// Python would hold back a server's first lines from a pipe.
	defaults := proc.Env{"PYTHONUNBUFFERED=1"}
	switch runtime.GOOS {
	case "linux":
		defaults = append(defaults, "LANG=C.UTF-8")
	case "darwin":
		defaults = append(defaults, "LANG=en_US.UTF-8")
	}
	for _, entry := range defaults.With(slices.Concat(login, inherited, forced, proc.Env{"PATH=" + path})...) {
		switch name := proc.NameOf(entry); {
		case secret(name):
			e.secrets = append(e.secrets, name)
			e.masked = append(e.masked, redact.InEnviron([]string{entry})...)
		case name != "" && !slices.Contains(stale, name) && !strings.ContainsRune(entry, 0):
			e.variables = append(e.variables, entry)
		}
	}
	if e.windows {
		folders := gitFolders(e.variables, registeredGit())
		e.variables = withGit(e.variables, folders)
		e.shell = windowsShell(e.variables, folders)
	} else {
		e.shell = defaultShell(path)
	}
	e.masked = append(e.masked, redact.InEnviron(e.variables)...)
	if !e.windows {
		e.direnv, e.gpgconf = e.variables.Find("direnv", ""), e.variables.Find("gpgconf", "")
		e.gnupgHome = cmp.Or(e.variables.Get("GNUPGHOME"), filepath.Join(e.variables.Get("HOME"), ".gnupg"))
	}
	return e
}

// afterLogin returns a script that undoes what a profile may do: drop PATH
// entries, bring back a pager or an editor, or export a secret.
func (e *environment) afterLogin(extra proc.Env) string {
	script := "unset " + afterLoginName
	for _, name := range e.secrets {
		if isIdentifier(name) {
			script += " " + name
		}
	}
	script += "; export PATH=" + snip.ShellQuoted(e.variables.Get("PATH")) + `"${PATH:+:$PATH}"`
	for _, entry := range slices.Concat(forced, extra) {
		if isIdentifier(proc.NameOf(entry)) {
			script += " " + snip.ShellQuoted(entry)
		}
	}
	return script
}

func isIdentifier(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.ContainsAny(name[:1], digits) &&
		strings.Trim(name, digits+"_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// mergePath keeps the inherited entries in their order. What the login shell puts
// before the system's folders goes there too, yet behind an activated environment.
func mergePath(inherited, login string) string {
	if inherited == "" && login == "" {
		return systemPath
	}
	isSystem := func(dir string) bool { return slices.Contains(strings.Split(systemPath, ":"), dir) }
	merged := filepath.SplitList(inherited)
	at := slices.IndexFunc(merged, isSystem)
	for _, dir := range filepath.SplitList(login) {
		known := slices.Contains(merged, dir)
		if at < 0 || known && isSystem(dir) {
			at = len(merged)
		}
		if !known && dir != "" {
			merged = slices.Insert(merged, at, dir)
			at++
		}
	}
	return strings.Join(merged, string(filepath.ListSeparator))
}
