//go:build unix

package skills

import (
	"os"
	"syscall"
	"testing"
)

func TestSpecialFilesDoNotBlock(t *testing.T) {
	s := newScratch(t)
	s.must(syscall.Mkfifo(s.path("s/fifo/SKILL.md"), 0o644))
	s.must(syscall.Mkfifo(s.path("s/pipe"), 0o644))
	s.must(os.Mkdir(s.path("s/folder/SKILL.md"), 0o755))
	s.expect(s.sources("s", "s/pipe"),
		"s/fifo/SKILL.md: not a regular file",
		"s/folder/SKILL.md: not a regular file",
		"s/pipe: not a folder")
}
