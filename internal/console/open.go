package console

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentic/agentic/internal/browser"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/private"
)

// Open shows the page in the person's browser. Any command can read a program's arguments, so the browser
// is given a file in the state directory, which the sandbox hides, and that leads on to the page with the code.
func (c *Console) Open(code string) error {
	cfg := c.app.Config
	file := filepath.Join(cfg.StateDir, "console", fmt.Sprint(os.Getpid(), ".html"))
	c.access.mu.Lock()
	c.access.file = file
	c.access.mu.Unlock()
	page := fmt.Sprintf(`<!doctype html><title>Agentic</title><meta http-equiv="refresh" content="0; url=%s#code=%s">`, c.URL(), code)
	if err := private.WriteFile(file, []byte(page)); err != nil {
		return err
	}
	return browser.Open(cfg.Getenv, paths.FileURL(file).String())
}
