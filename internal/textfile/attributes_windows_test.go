package textfile

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/agentic/agentic/internal/portable"
)

// editAfter makes a file, lets prepare change it, and gives it new content. It reports whether that was written in place.
func editAfter(t *testing.T, prepare func(name string)) (name string, inPlace bool) {
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	defer root.Close()
	name = filepath.Join(root.Name(), "a")
	must(t, os.WriteFile(name, []byte("old"), 0o600))
	prepare(name)
	before, err := root.Stat("a")
	must(t, err)
	must(t, Replace(root, "a", Put{Content: []byte("new")}))
	wantOnly(t, root, "new")
	after, err := root.Stat("a")
	must(t, err)
	return name, os.SameFile(before, after)
}

func TestAnOrdinaryFileIsReplacedByRenaming(t *testing.T) {
	if _, inPlace := editAfter(t, func(string) {}); inPlace {
		t.Error("it was written in place")
	}
}

func TestAHiddenFileStaysHidden(t *testing.T) {
	name, _ := editAfter(t, func(name string) {
		must(t, windows.SetFileAttributes(windows.StringToUTF16Ptr(name), windows.FILE_ATTRIBUTE_HIDDEN))
	})
	attributes, err := windows.GetFileAttributes(windows.StringToUTF16Ptr(name))
	if err != nil || attributes&windows.FILE_ATTRIBUTE_HIDDEN == 0 {
		t.Errorf("its attributes are %#x, %v", attributes, err)
	}
}

func TestAFileKeepsItsOwnAccessList(t *testing.T) {
	portable.NotUnderWine(t, "leaves a file its inherited access list")
	accessTo := func(name string) string {
		descriptor, err := windows.GetNamedSecurityInfo(name, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
		must(t, err)
		return descriptor.String()
	}
	var want string
	name, _ := editAfter(t, func(name string) {
		user, err := windows.GetCurrentProcessToken().GetTokenUser()
		must(t, err)
		private, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;" + user.User.Sid.String() + ")")
		must(t, err)
		list, _, err := private.DACL()
		must(t, err)
		inherited := accessTo(name)
		const parts = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
		must(t, windows.SetNamedSecurityInfo(name, windows.SE_FILE_OBJECT, parts, nil, nil, list, nil))
		want = accessTo(name)
		if want == inherited {
			t.Fatalf("the access list is still %s", want)
		}
	})
	if got := accessTo(name); got != want {
		t.Errorf("the access list is %s, want %s", got, want)
	}
}

func TestAFileKeepsItsNamedStreams(t *testing.T) {
	portable.NotUnderWine(t, "has no named streams")
	name, _ := editAfter(t, func(name string) { must(t, os.WriteFile(name+":note", []byte("kept"), 0o600)) })
	if data, err := os.ReadFile(name + ":note"); string(data) != "kept" {
		t.Errorf("the stream holds %q, %v", data, err)
	}
}
