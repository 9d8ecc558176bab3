package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// letters makes a line of each letter.
func letters(s string) string { return strings.Join(append(strings.Split(s, ""), ""), "\n") }

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		name, base, ours, theirs, want string
		conflicts                      []Conflict
	}{
		{"apart", "abc", "Abc", "abC", "AbC", nil},
		{"same change and one more", "abcde", "aXcde", "aXcdE", "aXcdE", nil},
		{"same insertion among repeats", "abbbcd", "abbbbcd", "abbbbcD", "abbbbcD", nil},
		{"same deletion among repeats", "axyxyxycd", "axyxycd", "axyxycD", "axyxycD", nil},
		{"a deletion is not made twice", "axyxyxyc", "axyxyc", "Axyxyc", "axyxyc", []Conflict{{1, 1, 1, 1, "a\n", "A\n"}}},
		{"an insertion is not made twice", "axxc", "Axxxc", "axxxc", "Axxxc", []Conflict{{1, 1, 1, 1, "A\n", "a\n"}}},
		{"a function added below one that grew", "fr}", "fr}gs}", "frt}", "frt}gs}", nil},
		{"deletion and addition", "abcd", "bcd", "abcdE", "bcdE", nil},
		{"same line", "abc", "PQaXc", "aYZc", "PQaXc", []Conflict{{4, 4, 2, 3, "X\n", "Y\nZ\n"}}},
		{"deleted and changed", "abc", "ac", "aYc", "ac", []Conflict{{2, 1, 2, 2, "", "Y\n"}}},
		{"both append", "a", "aX", "aY", "aX", []Conflict{{2, 2, 2, 2, "X\n", "Y\n"}}},
		{"neighbours", "ab", "Ab", "aB", "Ab", []Conflict{{1, 2, 1, 2, "A\nb\n", "a\nB\n"}}},
		{"both add the file", "", "aXb", "aYb", "aXb", []Conflict{{2, 2, 2, 2, "X\n", "Y\n"}}},
	} {
		got, conflicts := Merge(letters(c.base), letters(c.ours), letters(c.theirs))
		if got != letters(c.want) || !slices.Equal(conflicts, c.conflicts) {
			t.Errorf("%s: got %q, %+v", c.name, got, conflicts)
		}
	}
	if got, conflicts := Merge("a\r\nb\r\nc", "A\r\nb\r\nc", "a\r\nb\r\nc\r\nd"); got != "A\r\nb\r\nc\r\nd" || conflicts != nil {
		t.Errorf("endings: got %q, %+v", got, conflicts)
	}
}

// Each section is changed by one side, by both alike, or by neither.
func TestMergeKeepsEverySeparateChange(t *testing.T) {
	r := seeded(5)
	for range 2000 {
		var base, ours, theirs, want string
		for section := range 5 {
			lines := randomLines(r, r.IntN(7), 3)
			changed, _ := mutate(r, lines, 2, 3)
			fence := strings.Repeat(fmt.Sprintln("fence", section), 12)
			versions := []string{strings.Join(lines, "") + fence, strings.Join(changed, "") + fence}
			o, th := r.IntN(2), r.IntN(2)
			base, ours, theirs, want = base+versions[0], ours+versions[o], theirs+versions[th], want+versions[o|th]
		}
		if got, conflicts := Merge(base, ours, theirs); got != want || conflicts != nil {
			t.Fatalf("base %q\nours %q\ntheirs %q\ngot %q, %+v", base, ours, theirs, got, conflicts)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("abc", "aXc", "aYcZ")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		base, ours, theirs = letters(base), letters(ours), letters(theirs)
		got, conflicts := Merge(base, ours, theirs)
		swapped, mirrored := Merge(base, theirs, ours)
		if len(conflicts) != len(mirrored) || len(conflicts) == 0 && got != swapped {
			t.Fatal("the order of the sides matters")
		}
		for _, c := range conflicts {
			if strings.Join(Lines(ours)[c.OursStart-1:c.OursEnd], "") != c.Ours ||
				strings.Join(Lines(theirs)[c.TheirsStart-1:c.TheirsEnd], "") != c.Theirs {
				t.Fatalf("wrong line numbers in %+v", c)
			}
		}
	})
}
