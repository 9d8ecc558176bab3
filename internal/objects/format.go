package objects

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The modes of a tree's entries.
const (
	ModeFile       = 0o100644
	ModeExecutable = 0o100755
	ModeLink       = 0o120000
	ModeTree       = 0o40000
)

// Entry is one line of a tree.
type Entry struct {
	Name string
	Mode uint32
	Hash Hash
}

// sortName is the name in Git's order, where a tree ends in a slash.
func (e Entry) sortName() string {
	if e.Mode == ModeTree {
		return e.Name + "/"
	}
	return e.Name
}

// EncodeTree sorts entries and returns their tree object.
func EncodeTree(entries []Entry) []byte {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.sortName(), b.sortName()) })
	data := make([]byte, 0, 48*len(entries))
	for _, e := range entries {
		data = append(strconv.AppendUint(data, uint64(e.Mode), 8), ' ')
		data = append(append(append(data, e.Name...), 0), e.Hash[:]...)
	}
	return data
}

// ReadTree returns a tree's entries.
func (s *Store) ReadTree(hash Hash) ([]Entry, error) {
	_, data, err := s.Read(hash)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || len(rest) < len(hash) {
			return nil, fmt.Errorf("object %s is not a tree", hash)
		}
		entries = append(entries, Entry{Name: name, Mode: uint32(mode), Hash: Hash(rest)})
		data = rest[len(hash):]
	}
	return entries, nil
}

// Revision is a commit. It has no parent, so that each can expire alone.
type Revision struct {
	Tree    Hash
	Message string
}

// Encode returns the commit object, made at a time.
func (r Revision) Encode(at time.Time) []byte {
	const who = "Agentic <agentic@localhost>"
	return fmt.Appendf(nil, "tree %s\nauthor %s %d +0000\ncommitter %[2]s %[3]d +0000\n\n%s", r.Tree, who, at.Unix(), r.Message)
}

// ReadRevision returns a commit.
func (s *Store) ReadRevision(hash Hash) (Revision, error) {
	_, data, err := s.Read(hash)
	if err != nil {
		return Revision{}, err
	}
	headers, message, _ := strings.Cut(string(data), "\n\n")
	first, _, _ := strings.Cut(headers, "\n")
	r := Revision{Tree: ParseHash(strings.TrimPrefix(first, "tree ")), Message: message}
	if r.Tree.IsZero() {
		return r, fmt.Errorf("object %s is not a commit", hash)
	}
	return r, nil
}
