package tools

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/search"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
)

func searchTools() []tool {
	full := []string{config.ModeFull}
	return []tool{{
		name: "grep", title: "Search in files", effect: reads, core: true, modes: full, handler: handle(grep),
		description: "Find lines by regular expression, as ripgrep does but faster. Skips binary files, and ignored ones unless path names them.",
	}, {
		name: "glob", title: "Find files", effect: reads, core: true, modes: full, handler: handle(glob),
		description: "Find files by name. Skips ignored ones unless path names their folder.",
	}, {
		name: "ls", title: "List a folder", effect: reads, modes: full, handler: handle(ls),
		description: "List a folder, with the number of files in each subfolder. Links end in @.",
	}}
}

type grepArgs struct {
	Pattern    string   `arg:"pattern,required" alias:"query regex regexp"`
	Path       string   `arg:"path" alias:"file_path dir_path directory dir folder file" doc:"A file or folder; default the root"`
	Include    []string `arg:"include" alias:"glob globs includes include_pattern file_pattern" doc:"Globs, such as *.{ts,tsx}, src/**/*.py, !*_test.go"`
	IgnoreCase bool     `arg:"ignoreCase" alias:"i case_insensitive"`
	Literal    bool     `arg:"literal" alias:"fixed_strings fixed" doc:"The pattern is plain text"`
	Context    int      `arg:"context" alias:"C context_lines A B" doc:"Lines before and after each match"`
	Limit      int      `arg:"limit" alias:"head_limit max_results" doc:"Matching lines; default 100"`
	Offset     int      `arg:"offset" doc:"Matching lines to skip"`
}

func (a grepArgs) summary() string { return a.Pattern }

const defaultMatches = 100

func grep(r *request, args grepArgs) (reply, error) {
	query := search.Query{
		Context: args.Context, Offset: args.Offset, Limit: cmp.Or(args.Limit, defaultMatches), MaxBytes: maxBody, MaxLines: maxBodyLines,
		Secrecy: r.ws.Secrecy,
	}
	// No page holds more, and the search can stop the sooner for knowing it.
	query.Limit = min(query.Limit, maxBodyLines)
	var err error
	if query.Pattern, err = search.Compile(args.Pattern, args.Literal, args.IgnoreCase); err != nil {
		return reply{}, err
	}
	if query.Filter, err = r.filter(args.Include); err != nil {
		return reply{}, err
	}
	defer r.whileSlow("Searching")()
	place, err := r.place(args.Path)
	if err != nil {
		return reply{}, err
	}
	defer place.Files.Close()
	query.Secrets = r.action.Secrets()
	found, err := r.app.Indexes(r.ws.Top).Search.Grep(r.ctx, place, query)
	if err != nil {
		return reply{}, err
	}
	if !place.IsDir && len(found.Withheld) > 0 {
		return reply{}, fault.New(fault.SecretFile, "%s holds secrets, so it is not searched", r.pathList(found.Withheld)).
			Hint("Ask the user for what you need from it.")
	}
	answer := reply{facts: map[string]any{"matches": found.Matches}, body: r.matchLines(found, args.Context > 0)}
	switch {
	case found.Matches == 0 && found.Skipped > 0:
		answer.body = fmt.Sprintf("[only %s; use a smaller offset]", count(found.Skipped, "matching line"))
	case found.Matches == 0:
		answer.body = r.noMatch(args, place, found)
	case found.More || found.Skipped > 0:
		answer.body += fmt.Sprintf("[matching lines %d-%d, in %s; %s]", found.Skipped+1, found.Skipped+found.Matches,
			count(len(found.Files), "file"), continuation(answer.facts, found.More, found.Skipped+found.Matches))
	default:
		answer.body += fmt.Sprintf("[%s in %s]", count(found.Matches, "matching line"), count(len(found.Files), "file"))
	}
	if args.Context > search.MaxContext {
		answer.body += fmt.Sprintf("\nContext is at most %d lines.", search.MaxContext)
	}
	if len(found.Withheld) > 0 {
		answer.body += "\nSecret, so not searched: " + r.fewPaths(found.Withheld)
	}
	if len(found.Unreadable) > 0 {
		answer.body += "\nUnreadable, so not searched: " + r.fewPaths(found.Unreadable)
	}
	return answer, nil
}

func (r *request) fewPaths(paths []string) string {
	shown := min(len(paths), 3)
	return r.pathList(paths[:shown]) + snip.More(len(paths)-shown)
}

// continuation says how to get the next page, and adds that to the facts.
func continuation(facts map[string]any, more bool, next int) string {
	if !more {
		return "no more"
	}
	facts["nextOffset"] = next
	return fmt.Sprintf("continue with offset %d", next)
}

