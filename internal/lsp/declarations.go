package lsp

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/outline"
)

// Declaration is a place at which a name is declared.
type Declaration struct {
	Location
	// First and Last are the indexes of its lines.
	First, Last int
	// Owners are the names of the types and functions around it, the outermost first.
	Owners []string
	// Local says that it is inside a function or a value, and is no method.
	Local bool
	// Use is where a server is asked about it. That is elsewhere if its own file cannot be opened.
	Use Location
}

// Holds reports whether the line of that index is one of the declaration's.
func (d Declaration) Holds(line int) bool { return d.First <= line && line <= d.Last }

// OutlineDeclarations finds a word's declarations in a file without a server.
func OutlineDeclarations(path string, text *Text, word string) (found []Declaration) {
	var around []string
	plain := text.Plain()
	for _, d := range outline.For(filepath.ToSlash(path), plain).Parse(plain) {
		around = append(around[:min(d.Depth, len(around))], d.Name)
		names := splitName(strings.Join(around, ".") + ".")
		places := text.Occurrences(word, d.Start-1, d.End-1)
		if len(names) == 0 || names[len(names)-1] != word || len(places) == 0 || isImplBlock(d.Signature) {
			continue
		}
		owners := names[:len(names)-1]
		if owner := receiver(d); owner != "" && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
		found = append(found, Declaration{Location: Location{path, places[0]}, First: d.Start - 1, Last: d.End - 1, Owners: owners})
	}
	return found
}

// Mentions returns where a word stands in a file or, with inHeads, only in the first lines of declarations.
func Mentions(path string, text *Text, word string, inHeads bool) (found []Location) {
	heads := map[int]bool{}
	if inHeads {
		plain := text.Plain()
		for _, d := range outline.For(filepath.ToSlash(path), plain).Parse(plain) {
			if places := text.Occurrences(word, d.Start-1, d.End-1); len(places) > 0 && slices.Contains(splitName(d.Signature), word) {
				heads[places[0].Line] = true
			}
		}
	}
	for _, at := range text.Occurrences(word, 0, text.Lines()) {
		if !inHeads || heads[at.Line] {
			found = append(found, Location{path, at})
		}
	}
	return found
}

// splitName returns the identifiers of a name such as "(*T).Run" or "a::b".
func splitName(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !InName(r) && r != '$' })
}

type documentSymbol struct {
	Name, ContainerName string
	Kind                int
	Range               span
	SelectionRange      *span
	Location            *struct{ Range span } // in place of both, from a server that lists symbols flat
	Children            []documentSymbol
}

const methodKind = 6

// holdsLocals reports whether the symbol is a method, property, constructor, function, variable or constant.
func (s documentSymbol) holdsLocals() bool {
	return slices.Contains([]int{methodKind, 7, 9, 12, 13, 14}, s.Kind)
}

// declarations returns those of a word in a file. An import may count as one.
func (c *Client) declarations(ctx context.Context, path, word string) (found []Declaration, err error) {
	text, err := c.document(ctx, path)
	if err != nil {
		return nil, err
	}
	if !c.capabilities.DocumentSymbolProvider {
		return OutlineDeclarations(path, text, word), nil
	}
	var symbols []documentSymbol
	err = c.ask(ctx, "textDocument/documentSymbol", object{"textDocument": documentID(path)}, &symbols)
	if fault.CodeOf(err) == fault.Conflict {
		return OutlineDeclarations(path, text, word), nil // the file is in none of the server's projects
	}
	var visit func(symbols []documentSymbol, owners []string, local bool)
	visit = func(symbols []documentSymbol, owners []string, local bool) {
		for _, s := range symbols {
			if s.Location != nil {
				s.Range = s.Location.Range
			}
			names := slices.Concat(owners, splitName(s.ContainerName), splitName(s.Name))
			name := *cmp.Or(s.SelectionRange, &s.Range)
			if len(names) > 0 && names[len(names)-1] == word && !isImplBlock(s.Name) {
				places := text.Occurrences(word, name.Start.Line, name.End.Line)
				if i := slices.IndexFunc(places, name.holds); i >= 0 {
					found = append(found, Declaration{
						Location: Location{path, places[i]}, First: s.Range.Start.Line, Last: s.Range.End.Line, Owners: names[:max(len(names)-1, 0)], Local: local && s.Kind != methodKind,
					})
				}
			}
			visit(s.Children, names, local || s.holdsLocals())
		}
	}
	visit(symbols, nil, false)
	return found, err
}

// isImplBlock reports whether a head is that of a Rust block, which bears the name of a type that it does not declare.
func isImplBlock(head string) bool {
	return strings.HasPrefix(head, "impl ") || strings.HasPrefix(head, "impl<")
}
