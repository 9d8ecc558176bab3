package gateway

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
)

const (
	cleanJSON = `{
  "mcpServers": {
    "files": {"command": "npx", "args": ["-y", "${DIR}/é", 1.10], "env": {"PORT": 8080, "A": "${env:NONE:-x}"}, "timeout": 5000,
      "config": {"instruction": "Café", "toolBlacklist": ["rm"]}},
    "web": {"url": "https://example.com/mcp", "type": "streamable-http", "headers": {"Authorization": "Bearer ${KEY}"}},
    "off": {"disabled": true}
  }
}
`
	cleanYAML = `x-base: &base
  command: npx
  timeout: 1
mcpServers:
  files:
    <<: *base
    args: [-y, "${DIR}/é", 1.10]
    env: {PORT: 8080, A: "${env:NONE:-x}"}
    timeout: 5s
    instruction: Café
    config:
      instruction: Loses
      toolBlacklist: rm
  web:
    url: https://example.com/mcp
    transport: http
    headers:
      Authorization: Bearer ${KEY}
  off:
    enabled: no
`
)

func parse(name, text string) (*Config, error) {
	return parseConfig(filepath.Join("/project", name), []byte(text), []string{"DIR=/data", "KEY=0123456789", "AGENTIC_OAUTH_OWNER_TOKEN=owner"})
}

func TestEverySpellingLoadsTheSame(t *testing.T) {
	want, err := parse("a.json", cleanJSON)
	must(t, err)
	files, web := want.entries[0], want.entries[1]
	contains(t, fmt.Sprint(len(want.entries), want.Warnings, files.Args, files.Env, files.blacklist, web.Headers, web.Transport),
		"2 [] [-y /data/é 1.10] map[A:x PORT:8080] [rm] map[Authorization:Bearer 0123456789]http")
	if files.connectTimeout != 5*time.Second || files.instruction != "Café" {
		t.Errorf("files is %+v", files)
	}
	loose := "// mine\n" + strings.NewReplacer(`1.10]`, `1.10, /* more */]`, `true}`, `true,},`, "mcpServers", "servers").Replace(cleanJSON) + "// end"
	for name, text := range map[string]string{"a.json": cleanJSON, "b.json": loose, "a.yaml": cleanYAML, "b.yml": "---\n" + cleanYAML + "---\n", "json.yaml": loose, "config/a.json": cleanJSON} {
		forms := map[string]string{"plain": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r")}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
				forms[fmt.Sprint("UTF-16 ", order, mark)], _ = unicode.UTF16(order, mark).NewEncoder().String(forms["CRLF"])
			}
		}
		for form, saved := range forms {
			if got, err := parse(name, saved); err != nil || !reflect.DeepEqual(got.entries, want.entries) {
				t.Errorf("%s as %s: %+v, %v", name, form, got, err)
			}
		}
	}
}

func TestErrorsNameTheFileAndTheEntry(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		`{"servers": {"a": {}}}`:                                    `servers.a needs a "command" or a "url"`,
		`{"servers": {"a": "npx"}}`:                                 "servers.a must be an object",
		`{"servers": [1]}`:                                          "servers must be an object",
		`{"servers": {"a": {"command": "x", "args": [{}]}}}`:        "servers.a.args[0] must be a string",
		`{"servers": {"a": {"command": "x", "type": "ws"}}}`:        `servers.a has the type "ws"`,
		`{"servers": {"a": {"command": "x", "timeout": -1}}}`:       "servers.a.timeout must be milliseconds",
		`{"servers": {"a": {"command": "x", "disabled": "maybe"}}}`: "servers.a.disabled must be true or false",
		`{"servers": {"a": {"url": "example.com"}}}`:                `servers.a needs a "url"`,
		`{"servers": {"a": {"command": "x"}, "a": {}}}`:             `servers has "a" twice`,
		`{"a": {"command": "x"}}`:                                   `has neither "mcpServers" nor "servers"`,
		`{"id": "x", "mcpServer": {"a": {"command": "x"}}}`:         `has neither "mcpServers" nor "servers"`,
		`{"remoteConfigs": [{"url": "https://example.com"}]}`:       "remoteConfigs is not supported",
		"mcpServers:\n\ta: 1":                                       "not tabs",
		"id: a\n---\nid: b":                                         "second YAML document",
		"a: &a [*a]":                                                "expand too far",
		bomb:                                                        "expand too far",
		strings.Repeat("[", 2_000_000):                              "too many",
		"\x00\x01\x02\x03\xff":                                      "not text",
	} {
		_, err := parse("servers.yaml", text)
		contains(t, err, "servers.yaml: ", want)
		if fault.CodeOf(err) != fault.InvalidArgument {
			t.Errorf("the code of %v is %s", err, fault.CodeOf(err))
		}
	}
}

