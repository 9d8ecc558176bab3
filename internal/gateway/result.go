package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	fastjson "github.com/segmentio/encoding/json"
)

// decodeQuickly is for what lies on the path of every call. The quick decoder does
// not bound nesting, so data that might be deep goes to the one that does.
func decodeQuickly(data []byte, into any) error {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > 10_000 {
		return json.Unmarshal(data, into)
	}
	return fastjson.Unmarshal(data, into)
}

// Summarise returns the text of a tool's result, for callers that cannot take it whole, and whether the tool failed.
func Summarise(raw json.RawMessage) (text string, failed bool) {
	var result struct {
		IsError bool `json:"isError"`
		Content []struct {
			Type     string `json:"type"`
			Text     string `json:"text"`
			Resource struct {
				Text string `json:"text"`
			} `json:"resource"`
		} `json:"content"`
		Structured json.RawMessage `json:"structuredContent"`
	}
	_ = decodeQuickly(raw, &result) // it is passed on whatever its shape
	if len(result.Content) == 0 {
		return string(result.Structured), result.IsError
	}
	parts := make([]string, len(result.Content))
	for i, item := range result.Content {
		parts[i] = cmp.Or(item.Text, item.Resource.Text, "["+item.Type+"]")
	}
	return strings.Join(parts, "\n"), result.IsError
}

func asksForInput(result json.RawMessage) bool {
	var head struct{ ResultType string }
	return decodeQuickly(result, &head) == nil && head.ResultType == "input_required"
}
