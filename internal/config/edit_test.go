package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestChoicesAreValidAndKeysFindTheirSettings(t *testing.T) {
	s := Inspect([]string{"HOME=" + t.TempDir()})
	for _, setting := range s.Settings {
		if found, err := s.Find(setting.Key); err != nil || found != setting {
			t.Errorf("%s finds %v, %v", setting.Key, found, err)
		}
		for _, choice := range Choices(setting.Name) {
			if _, err := s.Stored(setting.Name, []string{choice}); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestInspectAgreesWithLoad(t *testing.T) {
	environ := []string{"HOME=" + t.TempDir(), "AGENTIC_TOOLS=+grep", "AGENTIC_ALLOWED_ROOTS=~/a,b", "AGENTIC_TYPO=1"}
	want, err := Load(environ, nil)
	if got := Inspect(environ); err != nil || len(got.Problems) > 0 || !reflect.DeepEqual(got.Config, want) {
		t.Errorf("Inspect gives %+v; Load gives %+v, %v", got, want, err)
	}
}

func TestInspectFindsEveryBadValue(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"toolMode": "max", "widgets": "off"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	s := Inspect([]string{"HOME=" + dir, "AGENTIC_CONFIG_DIR=" + dir, "AGENTIC_TOOL_MODE=full", "AGENTIC_WIDGETS=many"})
	widgets, _ := s.Find("widgets")
	if len(s.Problems) != 2 || s.ToolMode != ModeFull || s.Widgets != WidgetsOff || !strings.HasPrefix(widgets.Problem, "valid values") {
		t.Errorf("%v, %s, %s, %+v", s.Problems, s.ToolMode, s.Widgets, widgets)
	}
}

func TestStoredValues(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	c := Config{Home: dir, WorkDir: dir}
	for _, test := range []struct {
		name  string
		typed []string
		want  any // nil if refused
	}{
		{"AGENTIC_ALLOWED_ROOTS", []string{"~/a,b", `["c,d"]`}, []string{"~/a", filepath.Join(dir, "b"), filepath.Join(dir, "c,d")}},
		{"AGENTIC_SKILL_PATHS", []string{".pi/skills"}, []string{".pi/skills"}},
		{"AGENTIC_STATE_DIR", []string{"state"}, filepath.Join(dir, "state")},
		{"AGENTIC_BOARD", []string{"ON"}, true},
		{"AGENTIC_SANDBOX", []string{"off"}, "off"},
		{"AGENTIC_SANDBOX", []string{"off", "auto"}, nil},
		{"AGENTIC_SANDBOX", []string{" "}, nil},
		{"AGENTIC_TOOLS", []string{","}, nil},
		{"AGENTIC_STATE_DIR", []string{"/ol\xe9"}, nil},
		{"AGENTIC_CONFIG_DIR", []string{dir}, nil},
	} {
		if got, err := c.Stored(test.name, test.typed); !reflect.DeepEqual(got, test.want) || (err == nil) != (test.want != nil) {
			t.Errorf("%s %q is stored as %#v, %v", test.name, test.typed, got, err)
		}
	}
}
