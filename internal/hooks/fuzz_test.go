package hooks

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentic/agentic/internal/app"
)

func FuzzPayload(f *testing.F) {
	f.Add(`{"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": "src", "prompt": "Use sk-0123456789abcdefghijklmn\nnow"}`)
	f.Add(`{"hookEventName": "PreToolUse", "toolName": "editFiles", "tool_input": {"files": ["~/a", {"path": "file:///b"}], "workdir": ".."}}`)
	f.Add(`{"hook_event_name": "postToolUse", "workspace_roots": ["/c:/p"], "tool_name": "Shell", "tool_input": "{\"command\": \"cd a; ls\"}", "duration": 1}`)
	f.Add(`{"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": "*** Begin Patch\n*** Delete File: a\n*** End Patch"}}`)
	home := f.TempDir()
	read := func(input string) *app.HookEvent {
		payload, err := readPayload(strings.NewReader(input))
		if err != nil {
			return nil
		}
		event, _ := eventOf(payload, "claude-code", home, home) // An error comes with no event.
		if event != nil {
			event.Approved = time.Time{}
		}
		return event
	}
	f.Fuzz(func(t *testing.T, input string) {
		event := read(input)
		if event == nil {
			return
		}
		if _, err := json.Marshal(event); err != nil || event.Chat == "" || len(event.Dirs) == 0 || len(event.Summary) > 2*summaryLength {
			t.Errorf("%q gives %+v: %v", input, event, err)
		}
		if !utf8.ValidString(input) || strings.HasPrefix(input, "\ufeff") {
			return
		}
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(input)
		if err != nil || !reflect.DeepEqual(read(wide), event) || !reflect.DeepEqual(read("\ufeff"+input), event) {
			t.Errorf("%q reads otherwise as PowerShell sends it", input)
		}
	})
}

func FuzzPlacesInACommand(f *testing.F) {
	for _, seed := range []string{
		`cd ~/a && ls "$HOME"/*.go`, `diff <(ls a) >(cat) $(pwd)`, `pushd -- ${HOME:1:-9} $((1/0)) ${a:=b} ${HOME/a/b} ${HOME[1]} ${!H*}`,
		`echo @(a|b) ${HOME@Q} $'\x41' {a,b}`, strings.Repeat("$(", 20_000),
	} {
		f.Add(seed)
	}
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, command string) {
		entered, mentioned := placesIn(command, home, home)
		if entered[0] != home || len(mentioned) > maxMentions {
			t.Errorf("%q enters %q, and mentions %d paths", command, entered, len(mentioned))
		}
		for _, path := range slices.Concat(entered, mentioned) {
			if !filepath.IsAbs(path) {
				t.Errorf("%q gives the relative path %q", command, path)
			}
		}
	})
}
