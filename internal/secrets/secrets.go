// Package secrets knows the values in a folder's secret files, so that output and the log can mask them.
// The values stay in memory, and one that was seen stays known after its file has changed or gone.
package secrets

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/envfile"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/internal/tree"
	"github.com/agentic/agentic/policy"
)

// maxFileSize is how much of a secret file is searched for values.
const maxFileSize = 4 << 20

// homeLogins are the files below the home in which tools keep logins, and which commands may read.
var homeLogins = []string{
	".npmrc", ".netrc", ".git-credentials", ".pypirc", ".pgpass", ".docker/config.json", ".config/gh/hosts.yml", ".cargo/credentials.toml",
}

// Folder is where to look for secrets.
type Folder struct {
	Top string
	// View is the last view of Top. Without one, only the own files of Top and Others count.
	View *tree.Dir
	// Others are folders whose own files count as well.
	Others []string
	// Home is the person's, of which only homeLogins count. It may be "".
	Home string
	// Tracked reports whether Git tracks a path of the view. Such a file is no secret.
	Tracked func(name string) bool
	// Secrecy decides for a file, by its name alone if content is nil.
	Secrecy func(abs string, content []byte) policy.Secrecy
}

// Index follows one folder. It is safe for concurrent use.
type Index struct {
	mu           sync.Mutex
	source, kept *candidates
	listings     map[string]listing
	known        Known
	// Without a view it cannot be told which files Git tracks, so what is found then holds only until
	// there is one. lasting has all other values.
	lasting *redact.Set
	hasView bool
}

// NewIndex returns an index that knows some values from the start.
func NewIndex(values []string) *Index {
	x := &Index{listings: map[string]listing{}}
	x.lasting = x.lasting.With(values...)
	x.known.Values = x.lasting
	return x
}

// file is a candidate as it was last read.
type file struct {
	stat     tree.Stat
	isRacy   bool
	settings []envfile.Setting
	secrets  []string
	masks    int // how often the mask itself stands in it
}

// Update returns what is known now, with more values. While no secret file changes it costs a stat for each.
func (x *Index) Update(folder Folder, more []string) Known {
	x.mu.Lock()
	defer x.mu.Unlock()
	if folder.View != nil && !x.hasView {
		x.known = Known{Values: x.lasting}
	}
	x.hasView = folder.View != nil
	files := map[string]file{}
	values := slices.Clip(more)
	for _, abs := range x.candidatesIn(folder) {
		info, err := os.Stat(abs)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		f, seen := x.known.files[abs]
		if stat := tree.StatOf(info); !seen || f.isRacy || f.stat != stat {
			f = file{stat: stat, isRacy: stat.IsRacy(time.Now())}
			f.read(abs, folder)
			values = append(values, f.secrets...)
		}
		files[abs] = f
	}
	x.known = Known{Values: x.known.Values.With(values...), files: files}
	if x.hasView {
		x.lasting = x.known.Values
	} else {
		x.lasting = x.lasting.With(more...)
	}
	return x.known
}

func (x *Index) candidatesIn(folder Folder) []string {
	var names []string
	if folder.View != nil {
		x.source, x.kept = x.source.update(folder.View, ""), x.kept.update(folder.View.Kept, "")
		for _, name := range slices.Concat(x.source.names(), x.kept.names()) {
			if !folder.Tracked(name) {
				names = append(names, filepath.Join(folder.Top, name))
			}
		}
	}
	// These are listed even beside a view, which lacks the files that undo skips.
	listed := append([]string{folder.Top}, folder.Others...)
	for _, dir := range listed {
		x.listings[dir] = x.listings[dir].update(dir)
		names = append(names, x.listings[dir].paths...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	names = slices.DeleteFunc(names, func(abs string) bool { return folder.Secrecy(abs, nil) == policy.NotSecret })
	for _, dir := range listed {
		names = append(names, filepath.Join(dir, ".git", "config"))
	}
	if folder.Home != "" {
		for _, name := range homeLogins {
			names = append(names, filepath.Join(folder.Home, name))
		}
	}
	return names
}

// read finds the values in the file. What the server cannot read, a command cannot print.
func (f *file) read(abs string, folder Folder) {
	source, err := os.Open(abs)
	if err != nil {
		return
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, maxFileSize))
	if err != nil {
		return
	}
	name, texts := filepath.ToSlash(abs), readings(data)
	f.masks = strings.Count(texts[0], redact.Mark)
	isEnv := policy.SecrecyOf(name, nil, nil) == policy.EnvFile
	if isEnv {
		f.settings = envfile.Settings(texts[0])
	}
	if folder.Secrecy(abs, data) == policy.NotSecret {
		return
	}
	for _, text := range texts {
		if isEnv {
			f.secrets = append(f.secrets, envfile.Secrets(text)...)
		} else {
			f.secrets = append(f.secrets, redact.InCredentials(name, text)...)
		}
	}
}

// readings returns a file's decoded text and, if it differs, what a command's output makes of its bytes: there a NUL
// is dropped, and a byte that is not UTF-8 is replaced. A file of two encodings has only the second.
func readings(data []byte) []string {
	printed := string(bytes.Runes(bytes.ReplaceAll(data, []byte{0}, nil)))
	printed = strings.TrimLeft(printed, "\ufeff\ufffd")
	text, isText := textfile.Plain(data)
	if !isText || text == printed {
		return []string{printed}
	}
	return []string{text, printed}
}
