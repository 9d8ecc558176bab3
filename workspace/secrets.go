package workspace

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentic/agentic/checkpoints"
	"github.com/agentic/agentic/internal/diff"
	"github.com/agentic/agentic/internal/envfile"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/redact"
	"github.com/agentic/agentic/internal/secrets"
	"github.com/agentic/agentic/internal/textfile"
	"github.com/agentic/agentic/policy"
)

// secretHead is how much of a file is looked at, since a key can follow certificates.
const secretHead = 16 << 10

// Secrecy says how much may be shown of a file, named relative to Top, that starts
// with head. It is for callers that have just brought the view up to date, as searches and diffs have.
func (w *Workspace) Secrecy(name string, head []byte) policy.Secrecy {
	return w.secrecy(filepath.Join(w.Top, name), head, false)
}

// secrecy is where reads, changes, diffs and searches all ask.
func (w *Workspace) secrecy(abs string, head []byte, refresh bool) policy.Secrecy {
	name, inside := paths.Relative(w.Top, abs)
	if !inside {
		name = filepath.ToSlash(abs)
	}
	found := policy.SecrecyOf(name, head[:min(len(head), secretHead)], func() bool {
		if inside && refresh {
			if _, err := w.view(context.Background(), 30*time.Second); err != nil {
				return false
			}
		}
		return inside && w.Checkpoints.Tracked(name)
	})
	if found != policy.NotSecret && contains(w.registry.revealed(w.Root), abs) {
		return policy.NotSecret
	}
	if found == policy.EnvFile && isWholeAndPlain(head) {
		return policy.NotSecret
	}
	return found
}

// isWholeAndPlain reports whether head is all of an env file, and has no secret in it.
func isWholeAndPlain(head []byte) bool {
	if head == nil || len(head) >= secretHead {
		return false
	}
	text, ok := textfile.Plain(head)
	return ok && !envfile.HoldsSecret(text)
}

// Secrets returns the values of the workspace's secret files as of the last snapshot, together
// with more values and all that earlier calls were given. It never waits for a walk.
func (w *Workspace) Secrets(more []string) secrets.Known {
	folder := secrets.Folder{
		Top: w.Top, View: w.Checkpoints.LastView(), Home: w.registry.home, Tracked: w.Checkpoints.Tracked,
		Secrecy: func(abs string, content []byte) policy.Secrecy { return w.secrecy(abs, content, false) },
	}
	if w.Root != w.Top {
		folder.Others = append(folder.Others, w.Root)
	}
	if w.Source != "" && w.Source != w.Top {
		folder.Others = append(folder.Others, w.Source)
	}
	return w.registry.secretIndex(w.Root).Update(folder, more)
}

func (r *Registry) secretIndex(root string) *secrets.Index {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.secrets[root] == nil {
		if r.secrets == nil || len(r.secrets) >= keptWorkspaces {
			r.secrets = map[string]*secrets.Index{}
		}
		r.secrets[root] = secrets.NewIndex(redact.InEnviron(r.cfg.Environ))
	}
	return r.secrets[root]
}

// secrecyOf also minds the name by which a file was reached, as when .env is a link.
func (w *Workspace) secrecyOf(given, abs string, head []byte) policy.Secrecy {
	found := w.secrecy(abs, head, true)
	if spelled, err := w.locate(given, true); err == nil && spelled != abs {
		// A link to a tracked file or an example shows nothing new.
		if name, _ := paths.Relative(w.Top, abs); policy.SecrecyOf(filepath.ToSlash(spelled), nil, func() bool { return false }) != policy.NotSecret &&
			!w.Checkpoints.Tracked(name) {
			found = max(found, w.secrecy(spelled, head, true))
		}
	}
	return found
}

// revealed returns the paths of AGENTIC_SANDBOX_READ. Relative ones are under root.
func (r *Registry) revealed(root string) []string {
	revealed := make([]string, len(r.cfg.SandboxRead))
	for i, path := range r.cfg.SandboxRead {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		revealed[i] = realPath(path)
	}
	return revealed
}

