package server

import (
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/policy"
	"github.com/agentic/agentic/tools"
)

const cardsExtension = "io.modelcontextprotocol/ui"

// A peer is the other end of a transport. The zero peer is trusted.
type peer struct {
	scope policy.Scope
	// roots is nil unless the peer may choose the allowed folders, which none on the network may.
	roots *hostRoots
}

func callerOf[P mcp.Params](req *mcp.ServerRequest[P], from peer) tools.Caller {
	cards := rendersCards(req.ClientCapabilities(), req.ClientInfo())
	if !cards && mcp.HasParams(req) {
		for key := range req.Params.GetMeta() {
			cards = cards || strings.HasPrefix(key, "openai/")
		}
	}
	return tools.Caller{Scope: from.scope, Cards: cards}
}

// rendersCards knows ChatGPT by name, since it renders cards without always saying so.
func rendersCards(declared *mcp.ClientCapabilities, client *mcp.Implementation) bool {
	if declared != nil {
		if _, ok := declared.Extensions[cardsExtension]; ok {
			return true
		}
	}
	if client == nil {
		return false
	}
	name := strings.ToLower(client.Name)
	return strings.HasPrefix(name, "openai-mcp") || strings.Contains(name, "chatgpt")
}
