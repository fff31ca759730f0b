package briefing

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/trusted"
	"github.com/assay/assay/verify/sandbox"
)

// Bounds on what every role is told of a branch. Its tools give the rest.
const (
	maxCommits      = 20
	maxChangedFiles = 200
	maxPlaces       = 50
	maxPatch        = 12_000
)

// A Branch is what has changed since the revision that a task is about.
type Branch struct {
	gitread.Changes
	Base      string // a hash
	MoreFiles int    // that are not listed
	Own       string // names the files that a resumed run has changed itself
}

// Subjects returns the changed lines, and then the changed files, as a text to retrieve by.
func (b *Branch) Subjects() string {
	subjects := slices.Clone(b.Places)
	for _, file := range b.Files {
		subjects = append(subjects, file.Path)
	}
	return strings.Join(subjects, "\n")
}

// Since sums up what has changed since a commit, for a model with a window of so many bytes. It has all of the patch, or none.
func Since(ctx context.Context, ws *sandbox.Workspace, hash string, window int) (*Branch, error) {
	changes, err := gitread.Since(trusted.Context(ctx), ws, hash)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(changes.Files, func(file gitread.ChangedFile) bool {
		_, err := fs.Lstat(ws.FS(), path.Clean(file.Path))
		return errors.Is(err, sandbox.ErrRefused) // in a hidden folder
	})
	listed := min(len(files), maxChangedFiles)
	branch := &Branch{Base: hash, MoreFiles: len(files) - listed}
	branch.Commits, branch.Files = changes.Commits[:min(len(changes.Commits), maxCommits)], files[:listed]
	branch.Places = changes.Places[:min(len(changes.Places), maxPlaces)]
	if len(changes.Patch) <= min(maxPatch, window/8) {
		branch.Patch = changes.Patch
	}
	return branch, nil
}