func TestWarnings(t *testing.T) {
	c, err := parse("a.json", `{"servers": {"//": "a note", "a": {"command": "x", "args": ["${AGENTIC_OAUTH_OWNER_TOKEN}", "${"], "toolBlocklist": []}, "b": {"url": "${URL}"}}}`)
	must(t, err)
	contains(t, fmt.Sprint(c.entries[0].Args, c.Warnings), "[${AGENTIC_OAUTH_OWNER_TOKEN} ${]", "servers.a.toolBlocklist means nothing", "servers.b uses ${URL}, which is not set")
}

func TestAnEntrysKeyAtTheTopLevelGetsAWarning(t *testing.T) {
	c, err := parse("a.json", `{"toolBlacklist": ["rm"], "inputs": [], "servers": {}}`)
	must(t, err)
	contains(t, c.Warnings, "toolBlacklist is ignored at the top level", "!inputs")
}

func TestAHostsTimeoutInSeconds(t *testing.T) {
	for keys, want := range map[string]time.Duration{
		`"timeout": 60`: time.Minute, `"timeout": 3600, "alwaysAllow": []`: time.Hour, `"timeout": 3000`: 3 * time.Second,
		`"timeout": "60ms"`: 60 * time.Millisecond, `"timeout": 0`: defaultConnectTimeout,
	} {
		c, err := parse("a.json", `{"mcpServers": {"a": {"command": "x", `+keys+`}}}`)
		must(t, err)
		if c.entries[0].connectTimeout != want || len(c.Warnings) > 0 {
			t.Errorf("%s gives %s, %v", keys, c.entries[0].connectTimeout, c.Warnings)
		}
	}
}

func TestLocate(t *testing.T) {
	home := t.TempDir()
	work := filepath.Join(home, "work")
	locate := func(named string, env ...string) (string, error) {
		cfg, err := config.Load(append(env, "HOME="+home), nil)
		must(t, err)
		cfg.WorkDir = work
		return Locate(cfg, named)
	}
	if _, err := locate(""); fault.CodeOf(err) != fault.NotFound {
		t.Errorf("with no file: %v", err)
	}
	for _, name := range []string{".agentic/mcp-config.yaml", "work/.clawdbot/mcp-config.yaml", "work/config/mcp-servers.json", "work/mcp-servers.json"} {
		file := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, nil, 0o600))
		if got, err := locate(""); got != file {
			t.Errorf("%s lost to %s, %v", name, got, err)
		}
	}
	set := filepath.Join(home, ".agentic", "mcp-config.yaml")
	for named, want := range map[string]string{"": set, work: work} {
		if got, err := locate(named, "MCP_DAEMON_CONFIG="+set); got != want {
			t.Errorf("%s lost to %s, %v", want, got, err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(cleanJSON)
	f.Add(cleanYAML)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse("a.yaml", text)
		if err != nil {
			return
		}
		for _, e := range c.entries {
			if e.Command == "" && e.URL == "" || e.connectTimeout <= 0 {
				t.Errorf("%+v was accepted", e)
			}
		}
	})
}
