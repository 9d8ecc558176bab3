package server

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/tools"
)

func (s *Server) listTools(caller tools.Caller) []*mcp.Tool {
	infos := s.catalogue.Tools(caller)
	list := make([]*mcp.Tool, len(infos))
	for i, info := range infos {
		list[i] = &mcp.Tool{
			Meta:        info.Meta,
			Name:        info.Name,
			Title:       info.Title,
			Description: info.Description,
			InputSchema: info.Schema,
			Annotations: &mcp.ToolAnnotations{
				Title:           info.Title,
				ReadOnlyHint:    info.ReadOnly,
				IdempotentHint:  info.ReadOnly,
				DestructiveHint: &info.Destructive,
				OpenWorldHint:   &info.OpenWorld,
			},
		}
	}
	return list
}

func (s *Server) listResources() *mcp.ListResourcesResult {
	result := &mcp.ListResourcesResult{Cacheable: uncached(), Resources: []*mcp.Resource{}}
	for _, r := range s.catalogue.Resources() {
		result.Resources = append(result.Resources, &mcp.Resource{Meta: r.Meta, URI: r.URI, Name: r.Name, MIMEType: r.MIMEType})
	}
	return result
}

func (s *Server) readResource(uri string) (mcp.Result, error) {
	for _, r := range s.catalogue.Resources() {
		if r.URI == uri {
			contents := &mcp.ResourceContents{Meta: r.Meta, URI: r.URI, MIMEType: r.MIMEType, Text: r.Text}
			return &mcp.ReadResourceResult{Cacheable: uncached(), Contents: []*mcp.ResourceContents{contents}}, nil
		}
	}
	return nil, mcp.ResourceNotFoundError(uri)
}
