package snip

import "testing"

func TestSnipping(t *testing.T) {
	for _, c := range [][2]string{
		{Head("aé", 3), "aé"}, {Head("aé", 2), "a"}, {Head("é", 0), ""},
		{Marked("aé", 3), "aé"}, {Marked("aé", 2), "a…"},
		{Line(" a\x1b\n b ", 3), "a b"}, {Line("éééé", 3), "éé…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
