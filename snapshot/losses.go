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
	// What is no ref is "worktree", "index", or a section of the settings, as in "config:remote.origin".
	Ref  string   `json:"ref"`
	Kind LossKind `json:"loss"`
	// As is set by a restore that had to bring the ref back under another name, because commits made since have its own.
	As string `json:"as,omitempty"`
}

// What a [Loss] has for its Ref if it is not that of a ref.
const (
	lostWorktree = "worktree"
	lostIndex    = "index"
	lostSection  = "config:" // a prefix
	lostAnything = "*"       // only in a key
)

// String describes the loss, as in "the branch idea was deleted".
func (l Loss) String() string {
	text := fmt.Sprintf("%s was %s", describeRef(l.Ref), l.Kind)
	switch {
	case l.Kind == RepositoryDamaged:
		text = "the repository was removed or damaged"
	case l.Ref == gitstore.Stash:
		text = "stashed work was dropped"
	case l.Ref == lostWorktree:
		text = "the worktree was removed or damaged"
	case l.Ref == lostIndex:
		text = "what is staged was replaced"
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
	if section, found := strings.CutPrefix(ref, lostSection); found {
		return "the " + strings.Replace(section, ".", " ", 1)
	}
	return ref
}

// A lossKey is what stays the same about a loss while it lasts.
type lossKey struct {
	Repository rawPath `json:"repository"`
	Ref        rawPath `json:"ref"`
}

func (l Loss) key() lossKey { return lossKey{rawPath(l.Repository), rawPath(l.Ref)} }

// isAdditive reports whether the loss can be made good without changing what is there.
func (l Loss) isAdditive() bool { return l.Kind == RefDeleted || l.Kind == RefRewritten }

// wholeRepositories returns the keys that stand for any loss.
func (s *Snapshot) wholeRepositories() (keys []lossKey) {
	for _, r := range s.record.Repositories {
		for _, tree := range r.Worktrees {
			keys = append(keys, lossKey{rawPath(s.nameOf(tree)), lostAnything})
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
	losses, _, err := s.lostHistory(ctx)
	return losses, err
}

// lostHistory also returns where each ref that has lost something is now: at a commit, a branch, or "" if it is gone.
func (s *Snapshot) lostHistory(ctx context.Context) ([]Loss, map[lossKey]string, error) {
	losses, at, errs := []Loss{}, map[lossKey]string{}, []error{}
	for _, r := range s.record.Repositories {
		x, err := s.examine(ctx, r)
		losses, errs = append(losses, x.losses...), append(errs, err)
		for _, loss := range x.losses {
			at[loss.key()] = x.now.refs[loss.Ref].Hash
		}
		for _, tree := range x.Worktrees {
			if loss, lost := x.lossOf(tree, "HEAD"); lost {
				at[loss.key()] = x.now.heads[tree]
			}
		}
		x.close()
	}
	return losses, at, errors.Join(errs...)
}
