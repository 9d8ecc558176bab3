package tools

import (
	"strings"

	"github.com/agentic/agentic/internal/diff"
)

// cardData is the JSON from which a card is drawn. It holds no file or output, but says where the result's text has them.
type cardData struct {
	WorkspaceID string   `json:"workspaceId"`
	Summary     string   `json:"summary,omitempty"`
	Undo        string   `json:"undo,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	BodyLine    int      `json:"bodyLine"` // how many lines of the text come before the body
	View        any      `json:"view,omitempty"`
}

// cardFailure is the data of a card's own call that failed.
type cardFailure struct {
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// span is a run of the body's lines, which are counted from 0.
type span struct {
	From  int `json:"from"`
	Lines int `json:"lines"`
}

// spanAfter is that of text, where it follows before in the body.
func spanAfter(before, text string) span {
	return span{From: strings.Count(before, "\n"), Lines: diff.CountLines(text)}
}

type workspaceView struct {
	Root         string        `json:"root"`
	Source       string        `json:"source,omitempty"`
	Git          string        `json:"git"`
	Head         string        `json:"head,omitempty"` // the branch, or else Git
	Sandbox      string        `json:"sandbox,omitempty"`
	Instructions []fileSection `json:"instructions,omitempty"`
	Nested       []string      `json:"nested,omitempty"`
	Skills       []skillView   `json:"skills,omitempty"`
	Skipped      []string      `json:"skipped,omitempty"`
}

type skillView struct {
	Name  string `json:"name,omitempty"`
	About string `json:"about"`
}

// fileSection is what a result shows of one file or folder.
type fileSection struct {
	span
	Path     string `json:"path"`
	Numbered bool   `json:"numbered,omitempty"` // each line is a number, a tab and the file's line
	Preface  string `json:"preface,omitempty"`
	Remark   string `json:"remark,omitempty"`
	// The section holds the file's lines or the folder's entries from First to Last, of Total.
	First  int  `json:"first,omitempty"`
	Last   int  `json:"last,omitempty"`
	Total  int  `json:"total,omitempty"`
	Folder bool `json:"folder,omitempty"`
}

type fileView struct {
	Sections []fileSection `json:"sections"`
	Headings bool          `json:"headings,omitempty"`
}

type changeView struct {
	Verb    string `json:"verb"`
	Subject string `json:"subject,omitempty"` // if the arguments do not name what changed
	Size    string `json:"size,omitempty"`    // as in "3 lines", if lines were not compared
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

type commandView struct {
	Running  bool    `json:"running,omitempty"`
	ExitCode int     `json:"exitCode"`
	Seconds  float64 `json:"seconds"`
	Output   span    `json:"output"`
	// For a call on a session, Command is the session's, and Did is as in "Typed into".
	Command string `json:"command,omitempty"`
	Did     string `json:"did,omitempty"`
	Stopped bool   `json:"stopped,omitempty"` // it was ended on purpose
}

type reviewView struct {
	ID      string   `json:"id,omitempty"`
	Title   string   `json:"title"`
	Empty   bool     `json:"empty,omitempty"`
	Remarks []string `json:"remarks,omitempty"`
}

// revertView is the outcome of a button in a sentence, and the same for Redo.
type revertView struct {
	Outcome string `json:"outcome"`
	Redone  string `json:"redone"`
	// Kept is the end of both that says what was left as it is.
	Kept string `json:"kept,omitempty"`
}
