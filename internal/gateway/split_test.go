package gateway

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzSplitting(f *testing.F) {
	for _, seed := range []string{"---\r\nname: a\r\n---\r\nbody", "---\n---", "a\n\nb\r\n", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if header, body := splitFrontmatter(text); len(header)+len(body) > len(text) {
			t.Errorf("%q gave %q and %q", text, header, body)
		}
		lines := func(split bufio.SplitFunc) (found []string) {
			scanner := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(text)))
			for scanner.Split(split); scanner.Scan(); {
				found = append(found, scanner.Text())
			}
			return found
		}
		if got, want := lines(splitLines()), lines(bufio.ScanLines); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
