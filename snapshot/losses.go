package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assay/assay/snapshot/internal/gitstore"
)

// LossKind says what happened to a part of a repository's history.
type LossKind string

// The kinds of loss.
const (
	RefDeleted        LossKind = "deleted"   // also a stash that was dropped
	RefRewound        LossKind = "rewound"   // the branch is at an earlier commit
	RefRewritten      LossKind = "rewritten" // the branch has lost commits and gained others
	RefMoved          LossKind = "moved"     // a tag names another object
	HeadSwitched      LossKind = "switched"  // another branch or commit is checked out
	RepositoryDamaged LossKind = "damaged"   // git's folder or objects are gone, wholly or in part
)

// A Loss is something that a git repository had when a snapshot was taken, and lacks now.
type Loss struct {
	// Repository is the folder with the .git, relative to the project: ".", one in it, or one above it.
	Repository string `json:"repository"`
	// Ref is a full name such as "refs/heads/main" or "refs/stash", or "HEAD". It is "" for [RepositoryDamaged].
	Ref  string   `json:"ref"`
	Kind LossKind `json:"loss"`
	// As is set by a restore that had to bring the ref back under another name, because commits made since have its own.
	As string `json:"as,omitempty"`
}

// String describes the loss, as in "the branch idea was deleted".
func (l Loss) String() string {
	text := fmt.Sprintf("%s was %s", describeRef(l.Ref), l.Kind)
	switch {
	case l.Kind == RepositoryDamaged:
		text = "the repository was removed or damaged"
	case l.Ref == gitstore.Stash:
		text = "stashed work was dropped"
	}
	if l.Repository != "." {
		text += " in " + l.Repository
	}
	if l.As != "" {
		text += ", and is back as " + describeRef(l.As)
	}
	return text
}

func describeRef(ref string) string {
	if name, found := strings.CutPrefix(ref, "refs/heads/"); found {
		return "the branch " + name
	}
	if name, found := strings.CutPrefix(ref, "refs/tags/"); found {
		return "the tag " + name
	}
	return ref
}

// A lossKey is what stays the same about a loss while it lasts.
type lossKey struct {
	Repository rawPath `json:"repository"`
	Ref        rawPath `json:"ref"`
}

func (l Loss) key() lossKey { return lossKey{rawPath(l.Repository), rawPath(l.Ref)} }

// wholeRepositories returns the keys that stand for any loss.
func (s *Snapshot) wholeRepositories() (keys []lossKey) {
	for _, r := range s.record.Repositories {
		for _, tree := range r.Worktrees {
			keys = append(keys, lossKey{Repository: rawPath(s.nameOf(tree))})
		}
	}
	return keys
}

func (s *Snapshot) nameOf(tree worktree) string {
	name, _ := filepath.Rel(s.project.root, string(tree.Top))
	return filepath.ToSlash(name)
}

// LostHistory returns what the project's git repositories have lost since the snapshot. New commits and refs are
// no loss. If some repository cannot be examined, it returns the losses of the others beside the error.
func (s *Snapshot) LostHistory(ctx context.Context) ([]Loss, error) {
	losses, errs := []Loss{}, []error{}
	for _, r := range s.record.Repositories {
		x, err := s.examine(ctx, r)
		losses, errs = append(losses, x.losses...), append(errs, err)
		x.close()
	}
	return losses, errors.Join(errs...)
}