func secretFile(path, refused string) error {
	return fault.New(fault.SecretFile, "%s holds secrets, so it cannot be %s", path, refused).
		Hint("Ask the user to do it, or to add the file to AGENTIC_SANDBOX_READ.")
}

// notTextEnvFile refuses an env file whose lines cannot be told, and so cannot be masked.
func notTextEnvFile(path string) error {
	return fault.New(fault.SecretFile, "%s holds secrets and is not text in one encoding, so its values cannot be masked", path).
		Hint(`If PowerShell's >> has added lines in UTF-16, a command can drop their NUL bytes: tr -d '\0'.`)
}

func isText(data []byte) bool {
	_, ok := textfile.Plain(data)
	return ok
}

func masked(data []byte) string { return policy.MaskEnv(plainText(data)) }

// conceal masks an env file and withholds any other secret.
func (w *Workspace) conceal(c *Content, given, abs string) error {
	head := make([]byte, min(c.Size, secretHead))
	if _, err := c.ReadAt(head, 0); err != nil && len(head) > 0 {
		return textfile.Classify(err, c.Path)
	}
	switch found := w.secrecyOf(given, abs, head); {
	case found == policy.NotSecret:
		return nil
	case found == policy.Credential || c.Size > textfile.MaxSize:
		return secretFile(c.Path, "read")
	}
	data := make([]byte, c.Size)
	if _, err := c.ReadAt(data, 0); err != nil && len(data) > 0 {
		return textfile.Classify(err, c.Path)
	}
	if !isText(data) {
		return notTextEnvFile(c.Path)
	}
	// The hash would let a short value be guessed.
	text := masked(data)
	c.ReaderAt, c.Size, c.Hash, c.Masked = bytes.NewReader([]byte(text)), int64(len(text)), "", true
	c.maskedHash = hashOf([]byte(text))
	return nil
}

const valuesMasked = "values masked, so not in the patch"

// withoutSecrets turns a patch that shows a secret's value into masked hunks, which cannot be applied by mistake.
func (w *Workspace) withoutSecrets(patch checkpoints.Patch) checkpoints.Patch {
	text := patch.Text + patch.Decoded
	first := strings.Index("\n"+text, "\n@@ ")
	if first < 0 {
		return patch
	}
	values, hunks := w.Secrets(nil).Values, []byte(text[first:])
	if values.Count(hunks) > 0 {
		patch.Text, patch.Decoded, patch.Remark = "", string(values.Hide(hunks)), valuesMasked
	}
	return patch
}

// Patch renders a change with its secrets concealed. With shown, it makes file's paths
// relative to Root; those in the patch stay relative to Top, where git apply looks for them.
// Without raw, text that is not UTF-8 is decoded, and kept out of the patch, as is one that holds a secret's value.
func (w *Workspace) Patch(file *checkpoints.FileDiff, shown, raw bool) checkpoints.Patch {
	found := policy.NotSecret
	for _, side := range [...]checkpoints.Version{file.Old, file.New} {
		if side.Mode != 0 {
			found = max(found, w.Secrecy(file.Path, side.Data))
		}
	}
	if file.OldPath != "" {
		found = max(found, w.Secrecy(file.OldPath, nil))
	}
	fromTop := *file
	if shown {
		file.Path = w.Show(file.Path)
		if file.OldPath != "" {
			file.OldPath = w.Show(file.OldPath)
		}
	}
	switch {
	case bytes.Equal(file.Old.Data, file.New.Data), found == policy.NotSecret && raw:
		return fromTop.Patch(!raw)
	case found == policy.NotSecret:
		return w.withoutSecrets(fromTop.Patch(true))
	case found == policy.Credential, !isText(file.Old.Data), !isText(file.New.Data):
		return checkpoints.Patch{Remark: "secret, so withheld"}
	}
	patch := checkpoints.Patch{Remark: valuesMasked}
	patch.Decoded, patch.Stat = diff.Hunks(masked(file.Old.Data), masked(file.New.Data), 2)
	if patch.Decoded == "" {
		patch.Remark = "only masked values changed"
	}
	return patch
}
