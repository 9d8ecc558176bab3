package app

import (
	"bytes"
	"context"
	"strings"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/jsonline"
	"github.com/agentic/agentic/internal/objects"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/workspace"
)

// maxPageWork bounds the content that one page compares, and so how long it holds the lock.
const maxPageWork = 32 << 20

// Review reads the changes of a step or a review a page at a time, for the cards and the console.
type Review struct {
	App       *App
	Workspace *workspace.Workspace
	Actor     checkpoints.Actor
	ID        string
	// PageSize is the most bytes of JSON in a page's files or lines.
	PageSize int
}

// ReviewFile is a file in a review's list.
type ReviewFile struct {
	Path       string             `json:"path"`
	OldPath    string             `json:"oldPath,omitempty"`
	Status     string             `json:"status"`
	Added      int                `json:"added"`
	Removed    int                `json:"removed"`
	Binary     bool               `json:"binary,omitempty"`
	By         checkpoints.Author `json:"by,omitempty"`
	Remark     string             `json:"remark,omitempty"`
	Reverted   bool               `json:"reverted,omitempty"`
	Altered    bool               `json:"altered,omitempty"`
	NotCovered bool               `json:"notCovered,omitempty"`
	MovedIn    bool               `json:"movedIn,omitempty"`
	// Length is the new file's, in lines, if its unchanged ones may be asked for.
	Length int `json:"length,omitempty"`
	// AgentLines are the first and last of each run of lines that the agent wrote, where the person wrote others.
	AgentLines [][2]int `json:"agentLines,omitempty"`
	// Lines and Colours are all of the diff, for the first files, so that a small change takes one call.
	Lines   []string `json:"lines,omitempty"`
	Colours []string `json:"colours,omitempty"`

	// Version stands for both versions. It is not for a host, which could guess a short secret by it.
	Version string `json:"-"`
}

// FilePage is some of a review's files.
type FilePage struct {
	Files []ReviewFile `json:"files"`
	Total int          `json:"total"`
	// Uncertain says that the changes may be the person's own.
	Uncertain bool `json:"uncertain"`
}

// StatusWord spells a change's status.
func StatusWord(status byte) string {
	return map[byte]string{'A': "added", 'M': "modified", 'D': "deleted", 'R': "renamed"}[status]
}

// Files returns the page that begins after offset files.
func (r Review) Files(ctx context.Context, offset int) (FilePage, error) {
	files, size, work := []ReviewFile{}, 0, 0
	inline := r.PageSize / 2
	secrets := r.App.secretsOf(r.Workspace).Values
	past, err := r.Workspace.Checkpoints.Revisit(ctx, r.Actor, r.ID, offset, func(past checkpoints.PastFile) bool {
		patch := r.Workspace.Patch(&past.FileDiff, true, false)
		file := describeFile(past, patch)
		if offset == 0 && size+len(patch.Text)+len(patch.Decoded) < inline {
			if page := diffLines(past.FileDiff, patch).page(0, inline-size, secrets); page.Left == 0 {
				file.Lines, file.Colours = page.Lines, page.Colours
			}
		}
		size += len(CompactJSON(file)) + 1
		if size > r.PageSize && len(files) > 0 {
			return false
		}
		files, work = append(files, file), work+len(past.Old.Data)+len(past.New.Data)
		return work < maxPageWork
	})
	return FilePage{Files: files, Total: past.Files, Uncertain: past.Uncertain}, err
}

func describeFile(past checkpoints.PastFile, patch checkpoints.Patch) ReviewFile {
	file := ReviewFile{
		Path: snip.Marked(snip.Quoted(past.Path), 2000), OldPath: snip.Marked(snip.Quoted(past.OldPath), 2000), Status: StatusWord(past.Status),
		Added: patch.Added, Removed: patch.Removed, Binary: patch.Binary, By: past.By, Remark: remarkOn(past.FileDiff, patch),
		Reverted: past.Reverted, Altered: past.Altered, NotCovered: past.NotCovered, MovedIn: past.MovedIn, Version: past.Before + past.After,
	}
	if !canUnfold(past.FileDiff, patch) {
		return file
	}
	file.Length = bytes.Count(bytes.TrimSuffix(past.New.Data, []byte("\n")), []byte("\n")) + min(len(past.New.Data), 1)
	const mostRuns = 500
	if len(past.AgentHunks) <= mostRuns {
		for _, hunk := range past.AgentHunks {
			file.AgentLines = append(file.AgentLines, [2]int{hunk.NewStart + 1, hunk.NewEnd})
		}
	}
	return file
}

// Lines returns a page of the diff of a file, which is counted from 1. With unchanged, it returns up to so many lines of the new file instead.
func (r Review) Lines(ctx context.Context, file, offset, unchanged int) (LinePage, error) {
	var lines colouredLines
	secrets := r.App.secretsOf(r.Workspace).Values
	past, err := r.Workspace.Checkpoints.Revisit(ctx, r.Actor, r.ID, file-1, func(past checkpoints.PastFile) bool {
		patch := r.Workspace.Patch(&past.FileDiff, true, false)
		if unchanged == 0 {
			lines = diffLines(past.FileDiff, patch)
		} else if canUnfold(past.FileDiff, patch) {
			lines = fileLines(past.FileDiff)
			lines = lines[:min(max(offset+unchanged, 0), len(lines))]
		}
		return false
	})
	if err != nil {
		return LinePage{}, err
	}
	if file < 1 || file > past.Files {
		return LinePage{}, fault.New(fault.InvalidArgument, "%s has no such file: it has %d", r.ID, past.Files)
	}
	return lines.page(offset, r.PageSize, secrets), nil
}

// canUnfold reports that a file has unchanged lines that may be shown. Only a patch
// with lines proves that it is no secret: one that was just moved gets a header too.
func canUnfold(file checkpoints.FileDiff, patch checkpoints.Patch) bool {
	return (file.Status == 'M' || file.Status == 'R') && patch.Text != "" && patch.Added+patch.Removed > 0
}

// remarkOn leaves out what a remark says about patches, since a review is none.
func remarkOn(file checkpoints.FileDiff, patch checkpoints.Patch) string {
	if patch.Remark == "" && (file.Old.Mode == objects.ModeLink || file.New.Mode == objects.ModeLink) {
		return "symbolic link"
	}
	return strings.TrimSuffix(patch.Remark, ", so not in the patch")
}

// CompactJSON encodes a value that holds only strings, numbers and booleans.
func CompactJSON(value any) string {
	encoded, _ := jsonline.Marshal(value) // such a value always encodes
	return string(encoded)
}
