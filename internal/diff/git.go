package diff

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	gitContext = 3
	typeBits   = 0o170000
)

// Side is a file before or after a change.
type Side struct {
	Path string // slash-separated; may be empty where the file is absent
	Mode uint32 // as Git has it (0o100644, 0o100755, 0o120000), or 0 if absent
	Text string // for a symlink, its target
}

// Git returns one file's patch as git apply takes it, or "" if nothing changed.
// Two different paths make a rename.
func Git(before, after Side) (string, Stat) {
	var out strings.Builder
	switch {
	case before == after, before.Mode == 0 && after.Mode == 0:
		return "", Stat{}
	case before.Mode == 0:
		before = Side{Path: after.Path}
	case after.Mode == 0:
		after = Side{Path: before.Path}
	case before.Mode&typeBits != after.Mode&typeBits:
		// Git has no header for a change of type.
		removal, removed := Git(before, Side{})
		addition, added := Git(Side{}, after)
		return removal + addition, Stat{Added: added.Added, Removed: removed.Removed}
	}

	fmt.Fprintf(&out, "diff --git %s %s\n", quote("a/"+before.Path), quote("b/"+after.Path))
	switch {
	case before.Mode == 0:
		fmt.Fprintf(&out, "new file mode %06o\n", after.Mode)
	case after.Mode == 0:
		fmt.Fprintf(&out, "deleted file mode %06o\n", before.Mode)
	case before.Mode != after.Mode:
		fmt.Fprintf(&out, "old mode %06o\nnew mode %06o\n", before.Mode, after.Mode)
	}
	if before.Path != after.Path {
		fmt.Fprintf(&out, "rename from %s\nrename to %s\n", quote(before.Path), quote(after.Path))
	}
	hunks, stat := Hunks(before.Text, after.Text, gitContext)
	if hunks != "" {
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", before.label("a/"), after.label("b/"))
		out.WriteString(hunks)
	}
	return out.String(), stat
}

func (s Side) label(prefix string) string {
	switch {
	case s.Mode == 0:
		return "/dev/null"
	case strings.Contains(s.Path, " "):
		// The tab keeps the last word from being read as a date.
		return quote(prefix+s.Path) + "\t"
	}
	return quote(prefix + s.Path)
}

// quote writes a name as a C string where Git needs one. Printable Unicode stays readable.
func quote(name string) string {
	var out strings.Builder
	for i := 0; i < len(name); {
		r, size := utf8.DecodeRuneInString(name[i:])
		if n := strings.IndexRune("\t\n\r\"\\", r); n >= 0 {
			out.WriteByte('\\')
			out.WriteByte(`tnr"\`[n])
		} else if r == utf8.RuneError || !unicode.IsPrint(r) {
			for _, b := range []byte(name[i : i+size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		} else {
			out.WriteRune(r)
		}
		i += size
	}
	if out.Len() == len(name) && strings.TrimSpace(name) == name {
		return name
	}
	return `"` + out.String() + `"`
}
