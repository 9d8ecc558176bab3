package scenario

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// appFile names a file where this system's desktop programs keep their settings.
func appFile(name string) string {
	if runtime.GOOS == "darwin" {
		return "~/Library/Application Support/" + name
	}
	return "~/.config/" + name
}

func TestInstallInEveryHost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ host, file, key string }{
		{"cursor", "~/.cursor/mcp.json", "mcpServers"},
		{"cursor --project", ".cursor/mcp.json", "mcpServers"},
		{"roo", appFile("Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"), "mcpServers"},
		{"zoo", appFile("Code/User/globalStorage/zoocodeorganization.zoo-code/settings/mcp_settings.json"), "mcpServers"},
		{"roo --project", ".roo/mcp.json", "mcpServers"},
		{"claude-desktop", appFile("Claude/claude_desktop_config.json"), "mcpServers"},
		{"claude-code", "~/.claude.json", "mcpServers"},
		{"claude-code --project", ".mcp.json", "mcpServers"},
		{"vscode", appFile("Code/User/mcp.json"), "servers"},
		{"vscode --project", ".vscode/mcp.json", "servers"},
		{"gemini", "~/.gemini/settings.json", "mcpServers"},
		{"gemini --project", ".gemini/settings.json", "mcpServers"},
		{"opencode", "~/.config/opencode/opencode.json", "mcp"},
		{"opencode --project", "opencode.json", "mcp"},
		{"codex", "~/.codex/config.toml", "mcp_servers"},
		{"codex --project", ".codex/config.toml", "mcp_servers"},
	} {
		t.Run(c.host, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.write(`~/my, "é" src/a.txt`, "hello\n")
			install, remove := "agentic install "+c.host+` --mode minimal --root '../my, "é" src'`, "agentic install "+c.host+" --remove"
			const listing = "find ~ -path ~/.local -prune -o -print | sort"
			before := h.sh(listing)
			h.sh(install)
			h.entryIn(c.file, c.key)
			if after := h.sh(remove + " >/dev/null; " + listing); after != before {
				t.Errorf("removing left behind:\n%s", after)
			}

			original := "\ufeff// Mine.\r\n{\r\n\t\"" + c.key + "\": {\r\n\t\t\"other\": {\"command\": \"x\",}, /* kept */\r\n\t},\r\n}"
			if strings.HasSuffix(c.file, ".toml") {
				original = "\ufeff# Mine.\r\n[mcp_servers.other]\r\nargs = ['x',] # kept\r\n"
			}
			h.write(c.file, original)
			h.sh(install)
			written := h.read(c.file)
			if kept, _, _ := strings.Cut(original, "kept"); !strings.HasPrefix(written, kept) || strings.Count(written, "\n") != strings.Count(written, "\r\n") {
				t.Errorf("the file became %q", written)
			}
			if said := h.sh(install + "; agentic install " + c.host); strings.Count(said, "already") != 2 || h.read(c.file) != written {
				t.Errorf("repeating it said %s and left %q", said, h.read(c.file))
			}
			h.readThrough(h.entryIn(c.file, c.key), h.path(`~/my, "é" src`))
			h.sh(remove)
			if h.read(c.file) != original {
				t.Errorf("removing left %q", h.read(c.file))
			}

			broken := original + "\r\n{ = "
			h.write(c.file, broken)
			for _, command := range []string{install, remove} {
				if said, err := h.trySh(command); err == nil || !strings.Contains(said, "left as it is") || h.read(c.file) != broken {
					t.Errorf("on a broken file, %s gave %v: %s", command, err, said)
				}
			}
		})
	}
}

type serverEntry struct {
	Command string
	Args    []string
	Env     map[string]string
}

func (h *home) entryIn(file, key string) serverEntry {
	h.t.Helper()
	fields := objectOf(objectOf(h.settingsIn(file)[key])["agentic"])
	if words := listOf(fields["command"]); len(words) > 0 { // as opencode has it
		fields = args{"command": words[0], "args": words[1:], "env": fields["environment"]}
	}
	var entry serverEntry
	must(h.t, json.Unmarshal([]byte(jsonText(fields)), &entry))
	if !filepath.IsAbs(entry.Command) {
		h.t.Fatalf("%s has no absolute command:\n%s", file, h.read(file))
	}
	return entry
}

// settingsIn reads a host's file of TOML, or of JSON with comments.
func (h *home) settingsIn(file string) (all map[string]any) {
	h.t.Helper()
	data := []byte(strings.TrimPrefix(h.read(file), "\ufeff"))
	if strings.HasSuffix(file, ".toml") {
		must(h.t, toml.Unmarshal(data, &all))
		return all
	}
	plain, err := hujson.Standardize(data)
	must(h.t, err)
	must(h.t, json.Unmarshal(plain, &all))
	return all
}

