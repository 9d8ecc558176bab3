package llm

import "testing"

func FuzzBase(f *testing.F) {
	for _, seed := range []string{"localhost:11434", "https://example.test/v1/", "http://a:b@example.test", "[::1]:80/v1beta", "://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		if base, err := parseBase(address); err == nil && (base.User != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https") {
			t.Errorf("%q gave %q", address, &base)
		}
	})
}
