// Package branch turns the patch of a run into a git commit, with the verdict in its message. It runs no hook, filter or
// program from the project, and touches no work tree, index or existing branch.
package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/verify"
)

var (
	// ErrEmpty means that a change changes no file as git sees it.
	ErrEmpty = errors.New("there is no change to commit")
	// ErrUnfit means that a patch cannot become a commit, however often that is tried.
	ErrUnfit = errors.New("the change cannot be committed")
	// ErrName means that git does not allow a name.
	ErrName = errors.New("not a valid name for a branch")
)

// A Change is what becomes a commit.
type Change struct {
	Parent string         // the revision whose files the run began on
	Title  string         // such as the task; see [Subject]
	Report *verify.Report // its Patch is the change
}

// Commit stores a change in the repository that holds dir, and returns the commit's hash. The patch's paths are
// relative to dir. Like `git add`, it converts line ends. It leaves nothing out, not even what a .gitignore names,
// since the verdict is on the whole patch. The author and the committer are those of git's variables or settings, or else assay.
func Commit(ctx context.Context, dir string, change Change) (string, error) {
	if change.Report == nil {
		return "", fmt.Errorf("%w: it has no Report", ErrUnfit)
	}
	repo, err := repositoryAt(dir)
	if err != nil {
		return "", err
	}
	parent, err := repo.line(ctx, "rev-parse", "--verify", "--end-of-options", change.Parent+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("finding the commit %q: %w", change.Parent, err)
	}
	scratch, err := os.MkdirTemp("", "assay-commit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	stage, err := newStage(ctx, repo, scratch, parent)
	if err != nil {
		return "", err
	}
	if err := stage.apply(ctx, change.Report.Patch); err != nil {
		return "", err
	}
	tree, err := stage.git.line(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if before, err := repo.line(ctx, "rev-parse", parent+"^{tree}"); err != nil || before == tree {
		return "", cmp.Or(err, ErrEmpty)
	}
	return stage.git.
		with(repo.Identity(ctx, "assay", "assay@localhost")...).
		reading(message(change)).
		line(ctx, "commit-tree", "-p", parent, tree)
}

// CheckName reports why a branch cannot have a name, if it cannot.
func CheckName(name string) error {
	if name == "HEAD" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/") || badRef().MatchString(name) {
		return fmt.Errorf("%q is %w", name, ErrName)
	}
	return nil
}

// badRef matches what git-check-ref-format(1) forbids below refs/heads/.
var badRef = lazy.Regexp(`[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|(^|/)(\.|/|$)|\.lock(/|$)|\.$`)

// Create makes a branch at a commit, in the repository that holds dir. It fails if the branch exists.
func Create(ctx context.Context, dir, name, commit string) error {
	repo, err := repositoryAt(dir)
	if err := cmp.Or(CheckName(name), err); err != nil {
		return err
	}
	return repo.run(ctx, "update-ref", "--no-deref", "-m", "assay", "--", "refs/heads/"+name, commit, "")
}
