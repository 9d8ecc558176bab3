package hosts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/userfile"
)

const serverName = "agentic"

// An Entry is how a host starts Agentic.
type Entry struct {
	Command string
	Roots   []string
	Env     map[string]string

	// Only an entry that was read has these.
	Disabled, Stdio bool
	// Custom marks one that is remote, is the gateway alone, or starts the server through another program.
	Custom bool
	extra  []string // other arguments
}

// A File is one of a host's files. Changes reach the disk only through Save.
type File struct {
	*userfile.File
	host     Host
	receipts string
	// receipt, if set, is to be kept; spent is one whose promise Save fulfils.
	receipt, spent *receipt
}

// Open reads one of the host's files. What it takes to restore one is kept under stateDir.
func (h Host) Open(path, stateDir string) (*File, error) {
	file, err := userfile.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{File: file, host: h, receipts: stateDir}, nil
}

// Snippet returns what a file of that name would hold with this entry alone.
func (h Host) Snippet(path string, e Entry) (string, error) {
	f := &File{File: userfile.New(path), host: h}
	err := f.write(e)
	return string(f.Bytes()), err
}

// Entry returns Agentic's entry, or nil.
func (f *File) Entry() *Entry {
	value, ok := f.Get(f.host.key, serverName)
	if !ok {
		return nil
	}
	fields, _ := value.(map[string]any)
	e := &Entry{Env: map[string]string{}, Disabled: fields["disabled"] == true || fields["enabled"] == false}
	e.Command, _ = fields["command"].(string)
	env, _ := fields["env"].(map[string]any)
	for name, value := range env {
		if value != nil {
			e.Env[name] = fmt.Sprint(value)
		}
	}
	items, _ := fields["args"].([]any)
	var args []string
	for _, item := range items {
		args = append(args, fmt.Sprint(item))
	}
	e.Stdio = len(args) > 0 && args[0] == "stdio"
	program := e.Command[strings.LastIndexAny(e.Command, `/\`)+1:]
	another := program != "" && strings.TrimSuffix(program, ".exe") != serverName
	e.Custom = fields["url"] != nil || another && !e.Stdio || len(args) > 0 && args[0] == "gateway"
	for i := 0; i < len(args); i++ {
		if root, ok := strings.CutPrefix(args[i], "--root="); ok {
			e.Roots = append(e.Roots, root)
		} else if args[i] == "--root" && i+1 < len(args) {
			i++
			e.Roots = append(e.Roots, args[i])
		} else if e.Stdio && i > 0 {
			e.extra = append(e.extra, args[i])
		}
	}
	return e
}

// Install adds the entry, or sets its command, roots and variables and keeps the rest of it.
func (f *File) Install(e Entry) error {
	old := f.Entry()
	if old == nil {
		return f.add(e)
	}
	if old.Custom {
		return fault.New(fault.Conflict, "%s has an entry %q that is remote, or starts something other than the coding server", f.Path, serverName).
			Hint("It was left as it is. Rename it, or take it out with --remove, then install again.")
	}
	e.extra = old.extra
	return f.write(e)
}

func (f *File) write(e Entry) (err error) {
	set := func(value any, path ...string) {
		if err == nil {
			err = f.Set(value, append([]string{f.host.key, serverName}, path...)...)
		}
	}
	args := []string{"stdio"}
	for _, root := range e.Roots {
		args = append(args, "--root", root)
	}
	if f.host.typed {
		set("stdio", "type")
	}
	set(e.Command, "command")
	set(append(args, e.extra...), "args")
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		set(e.Env[name], "env", name)
	}
	return err
}
