package gitstate

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzStoredForms(f *testing.F) {
	f.Add(State{".git", pack(itemHead, "refs/heads/main"), pack(prefixIndex+"a", "H 100644 1 0\n"), unknown}.Encode())
	f.Add(Moves{".git", []Move{{itemStash, "1 a\n", ""}, {prefixShared + "config", "644 a\n", "644 b\n"}, {itemHead, "1", prefixBranch + "a"}}}.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if state, err := DecodeState(data); err == nil {
			again, err := DecodeState(state.Encode())
			if err != nil || again != state || len(Compare(state, again).List) > 0 {
				t.Errorf("%q came back as %q: %v", state, again, err)
			}
			state.Items().Head()
		}
		if moves, err := DecodeMoves(data); err == nil {
			again, err := DecodeMoves(moves.Reversed().Reversed().Encode())
			if err != nil || !reflect.DeepEqual(again, moves) {
				t.Errorf("%q came back as %q: %v", moves, again, err)
			}
		}
	})
}

func FuzzMovesCarry(f *testing.F) {
	f.Add(true, "1 a\n2 b\n", "1 a\n", "1 a\n2 b\n3 c\n")
	f.Add(false, "644 [a]\n", "644 [a]\nb = 1\n", "644 [c]\n[a]\n")
	f.Fuzz(func(t *testing.T, isStash bool, before, after, since string) {
		item := prefixShared + "config"
		if isStash {
			item = itemStash
		}
		moves := Moves{List: Between(Items{item: before}, Items{item: after})}
		items := Items{item: after}
		if conflicts := items.Carry(moves.Reversed().List, false); len(conflicts) > 0 || items[item] != before {
			t.Errorf("going back from %q to %q gave %q, %q", after, before, items, conflicts)
		}
		later := Items{item: since}
		if conflicts := later.Carry(moves.Reversed().List, false); len(conflicts) > 0 && !maps.Equal(later, Items{item: since}) {
			t.Errorf("a conflict changed %q to %q", since, later)
		}
	})
}

func FuzzTrace(f *testing.F) {
	f.Add("cmd_name status (status)\nworktree /a b\r\n")
	f.Add("start git commit -m " + strings.Repeat("x", 100_000))
	trace := filepath.Join(f.TempDir(), "trace")
	f.Fuzz(func(t *testing.T, earlier string) {
		if err := os.WriteFile(trace, []byte(earlier+"\ncmd_name commit (commit)\nworktree /last\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if found, err := readTrace(trace); err != nil || !found.writes || !slices.Contains(found.worktrees, "/last") {
			t.Errorf("a commit after %.200q was missed: %+v, %v", earlier, found, err)
		}
	})
}

func FuzzIndexListing(f *testing.F) {
	f.Add("a\tb\n  size: 0\tflags: 8000\n")
	f.Fuzz(func(t *testing.T, name string) {
		if fields, err := indexFields(name); err == nil && len(fields)%2 != 0 {
			t.Errorf("an item has no value: %q", fields)
		}
		name = strings.ReplaceAll(name, "\x00", "")
		fields, err := indexFields("100644 1f2e 0\t" + name + "\x00  size: 3\tflags: 0\n")
		if err != nil || !slices.Equal(fields, []string{prefixIndex + name, flagNone + " 100644 1f2e 0\n"}) {
			t.Errorf("the file %q was read as %q, %v", name, fields, err)
		}
	})
}
