package lsp

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
)

// Position counts lines, and UTF-16 units within one, from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

func (p Position) compare(other Position) int {
	return cmp.Or(p.Line-other.Line, p.Character-other.Character)
}

type span struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

func (s span) holds(p Position) bool { return s.Start.compare(p) <= 0 && p.compare(s.End) <= 0 }

type diagnostic struct {
	Range    span
	Severity int
	Message  string
}

// onlyErrors takes a diagnostic without a severity for an error, as the protocol advises.
func onlyErrors(all []diagnostic) []diagnostic {
	found := slices.DeleteFunc(all, func(d diagnostic) bool { return d.Severity > 1 })
	return slices.Clone(found[:min(len(found), maxErrorsInFile)])
}

// offer is a capability, which a server gives as true or as its options.
type offer bool

func (o *offer) UnmarshalJSON(data []byte) error {
	*o = string(data) != "false" && string(data) != "null"
	return nil
}

type capabilities struct {
	DiagnosticProvider     offer
	DocumentSymbolProvider offer
	Workspace              struct {
		FileOperations struct{ WillRename offer }
	}
}

func clientCapabilities() json.RawMessage {
	return json.RawMessage(`{
		"general": {"positionEncodings": ["utf-16"]},
		"window": {"workDoneProgress": true},
		"experimental": {"serverStatusNotification": true},
		"workspace": {
			"configuration": true,
			"workspaceFolders": true,
			"didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
			"workspaceEdit": {"documentChanges": true, "resourceOperations": ["rename"]},
			"fileOperations": {"willRename": true}
		},
		"textDocument": {
			"synchronization": {"didSave": true},
			"publishDiagnostics": {"versionSupport": true},
			"diagnostic": {"dynamicRegistration": true},
			"documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
			"definition": {}, "references": {}, "implementation": {}, "rename": {}
		}
	}`)
}

func toURI(path string) string { return paths.FileURL(path).String() }

// fromURI returns what is not a file's address as it is. No folder contains that.
func fromURI(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri
	}
	path := address.Path
	if runtime.GOOS == "windows" && len(path) > 2 && path[2] == ':' {
		path = strings.ToUpper(path[1:2]) + path[2:]
	}
	return filepath.Clean(filepath.FromSlash(path))
}

func documentID(path string) object { return object{"uri": toURI(path)} }
