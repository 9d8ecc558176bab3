package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Each step takes its standard input and returns its output, as far as the text
// shows them, so that echo and heredocs reach the shell or database they feed.

const (
	// unknown stands for text that only running the command would reveal. It is a
	// private-use character, so it survives being parsed again by eval or sh -c.
	unknown     = "\ue000"
	unknownLine = unknown + "\n"
)

func (j *judge) script(text, stdin string) string { return j.scriptIn(posix, text, stdin) }

func (j *judge) statements(stmts []*syntax.Stmt, stdin string) string {
	if len(stmts) == 1 {
		return j.statement(stmts[0], stdin)
	}
	var out strings.Builder
	for _, stmt := range stmts {
		text := j.statement(stmt, stdin)
		if !j.spend(len(text)) {
			break
		}
		out.WriteString(text)
	}
	return out.String()
}

func (j *judge) statement(stmt *syntax.Stmt, stdin string) string {
	if stmt == nil || !j.enter() {
		return ""
	}
	defer j.leave()
	if stmt.Background {
		defer j.restore(j.save())
	}
	var file string
	var appends bool
	for _, r := range stmt.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = j.heredoc(r)
		case syntax.WordHdoc:
			stdin = j.text(r.Word) + "\n"
		case syntax.RdrIn:
			stdin = j.content(j.text(r.Word), stdin)
		default:
			target := j.text(r.Word)
			j.overwrite(target)
			if r.Op == syntax.RdrOut || r.Op == syntax.RdrAll || r.Op == syntax.RdrClob {
				j.destroy(target, false)
			}
			if r.Op != syntax.DplOut && r.Op != syntax.DplIn && (r.N == nil || r.N.Value == "1") {
				file, appends = target, r.Op == syntax.AppOut || r.Op == syntax.AppAll
			}
		}
	}
	if file == "" {
		return j.compound(stmt.Cmd, stdin)
	}
	file = j.abs(file)
	j.store(file, j.compound(stmt.Cmd, stdin), appends)
	return ""
}

// store remembers a file's text, in case the command goes on to run it.
func (j *judge) store(file, text string, appends bool) {
	const maxAppended = 4 << 10 // each append copies the file
	if appends {
		old := j.files[file]
		text = old[max(0, len(old)-maxAppended):] + text
	}
	if file != "/dev/null" {
		put(&j.files, file, text)
	}
}

// content returns a file's text, where the command itself wrote it.
func (j *judge) content(name, stdin string) string {
	if name == "-" || name == "/dev/stdin" {
		return stdin
	}
	if len(j.files) > 0 {
		if text, ok := j.files[j.abs(name)]; ok && j.spend(len(text)) {
			return text
		}
	}
	return unknownLine
}

func (j *judge) compound(cmd syntax.Command, stdin string) string {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return j.call(cmd, stdin)
	case *syntax.BinaryCmd:
		return j.chain(cmd, stdin)
	case *syntax.Block:
		return j.statements(cmd.Stmts, stdin)
	case *syntax.Subshell:
		return j.subshell(cmd.Stmts, stdin)
	case *syntax.TimeClause:
		return j.statement(cmd.Stmt, stdin)
	case *syntax.IfClause:
		var out strings.Builder
		for ; cmd != nil; cmd = cmd.Else {
			j.statements(cmd.Cond, stdin)
			out.WriteString(j.statements(cmd.Then, stdin))
		}
		return out.String()
	case *syntax.WhileClause:
		j.statements(cmd.Cond, stdin)
		return j.statements(cmd.Do, stdin)
	case *syntax.ForClause:
		return j.loop(cmd, stdin)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			put(&j.functions, cmd.Name.Value, cmd.Body)
		}
	case *syntax.DeclClause:
		for _, assign := range cmd.Args {
			j.assign(assign)
		}
	default:
		j.search(cmd, stdin)
		return unknownLine
	}
	return ""
}

// search judges the statements anywhere inside a node whose own meaning is not followed.
func (j *judge) search(root syntax.Node, stdin string) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			j.leave()
		case *syntax.Stmt:
			j.statement(node, stdin)
		case *syntax.CmdSubst:
			j.subshell(node.Stmts, "")
		default:
			return j.enter()
		}
		return false
	})
}

func (j *judge) subshell(stmts []*syntax.Stmt, stdin string) string {
	defer j.restore(j.save())
	return j.statements(stmts, stdin)
}

// chain follows a && b && c or a | b | c. Their trees are as deep as they are long.
func (j *judge) chain(cmd *syntax.BinaryCmd, stdin string) string {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	stmts := []*syntax.Stmt{cmd.Y}
	for {
		left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(cmd) || len(cmd.X.Redirs) > 0 {
			break
		}
		cmd, stmts = left, append(stmts, left.Y)
	}
	stmts = append(stmts, cmd.X)
	slices.Reverse(stmts)
	if !isPipe(cmd) {
		return j.statements(stmts, stdin)
	}
	for i := range stmts {
		stdin = j.subshell(stmts[i:i+1], stdin)
	}
	return stdin
}

func (j *judge) loop(cmd *syntax.ForClause, stdin string) string {
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		j.search(cmd.Loop, "")
		return j.statements(cmd.Do, stdin)
	}
	items := j.fields(iter.Items)
	if !iter.InPos.IsValid() {
		items = j.lookup("@")
	}
	return j.repeat(items, func(item string) string {
		j.set(iter.Name.Value, item)
		return j.statements(cmd.Do, stdin)
	})
}

// repeat judges a body for each item. It skips the later rounds when fuel runs
// low, since nested loops are no reason to refuse a command.
func (j *judge) repeat(items []string, body func(item string) string) string {
	var out strings.Builder
	for i, item := range items {
		if i > 0 && j.fuel < baseFuel/2 {
			break
		}
		if text := body(item); j.spend(len(text) + stepFuel) {
			out.WriteString(text)
		}
	}
	return out.String()
}

func (j *judge) call(cmd *syntax.CallExpr, stdin string) string {
	args := j.fields(cmd.Args)
	start := len(j.changes)
	for _, assign := range cmd.Assigns {
		j.assign(assign)
	}
	if len(args) == 0 {
		return ""
	}
	// Assignments before a command last only as long as it does.
	temporary := slices.Clone(j.changes[start:])
	defer func() {
		for _, c := range slices.Backward(temporary) {
			j.setAll(c.name, c.old)
		}
	}()
	body := j.functions[args[0]]
	if body == nil || slices.Contains(j.calling, args[0]) {
		return j.run(args, stdin)
	}
	outer := j.vars["@"]
	j.calling = append(j.calling, args[0])
	j.setAll("@", args[1:])
	out := j.statement(body, stdin)
	j.setAll("@", outer)
	j.calling = j.calling[:len(j.calling)-1]
	return out
}
