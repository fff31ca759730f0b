package snapshot

import (
	"context"
	"fmt"
	"slices"
)

// Revert is [Snapshot.Restore] for only some changes, as [Snapshot.Compare] reports them, and the folders that
// lead to them. Unlike Restore it removes what was added, and the folders that this leaves empty and that the
// snapshot lacks. The undo snapshot holds all that it overwrites or removes.
func (s *Snapshot) Revert(ctx context.Context, changes []Change) (*Restored, error) {
	return s.restore(ctx, func() (*request, error) {
		known, err := s.known()
		if err != nil {
			return nil, err
		}
		chosen := map[string]*entry{}
		for _, change := range changes {
			if err := s.choose(chosen, known, change); err != nil {
				return nil, err
			}
		}
		return &request{known: known, wanted: chosen}, nil
	})
}

// choose adds the earlier state of a changed path to chosen, and of the folders that lead to it.
func (s *Snapshot) choose(chosen, known map[string]*entry, change Change) error {
	name := change.Path
	if !validPath(name) || name == "." {
		return fmt.Errorf("%q is not a path inside the project", name)
	}
	if known[name] == nil && s.skips(name) {
		return fmt.Errorf("the snapshot does not know what was at %q", name)
	}
	for _, step := range append(slices.Collect(ancestors(name)), name) {
		if step != name && known[step].exists() && !known[name].exists() {
			continue // removing an addition needs nothing put back
		}
		if chosen[step] = known[step]; chosen[step] == nil {
			chosen[step] = new(absentEntry(step))
		}
	}
	return nil
}