// matchLines is in ripgrep's form, with each file's name above its lines.
func (r *request) matchLines(found search.Result, hasContext bool) string {
	var out strings.Builder
	for _, file := range found.Files {
		out.WriteString(snip.Quoted(r.ws.Show(file.Name)))
		if file.Masked {
			out.WriteString(" (values masked)")
		}
		out.WriteByte('\n')
		for i, line := range file.Lines {
			if hasContext && i > 0 && line.Number > file.Lines[i-1].Number+1 {
				out.WriteString("--\n")
			}
			mark := '-'
			if line.Match {
				mark = ':'
			}
			fmt.Fprintf(&out, "%d%c%s\n", line.Number, mark, line.Text)
		}
		out.WriteByte('\n')
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (r *request) noMatch(args grepArgs, place search.Place, found search.Result) string {
	how, where := "regular expression", r.placeName(place)
	if args.Literal {
		how = "literal"
	}
	if !args.IgnoreCase && !strings.Contains(args.Pattern, "(?i") {
		how += ", case-sensitive"
	}
	if place.IsDir {
		where = count(found.Searched, "file") + " under " + where
		if include := strings.TrimSpace(strings.Join(args.Include, " ")); include != "" {
			where += " chosen by " + snip.Quoted(snip.Marked(include, 200))
		}
	}
	text := fmt.Sprintf("No match for %s (%s) in %s.", snip.Quoted(snip.Marked(args.Pattern, 200)), how, where)
	if why := r.globMistake(args.Include); place.IsDir && found.Searched == 0 && why != "" {
		return text + why
	}
	if place.IsDir && !found.Ignored {
		text += " Ignored files are searched only if path names them or their folder."
	}
	if !args.Literal && strings.Contains(args.Pattern, `\|`) {
		text += "\nHere \\| is the character itself; write a|b for either."
	} else if !args.Literal && looksLikeCode(args.Pattern) {
		text += "\nIf the brackets in it stand for themselves, set literal to true."
	}
	return text
}

// looksLikeCode reports whether a bracket follows a name, as in f(x) or a[i].
func looksLikeCode(pattern string) bool {
	for i := 1; i < len(pattern); i++ {
		if c := pattern[i-1] | 0x20; (pattern[i] == '(' || pattern[i] == '[') && c >= 'a' && c <= 'z' && !strings.HasSuffix(pattern[:i-1], `\`) {
			return true
		}
	}
	return false
}

func (r *request) placeName(place search.Place) string {
	if place.Name == place.Root {
		return "the workspace root"
	}
	return snip.Quoted(r.ws.Show(place.Name))
}

// filter also takes globs that start with the root's absolute path.
func (r *request) filter(globs []string) (*search.Filter, error) {
	relative := make([]string, len(globs))
	for i, text := range globs {
		relative[i], _ = r.globFromRoot(text)
	}
	return search.NewFilter(relative...)
}

// globFromRoot gives a glob slashes, and puts one in place of the root's absolute path in any spelling.
func (r *request) globFromRoot(given string) (glob string, wasAbsolute bool) {
	system, root := paths.Here(), filepath.ToSlash(r.ws.Root)
	abs := system.Glob(system.Path(given))
	// Another Unicode form has another length, so the parts are counted.
	depth := strings.Count(root, "/") + 1
	parts := strings.SplitN(abs, "/", depth+1)
	if len(parts) > depth && filepath.IsAbs(abs) && paths.SameFile(strings.Join(parts[:depth], "/"), root) {
		return "/" + parts[depth], true
	}
	return system.Glob(given), false
}

// place finds what a path names. Close its Files after use.
func (r *request) place(given string) (search.Place, error) {
	scope, err := r.ws.Scope(r.ctx, given)
	switch code := fault.CodeOf(err); {
	case err == nil:
		return search.Place{View: scope.View, Files: scope.Files, Name: scope.Name, IsDir: scope.IsDir, Root: r.rootName()}, nil
	case code == fault.TooLarge:
		return r.placeWithOwnView(cmp.Or(given, "."), "Give a subfolder as the path")
	case code == fault.NotFound && strings.ContainsAny(given, "*{"):
		err = fault.New(code, "%w", err).Hint("%s", r.say("The path is one file or folder, with no wildcards.{{if .grep}} grep takes those in include.{{end}}{{if .glob}} glob takes them in pattern.{{end}}"))
	}
	return search.Place{}, err
}

// rootName is the root relative to the workspace's top.
func (r *request) rootName() string {
	name, _ := filepath.Rel(r.ws.Top, r.ws.Root) // both are absolute, and one holds the other
	return filepath.ToSlash(name)
}

// placeWithOwnView serves a workspace that is too large for a view, with a view of the place alone.
func (r *request) placeWithOwnView(given, instead string) (search.Place, error) {
	place := search.Place{Root: r.rootName(), View: &tree.Dir{}}
	content, err := r.ws.Read(r.ctx, given)
	if err != nil {
		return place, err
	}
	defer content.Close()
	place.Name, place.IsDir = content.Name, content.IsDir
	if place.IsDir {
		options := tree.Options{Git: r.ws.Git(), Home: r.cfg.Home, NoWatch: true, Exclude: []string{r.cfg.StateDir, r.cfg.ConfigDir, r.cfg.WorktreeRoot}}
		if place.Name != "." {
			place.View, err = tree.New(filepath.Join(r.ws.Top, place.Name), options).Refresh(r.ctx)
		}
		if place.Name == "." || fault.CodeOf(err) == fault.TooLarge {
			return place, fault.New(fault.TooLarge, "%s holds too many files to go through at once", r.placeName(place)).
				Hint("%s, or list the generated folders in a .gitignore. It holds: %s", instead, list(folderNames(content.Entries)))
		} else if err != nil {
			return place, err
		}
		for name := place.Name; name != "."; name = path.Dir(name) {
			named := *place.View
			named.Name = path.Base(name)
			place.View = &tree.Dir{Dirs: []*tree.Dir{&named}, Count: named.Count}
		}
	}
	place.Files, err = os.OpenRoot(r.ws.Top)
	return place, textfile.Classify(err, r.ws.Top)
}

func folderNames(entries []os.DirEntry) (names []string) {
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != ".git" {
			names = append(names, snip.Quoted(entry.Name())+"/")
		}
	}
	return names
}
