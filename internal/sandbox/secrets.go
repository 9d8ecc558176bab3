package sandbox

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/words"
)

// credentials are hidden whether or not they exist yet.
var credentials = [...]string{
	"$HOME/.gnupg/private-keys-v1.d", "$HOME/.gnupg/secring.gpg", "$HOME/.gnupg/openpgp-revocs.d",
	"$GNUPGHOME/private-keys-v1.d", "$GNUPGHOME/secring.gpg", "$GNUPGHOME/openpgp-revocs.d",

	"$HOME/.aws", "$HOME/.azure", "$HOME/.config/gcloud", "$XDG_CONFIG_HOME/gcloud", "$HOME/.kube",
	"$AWS_SHARED_CREDENTIALS_FILE", "$AZURE_CONFIG_DIR", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS",
	"$HOME/.cloudflared", "$HOME/.ngrok2", "$USER_CONFIG/ngrok",

	"$HOME/.local/share/keyrings", "$XDG_DATA_HOME/keyrings", "$XDG_DATA_HOME/kwalletd", "$XDG_DATA_HOME/python_keyring",
	"$HOME/.gnome2/keyrings", "$HOME/.password-store", "$PASSWORD_STORE_DIR", "$MAC_LIBRARY/Keychains",

	"$HOME/.mozilla", "$HOME/.librewolf", "$HOME/.thunderbird", "$HOME/.zen", "$XDG_CONFIG_HOME/mozilla",
	"$XDG_CONFIG_HOME/google-chrome", "$XDG_CONFIG_HOME/google-chrome-beta", "$XDG_CONFIG_HOME/google-chrome-unstable",
	"$XDG_CONFIG_HOME/chromium", "$XDG_CONFIG_HOME/microsoft-edge", "$XDG_CONFIG_HOME/vivaldi", "$XDG_CONFIG_HOME/opera",
	"$USER_CONFIG/BraveSoftware", "$HOME/snap/firefox", "$HOME/snap/chromium", "$HOME/snap/brave",
	"$HOME/.var/app/org.mozilla.firefox", "$HOME/.var/app/com.google.Chrome", "$HOME/.var/app/org.chromium.Chromium",
	"$HOME/.var/app/com.brave.Browser", "$HOME/.var/app/com.microsoft.Edge",
	"$MAC_LIBRARY/Safari", "$MAC_LIBRARY/Cookies", "$MAC_LIBRARY/Containers/com.apple.Safari",
	"$MAC_LIBRARY/Application Support/Google/Chrome", "$MAC_LIBRARY/Application Support/Chromium",
	"$MAC_LIBRARY/Application Support/Firefox", "$MAC_LIBRARY/Application Support/Microsoft Edge",
	"$MAC_LIBRARY/Application Support/Arc", "$MAC_LIBRARY/Application Support/Vivaldi",
	"$MAC_LIBRARY/Application Support/com.operasoftware.Opera",
}

// logins are what coding agents keep of their accounts. Each is hidden from all but its own program.
var logins = [...]string{
	"$HOME/.codex/auth.json", "$CODEX_HOME/auth.json", "$HOME/.claude/.credentials.json", "$CLAUDE_CONFIG_DIR/.credentials.json",
	"$XDG_DATA_HOME/opencode/auth.json", "$XDG_CONFIG_HOME/cursor/auth.json",
}

