package project

import (
	"errors"
	"os"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

func FuzzNpmLock(f *testing.F) {
	f.Add(`{"packages": {"": {}, "node_modules/a": {"version": "1", "optional": true}}}`, `{"packages": null}`)
	f.Fuzz(func(t *testing.T, lock, record string) {
		npmHasInstalled(lock, record)
		if !npmHasInstalled(lock, lock) {
			t.Errorf("%s differs from itself", lock)
		}
	})
}

func FuzzPnpmRecord(f *testing.F) {
	f.Add("storeDir: /home/ann/it's; here/v3\n")
	f.Fuzz(func(t *testing.T, record string) {
		root, err := os.OpenRoot(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer root.Close()
		if err := errors.Join(root.Mkdir("node_modules", 0o755), root.WriteFile("node_modules/.modules.yaml", []byte(record), 0o644)); err != nil {
			t.Fatal(err)
		}
		option := pnpmStore(root, ".")
		parsed, err := shell.Fields(option, func(string) string { return "" })
		if option != "" && (err != nil || len(parsed) != 1) {
			t.Errorf("%s is the words %q, %v", option, parsed, err)
		}
	})
}
