package redact

import (
	"slices"
	"strings"
	"testing"
)

func TestOptionsGiveAwayTheirSecrets(t *testing.T) {
	const secret = "correct-horse"
	for line, hidden := range map[string]bool{
		"GITHUB_PAT=VALUE": true, "DB_PWD=VALUE": true, "--jwt VALUE": true, "--keyfile=VALUE": true,
		"https://ada:VALUE@example.com": true, "https://example.com/?apikey=VALUE": true,
		"PWD=VALUE": false, "--author VALUE": false, "--region=VALUE": false,
	} {
		found := InOptions(strings.Fields(strings.ReplaceAll(line, "VALUE", secret)))
		if slices.Contains(found, secret) != hidden {
			t.Errorf("%s gives %q", line, found)
		}
	}
}