// hideSecrets hides the server's folders and the person's credentials, less what is
// revealed and the login in a subagent's own folders.
func (d *boundaryBuilder) hideSecrets(reveal, own []string) {
	d.server = slices.DeleteFunc(d.server, func(folder string) bool { return slices.Contains(reveal, folder) })
	for _, folder := range d.server {
		d.levels[folder] = hidden
	}
	names := filepath.SplitList(d.env["KUBECONFIG"])
	for _, pattern := range credentials {
		names = append(names, d.env.expand(pattern))
	}
	hide := func(path string) {
		// A variable may name /dev/null, or a folder that is far too wide.
		info := d.seen.stat(path)
		if !paths.AnyContains(reveal, path) && !paths.Contains(path, d.home) && (info == nil || info.IsDir() || info.Mode().IsRegular()) {
			d.levels[path] = hidden
		}
	}
	for _, path := range d.listed(names...) {
		hide(path)
	}
	for _, pattern := range logins {
		for _, path := range d.listed(d.env.expand(pattern)) {
			if d.seen.stat(path) != nil && !paths.AnyContains(own, path) {
				hide(path)
			}
		}
	}
	library := d.seen.real(d.env.expand("$MAC_LIBRARY"))
	// Managers of dotfiles leave links in these folders and keep the files elsewhere.
	for _, path := range d.sortedPaths() {
		// To list another app's folder in Library could raise a privacy prompt.
		if d.levels[path] == hidden && !paths.AnyContains(library, path) {
			for _, target := range d.linkedFiles(path) {
				hide(target)
			}
		}
	}
	for _, folder := range d.listed(d.env.expand("$HOME/.ssh")) {
		d.ssh = folder
		hide(folder)
		d.hidePrivateKeys(folder, hide, map[string]bool{})
	}
	// Git's credential helper opens this file itself. It is encrypted, and guarded item by item.
	for _, path := range d.seen.real(d.env.expand("$MAC_LIBRARY/Keychains/login.keychain-db")) {
		d.levels[path] = readable
	}
	for _, path := range reveal {
		if d.level(path) == hidden {
			d.levels[path] = readable
		}
	}
}

// listed returns real paths as their folders spell them, which is what the kernel's rules go by.
// A variable or a link may use another case. What lies in Library stays as it is, since to list it could raise a privacy prompt.
func (d *boundaryBuilder) listed(names ...string) []string {
	library := d.seen.real(d.env.expand("$MAC_LIBRARY"))
	targets := d.seen.real(names...)
	var spellings paths.Spellings
	for i, path := range targets {
		if !paths.AnyContains(library, path) {
			targets[i] = spellings.Spell(d.home, path)
		}
	}
	return targets
}

// linkedFiles returns the files to which links in dir lead. The folder itself is
// not watched, since a running browser or server changes its own all the time.
func (d *boundaryBuilder) linkedFiles(dir string) (files []string) {
	if info := d.seen.stat(dir); info == nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, commands cannot either
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, d.listed(path)...)
		}
	}
	return files
}

// hidePrivateKeys hides the private keys in SSH's folder, whatever their names and
// wherever links lead, and shows the rest: configuration can have any name too.
func (d *boundaryBuilder) hidePrivateKeys(dir string, hide func(string), visited map[string]bool) {
	const maxFolders = 64
	if visited[dir] || len(visited) >= maxFolders || paths.Contains(dir, d.home) {
		return
	}
	visited[dir] = true
	for _, entry := range d.seen.list(dir) {
		for _, path := range d.listed(filepath.Join(dir, entry.Name())) {
			switch info := d.seen.stat(path); {
			case info == nil:
			case info.IsDir():
				d.hidePrivateKeys(path, hide, visited)
			case !info.Mode().IsRegular():
			case d.namedAsKey(dir, entry.Name()) || holdsKey(d.head(path)):
				hide(path)
				d.hidesKeys = d.hidesKeys || d.level(path) == hidden
			case paths.Contains(d.ssh, path):
				d.levels[path] = readable
			}
		}
	}
}

// namedAsKey goes by SSH's conventions, for a key in a format that holdsKey does not know.
func (d *boundaryBuilder) namedAsKey(dir, name string) bool {
	if strings.HasSuffix(name, ".pub") {
		return false
	}
	return strings.HasPrefix(name, "id_") || words.HasSuffix(name, ".pem", ".key") || d.seen.stat(filepath.Join(dir, name+".pub")) != nil
}

// head returns the start of a regular file, or nil if it cannot be read.
func (d *boundaryBuilder) head(path string) []byte {
	const limit = 64 << 10
	d.seen.watch(path)
	if d.seen.stat(path) == nil || !d.seen.stat(path).Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return nil
	}
	return data
}

// holdsKey knows the text formats of private keys. What is binary or unreadable counts as one.
func holdsKey(data []byte) bool {
	return data == nil || slices.ContainsFunc(data, func(b byte) bool { return b < '\t' }) ||
		words.Contains(string(data), "PRIVATE KEY-", "PRIVATE KEY -", "PRIVATE KEY BLOCK", "PuTTY-User-Key-File", "AGE-SECRET-KEY-")
}
