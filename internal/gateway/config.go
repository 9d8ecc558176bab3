package gateway

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/proc"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/signin"
)

// The transports. A URL without a type may turn out to be either of the last two.
const (
	viaStdio = "stdio"
	viaHTTP  = "http"
	viaSSE   = "sse"
)

const (
	defaultConnectTimeout = 30 * time.Second
	defaultRequestTimeout = 5 * time.Minute
)

// Config is one configuration file.
type Config struct {
	File       string
	ID         string
	SkillPaths []string // absolute
	Warnings   []string
	entries    []*entry
	digest     string // of the file's bytes
	unset      bool   // it uses a variable that is not set
}

// address is how to reach a server. While it stays the same, so do connections and cached definitions.
type address struct {
	Transport, Command, Dir, URL string
	Args                         []string
	Env, Headers                 map[string]string
	noSignIn, noRoots            bool
}

// entry is one server of a Config.
type entry struct {
	address
	oauth                          signin.Client
	oauthProblem                   error // why oauth cannot be used to sign in
	name, description, instruction string
	connectTimeout, requestTimeout time.Duration
	blacklist, guestTools          []string
	omitDescriptions               bool
	skills                         []Skill  // its prompts that the file declares to be skills
	secrets                        []string // values to keep out of messages
}

func usualNames() []string {
	return []string{"mcp-servers.json", "config/mcp-servers.json", ".clawdbot/mcp-config.yaml", "mcp-config.yaml", "mcp-config.yml", "mcp-config.json"}
}

// Locate returns the file that the CLI uses: the one named, else the first that exists.
func Locate(cfg config.Config, named string) (string, error) {
	if named != "" {
		return filepath.Abs(named)
	}
	// Apart from that variable, cfg.Gateway is in the config directory, which comes last.
	if cfg.Gateway != "" && (strings.TrimSpace(cfg.Getenv("MCP_DAEMON_CONFIG")) != "" || filepath.Dir(cfg.Gateway) != cfg.ConfigDir) {
		return cfg.Gateway, nil
	}
	for _, name := range usualNames() {
		if _, err := os.Stat(filepath.Join(cfg.WorkDir, name)); err == nil && cfg.WorkDir != "" {
			return filepath.Join(cfg.WorkDir, name), nil
		}
	}
	if cfg.Gateway == "" {
		return "", fault.New(fault.NotFound, "no MCP servers are configured").
			Hint(`Write {"mcpServers": {"NAME": {"command": "...", "args": []}}} to %s, or name a file with --config.`, filepath.Join(cfg.ConfigDir, "mcp-servers.json"))
	}
	return cfg.Gateway, nil
}

// Load reads a configuration file, taking ${VAR} from environ.
func Load(file string, environ []string) (*Config, error) {
	raw, err := readLimited(file, maxConfigSize)
	if err != nil {
		var pathErr *fs.PathError
		code := fault.CodeOf(err)
		if errors.As(err, &pathErr) {
			err = pathErr.Err
		}
		return nil, fault.New(code, "cannot read the MCP servers in %s: %w", file, err)
	}
	return parseConfig(file, raw, environ)
}

// redact keeps the entry's credentials out of text that a model or a log will see.
func (e *entry) redact(text string) string { return redact.Keys(text, e.secrets...) }

func readLimited(file string, most int64) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, most+1))
	if int64(len(raw)) > most {
		return nil, fault.New(fault.TooLarge, "it is over %d KiB", most>>10)
	}
	return raw, err
}

func parseConfig(file string, raw []byte, environ []string) (*Config, error) {
	root, err := parseDocument(raw, !strings.HasPrefix(strings.ToLower(filepath.Ext(file)), ".json"))
	r := &configReader{err: err, getenv: func(name string) (string, bool) {
		value, set := proc.Env(environ).Lookup(name)
		if config.IsSecret(name) {
			return "", false
		}
		return value, set
	}}
	c := &Config{File: file, digest: digest(raw)}
	// A project keeps the file in a subfolder, and means its paths from the top.
	base := filepath.Dir(file)
	if name := filepath.Base(base); name == "config" || name == ".clawdbot" {
		base = filepath.Dir(base)
	}
	top := r.fields("the file", root)
	c.ID = top.word("id")
	for _, path := range top.object("skills").list("paths") {
		c.SkillPaths = append(c.SkillPaths, r.path(base, top.expand(path, new([]string))))
	}
	if remote, where := top.get("remoteConfigs"); len(remote.items) > 0 {
		r.fail(where, "is not supported; copy those servers into this file")
	}
	names := map[string]bool{}
	for _, section := range []fields{top.object("servers"), top.object("mcpServers")} {
		for i, name := range section.keys {
			if isRemark(name) && section.items[i].kind != mapping {
				continue
			}
			if names[name] || strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
				r.fail(section.at(name), "needs a name of its own, without control characters")
			}
			if e := readEntry(r.fields(section.at(name), section.items[i]), name, base); e != nil {
				c.entries, names[name] = append(c.entries, e), true
			}
		}
	}
	top.checkRest()
	c.unset = r.unset
	if r.err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s: %w", file, r.err)
	}
	for _, warning := range slices.Compact(r.warnings) {
		c.Warnings = append(c.Warnings, file+": "+warning)
	}
	return c, nil
}

