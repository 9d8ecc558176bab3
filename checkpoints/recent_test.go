package checkpoints

import (
	"fmt"
	"runtime"
	"testing"
	"weak"
)

func TestAFolderRestsAndLosesNothing(t *testing.T) {
	f := setUp(t, "echo 1 > a")
	held, first := f.folder(), f.save()
	watched := held.tree.Watching()
	command := f.begin()
	f.sh("echo 2 > a")
	var others []weak.Pointer[Folder]
	for range keptFolders + 1 {
		dir := t.TempDir()
		other := f.engine.Folder(dir, dir)
		_, err := other.View(t.Context())
		f.must(err)
		others = append(others, weak.Make(other))
	}
	f.engine.background.Wait()
	runtime.GC()
	f.equal(fmt.Sprint(held.tree.Watching(), held.shadow != nil, others[0].Value() != nil, held == f.folder()), "false false false true")

	f.sh("echo 3 > b")
	f.equal(told(f.poll(command, false).Changes), "M a, A b")
	f.equal(held.tree.Watching(), fmt.Sprint(watched))
	f.restore(first)
	f.holds("a=1")
}
