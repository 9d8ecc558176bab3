package gateway

import (
	"encoding/json"
	"testing"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/policy"
)

func TestWhoMayCallWhat(t *testing.T) {
	t.Parallel()
	g := open(t, object{
		"open": child("sdk", "guestTools", []string{"count", "peek", "grow"}, "config", object{"toolBlacklist": []string{"grow"}}), "private": child("sdk"),
	})
	guest, reader, unplanned := Access{Scope: policy.ScopeGuest}, Access{Scope: policy.ScopeRead}, owner()
	unplanned.MayChange = func() error { return fault.New(fault.PlanRequired, "no plan") }
	for _, c := range []struct {
		access    Access
		name      string
		arguments object
		want      fault.Code
	}{
		{guest, "count", object{"a": "https://example.com/a", "b": "and/or", "c": "// a comment"}, ""},
		{guest, "count", object{"a": []any{object{"save_to_file": 1}}}, fault.Forbidden},
		{guest, "count", object{"url": " FILE:///notes.txt"}, fault.Forbidden},
		{guest, "count", object{"source": "/home/me/notes.txt"}, fault.Forbidden},
		{guest, "count", object{"source": []any{"~/notes.txt"}}, fault.Forbidden},
		{guest, "count", object{"source": `..\notes.txt`}, fault.Forbidden},
		{guest, "count", object{"source": `C:\notes.txt`}, fault.Forbidden},
		{guest, "echo", nil, fault.Forbidden},
		{guest, "open__peek", nil, fault.Forbidden},
		{guest, "grow", nil, fault.Forbidden},
		{guest, "private__count", nil, fault.NotFound},
		{reader, "open__echo", nil, ""},
		{reader, "open__count", nil, fault.Forbidden},
		{unplanned, "open__echo", nil, ""},
		{unplanned, "open__count", nil, fault.PlanRequired},
		{owner(), "open__grow", nil, fault.Forbidden},
		{Access{}, "open__echo", nil, fault.Forbidden},
	} {
		if _, err := g.Use(t.Context(), c.access, c.name, c.arguments); fault.CodeOf(err) != c.want {
			t.Errorf("%s calling %s %v: %v", c.access.Scope, c.name, c.arguments, err)
		}
	}
	contains(t, use(t, g, "open__count", nil), "2")
	contains(t, g.health(owner()), "private idle")
	if got := g.Catalogue(guest); got != "\n- open: count" {
		t.Errorf("a guest sees %q", got)
	}
	contains(t, g.Catalogue(reader), "echo", "!count")
	d, err := g.Describe(t.Context(), guest, []string{"private", "peek", "open__echo"})
	if err != nil || !d.Empty() {
		t.Errorf("a guest learns %+v, %v", d, err)
	}
}

func TestNamesThatPointAtTheMachine(t *testing.T) {
	for want, names := range map[bool][]string{
		true:  {"read_file", "readHTMLFile", "list-directories", "paths", "filename", "runCommand", "exec", "browser_evaluate", "browser_run_code", "CWD", "powershell", "processes", "outfile", "logfiles", "srcdir", "savepath"},
		false: {"get_profile", "search", "empathy", "direction", "query", "transcript", "executive_summary", "userprofiles", "xpath"},
	} {
		for _, name := range names {
			if pointsAtMachine(name) != want {
				t.Errorf("%s: not %v", name, want)
			}
		}
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	const tree = `{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"n":{"type":"integer"},"kid":{"$ref":"#"}},"required":["n"]}`
	for _, c := range []struct {
		schema    string
		arguments object
		ok        bool
	}{
		{tree, object{"n": json.Number("1234567890123456789")}, true},
		{tree, object{"n": "1"}, false},
		{tree, object{"n": 1, "kid": object{}}, false},
		{`{"$ref":"#"}`, object{}, true},
		{`{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"anyOf":[{"$ref":"#"}]}}}`, object{}, true},
		{`{"properties":{"s":{"pattern":"(?=x)"}}}`, object{"s": "y"}, true},
		{`{"properties":{"scale":{"default":"css"}},"required":["scale"]}`, object{}, true},
		{`null`, object{}, true},
		{``, object{}, true},
	} {
		if err := checkArguments(&tool{Name: "t", InputSchema: json.RawMessage(c.schema)}, c.arguments); (err == nil) != c.ok {
			t.Errorf("%v against %s: %v", c.arguments, c.schema, err)
		}
	}
}
