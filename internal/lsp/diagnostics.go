package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/sync/errgroup"
)

const (
	// pushPatience is how long a server that pushes diagnostics may say nothing of a file.
	pushPatience = 20 * time.Second
	// A push that names no version may be about an older text, or only the first of several. It counts
	// after pushQuiet. Such a server may also not repeat itself, so its last word stands after pushRepeat.
	pushQuiet, pushRepeat = 150 * time.Millisecond, 3 * time.Second
)

// Error is a diagnostic of the highest severity.
type Error struct {
	Path    string
	Line    int // from 1
	Message string

	source string // the text of its line
	whole  string // Message before it was cut short
}

// Errors returns the current errors of each file. It has no entry for one that could not be checked.
func (c *Client) Errors(ctx context.Context, files []string) (map[string][]Error, error) {
	found, err := c.ErrorsInBuild(ctx, files)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return found[path] != nil || !c.sendUnsent(path) })
	inOthers, err := c.ErrorsInBuild(ctx, others)
	maps.Copy(found, inOthers)
	return found, err
}

// ErrorsInBuild is Errors, but passes over files for which the server would have to set up another build.
func (c *Client) ErrorsInBuild(ctx context.Context, files []string) (map[string][]Error, error) {
	found, err := c.diagnose(ctx, c.openAll(ctx, files))
	if err != nil {
		return nil, err
	}
	if c.errors == nil {
		c.errors = map[string][]Error{}
	}
	maps.Copy(c.errors, found)
	return found, nil
}

// diagnose returns the errors in open documents.
func (c *Client) diagnose(ctx context.Context, files []string) (map[string][]Error, error) {
	if len(files) == 0 {
		return map[string][]Error{}, nil
	}
	if err := c.awaitLoaded(ctx, false); err != nil {
		return nil, err
	}
	var reported map[string][]diagnostic
	var err error
	if !c.pulls() {
		reported, err = c.awaitPushed(ctx, files)
	}
	// A server may register for pulls only while it is being waited for.
	if err == nil && c.pulls() {
		reported, err = c.pullAll(ctx, files)
	}
	if err != nil {
		return nil, err
	}
	c.warm.Store(len(reported) > 0 || c.pulls())
	found := map[string][]Error{}
	for path, diagnostics := range reported {
		list := []Error{}
		for _, d := range diagnostics {
			line := d.Range.Start.Line
			list = append(list, Error{
				Path: path, Line: line + 1, Message: c.shorten(d.Message, 240),
				source: strings.TrimSpace(c.open[path].text.Line(line)), whole: c.shorten(d.Message, 2000),
			})
		}
		slices.SortStableFunc(list, func(a, b Error) int { return a.Line - b.Line })
		found[path] = list
	}
	return found, nil
}

func (c *Client) pulls() bool {
	c.inbox.mu.Lock()
	defer c.inbox.mu.Unlock()
	return c.inbox.pulls || c.server.spec.viaTSServer || bool(c.capabilities.DiagnosticProvider)
}

func (c *Client) pullAll(ctx context.Context, files []string) (map[string][]diagnostic, error) {
	var mu sync.Mutex
	reported := map[string][]diagnostic{}
	var group errgroup.Group
	group.SetLimit(4)
	for _, path := range files {
		group.Go(func() error {
			diagnostics, err := c.pull(ctx, path)
			if refusal, refused := errors.AsType[*jsonrpc2.Error](err); refused {
				c.log.Debug("a language server cannot check a file", "path", path, "error", refusal)
				return nil
			} else if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			reported[path] = onlyErrors(diagnostics)
			return nil
		})
	}
	return reported, group.Wait()
}

func (c *Client) pull(ctx context.Context, path string) ([]diagnostic, error) {
	if c.server.spec.viaTSServer {
		return c.pullFromTSServer(ctx, path)
	}
	var report struct{ Items []diagnostic }
	err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": documentID(path)}, &report)
	return report.Items, err
}

// pullFromTSServer goes around typescript-language-server, whose pushes are delayed and name no version.
func (c *Client) pullFromTSServer(ctx context.Context, path string) (found []diagnostic, err error) {
	for _, command := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Success bool
			Body    []struct {
				Start          struct{ Line int }
				Text, Category string
			}
		}
		params := object{"command": "typescript.tsserverRequest", "arguments": []any{command, object{"file": toURI(path)}, object{}}}
		if err := c.call(ctx, "workspace/executeCommand", params, &response); err != nil {
			return nil, err
		}
		if !response.Success {
			return nil, &jsonrpc2.Error{Message: "tsserver gave no answer"}
		}
		for _, d := range response.Body {
			if d.Category == "error" {
				found = append(found, diagnostic{Range: span{Start: Position{Line: d.Start.Line - 1}}, Message: d.Text})
			}
		}
	}
	return found, nil
}

// awaitPushed has the server look at the files again, and waits for what it then says of each.
func (c *Client) awaitPushed(ctx context.Context, files []string) (map[string][]diagnostic, error) {
	for _, path := range files {
		if doc := c.open[path]; doc.version < c.changedAt {
			c.send(path, doc.text)
			c.open[path].repeated = doc.answered
		}
	}
	// Once a server has answered a question, most pushes about older texts are behind us. The answer itself is not needed.
	if c.capabilities.DocumentSymbolProvider {
		err := c.call(ctx, "textDocument/documentSymbol", object{"textDocument": documentID(files[0])}, nil)
		if _, refused := errors.AsType[*jsonrpc2.Error](err); err != nil && !refused {
			return nil, err
		}
	}
	reported := map[string][]diagnostic{}
	err := c.await(ctx, func(in *inbox) (wait time.Duration) {
		clear(reported)
		for _, path := range files {
			doc := c.open[path]
			last, heard := in.published[path]
			due, trusted := doc.sent.Add(pushPatience), false
			switch {
			case !heard:
			case last.version != nil && *last.version == doc.version:
				due, trusted = last.at, true
			case last.version == nil && last.at.After(doc.sent):
				due, trusted = last.at.Add(pushQuiet), true
			case last.version == nil && doc.repeated:
				due, trusted = doc.sent.Add(pushRepeat), true
			}
			doc.answered = trusted
			if trusted {
				reported[path] = last.errors
			} else {
				c.unanswered.CompareAndSwap(0, time.Now().UnixNano())
			}
			wait = max(wait, time.Until(due))
		}
		if in.pulls {
			return 0
		}
		return wait
	})
	return reported, err
}

// pushedErrors returns the files in which a server that pushes has reported errors by itself.
func (c *Client) pushedErrors() (files []string) {
	if c.pulls() {
		return nil
	}
	c.inbox.mu.Lock()
	defer c.inbox.mu.Unlock()
	for path, last := range c.inbox.published {
		if len(last.errors) > 0 {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	return files
}
