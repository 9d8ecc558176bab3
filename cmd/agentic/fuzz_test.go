package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/fault"
)

func FuzzFlagValues(f *testing.F) {
	for _, seed := range []string{"30d", "4294967295d", "Never", "-1h", `{"n": 1234567890123456789}`, "\xff\xfe{\x00}\x00", "{} {}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if lifetime, err := parseLifetime(text); err == nil && lifetime <= 0 && !strings.EqualFold(text, "never") {
			t.Errorf("%q never expires", text)
		}
		params, err := parseParams("-", strings.NewReader(text))
		if err == nil {
			_, err = json.Marshal(params)
		}
		if err != nil && fault.HintOf(err) == "" {
			t.Errorf("%q gave %v, without a hint", text, err)
		}
	})
}
