package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/mcpclient"
	"github.com/agentic/agentic/internal/snip"
)

// resourceListSize is about how many bytes a list of resources may take.
const resourceListSize = 16_000

// resourceTools stand for the resources of a server that has some. As tools, they are under the same rules as its own.
func resourceTools() []*tool {
	tools := []*tool{
		{
			Name: "list_resources", Description: "List this server's resources, and its templates for URIs.", added: listResources,
			InputSchema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"Only those with this text"}}}`),
		},
		{
			Name: "read_resource", Description: "Read one of this server's resources.", added: readResource,
			InputSchema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"]}`),
		},
	}
	for _, t := range tools {
		t.Annotations.ReadOnlyHint = true
	}
	return tools
}

func textContent(text string) map[string]any { return map[string]any{"type": "text", "text": text} }

func listResources(ctx context.Context, client *mcpclient.Client, arguments map[string]any, _ *mcpclient.Caller) (json.RawMessage, error) {
	type resource struct{ URI, URITemplate, Name, Description, MIMEType string }
	templates, err := listAll[resource](ctx, "resource templates", client.ListResourceTemplates)
	if err != nil {
		return nil, err
	}
	resources, err := listAll[resource](ctx, "resources", client.ListResources)
	if err != nil {
		return nil, err
	}
	query, _ := arguments["query"].(string)
	var lines []string
	size, left := 0, 0
	for _, r := range slices.Concat(templates, resources) {
		uri := cmp.Or(r.URI, r.URITemplate)
		if !strings.Contains(strings.ToLower(uri+" "+r.Name+" "+r.Description), strings.ToLower(query)) {
			continue
		}
		if size > resourceListSize {
			left++
			continue
		}
		about := slices.DeleteFunc([]string{snip.Line(r.Name, 100), snip.Line(r.MIMEType, 60), firstSentence(r.Description)}, func(part string) bool { return part == "" })
		line := strings.TrimSuffix(snip.Line(uri, 2000)+" - "+strings.Join(about, ", "), " - ")
		lines = append(lines, line)
		size += len(line)
	}
	if left > 0 {
		lines = append(lines, fmt.Sprintf("[%d more; narrow the list with query.]", left))
	}
	return jsonline.Marshal(map[string]any{"content": []any{textContent(cmp.Or(strings.Join(lines, "\n"), "No resources found."))}})
}

// readResource gives a lone text or image as plain content, which every host shows to its model.
func readResource(ctx context.Context, client *mcpclient.Client, arguments map[string]any, caller *mcpclient.Caller) (json.RawMessage, error) {
	uri, _ := arguments["uri"].(string)
	raw, err := client.ReadResource(ctx, uri, caller)
	if err != nil {
		return nil, err
	}
	var read struct{ Contents []json.RawMessage }
	if err := mcpclient.Unmarshal(raw, &read); err != nil {
		return nil, err
	}
	var content []any
	for _, item := range read.Contents {
		var part struct{ Text, Blob, MIMEType string }
		_ = mcpclient.Unmarshal(item, &part) // then it is passed on whole
		switch {
		case len(read.Contents) == 1 && part.Text != "":
			content = append(content, textContent(part.Text))
		case len(read.Contents) == 1 && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, part.MIMEType):
			content = append(content, map[string]any{"type": "image", "mimeType": part.MIMEType, "data": part.Blob})
		default:
			content = append(content, map[string]any{"type": "resource", "resource": item})
		}
	}
	if len(content) == 0 {
		content = append(content, textContent("The resource has no contents."))
	}
	return jsonline.Marshal(map[string]any{"content": content})
}
