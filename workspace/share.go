package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/state"
)

// asFirstOpened gives a checkout on a network share the path by which its project is already known, so that
// a mapped drive and its share have one history and one lock. Neither path can always be the one: drives
// come and go, and many programs cannot work in a share.
func (r *Registry) asFirstOpened(record state.Workspace) (state.Workspace, error) {
	share := paths.OnShare(record.Project)
	if !strings.HasPrefix(share, `\\`) || !r.db.Exists() {
		return record, nil
	}
	known, err := r.db.Identities()
	if err != nil || slices.ContainsFunc(known, func(other state.Identity) bool { return other.Project == record.Project }) {
		return record, err
	}
	for _, other := range known {
		if paths.Fold(paths.OnShare(other.Project)) == paths.Fold(share) {
			record.Root = filepath.Join(other.Project, strings.TrimPrefix(record.Root, record.Project))
			record.Folder, record.Project = other.Project, other.Project
			break
		}
	}
	return record, nil
}
