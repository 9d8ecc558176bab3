package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/tree"
)

// keptOpen is how many documents stay open between uses.
const keptOpen = 100

// The protocol's kinds of change to a file.
const (
	created = iota + 1
	modified
	deleted
)

// documents is what a server has been told. Between uses, each open one has its file's text as of view.
type documents struct {
	view  *tree.Dir
	open  map[string]*document
	clock int // counts what is sent; a document's version is its value then
	// changedAt is the clock when the content of any file last changed.
	changedAt int
	// errors are those found since then, and previous is the state before.
	errors   map[string][]Error
	previous state
	// renamed is the last rename that the server was asked for.
	renamed renaming
}

type document struct {
	text    *Text
	version int
	sent    time.Time
	used    int
	// onDisk says that the server has not been sent it, and reads the file by itself.
	onDisk bool
	// answered says that the server has pushed its diagnostics, and repeated that it had for this very text before.
	answered, repeated bool
}

// state is a moment before some files changed.
type state struct {
	// texts has what each of them held, nil standing for no file. It is itself nil if one is not known.
	texts  map[string]*Text
	errors map[string][]Error
}

// catchUp tells the server what has changed on disk, whoever changed it.
func (c *Client) catchUp(ctx context.Context) error {
	view, err := c.project.View(ctx)
	if err != nil {
		return err
	}
	changes := map[string]int{}
	compareDirs(c.project.Top, c.view, view, changes)
	compareDirs(c.project.Top, c.view.Kept, view.Kept, changes)
	c.view = view
	for path := range c.open {
		name, _ := paths.Relative(c.project.Top, path)
		if changes[path] == 0 && view.File(name) == nil {
			changes[path] = modified // no view tells of it
		}
	}

	clock := c.clock
	before, known := map[string]*Text{}, true
	var events []object
	var saved []string
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if doc := c.open[path]; doc != nil {
			text, err := c.project.Read(context.WithoutCancel(ctx), path)
			if err == nil && text.equal(doc.text) {
				continue
			}
			before[path] = doc.text
			if doc.onDisk && err == nil && !strings.Contains(text.Source, "\r") {
				doc.text = text
			} else {
				c.send(path, text)
			}
			saved = append(saved, path)
		} else if changes[path] == created {
			before[path] = nil
		} else {
			known = false
		}
		events = append(events, object{"uri": toURI(path), "type": changes[path]})
	}
	if len(events) == 0 {
		return nil
	}
	c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	for _, path := range saved {
		// Some servers check a file only when it is saved.
		if c.open[path] != nil && c.server.spec.configured {
			c.notify("textDocument/didSave", object{"textDocument": documentID(path)})
		}
	}
	if !known {
		before = nil
	}
	c.previous, c.errors = state{before, c.errors}, nil
	c.noteChange(clock, len(events) == 1 && len(saved) == 1)
	return nil
}

// noteChange outdates what was sent before a change. If that was of one document alone, its own sending is current.
func (d *documents) noteChange(clockBefore int, alone bool) {
	d.changedAt = d.clock + 1
	if alone {
		d.changedAt = clockBefore + 1
	}
}

// compareDirs adds the files that differ, or may, between two views of a folder. Either may be nil.
func compareDirs(path string, old, now *tree.Dir, changes map[string]int) {
	if old == now {
		return
	}
	if old != nil {
		for _, file := range old.Files {
			if now.File(file.Name) == nil {
				changes[filepath.Join(path, file.Name)] = deleted
			}
		}
		for _, sub := range old.Dirs {
			if now.Dir(sub.Name) == nil {
				compareDirs(filepath.Join(path, sub.Name), sub, nil, changes)
			}
		}
	}
	if now == nil {
		return
	}
	for _, file := range now.Files {
		if was := old.File(file.Name); was == nil {
			changes[filepath.Join(path, file.Name)] = created
		} else if was.Stat != file.Stat || was.Racy || file.Racy {
			changes[filepath.Join(path, file.Name)] = modified
		}
	}
	for _, sub := range now.Dirs {
		compareDirs(filepath.Join(path, sub.Name), old.Dir(sub.Name), sub, changes)
	}
}

// send opens or changes a document or, with nil, closes it.
func (c *Client) send(path string, text *Text) {
	c.clock++
	id, doc := documentID(path), c.open[path]
	wasSent := doc != nil && !doc.onDisk
	if text == nil {
		delete(c.open, path)
		if wasSent {
			c.notify("textDocument/didClose", object{"textDocument": id})
		}
		return
	}
	c.open[path] = &document{text: text, version: c.clock, used: c.clock, sent: time.Now()}
	id["version"] = c.clock
	if !wasSent {
		id["languageId"], id["text"] = c.server.spec.languageIDOf(path), text.Plain()
		c.notify("textDocument/didOpen", object{"textDocument": id})
		return
	}
	// Without the last two, clangd says nothing of a file whose own text is the same.
	c.notify("textDocument/didChange", object{
		"textDocument": id, "contentChanges": []object{{"text": text.Plain()}}, "wantDiagnostics": true, "forceRebuild": true,
	})
}

// document returns the text that the server has for a file, which it opens if need be.
func (c *Client) document(ctx context.Context, path string) (*Text, error) {
	if doc := c.open[path]; doc != nil {
		doc.used = c.clock
		return doc.text, nil
	}
	text, err := c.project.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	if c.server.spec.byBuilds && !strings.Contains(text.Source, "\r") {
		c.open[path] = &document{text: text, used: c.clock, onDisk: true}
	} else {
		c.send(path, text)
	}
	return text, nil
}

// sendUnsent sends a document that the server was left to read by itself, and reports whether there was one.
func (c *Client) sendUnsent(path string) bool {
	doc := c.open[path]
	if doc == nil || !doc.onDisk {
		return false
	}
	c.send(path, doc.text)
	return true
}

// openAll returns those of the files that the server takes and that can be read, having opened them.
func (c *Client) openAll(ctx context.Context, files []string) (opened []string) {
	for _, path := range files {
		if !c.server.spec.serves(path) {
			continue
		}
		if _, err := c.document(ctx, path); err == nil {
			opened = append(opened, path)
		}
	}
	return opened
}

func (c *Client) closeOldest() {
	if len(c.open) <= keptOpen {
		return
	}
	byUse := slices.SortedFunc(maps.Keys(c.open), func(a, b string) int { return c.open[b].used - c.open[a].used })
	for _, path := range byUse[keptOpen:] {
		c.send(path, nil)
	}
}
