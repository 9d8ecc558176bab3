package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
)

// MaxMentions is how many of the files that hold a name are opened for a question about it.
const MaxMentions = 300

// Location is where a name starts.
type Location struct {
	Path string
	Position
}

func (l Location) params() object {
	return object{"textDocument": documentID(l.Path), "position": l.Position}
}

// Compare orders locations by file, and within one by place.
func (l Location) Compare(other Location) int {
	return cmp.Or(cmp.Compare(l.Path, other.Path), l.compare(other.Position))
}

// Load opens files, so that the server loads the projects that they belong to, and waits until it has.
func (c *Client) Load(ctx context.Context, files []string) error {
	opened := c.openAll(ctx, files[:min(len(files), MaxMentions)])
	if !c.pulls() || !c.warm.Load() {
		// A server that pushes has read a file only once it has spoken of it. Any other needs to be asked once.
		if c.pulls() || c.server.spec.takesPython {
			opened = opened[:min(len(opened), 1)]
		}
		if _, err := c.Errors(ctx, opened); err != nil {
			return err
		}
	}
	return c.awaitLoaded(ctx, true)
}

func (c *Client) prepare(ctx context.Context, symbol Location, mentions []string) error {
	return c.Load(ctx, append([]string{symbol.Path}, mentions...))
}

// definitions returns where the name at a location is defined.
func (c *Client) definitions(ctx context.Context, at Location) ([]Location, error) {
	if _, err := c.document(ctx, at.Path); err != nil {
		return nil, err
	}
	found, err := c.locations(ctx, "textDocument/definition", at.params())
	if fault.CodeOf(err) != fault.Conflict {
		return found, err
	}
	// The word stands in a comment or a string, or its file is in no build yet.
	if strings.Contains(err.Error(), "no package") && c.sendUnsent(at.Path) {
		return c.definitions(ctx, at)
	}
	return nil, nil
}

// eachMissed visits the uses of a symbol in the files that an answer did not cover. The server confirms
// each use. One that works by builds is asked again from there, so one use in a file is enough.
func (c *Client) eachMissed(ctx context.Context, symbol Location, mentions []string, covered func(path string) bool, visit func(use Location, word string) error) error {
	if !c.server.spec.byBuilds && !c.server.spec.skipsFiles {
		return nil
	}
	meant, err := c.definitions(ctx, symbol)
	if err != nil || c.open[symbol.Path] == nil {
		return err
	}
	word := c.open[symbol.Path].text.wordAt(symbol.Position)
	for _, path := range c.openAll(ctx, mentions[:min(len(mentions), MaxMentions)]) {
		if covered(path) {
			continue
		}
		for _, at := range c.open[path].text.Occurrences(word, 0, c.open[path].text.Lines()) {
			found, err := c.definitions(ctx, Location{path, at})
			if err == nil && len(found) > 0 && slices.Equal(found, meant) {
				err = visit(Location{path, at}, word)
			}
			if err != nil {
				return err
			}
			if c.server.spec.byBuilds && covered(path) {
				break
			}
		}
	}
	return nil
}

// References returns a symbol's uses, and its declarations. mentions are the files that hold its name.
func (c *Client) References(ctx context.Context, symbol Location, mentions []string) ([]Location, error) {
	if err := c.prepare(ctx, symbol, mentions); err != nil {
		return nil, err
	}
	var all []Location
	add := func(at Location) error {
		params := at.params()
		params["context"] = object{"includeDeclaration": true}
		found, err := c.locations(ctx, "textDocument/references", params)
		all = append(all, found...)
		return err
	}
	covered := func(path string) bool {
		return slices.ContainsFunc(all, func(at Location) bool { return at.Path == path })
	}
	if err := add(symbol); err != nil {
		return nil, err
	}
	err := c.eachMissed(ctx, symbol, mentions, covered, func(use Location, _ string) error {
		all = append(all, use)
		if c.server.spec.byBuilds {
			return add(use)
		}
		return nil
	})
	slices.SortFunc(all, Location.Compare)
	return slices.Compact(all), err
}

// Implementations returns what implements an interface or a method.
func (c *Client) Implementations(ctx context.Context, symbol Location, mentions []string) ([]Location, error) {
	if err := c.prepare(ctx, symbol, mentions); err != nil {
		return nil, err
	}
	return c.locations(ctx, "textDocument/implementation", symbol.params())
}

// locations takes the three forms of such an answer: one location, a list of them, or a list of links.
func (c *Client) locations(ctx context.Context, method string, params object) ([]Location, error) {
	var answer locationList
	err := c.ask(ctx, method, params, &answer)
	var found []Location
	for _, one := range answer {
		found = append(found, Location{fromURI(cmp.Or(one.TargetURI, one.URI)), cmp.Or(one.TargetSelectionRange, one.Range).Start})
	}
	slices.SortFunc(found, Location.Compare)
	return slices.Compact(found), err
}

type location struct {
	URI, TargetURI              string
	Range, TargetSelectionRange span
}

type locationList []location

func (l *locationList) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*l = make(locationList, 1)
		return json.Unmarshal(data, &(*l)[0])
	}
	return json.Unmarshal(data, (*[]location)(l))
}
