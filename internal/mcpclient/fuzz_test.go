package mcpclient

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzHeaderParams(f *testing.F) {
	f.Add(`{"properties": {"a": {"type": "string", "x-mcp-header": "Region"}, "b": {"properties": {"c": {"type": "integer", "x-mcp-header": "C"}}}}}`,
		`{"a": "é\r\nHost: other", "b": {"c": 1e3}}`)
	f.Fuzz(func(t *testing.T, schema, call string) {
		params, err := ParseHeaderParams(json.RawMessage(schema))
		var arguments map[string]any
		if err != nil || json.Unmarshal([]byte(call), &arguments) != nil {
			return
		}
		for name, value := range params.Headers(arguments) {
			unprintable := strings.ContainsFunc(name+value, func(r rune) bool { return r < ' ' || r > '~' })
			if unprintable || !strings.HasPrefix(name, "mcp-param-") || strings.ContainsAny(name, " :") || value != strings.TrimSpace(value) {
				t.Errorf("got the header %q: %q", name, value)
			}
		}
	})
}
