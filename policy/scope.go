package policy

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scratchDir stands for a folder made by mktemp.
const scratchDir = "/tmp/tmp.XXXXXXXX"

// change is a variable's earlier value; nil if it had none.
type change struct {
	name string
	old  []string
}

// savepoint is the state to which the end of a subshell returns.
type savepoint struct {
	dir     string
	changes int
}

func (j *judge) save() savepoint { return savepoint{j.dir, len(j.changes)} }

func (j *judge) restore(s savepoint) {
	for _, c := range slices.Backward(j.changes[s.changes:]) {
		j.vars[c.name] = c.old
	}
	j.dir, j.changes = s.dir, j.changes[:s.changes]
}

func (j *judge) set(name, value string) { j.setAll(name, []string{value}) }

func (j *judge) setAll(name string, values []string) {
	j.changes = append(j.changes, change{name, j.vars[name]})
	put(&j.vars, name, values)
}

// lookup returns a variable's elements. "@" holds the positional parameters.
func (j *judge) lookup(name string) []string {
	if values := j.vars[name]; values != nil {
		return values
	}
	switch name {
	case "HOME":
		return []string{j.Home}
	case "PWD":
		return []string{j.abs(".")}
	case "TMPDIR":
		return []string{scratchDir}
	case "*":
		return j.lookup("@")
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && j.vars["@"] != nil {
		return []string{item(j.vars["@"], n-1)}
	}
	if j.windows || j.dialect != posix {
		return []string{j.windowsVariable(name)}
	}
	return []string{unknown}
}

func (j *judge) variable(name string) string { return item(j.lookup(name), 0) }

func (j *judge) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		j.text(a.Value)
		return
	}
	name := a.Name.Value
	switch {
	case a.Index != nil:
		j.search(a, "")
		j.set(name, unknown)
	case a.Array != nil:
		values := []string{}
		if a.Append && j.spend(len(j.vars[name])) {
			values = append(values, j.vars[name]...)
		}
		for _, elem := range a.Array.Elems {
			if elem.Value != nil {
				values = append(values, j.fields([]*syntax.Word{elem.Value})...)
			}
		}
		j.setAll(name, values)
	case a.Append:
		if value := j.variable(name) + j.text(a.Value); j.spend(len(value)) {
			j.set(name, value)
		}
	default:
		j.set(name, j.text(a.Value))
	}
}

// resolve returns where name leads from dir. A path that starts with unknown text,
// or climbs out of it, leads to an unknown place.
func resolve(dir, name string) string {
	const maxPathBytes = 4096
	if strings.HasPrefix(name, unknown) {
		name = "/" + name
	} else if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	if len(name) > maxPathBytes {
		return "/" + unknown
	}
	if at := strings.LastIndex(name, unknown); at >= 0 && strings.Contains(name[at:], "/..") {
		return path.Join("/"+unknown, path.Clean("/"+name[at:]))
	}
	return path.Clean(name)
}

// reach returns where a path that the command wrote leads from the current folder.
func (j *judge) reach(name string) string { return resolve(j.dir, j.slashed(name)) }

// listed is abs, in the spelling that the disk lists.
func (j *judge) listed(name string) string {
	full := j.abs(name)
	if j.Spell == nil {
		return full
	}
	return j.Spell(full)
}

// abs returns the absolute path of a name in the current folder.
func (j *judge) abs(name string) string {
	full := resolve(j.Dir, j.reach(name))
	j.spend(len(full) / 4)
	return full
}

// changeDir follows cd, pushd and popd.
func (j *judge) changeDir(program string, args []string) {
	const previous, stack = "cd -", "pushd stack" // no variable can have these names
	target := j.variable("HOME")
	if operands := parseOptions(args, "").operands; len(operands) > 0 {
		target = operands[0]
	}
	from, pushed := j.dir, j.vars[stack]
	switch {
	case program == "popd":
		if len(pushed) > 0 {
			j.dir = pushed[len(pushed)-1]
			j.setAll(stack, pushed[:len(pushed)-1])
		}
	case target == "-":
		j.dir = resolve(".", j.variable(previous))
	default:
		j.dir = j.reach(target)
	}
	if program == "pushd" && j.spend(stepFuel*len(pushed)) {
		j.setAll(stack, append(slices.Clip(pushed), from))
	}
	j.set(previous, from)
	j.set("OLDPWD", resolve(j.Dir, from))
}
