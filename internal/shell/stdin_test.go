package shell

import "testing"

func TestSearchesStdin(t *testing.T) {
	for command, want := range map[string]bool{
		"rg pattern":                    true,
		"/usr/bin/rg -n pattern | head": true,
		"cd src && ag pattern":          true,
		"timeout 5 ugrep pattern":       true,
		"bash -c 'ack pattern'":         true,
		`bash -lc "rg pattern"`:         true,
		"rg\tpattern":                   true,
		"echo $(rg -l pattern)":         true,
		"ls | cat; (rg pattern)":        true,
		"cat log | rg pattern":          false,
		"make |& rg error | head":       false,
		"bash -c 'ls | rg pattern'":     false,
		"echo 'rg pattern'":             false,
		"git tag v1; npm run dev":       false,
		"grep -r pattern .":             false,
		"rg 'unclosed":                  false,
		"":                              false,
	} {
		if got := SearchesStdin(command); got != want {
			t.Errorf("%q: got %t", command, got)
		}
	}
}

func FuzzSearchesStdin(f *testing.F) {
	f.Add("sh -c 'a | rg b' && $(ag c)")
	f.Fuzz(func(t *testing.T, command string) {
		if SearchesStdin(command) && !SearchesStdin("true\n"+command) {
			t.Errorf("a line before %q hides its search", command)
		}
	})
}
