package hosts

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/userfile"
)

const codexNamespace = "mcp__" + serverName

// directTools is the path of Codex's list of the servers whose tools the model gets at once. Those of any
// other server come only from a search, and each then repeats the server's instructions.
func directTools() []string {
	return []string{"features", "code_mode", "direct_only_tool_namespaces"}
}

// directNamespaces returns the names in that list. It is not ok if the list holds anything else.
func (f *File) directNamespaces() (names []string, ok bool) {
	value, there := f.Get(directTools()...)
	items, isList := value.([]any)
	for _, item := range items {
		if name, isText := item.(string); isText {
			names = append(names, name)
		}
	}
	return names, !there || isList && len(names) == len(items)
}

func (f *File) addDirectTools() error {
	names, ok := f.directNamespaces()
	if !ok {
		return fault.New(fault.InvalidArgument, "%s in %s is not a list of names", strings.Join(directTools(), "."), f.Path).
			Hint("The file was left as it is. Fix it, then try again.")
	}
	if slices.Contains(names, codexNamespace) {
		return nil
	}
	// "code_mode = true" is short for a table with "enabled = true", and only the table can hold the list.
	mode, _ := f.Get("features", "code_mode")
	if enabled, short := mode.(bool); short {
		if err := f.Remove("features", "code_mode"); err != nil {
			return err
		}
		if err := f.Set(enabled, "features", "code_mode", "enabled"); err != nil {
			return err
		}
	}
	return f.Set(append(names, codexNamespace), directTools()...)
}

func (f *File) removeDirectTools() error {
	names, ok := f.directNamespaces()
	if !ok || !slices.Contains(names, codexNamespace) {
		return nil
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == codexNamespace })
	if len(names) > 0 {
		return f.Set(names, directTools()...)
	}
	if err := f.Remove(directTools()...); err != nil {
		return err
	}
	return f.RemoveIfEmpty("features", "code_mode")
}

// untrustedEvents returns the events whose hook Codex skips, because the person has
// not trusted it as it now is, or has turned it off.
func (f *File) untrustedEvents() (events []string) {
	// Only the user's settings can give trust, also to a project's hooks.
	settings, err := userfile.Open(filepath.Join(filepath.Dir(f.host.hooks.user), "config.toml"))
	if err != nil {
		return nil // the check of the entry reports it
	}
	value, _ := settings.Get("hooks", "state")
	states, _ := value.(map[string]any)
	for _, placed := range f.placedHooks() {
		position := fmt.Sprintf(":%s:%d:%d", snakeCase(placed.event), placed.group, placed.index)
		trusted := false
		for key, value := range states {
			state, _ := value.(map[string]any)
			if file, ok := strings.CutSuffix(key, position); ok && paths.SameFile(file, f.Path) {
				trusted = trusted || state["trusted_hash"] == f.trustHash(placed) && state["enabled"] != false
			}
		}
		if !trusted {
			events = append(events, placed.event)
		}
	}
	return events
}

// trustHash is Codex's name for what a hook does: the hash of its fields, with their defaults, as JSON with sorted keys.
func (f *File) trustHash(placed placedHook) string {
	get := func(path ...string) any {
		value, _ := f.Get(path...)
		return value
	}
	hook := map[string]any{
		"type": "command", "command": get(placed.field("command")...), "async": get(placed.field("async")...) == true,
		"timeout": cmp.Or(get(placed.field("timeout")...), any(600)),
	}
	if message := get(placed.field("statusMessage")...); message != nil {
		hook["statusMessage"] = message
	}
	identity := map[string]any{"event_name": snakeCase(placed.event), "hooks": []any{hook}}
	if matcher := get("hooks", placed.event, fmt.Sprint(placed.group), "matcher"); matcher != nil && strings.HasSuffix(placed.event, "ToolUse") {
		identity["matcher"] = matcher
	}
	encoded, _ := jsonline.Marshal(identity) // what was decoded from JSON encodes
	return "sha256:" + digest(encoded)
}

func snakeCase(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
