package checkpoints

import "fmt"

// Line is the file's row in a list of changes, as in "M a.go +2 -1".
func (d FileDiff) Line(patch Patch) string {
	line := string(d.Status) + " " + d.Path
	if d.OldPath != "" {
		line += " (from " + d.OldPath + ")"
	}
	if patch.Added+patch.Removed > 0 {
		line += fmt.Sprintf(" +%d -%d", patch.Added, patch.Removed)
	}
	if patch.Remark != "" {
		line += " (" + patch.Remark + ")"
	}
	return line
}
