// Package browser shows an address in the person's browser.
package browser

import (
	"errors"
	"os/exec"
	"runtime"
	"strings"
)

// Open starts the program that BROWSER names, or else the system's own. It does not learn whether a page
// opens, so the caller prints the address too. Any process can read the address among the program's arguments.
func Open(getenv func(string) string, address string) error {
	words := program(getenv, runtime.GOOS)
	if words == nil {
		return errors.New("there is no display")
	}
	command := exec.Command(words[0], append(words[1:], address)...)
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // the person sees how that went
	return nil
}

// program returns the words that go before the address, or nil where no browser can be shown.
func program(getenv func(string) string, system string) []string {
	chosen := strings.TrimSpace(getenv("BROWSER"))
	switch {
	case chosen != "":
		if _, err := exec.LookPath(chosen); err == nil {
			return []string{chosen} // its path may hold spaces
		}
		return strings.Fields(chosen)
	case system == "darwin":
		return []string{"open"}
	case system == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != "" || getenv("WSL_DISTRO_NAME") != "":
		return []string{"xdg-open"}
	}
	return nil
}