// readThrough starts an entry as a desktop host does, at / and with a bare PATH, and reads a file under root.
func (h *home) readThrough(entry serverEntry, root string) {
	h.t.Helper()
	command := h.command(entry.Command, entry.Args...)
	command.Dir, command.Env = "/", []string{"HOME=" + h.dir, "TMPDIR=" + h.tmp, "PATH=/usr/bin:/bin"}
	for name, value := range entry.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	session, err := h.newClient().Connect(h.t.Context(), &mcp.CommandTransport{Command: command, TerminateDuration: patience}, nil)
	must(h.t, err)
	list, err := session.ListTools(h.t.Context(), nil)
	must(h.t, err)
	p := &process{home: h, command: command, session: session, tools: list.Tools}
	p.call("open_workspace", args{"path": root})
	if text := p.call("read", args{"path": "a.txt"}).text; !strings.Contains(text, "hello") || strings.Contains(strings.Join(p.toolNames(), " "), "read_many") {
		h.t.Errorf("it read %q, and offers %v", text, p.toolNames())
	}
	must(h.t, session.Close())
}

func TestInstallAsksOnATerminal(t *testing.T) {
	t.Parallel()
	for answer, wantHooks := range map[string]bool{"\n": true, "what?\nNo\n": false} {
		h := newHome(t)
		server := h.start("AGENTIC_TOOL_MODE=codex", "AGENTIC_SANDBOX=off")
		h.write("~/src/a.txt", "")
		server.call("open_workspace", args{"path": "."})
		r := server.call("exec_command", args{"cmd": "cd; " + filepath.Join(binDir, "agentic") + " install cursor", "tty": true, "yieldTimeMs": 250})
		for typed := "~/src\n" + answer; r.facts["sessionId"] != nil; typed = "" {
			r = server.call("write_stdin", args{"sessionId": r.facts["sessionId"], "chars": typed})
		}
		if got := h.entryIn("~/.cursor/mcp.json", "mcpServers").Args; got[len(got)-1] != h.path("~/src") {
			t.Errorf("the arguments are %q", got)
		}
		if _, err := os.Stat(h.path("~/.cursor/hooks.json")); (err == nil) != wantHooks {
			t.Errorf("after the answer %q, the file of hooks gives %v", answer, err)
		}
	}
}

func TestRealHostsListTheServer(t *testing.T) {
	t.Parallel()
	programs := os.Getenv("AGENTIC_TEST_HOSTS")
	if programs == "" {
		t.Skip("set AGENTIC_TEST_HOSTS to the node_modules/.bin that holds codex and claude")
	}
	h := newHome(t)
	h.env = append(h.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	// The mock is the model and the proxy, and refuses everything.
	mock := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(mock.Close)
	h.env = append(h.env, "ANTHROPIC_API_KEY=dummy", "OPENAI_API_KEY=dummy", "ANTHROPIC_BASE_URL="+mock.URL, "OPENAI_BASE_URL="+mock.URL,
		"HTTPS_PROXY="+mock.URL, "HTTP_PROXY="+mock.URL, "NO_PROXY=127.0.0.1")
	for host, c := range map[string]struct{ program, want string }{
		"codex": {"codex", `agentic .*agentic +stdio --root .*project.* enabled`},
		// It does not start the server in a folder that no one has trusted.
		"claude-code": {"claude", `agentic: .*agentic stdio --root .*project - .*(Connected|not trusted)`},
	} {
		run := filepath.Join(programs, c.program) + " mcp "
		h.sh(run + "add other -- true; agentic install " + host + " --mode full")
		if got := h.sh(run + "list"); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s lists:\n%s", c.program, got)
		}
		h.sh("agentic install " + host + " --remove")
		if got := h.sh(run + "list"); strings.Contains(got, "stdio --root") || !strings.Contains(got, "other") {
			t.Errorf("after removal, %s lists:\n%s", c.program, got)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	listed := regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	seen := 0
	for queue := []string{"agentic"}; len(queue) > 0; queue, seen = queue[1:], seen+1 {
		_, usage, _ := strings.Cut(h.sh(queue[0]+" --help"), "Usage:")
		_, rest, _ := strings.Cut(usage, "\nExamples:\n")
		examples, commands, _ := strings.Cut(rest, "\n\n")
		if !strings.Contains(examples, "agentic") {
			t.Errorf("%s --help has no example", queue[0])
			commands = usage
		}
		for _, match := range listed.FindAllStringSubmatch(commands, -1) {
			queue = append(queue, queue[0]+" "+match[1])
		}
	}
	if seen < 30 {
		t.Errorf("only %d commands were found", seen)
	}
}
