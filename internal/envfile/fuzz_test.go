package envfile

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSettingsReadTheSameHoweverSaved(f *testing.F) {
	f.Add(sample)
	f.Add("export A=1 TOKEN='4eC39HqLyjWD' # old\nURL=redis://:open4eC39@host\nB=\"1\n2\"")
	f.Fuzz(func(t *testing.T, text string) {
		if lost := Lost(text, text); len(lost) > 0 || slices.Contains(Secrets(text), "") {
			t.Errorf("%q loses %q, and has the secrets %q", text, lost, Secrets(text))
		}
		if strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		for _, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n")} {
			got, want := Settings(saved), Settings(text)
			if !slices.Equal(got, want) || HoldsSecret(saved) != HoldsSecret(text) {
				t.Errorf("%q has %q, not %q", saved, got, want)
			}
		}
	})
}

func FuzzAnEditLeavesNoMaskBehind(f *testing.F) {
	f.Add("A=1\nB='2\n3'\n", "B=***\n***\nC=4\nA=***\n")
	f.Fuzz(func(t *testing.T, text, changed string) {
		got, err := Unmask(text, "", changed)
		if err != nil || strings.Contains(text, "*") {
			return
		}
		for _, setting := range Settings(got) {
			if setting.Value == "***" {
				t.Errorf("%q, changed to %q, became %q", text, changed, got)
			}
		}
	})
}
