package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/snip"
)

// Command is a shell command and what the rules need to know about where it runs.
type Command struct {
	Text string
	// Shell is the name or path of the program that reads Text. All but PowerShell and cmd count as bash.
	Shell string

	// DefaultBranches and CurrentBranch are asked only when a verdict depends on
	// them, and may be nil. dir is what cd and -C have made of ".", the starting
	// folder, so it may be relative or absolute. main and master always count as
	// default branches. An empty current branch is unknown, and may be the default.
	DefaultBranches func(dir string) []string
	CurrentBranch   func(dir string) string

	// Unsaved, if not nil, says what undo could not bring back of an absolute path or glob that
	// the command deletes or overwrites, or returns "". reaches tells whether a path would go.
	Unsaved func(target string, reaches func(path string) bool) string
	// Untracked, if not nil, reports whether git clean would delete the file at an absolute path.
	Untracked func(path string) bool
	// Spell, if not nil, returns an absolute path as the disk lists it, so that the rules know .GIT where the disk takes it for .git.
	Spell func(path string) string

	// Absolute paths: where the command starts, the user's home, the workspace's top. If they are paths of
	// Windows, the command is read as there, and the functions above get and take paths such as /C:/src.
	Dir, Home, Top string
}

// Verdict is a refusal: the rule's name, what the command would do, and a safer way.
type Verdict struct {
	Rule, Reason, Instead string
}

// Rule is a command rule's name and what it stops.
type Rule struct {
	Name, Stops string
}

const (
	ruleForcePush = "force-push"
	rulePublish   = "publish"
	ruleDatabase  = "drop-database"
	ruleDisk      = "wipe-disk"
	ruleHistory   = "delete-history"
	ruleIgnored   = "delete-ignored"
	ruleUnsaved   = "delete-unsaved"
	ruleComplex   = "too-complex"
)

// Rules lists the command rules.
func Rules() []Rule {
	return []Rule{
		{ruleForcePush, "force pushes, mirror pushes and deleting the default branch; not --force-with-lease to another branch"},
		{rulePublish, "publishing or withdrawing packages, images and releases; not a dry run"},
		{ruleDatabase, "dropping or emptying databases, schemas and tables"},
		{ruleDisk, "formatting or overwriting a disk, and deleting /, a system folder or the home"},
		{ruleHistory, "deleting .git, reflogs, all stashes or unreachable commits, and filtering history"},
		{ruleIgnored, "git clean -x and -X, which delete ignored files, also those that undo does not hold"},
		{ruleUnsaved, "deleting or overwriting a file too large for undo, or a nested repository with commits that no remote has"},
		{ruleComplex, "commands too large or too deeply nested for the other rules to read"},
	}
}

const (
	maxCommandBytes = 2 << 20
	maxDepth        = 300
	// Work is counted in bytes handled. Loops, calls and variables repeat text, so
	// a command gets a multiple of its length on top of a fixed allowance.
	baseFuel    = 4 << 20
	fuelPerByte = 32
	stepFuel    = 16
)

// Judge returns the first rule that a command breaks, or nil. allowed names the
// rules that are off. Only the text is read, not the scripts or targets it names.
func Judge(c Command, allowed []string) *Verdict {
	windows := isWindowsPath(cmp.Or(c.Top, c.Dir, c.Home))
	// The stand-ins keep ~ and . apart from each other and from the root.
	c.Home = rooted(cmp.Or(c.Home, "/home/~"))
	c.Dir = rooted(cmp.Or(c.Dir, c.Top, "/workspace/~"))
	c.Top = rooted(cmp.Or(c.Top, c.Dir))
	j := judge{Command: c, allowed: allowed, windows: windows, dir: ".", fuel: baseFuel + fuelPerByte*min(len(c.Text), maxCommandBytes)}
	j.scriptIn(dialectOf(c.Shell), c.Text, "")
	return j.verdict
}

func isWindowsPath(abs string) bool { return paths.HasDrive(abs) || strings.HasPrefix(abs, `\\`) }

func rooted(name string) string {
	if isWindowsPath(name) {
		name = paths.Rooted(name)
	}
	if !path.IsAbs(name) {
		name = "/" + name
	}
	return path.Clean(name)
}

// judge follows a command as a shell would run it, taking every branch.
type judge struct {
	Command
	allowed []string
	verdict *Verdict

	fuel, depth int

	windows  bool
	dialect  dialect            // of the text that is being followed
	filter   filter             // of the deletion that is being judged
	listings map[string]listing // what Get-ChildItem has listed, by the line that stands for it

	dir       string
	vars      map[string][]string
	changes   []change // lets a subshell's variables be taken back
	functions map[string]*syntax.Stmt
	calling   []string
	files     map[string]string   // what the command has written, by absolute path
	branches  map[string]string   // the current branch, by absolute folder
	defaults  map[string][]string // the answers of DefaultBranches
	clones    map[string]bool     // the folders it has cloned into
}

func (j *judge) deny(rule, reason, instead string) {
	if j.verdict == nil && !slices.ContainsFunc(j.allowed, func(name string) bool { return strings.EqualFold(name, rule) }) {
		j.verdict = &Verdict{Rule: rule, Reason: strings.ReplaceAll(reason, unknown, "…"), Instead: instead}
	}
}

func (j *judge) tooComplex() {
	j.deny(ruleComplex, "the command is too large or too deeply nested to check", "Split it into smaller commands, and write long text to a file first.")
}

// spend charges for work and reports whether to go on.
func (j *judge) spend(cost int) bool {
	j.fuel -= cost
	if j.fuel < 0 {
		j.tooComplex()
	}
	return j.fuel >= 0 && j.verdict == nil
}

// enter starts a nested step. If it returns true, leave must follow.
func (j *judge) enter() bool {
	if j.depth >= maxDepth {
		j.tooComplex()
		return false
	}
	if !j.spend(stepFuel) {
		return false
	}
	j.depth++
	return true
}

func (j *judge) leave() { j.depth-- }

// put stores into a map that is made on first use; most commands need none.
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// brief shortens a word of the command for a reason.
func brief(text string) string { return snip.Marked(text, 80) }
