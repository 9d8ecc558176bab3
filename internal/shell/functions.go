package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentic/agentic/internal/private"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/words"
)

// A version manager must be a function, since it changes the shell that calls it. The login
// shell lists its functions once. A command that names a manager first loads what that one needs.
const (
	managers = "nvm nvs fnm conda mamba micromamba sdk pyenv rbenv nodenv goenv jenv plenv rvm chruby gvm asdf mise phpbrew perlbrew workon module"
	// onDemand are programs that a start-up file may replace with a function that first loads their manager.
	onDemand = "node npm npx pnpm yarn corepack ruby gem bundle python pip java"
	// builtins are never loaded, since a person's own version of one would surprise a model.
	builtins = "cd pushd popd source export unset set eval exec exit return echo printf read type command alias history trap"
)

// listDefinitions returns a script that prints, for each function and for the variables that
// managers keep unexported, a name and a definition, each ended by a NUL. Other shells have none.
func listDefinitions(shell string) string {
	const variables = "nvm_*|NVM_*|sdkman_*|SDKMAN_*|_CE_*|CONDA_*|MAMBA_*|rvm_*|GVM_*|RUBIES|CHRUBY_*|__MISE_*|VIRTUALENVWRAPPER_*"
	lists := map[string][2]string{"bash": {"$(compgen -A function)", "$(compgen -v)"}, "zsh": {"${(k)functions}", "${(k)parameters}"}}
	list, known := lists[shell]
	if !known {
		return ""
	}
	return `; for n in ` + list[0] + `; do printf '%s\0' "$n"; typeset -f -- "$n"; printf '\0'; done` +
		`; for n in ` + list[1] + `; do case $n in ` + variables + `) printf '$%s\0' "$n"; typeset -p "$n"; printf '\0';; esac; done`
}

// functions are those of the person's start-up files.
type functions struct {
	definitions map[string]string
	variables   string   // a script that sets them
	entries     []string // the names that a command may call

	mu    sync.Mutex
	files map[string]string // by entry, once written
}

// parseFunctions reads what listDefinitions printed. It returns nil if there is no manager.
func parseFunctions(listing string, e *environment) *functions {
	f := &functions{definitions: map[string]string{}, files: map[string]string{}}
	fields := strings.Split(listing, "\x00")
	for i := 0; i+2 < len(fields); i += 2 {
		name, isVariable := strings.CutPrefix(fields[i], "$")
		if !isVariable {
			f.definitions[name] = fields[i+1]
		} else if _, exported := e.variables.Lookup(name); !exported && !slices.Contains(e.secrets, name) {
			f.variables += tolerantly(fields[i+1])
		}
	}
	for name := range strings.FieldsSeq(managers + " " + onDemand) {
		isManager := slices.Contains(strings.Fields(managers), name)
		if f.definitions[name] != "" && (isManager || e.variables.Find(name, "") == "") {
			f.entries = append(f.entries, name)
		}
	}
	if f.entries == nil {
		return nil
	}
	return f
}

// tolerantly keeps a definition that only zsh can parse from ending the rest.
func tolerantly(definition string) string {
	return "eval " + snip.ShellQuoted(definition) + " 2>/dev/null\n"
}

func namesIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// script defines an entry, the helpers named after it, whose names it may compute, and all that those name in turn.
func (f *functions) script(entry string, variables proc.Env) string {
	needed := map[string]bool{}
	var need func(name string)
	need = func(name string) {
		if needed[name] || f.definitions[name] == "" {
			return
		}
		shadows := slices.Contains(strings.Fields(builtins), name) || variables.Find(name, "") != ""
		if shadows && !slices.Contains(f.entries, name) {
			return
		}
		needed[name] = true
		for _, other := range namesIn(f.definitions[name]) {
			need(other)
		}
	}
	need(entry)
	for name := range f.definitions {
		if words.HasPrefix(strings.TrimLeft(name, "_"), entry+"_", entry+"man_") {
			need(name)
		}
	}
	var script strings.Builder
	script.WriteString("shopt -s extglob 2>/dev/null\n" + f.variables)
	if entry == "sdk" { // it keeps the kind of shell in variables, and a command's may not be the person's
		script.WriteString(`if [ -n "${ZSH_VERSION-}" ]; then zsh_shell=true; else bash_shell=true; fi` + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		script.WriteString(tolerantly(f.definitions[name]))
	}
	return script.String() + "true\n"
}

// loader returns what must go before a command, on its first line, for the managers that it names.
func (f *functions) loader(command string, variables proc.Env, folder *ownFolder) (string, error) {
	if f == nil || !words.Contains(command, f.entries...) {
		return "", nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	named, loader := namesIn(command), ""
	for _, entry := range f.entries {
		if !slices.Contains(named, entry) {
			continue
		}
		if f.files[entry] == "" {
			dir, err := folder.get()
			if err != nil {
				return "", err
			}
			file := filepath.Join(dir, entry+".sh")
			if err := private.WriteFile(file, []byte(f.script(entry, variables))); err != nil {
				return "", err
			}
			f.files[entry] = file
		}
		loader += ". " + snip.ShellQuoted(f.files[entry]) + "; "
	}
	return loader, nil
}

// ownFnmLink returns what gives a command that names fnm a link of its own to switch. The person's
// links are on their PATH, and to switch the login shell's would last beyond the call.
func ownFnmLink(command string, variables proc.Env) string {
	if !strings.Contains(command, "fnm") || !slices.Contains(namesIn(command), "fnm") || variables.Get("FNM_MULTISHELL_PATH") == "" {
		return ""
	}
	return `eval "$(XDG_RUNTIME_DIR=$(mktemp -d) command fnm env --shell bash)"; `
}

// skipsBashrc reports whether a login bash would miss ~/.bashrc, which a terminal's bash reads and installers write to.
func skipsBashrc(home string) bool {
	for _, name := range []string{".bash_profile", ".bash_login", ".profile"} {
		if profile, err := os.ReadFile(filepath.Join(home, name)); err == nil {
			return !strings.Contains(string(profile), ".bashrc")
		}
	}
	return true
}
