package browser

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestProgram(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my browser.exe")
	if err := os.WriteFile(spaced, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		system, name, value string
		want                []string
	}{
		{"linux", "BROWSER", spaced, []string{spaced}},
		{"darwin", "BROWSER", "firefox --new-tab", []string{"firefox", "--new-tab"}},
		{"darwin", "BROWSER", " ", []string{"open"}},
		{"linux", "WAYLAND_DISPLAY", "wayland-0", []string{"xdg-open"}},
		{"linux", "WSL_DISTRO_NAME", "Debian", []string{"xdg-open"}},
		{"linux", "DISPLAY", "", nil},
	} {
		getenv := func(name string) string { return map[string]string{c.name: c.value}[name] }
		if got := program(getenv, c.system); !slices.Equal(got, c.want) {
			t.Errorf("on %s with %s=%q: got %q, want %q", c.system, c.name, c.value, got, c.want)
		}
	}
}
