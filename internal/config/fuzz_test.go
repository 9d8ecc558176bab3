package config

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzLanguageServers(f *testing.F) {
	f.Add(`{"zls": {"command": ["~/zls", "-v"], "args": ["a"], "extensions": ["*.ZIG"]}, "clangd": false, "gopls": {"command": "gopls"}}`)
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		c := Config{Home: home, WorkDir: home}
		if c.lspServers(value{text: text}) != nil {
			return
		}
		for _, server := range c.LSPServers {
			// A relative path would run a program of the project's.
			if len(server.Command) > 0 && !filepath.IsAbs(server.Command[0]) && strings.Contains(server.Command[0], "/") {
				t.Errorf("%s runs %q", text, server.Command)
			}
			for _, extension := range server.Extensions {
				if !strings.HasPrefix(extension, ".") || extension != strings.ToLower(extension) {
					t.Errorf("%s has the extension %q", text, extension)
				}
			}
		}
	})
}
