//go:build darwin || linux

package sandbox

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected profile")

func TestSeatbeltProfile(t *testing.T) {
	const golden = "testdata/seatbelt.sb"
	b := boundary{ssh: "/Users/me/.ssh", levels: map[string]level{
		"/":                              readable,
		"/private/tmp":                   writable,
		"/Users/me/.agentic":             hidden,
		"/Users/me/.agentic/skills":      readable,
		"/Users/me/.agentic/worktrees/a": writable,
		"/Users/me/.ssh":                 hidden,
		"/Users/me/.ssh/config":          readable,
		"/Users/me/.ssh/key":             hidden,
		"/Users/me/.ssh/known_hosts":     writable,
		`/Users/me/a "b\`:                writable,
		`/Users/me/a "b\/c/read-only`:    readable,
		`/Users/me/a "b\/d/secret`:       hidden,
	}}
	got := b.seatbelt()
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || got != string(want) {
		t.Errorf("%v\n%s", err, got)
	}
	if b.network = true; strings.Contains(b.seatbelt(), "network") {
		t.Error("the network is allowed, yet has a rule")
	}
}

func FuzzParseSettings(f *testing.F) {
	f.Add("a = \"b\"\r\n=\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got := parseSettings(text + "\ncache = /last\r\n")["cache"]; got != "/last" {
			t.Errorf("got %q", got)
		}
	})
}
