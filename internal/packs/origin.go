package packs

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/redact"
)

// origin is where a pack comes from.
type origin struct {
	address string // what Git is given; it may hold a password
	shown   string
	local   bool // address is a folder
}

// respell takes the forms that package managers taught: git+https://, a closing slash, and a ref after # or, for owner/repo, after @.
func respell(source, dir string) (plain, ref string) {
	if strings.HasPrefix(source, ".") || dir != "" && paths.IsDir(filepath.Join(dir, source)) {
		return source, ""
	}
	if strings.Contains(source, "://") {
		plain, ref, _ = strings.Cut(strings.TrimPrefix(source, "git+"), "#")
		return plain, ref
	}
	if parts := regexp.MustCompile(`^([\w-]+/[\w.-]+)/?(?:[#@](.+))?$`).FindStringSubmatch(source); parts != nil {
		return parts[1], parts[2]
	}
	return source, ""
}

func parseOrigin(source, dir, home string) (origin, error) {
	folder := func(path string) (origin, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		return origin{address: filepath.Clean(path), shown: filepath.Clean(path), local: true}, nil
	}
	host, _, hasColon := strings.Cut(source, ":")
	switch {
	case strings.HasPrefix(source, "-") || strings.Contains(source, "::") && !strings.Contains(source, "["):
		return origin{}, errors.New(`its "source" is not owner/repo, a Git URL or a folder`)
	case strings.Contains(source, "://"):
		address, err := url.Parse(source)
		if err != nil {
			return origin{}, errors.New(`its "source" is not a valid URL`)
		}
		if address.Scheme == "file" {
			path := filepath.FromSlash(address.Path)
			if address.Host != "localhost" {
				path = address.Host + path // as in file://./packs, which has no host
			}
			if drive := strings.TrimPrefix(path, `\`); filepath.VolumeName(drive) != "" {
				path = drive
			}
			return folder(path)
		}
		address.User, address.RawQuery = nil, ""
		return origin{address: source, shown: address.String()}, nil
	case strings.HasPrefix(source, "~/"):
		return folder(paths.ExpandHome(home, source))
	case filepath.IsAbs(source) || strings.HasPrefix(source, ".") || dir != "" && paths.IsDir(filepath.Join(dir, source)):
		return folder(source)
	case hasColon && !strings.Contains(host, "/"):
		return origin{address: source, shown: source}, nil
	case regexp.MustCompile(`^[\w-]+/[\w.-]+$`).MatchString(source):
		return origin{address: "https://github.com/" + strings.TrimSuffix(source, ".git") + ".git", shown: source}, nil
	case regexp.MustCompile(`^[\w-]+(\.[\w-]+)+/.+/.+`).MatchString(source):
		return origin{address: "https://" + source, shown: source}, nil
	}
	return folder(source)
}

// isPlainFolder holds for a folder that is no Git repository, and so is used where it lies.
func (o origin) isPlainFolder() bool {
	if !o.local || !paths.IsDir(o.address) {
		return false
	}
	_, err := os.Stat(filepath.Join(o.address, ".git"))
	bare := paths.IsDir(filepath.Join(o.address, "objects")) && paths.IsDir(filepath.Join(o.address, "refs"))
	return err != nil && !bare
}

// scrub removes the address's credentials from a message.
func (o origin) scrub(message string) string {
	address, err := url.Parse(o.address)
	if err != nil || address.User == nil && address.RawQuery == "" {
		return message
	}
	secret, hasPassword := address.User.Password()
	if !hasPassword && address.Scheme != "ssh" {
		secret = address.User.Username()
	}
	return redact.Mask{}.Hide(strings.ReplaceAll(message, o.address, o.shown), secret, address.RawQuery)
}
