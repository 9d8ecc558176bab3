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
	// Call also answers for tools that are not listed.
	Call(context.Context, tools.Call) tools.Result
	// NeedsHostRoots reports that the settings name no roots.
	NeedsHostRoots() bool
}

// Server answers MCP requests from a Catalogue.
type Server struct {
	catalogue Catalogue
	version   string
	log       *slog.Logger
	questions questions
	maxLine   int
}

// New returns a server for catalogue. Closing the catalogue is left to the caller.
func New(catalogue Catalogue, version string, log *slog.Logger) *Server {
	return &Server{catalogue: catalogue, version: version, log: log, maxLine: maxLine}
}

// bind returns an SDK server that any transport can connect to. Its calls are
// cancelled when life ends. Only a transport whose peer may choose the allowed
// folders passes roots.
//
// No tool is registered with the SDK, which would sort the list, refuse
// unlisted names and parse every schema at start-up.
func (s *Server) bind(life context.Context, roots *hostRoots) *mcp.Server {
	options := &mcp.ServerOptions{Instructions: s.catalogue.Instructions(tools.Caller{}), Capabilities: capabilities()}
	if s.log.Enabled(life, slog.LevelDebug) {
		options.Logger = s.log
	}
	sdk := mcp.NewServer(&mcp.Implementation{Name: "agentic", Title: "Agentic", Version: s.version}, options)
	sdk.AddReceivingMiddleware(s.recoverPanics, func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			switch req := req.(type) {
			case *mcp.CallToolRequest:
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				defer context.AfterFunc(life, cancel)()
				return s.callTool(ctx, req, roots), nil
			case *mcp.ListToolsRequest:
				return s.listTools(req)
			case *mcp.ServerRequest[*mcp.DiscoverParams]:
				return s.discover(), nil
			case *mcp.RootsListChangedRequest:
				roots.changed()
			}
			return next(ctx, method, req)
		}
	})
	return sdk
}

func capabilities() *mcp.ServerCapabilities {
	return &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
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
func (s *Server) discover() *mcp.DiscoverResult {
	return &mcp.DiscoverResult{
		Cacheable:         uncached(),
		SupportedVersions: mcp.SupportedProtocolVersions(),
		Capabilities:      capabilities(),
		Instructions:      s.catalogue.Instructions(tools.Caller{}),
	}
}

func (s *Server) listTools(req *mcp.ListToolsRequest) (mcp.Result, error) {
	if req.Params != nil && req.Params.Cursor != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown cursor; the list has one page"}
	}
	infos := s.catalogue.Tools(tools.Caller{})
	list := make([]*mcp.Tool, len(infos))
	for i, info := range infos {
		list[i] = &mcp.Tool{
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
	return &mcp.ListToolsResult{Cacheable: uncached(), Tools: list}, nil
}