// checkRest looks at the top level's other keys. A host's own file has many, so only those that mislead count.
func (f fields) checkRest() {
	listed := slices.ContainsFunc(f.keys, func(key string) bool { return fold(key) == "servers" || fold(key) == "mcpservers" })
	for i, key := range f.keys {
		switch {
		case f.used[i] || isRemark(key):
		case !listed:
			f.fail("the file", `has neither "mcpServers" nor "servers"`)
		case slices.Contains([]string{"toolblacklist", "disabledtools", "excludetools", "guesttools", "disabled", "timeout", "requesttimeout", "env", "headers", "config"}, fold(key)):
			f.warnings = append(f.warnings, key+" is ignored at the top level; it belongs in a server's entry")
		}
	}
}

// path makes a path absolute.
func (r *configReader) path(base, path string) string {
	path = r.home(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func (r *configReader) home(path string) string {
	home, _ := r.getenv("HOME")
	return paths.ExpandHome(home, path)
}

// readEntry returns nil for a server that is turned off.
func readEntry(f fields, name, base string) *entry {
	if disabled, enabled := f.flag("disabled", false), f.flag("enabled", true); disabled || !enabled {
		return nil
	}
	inner := f.object("config")
	e := &entry{
		name: name, description: f.word("description", "name"),
		instruction:    cmp.Or(f.word("instruction", "instructions"), inner.word("instruction", "instructions")),
		connectTimeout: f.duration("timeout", defaultConnectTimeout), requestTimeout: f.duration("requestTimeout", defaultRequestTimeout),
	}
	// Roo and Cline count this one in seconds, up to an hour, and no server starts in a few milliseconds.
	approvals, _ := f.get("autoApprove", "alwaysAllow")
	if n, err := strconv.Atoi(f.word("timeout")); err == nil && n > 0 && (n < 1000 || n <= 3600 && approvals.kind != absent) {
		e.connectTimeout = time.Duration(n) * time.Second
	}
	for _, level := range []fields{f, inner} {
		e.blacklist = slices.Concat(e.blacklist, level.list("toolBlacklist"), level.list("disabledTools"), level.list("excludeTools"))
		e.guestTools = append(e.guestTools, level.list("guestTools")...)
		e.omitDescriptions = level.flag("omitToolDescription", e.omitDescriptions)
		prompts := level.object("prompts")
		for i, prompt := range prompts.keys {
			if skill := f.fields(prompts.at(prompt), prompts.items[i]).object("skill"); skill.kind == mapping {
				e.skills = append(e.skills, Skill{
					Name: cmp.Or(skill.word("name"), prompt), Description: skill.word("description"), Folder: skill.word("folder"), Prompt: prompt,
				})
			}
		}
	}
	e.readAddress(f, base)
	e.oauthProblem = f.tolerate(func() { e.readOAuth(f) })
	_ = f.tolerate(func() { e.noRoots = !f.flag("roots", true) }) // the warning is enough
	f.get("trust")                                                // this is for the host that wrote the file
	f.warnOfRest()
	inner.warnOfRest()
	return e
}

func (e *entry) readAddress(f fields, base string) {
	words := slices.Concat(f.list("command"), f.list("args"))
	for i := range words {
		words[i] = f.home(f.expand(words[i], &e.secrets))
	}
	if command, _ := f.get("command"); command.text != "" || len(command.items) > 0 {
		e.Command, e.Args = strings.TrimSpace(words[0]), words[1:]
	}
	e.URL = f.expand(f.word("url", "serverUrl", "httpUrl"), &e.secrets)
	e.Dir = f.path(base, f.expand(f.word("cwd"), new([]string)))
	e.Env, e.Headers = f.table("env", "environment"), f.table("headers")
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			table[key] = f.expand(table[key], &e.secrets)
			e.secrets = append(e.secrets, redact.InOption(key, table[key])...)
		}
	}
	e.secrets = slices.Concat(e.secrets, redact.InOption("", e.URL), redact.InOptions(e.Args))
	switch given := f.word("type", "transport", "transportType"); fold(given) {
	case "":
		if e.Command != "" {
			e.Transport = viaStdio
		} else if e.URL == "" {
			f.fail(f.where, `needs a "command" or a "url"`)
		}
	case "stdio", "local":
		e.Transport = viaStdio
	case "http", "streamablehttp", "httpstreamable", "streamable", "httpstream":
		e.Transport = viaHTTP
	case "sse":
		e.Transport = viaSSE
	case "remote":
	default:
		f.fail(f.where, "has the type %q; use stdio, http or sse", given)
	}
	if e.Transport == viaStdio {
		if e.Command == "" {
			f.fail(f.where, `needs a "command"`)
		}
		return
	}
	// A variable that is not set spoils only its own server.
	if u, err := url.Parse(e.URL); !strings.Contains(e.URL, "${") && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "") {
		f.fail(f.where, `needs a "url" that starts with http:// or https://`)
	}
}
