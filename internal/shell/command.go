package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/words"
)

func (spec *Spec) check() error {
	if strings.TrimSpace(spec.Command) == "" {
		return fault.New(fault.InvalidArgument, "the command is empty").Hint("Give a shell command to run.")
	}
	for _, text := range append([]string{spec.Command, spec.Dir, spec.Shell}, slices.Concat(spec.Env, spec.Program)...) {
		if strings.ContainsRune(text, 0) {
			return fault.New(fault.InvalidArgument, "a command, its folder and its environment cannot hold a NUL byte").
				Hint(`To print one, use printf '\0'.`)
		}
	}
	if spec.Timeout < 0 {
		return fault.New(fault.InvalidArgument, "the timeout is negative").Hint("Give a positive one, or none.")
	}
	return checkSize(spec.Columns, spec.Rows)
}

// prepare turns the spec into a program and opens its streams.
func (r *Runner) prepare(spec *Spec, folder *folderEnv) (p proc.Program, s streams, err error) {
	env := &r.env
	if p.Dir, err = filepath.Abs(spec.Dir); err != nil {
		return p, s, err
	}
	if spec.Program != nil {
		return spec.prepareProgram(env, p.Dir)
	}
	if p.Path, err = env.findShell(cmp.Or(spec.Shell, r.options.Shell), p.Dir); err != nil {
		return p, s, err
	}
	command := spec.Command
	if words.OneOf(shellName(p.Path), "bash", "zsh") {
		loader, err := env.functions.loader(command, env.variables, &r.folder)
		if err != nil {
			r.log.Warn("a command cannot get its version manager", "error", err)
		}
		command = loader + ownFnmLink(command, env.variables) + command
	}
	p.TTY = spec.TTY
	if p.TTY {
		s, err = openTerminal(spec.Columns, spec.Rows)
	} else {
		s, err = openPipes(spec.Stdin)
	}
	if err != nil {
		return p, s, err
	}
	p.Sandbox, p.Console = spec.Sandbox, s.console
	// direnv has seen the spec's variables, so its PATH builds on theirs.
	own := slices.Concat(spec.Sandbox.EnvFor(spec.Command, p.Dir), spec.Env, folder.set)
	extra := append([]string{"PWD=" + p.Dir}, own...)
	if spec.Login && isPOSIX(shellName(p.Path)) {
		extra = append(extra, afterLoginName+"="+env.afterLogin(own))
		command = `eval "$` + afterLoginName + `"; ` + command
	}
	var carriers []string
	if env.windows {
		p.Args, carriers, err = s.handOverOnWindows(p.Path, spec.Login, command)
	} else {
		p.Args, err = s.handOver(p.Path, spec.Login, command)
	}
	if err != nil {
		s.discard()
		return p, s, err
	}
	if shellName(p.Path) == "cmd" { // it does not follow the usual quoting rules
		p.RawArgs = `/d /s /c "` + p.Args[len(p.Args)-1] + `"`
	}
	p.Env = env.variables.With(append(extra, carriers...)...)
	if folder.unset != nil {
		p.Env = slices.DeleteFunc(p.Env, func(entry string) bool { return slices.Contains(folder.unset, proc.NameOf(entry)) })
	}
	return p, s, nil
}

func shellName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

func isPOSIX(shell string) bool {
	return slices.Contains([]string{"bash", "sh", "zsh", "dash", "ash", "ksh", "mksh"}, shell)
}

// startError tells a bad folder from a bad program, since exec gives the same errno for both.
func startError(p proc.Program, err error) error {
	const hint = "Run the command in a folder that exists."
	switch info, statErr := os.Stat(p.Dir); {
	case errors.Is(statErr, fs.ErrNotExist), errors.Is(statErr, syscall.ENOTDIR):
		return fault.New(fault.NotFound, "the working directory %s does not exist", p.Dir).Hint(hint)
	case statErr == nil && !info.IsDir():
		return fault.New(fault.InvalidArgument, "the working directory %s is not a folder", p.Dir).Hint(hint)
	case errors.Is(err, syscall.E2BIG):
		return fault.New(fault.TooLarge, "the environment is too large to start a command").
			Hint("Start the server with fewer or shorter variables.")
	}
	return fault.New(fault.CodeOf(err), "cannot start %s in %s: %w", p.Path, p.Dir, err)
}
