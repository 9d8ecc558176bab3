package policy

import (
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentic/agentic/internal/words"
)

// powerShell follows a run of PowerShell from another shell.
func (j *judge) powerShell(args []string, stdin string) string {
	for i := 0; i < len(args); i++ {
		f := flag{name: "-" + strings.ToLower(strings.TrimLeft(args[i], "-/"))}
		switch {
		case !words.HasPrefix(args[i], "-", "/"):
			return j.scriptIn(powerShell, strings.Join(args[i:], " "), stdin)
		case f.is("-c[ommand]") && item(args, i+1) != "-":
			return j.scriptIn(powerShell, strings.Join(args[i+1:], " "), stdin)
		case f.is("-f[ile]"):
			return j.scriptIn(powerShell, j.content(item(args, i+1), stdin), "")
		case f.is("-e[ncodedcommand] -ec"):
			// PowerShell runs nothing that does not decode.
			data, _ := base64.StdEncoding.DecodeString(item(args, i+1))
			text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
			return j.scriptIn(powerShell, string(text), stdin)
		case f.is("-wo[rkingdirectory] -wd"):
			i++
			j.dir = j.reach(item(args, i))
		case f.is("-ex[ecutionpolicy] -ep -w[indowstyle] -o[utputformat] -inp[utformat] -v[ersion]"):
			i++
		}
	}
	return j.scriptIn(powerShell, stdin, "")
}

// powerShellStatement judges the cmdlets that the rules follow, under their aliases too, and passes on any other program.
func (j *judge) powerShellStatement(argv []string, stdin string) string {
	if len(argv) == 0 || !j.spend(stepFuel*len(argv)) || j.changeDirByName(argv[0]) || !j.enter() {
		return ""
	}
	defer j.leave()
	args := j.withHome(argv[1:])
	c := parseCmdlet(args)
	names, others := c.bind(pathParameters)
	switch cmdlet := strings.TrimPrefix(strings.ToLower(argv[0]), `microsoft.powershell.management\`); cmdlet {
	case "return":
		return j.powerShellStatement(args, stdin)
	case "remove-item", "ri", "rm", "rmdir", "rd", "del", "erase":
		j.removeItem(c, stdin)
	case "get-childitem", "gci", "ls", "dir":
		return j.childItems(c)
	case "get-item", "gi", "resolve-path", "rvpa", "convert-path":
		if len(c.filter().include)+len(c.filter().exclude) > 0 {
			return unknownLine
		}
		return strings.Join(names, "\n") + "\n"
	case "write-output", "write", "echo":
		return strings.Join(splitEach(c.operands, listSeparator), "\n") + "\n"
	case "join-path":
		return strings.Join(slices.Concat(names, others.operands), "/") + "\n"
	case "get-location", "gl":
		return j.abs(".") + "\n"
	case "set-location", "sl", "cd", "chdir":
		j.changeDir("cd", names)
	case "push-location", "pushd":
		j.changeDir("pushd", names)
	case "pop-location":
		j.changeDir("popd", nil)
	case "invoke-expression", "iex":
		return j.scriptIn(powerShell, item(append(c.operands, stdin), 0), "")
	case "start-process", "saps", "start":
		programArguments, _ := others.bind(programArgs)
		j.run(slices.Concat(names, splitEach(programArguments, " ")), "")
	default:
		if !j.overwritingCmdlet(cmdlet, c) {
			return j.run(splitEach(slices.Concat(argv[:1], args), listSeparator), stdin)
		}
	}
	return ""
}

// withHome returns the arguments with the home in place of a ~ that starts one.
func (j *judge) withHome(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		items := strings.Split(arg, listSeparator)
		for k, name := range items {
			if name == "~" || words.HasPrefix(name, "~/", `~\`) {
				items[k] = j.Home + name[1:]
			}
		}
		args[i] = strings.Join(items, listSeparator)
	}
	return args
}

// overwritingCmdlet judges the cmdlets that replace a file, and is false for any other name.
func (j *judge) overwritingCmdlet(cmdlet string, c options) bool {
	names, others := c.bind(pathParameters)
	switch cmdlet {
	case "set-content", "sc", "clear-content", "clc", "out-file", "tee-object", "new-item", "ni":
		// New-Item leaves a folder as it is, and replaces a file only if forced.
		isFolder := strings.HasPrefix(strings.ToLower(item(c.values("-it[emtype] -type"), 0)), "d")
		keeps := words.OneOf(cmdlet, "new-item", "ni") && (isFolder || !c.has("-fo[rce]"))
		if !keeps && !c.has(whatIf+" -a[ppend] -st[ream]") {
			for _, name := range names {
				j.destroy(name, false)
			}
		}
	case "copy-item", "cpi", "copy", "cp", "move-item", "mi", "move", "mv":
		// Where cp and mv are the programs of those names, they take several sources.
		all := splitEach(slices.Concat(names, others.operands, c.values(destination)), listSeparator)
		if last := len(all) - 1; last > 0 && !c.has(whatIf) {
			j.overwrite(all[last])
			j.copyOver(all[:last], all[last])
		}
	default:
		return false
	}
	return true
}

// childItems follows Get-ChildItem. It prints a stand-in for each listing, by which Remove-Item finds it again.
func (j *judge) childItems(c options) string {
	names, others := c.bind(pathParameters)
	if c.has("-at[tributes] -n[ame]") {
		return unknownLine
	}
	if len(names) == 0 {
		names = []string{"."}
	}
	l := listing{filter: c.filter(), deep: c.has(recurse + " -s -dep[th]"), filesOnly: c.has("-file -af")}
	l.filter.include = append(l.filter.include, others.operands...)
	var out strings.Builder
	for _, name := range names {
		l.name = j.abs(name)
		standIn := path.Join(l.name, unknown+strconv.Itoa(len(j.listings)))
		put(&j.listings, standIn, l)
		out.WriteString(standIn + "\n")
	}
	return out.String()
}

func (j *judge) removeItem(c options, stdin string) {
	if c.has(whatIf + " -st[ream]") {
		return
	}
	names := splitEach(slices.Concat(c.values(pathParameters), c.operands), listSeparator)
	if len(names) == 0 && j.spend(len(stdin)) {
		names = splitEach([]string{stdin}, "\n")
	}
	// Where rm is the program of that name, its own flags work too.
	recursive := c.has(recurse + " -rf[v] -fr[v] --r[ecursive]")
	f := c.filter()
	for _, name := range names {
		if l, isListing := j.listings[name]; isListing {
			l.filter = filter{include: slices.Concat(l.filter.include, f.include), exclude: slices.Concat(l.filter.exclude, f.exclude)}
			j.spend(len(l.filter.include) + len(l.filter.exclude))
			j.removeListed(l, recursive)
		} else {
			j.removeOnWindows(name, recursive, f)
		}
	}
}
