package scenario

import (
	"strings"
	"testing"

	"github.com/agentic/agentic/internal/foldfs"
)

// startOnFoldingDisk opens a project on a disk that ignores case, which a script has filled.
func startOnFoldingDisk(t *testing.T, mount func(testing.TB) string, script string) (*home, *process) {
	t.Helper()
	disk := mount(t)
	h := newHome(t)
	h.project = disk + "/project"
	h.write("README.md", "one\n")
	h.sh(script)
	server := h.start("AGENTIC_TOOLS=+apply_patch")
	server.call("open_workspace", args{"path": "."})
	return h, server
}

func TestAPatchThatChangesOnlyTheSpellingRenames(t *testing.T) {
	t.Parallel()
	for disk, mount := range map[string]func(testing.TB) string{"APFS": foldfs.Mount, "exFAT": foldfs.MountExFAT} {
		t.Run(disk, func(t *testing.T) {
			h, server := startOnFoldingDisk(t, mount, "echo a >Foo.txt; mkdir src; echo b >src/b; echo c >src/c")
			files := func() string { return h.sh("grep -r . * | sort | xargs") }
			before := files()
			server.call("apply_patch", args{"patch": `*** Begin Patch
*** Update File: Foo.txt
*** Move to: foo.txt
@@
-a
+A
*** Update File: src/b
*** Move to: Src/B
@@
 b
*** End Patch`})
			if got := files(); got != "README.md:one Src/B:b Src/c:c foo.txt:A\n" {
				t.Errorf("the patch left %s", got)
			}
			h.sh("agentic undo")
			if got := files(); got != before {
				t.Errorf("undo left %s, want %s", got, before)
			}
		})
	}
}

func TestGuardsHoldInEverySpelling(t *testing.T) {
	t.Parallel()
	h, server := startOnFoldingDisk(t, foldfs.Mount, "git init -q; echo KEY=hunter2 >.env")
	server.call("read", args{"path": "README.md"})
	h.write("README.md", "the person's\n")
	for path, want := range map[string]string{"readme.md": "stale", ".GIT/config": "forbidden"} {
		r, err := server.try(t.Context(), "write", args{"path": path, "content": "two\n"})
		if err != nil || r.facts["error"] != want {
			t.Errorf("writing %s gave %v, %v; want %s", path, r, err, want)
		}
	}
	if text := server.call("read", args{"path": ".ENV"}).text; strings.Contains(text, "hunter2") {
		t.Errorf("a secret was shown: %s", text)
	}

	if r, err := server.try(t.Context(), "bash", args{"command": "rm -rf .GIT"}); err != nil || r.facts["error"] != "command_denied" {
		t.Errorf("removing .GIT gave %v, %v", r, err)
	}

	server.call("open_workspace", args{"path": "../PROJECT"})
	server.call("edit", args{"path": "readme.MD", "oldText": "person", "newText": "agent"})
	if text := h.sh("cd ../Project; agentic undo; cat README.md"); !strings.HasSuffix(text, "the person's\n") {
		t.Errorf("one folder has two histories: %s", text)
	}
}

func TestAGlobMayStartWithTheRootInAnySpelling(t *testing.T) {
	t.Parallel()
	disk := foldfs.Mount(t)
	h := newHome(t)
	h.project = disk + "/caf\u00e9"
	h.write("a.txt", "one\n")
	server := h.start("AGENTIC_TOOLS=+glob,+grep")
	server.call("open_workspace", args{"path": "."})
	glob := disk + "/CAFE\u0301/*.txt"
	h.requirePart(server.call("glob", args{"pattern": glob}).text, "a.txt")
	h.requirePart(server.call("grep", args{"pattern": "one", "include": glob}).text, "a.txt")
}
