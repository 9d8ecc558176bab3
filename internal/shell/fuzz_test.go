package shell

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func FuzzOnlyAManagerIsLoaded(f *testing.F) {
	f.Add("nvm\x00nvm () { nvm_use; cd; }\x00nvm_use\x00nvm_use () { nvm; }\x00cd\x00cd () { :; }\x00$NVM_A\x00declare -- NVM_A='1'\x00")
	f.Fuzz(func(t *testing.T, listing string) {
		found := parseFunctions(listing, &environment{})
		if found == nil {
			return
		}
		for _, entry := range found.entries {
			if !strings.Contains(managers+" "+onDemand, entry) || !strings.Contains(found.script(entry, nil), tolerantly(found.definitions[entry])) {
				t.Errorf("%q gives the entry %q", listing, entry)
			}
		}
	})
}

func FuzzNoRequestThatChangesKeysIsRelayed(f *testing.F) {
	f.Add(" ", "0123")
	f.Add("\t", "\x00PKSIGN")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.TrimSpace(before) != "" {
			return
		}
		for _, request := range []string{"EXPORT_KEY", "delete_key", "IMPORT_KEY", "PASSWD", "GENKEY", "SCD WRITEKEY", "STORE", "DELETE"} {
			for _, daemon := range gnupgDaemons {
				if line := before + request + " " + after; daemon.allows(line) {
					t.Errorf("%s takes %q", daemon.name, line)
				}
			}
		}
	})
}

func FuzzDirenvWatches(f *testing.F) {
	f.Add(`[{"Path": "/a/.envrc", "Modtime": 1}]`)
	f.Fuzz(func(t *testing.T, text string) {
		watchedFiles(text)
		var packed bytes.Buffer
		packer := zlib.NewWriter(&packed)
		if _, err := packer.Write([]byte(text)); errors.Join(err, packer.Close()) != nil {
			t.Fatal(err)
		}
		got := watchedFiles(base64.URLEncoding.EncodeToString(packed.Bytes()))
		var watches []struct{ Path string }
		if json.Unmarshal([]byte(text), &watches) == nil && len(got) != len(watches) {
			t.Errorf("%s gives %q", text, got)
		}
	})
}
