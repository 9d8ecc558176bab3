package paths

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestEverySpellingOfAFolderIsOne(t *testing.T) {
	want := filepath.Join(Spell("", t.TempDir()), "My Long App")
	if err := os.Mkdir(want, 0o700); err != nil {
		t.Fatal(err)
	}
	var short [windows.MAX_PATH]uint16
	if _, err := windows.GetShortPathName(windows.StringToUTF16Ptr(want), &short[0], uint32(len(short))); err != nil {
		t.Fatal(err)
	}
	slashed := filepath.ToSlash(want)
	for _, name := range []string{
		strings.ToLower(want), strings.ToUpper(want), want + ".", windows.UTF16ToString(short[:]), `\\?\` + want,
		"/" + slashed, "/" + strings.ToLower(slashed[:1]) + slashed[2:], "file:///" + strings.ReplaceAll(slashed, " ", "%20"),
	} {
		if got := Spell("", Real(Typed(name))); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

// subst makes a free letter stand for a folder until the test ends, as the program of that name does.
func subst(t *testing.T, folder string) (drive string) {
	for letter := 'Y'; letter > 'D'; letter-- {
		drive = string(letter) + ":"
		name := windows.StringToUTF16Ptr(drive)
		var target [windows.MAX_PATH]uint16
		if _, err := windows.QueryDosDevice(name, &target[0], uint32(len(target))); !errors.Is(err, windows.ERROR_FILE_NOT_FOUND) {
			continue
		}
		if err := windows.DefineDosDevice(0, name, windows.StringToUTF16Ptr(folder)); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if err := windows.DefineDosDevice(windows.DDD_REMOVE_DEFINITION, name, nil); err != nil {
				t.Error(err)
			}
		})
		return drive
	}
	t.Fatal("no drive letter is free")
	return ""
}

func TestADriveOfSubstIsItsFolder(t *testing.T) {
	top := Spell("", t.TempDir())
	outer := subst(t, top)
	inner := subst(t, outer+`\a`)
	for name, want := range map[string]string{outer + `\`: top, strings.ToLower(inner) + `\b`: top + `\a\b`} {
		if got := Spell("", name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestADriveAndItsShareLeadToEachOther(t *testing.T) {
	drive := subst(t, `\\localhost\share\team`)
	got := []string{OnShare(drive + `\app`), OnDrive(`\\LOCALHOST\share\team\app`), OnDrive(`\\localhost\share\teams`)}
	if want := []string{`\\localhost\share\team\app`, drive + `\app`, `\\localhost\share\teams`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRootedPathsComeBack(t *testing.T) {
	for _, abs := range []string{`C:\`, `C:\a\b`, `\\host\share\a`} {
		if got := FromRooted(ToRooted(abs)); got != abs {
			t.Errorf("%s came back as %s", abs, got)
		}
	}
}
