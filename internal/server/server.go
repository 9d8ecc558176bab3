// Package server binds the tool catalogue to MCP and carries it over a transport.
package server

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic/tools"
)

// Catalogue is what a Server offers to hosts.
type Catalogue interface {
	Tools(tools.Caller) []tools.Info
	Instructions(tools.Caller) string
	Resources() []tools.Resource
	// Call also answers for tools that are not listed.
	Call(context.Context, tools.Call) tools.Result
	// NeedsHostRoots reports that the settings name no roots.
	NeedsHostRoots() bool
	// Relays reports that a tool passes on another server's progress and questions.
	Relays(tool string) bool
}

// Server answers MCP requests from a Catalogue.
type Server struct {
	catalogue Catalogue
	self      mcp.Implementation
	log       *slog.Logger
	questions questions
	parked    parkedCalls
	maxLine   int
	pace      pace
}

// New returns a server for catalogue. Closing the catalogue is left to the caller.
func New(catalogue Catalogue, version string, log *slog.Logger) *Server {
	self := mcp.Implementation{Name: "agentic", Title: "Agentic", Version: version}
	return &Server{catalogue: catalogue, self: self, log: log, maxLine: maxLine, pace: usualPace()}
}

// Named makes the server introduce itself by another name, unless that is "".
func (s *Server) Named(name string) *Server {
	if name != "" {
		s.self.Name, s.self.Title = name, name
	}
	return s
}

// bind returns an SDK server that answers one peer. Its calls are cancelled when life ends.
//
// No tool is registered with the SDK, which would sort the list, refuse
// unlisted names and parse every schema at start-up.
func (s *Server) bind(life context.Context, from peer) *mcp.Server {
	sdk := mcp.NewServer(&s.self, &mcp.ServerOptions{Capabilities: capabilities()})
	sdk.AddReceivingMiddleware(s.recoverPanics, func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			switch req := req.(type) {
			case *mcp.CallToolRequest:
				if life.Err() != nil {
					return nil, invalidRequest("the connection is closing, so this call was not run")
				}
				return s.callTool(ctx, req, from), nil
			case *mcp.ListToolsRequest:
				if req.Params != nil && req.Params.Cursor != "" {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown cursor; the list has one page"}
				}
				return &toolList{mcp.ListToolsResult{Cacheable: uncached()}, from.secured(s.listTools(callerOf(req, from)))}, nil
			case *mcp.ListResourcesRequest:
				return s.listResources(), nil
			case *mcp.ReadResourceRequest:
				return s.readResource(req.Params.URI)
			case *mcp.ListResourceTemplatesRequest:
				return &mcp.ListResourceTemplatesResult{Cacheable: uncached(), ResourceTemplates: []*mcp.ResourceTemplate{}}, nil
			case *mcp.ListPromptsRequest:
				return &mcp.ListPromptsResult{Cacheable: uncached(), Prompts: []*mcp.Prompt{}}, nil
			case *mcp.ServerRequest[*mcp.DiscoverParams]:
				return s.discover(callerOf(req, from)), nil
			case *mcp.RootsListChangedRequest:
				from.roots.changed()
			case *mcp.ServerRequest[*mcp.InitializeParams]:
				result, err := next(ctx, method, req)
				if greeting, ok := result.(*mcp.InitializeResult); ok && err == nil {
					greeting.Instructions = s.catalogue.Instructions(callerOf(req, from))
				}
				return result, err
			}
			return next(ctx, method, req)
		}
	})
	return sdk
}

func capabilities() *mcp.ServerCapabilities {
	return &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}, Prompts: &mcp.PromptCapabilities{}}
}

// uncached marks a result that depends on this user's settings.
func uncached() mcp.Cacheable { return mcp.Cacheable{CacheScope: "private"} }

func (s *Server) recoverPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				s.log.Error("request panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
				message := fmt.Sprintf("internal error in %s; the server's log has the details", method)
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: message}
			}
		}()
		return next(ctx, method, req)
	}
}

// discover leaves the session untouched. The SDK's own handler commits it to
// the probed revision, and then refuses a host that falls back to initialize.
func (s *Server) discover(caller tools.Caller) *mcp.DiscoverResult {
	return &mcp.DiscoverResult{
		Cacheable:         uncached(),
		SupportedVersions: mcp.SupportedProtocolVersions(),
		Capabilities:      capabilities(),
		Instructions:      s.catalogue.Instructions(caller),
	}
}
