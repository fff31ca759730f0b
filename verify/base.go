package verify

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/git/revision"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/internal/examiner"
)

// ErrNoBase means that the revision, or the repository, that a change was to be measured from does not exist.
var ErrNoBase = revision.ErrAbsent

// A Base is the project as it was before a change.
type Base struct {
	snapshot *snapshot.Snapshot
	revision string
	shared   *sharedResults

	installed *Installed
}

// Snapshot returns the base that s holds.
func Snapshot(s *snapshot.Snapshot) Base { return Base{snapshot: s} }

// Revision returns the base that a git revision holds, with the ignored files of the working tree.
// If the revision and HEAD have diverged, as a pull request and its target do, the base is their
// last common commit.
func Revision(rev string) Base { return Base{revision: rev} }

const shortHash = 10

// snapshotRevision returns a snapshot, kept in the folder work, of the project as it was at rev.
func (h *harness) snapshotRevision(ctx context.Context, rev, work string) (*snapshot.Snapshot, error) {
	tree, err := revision.Take(ctx, revision.Request{Project: h.dir, Revision: rev, Fork: true, HoldsTests: holdsTests, StateDir: h.stateDir, Work: work})
	if err != nil {
		return nil, err
	}
	if len(tree.Submodules) > 0 {
		h.leftOut("The base has the working tree's submodules, so a change to them was not judged: %s.", clip.List(tree.Submodules, few))
	}
	h.unseen, h.noChange, h.baseName = tree.Unseen, tree.Sparse, tree.Commit[:shortHash]
	if len(tree.IgnoredTests) > 0 {
		h.leftOut("Git ignores these tests, so they did not run: %s.", clip.List(tree.IgnoredTests, few))
	}
	for _, name := range tree.IgnoredTests {
		h.noChange[name] = true
	}
	if hash, _, _ := strings.Cut(strings.ReplaceAll(rev, "^", "~"), "~"); !gitread.IsHash(hash) {
		h.baseName = clip.Line(rev, maxCause) + " (" + h.baseName + ")"
	}
	return tree.Snapshot, nil
}

func holdsTests(path string, text func() []byte) bool {
	return examiner.IsTest(path) && examiner.CountTests(path, text()) > 0
}

// SharedSnapshot is [Snapshot] for judging several changes to it, one after another or at once.
//
// The folder given to [Change] is then a copy of s with a change in it. It stands in for the snapshot's own folder,
// which supplies the dependency trees, the repository and all that lies around the project. Each check runs on the
// base once, and all calls share that result, so they must have the same [Options.Setup] and [Options.Policy].
func SharedSnapshot(s *snapshot.Snapshot) Base {
	if s == nil {
		return Base{}
	}
	return Base{snapshot: s, shared: &sharedResults{}}
}

// sharedResults holds the results of checks on a base.
type sharedResults struct {
	results sync.Map // of *sharedResult, by checkID
}

type checkID struct {
	name, dir, command string
	isSuite, installs  bool
	position           int // tells apart a host's checks of one name
}

type sharedResult struct {
	turn  chan struct{} // a lock, for which waiting can be cancelled
	found *result
}

// runOnSharedBase runs a check on the base, unless another change's verdict has done so or is about to.
func (h *harness) runOnSharedBase(ctx context.Context, c *check) (*result, error) {
	id := checkID{name: c.name, dir: c.suite.Dir, command: c.suite.Command, isSuite: c.isSuite, installs: h.installs.own}
	if c.host != nil {
		id.position = slices.Index(h.checks, c)
	}
	entry, _ := h.shared.results.LoadOrStore(id, &sharedResult{turn: make(chan struct{}, 1)})
	shared, _ := entry.(*sharedResult)
	select {
	case shared.turn <- struct{}{}:
		defer func() { <-shared.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if shared.found == nil {
		found, err := h.runOnBaseAfresh(ctx, c)
		if err != nil {
			return nil, err
		}
		shared.found = found
	}
	own := *shared.found // a measurement adds to its results
	own.Tests = maps.Clone(own.Tests)
	return &own, nil
}

// takeChangesFromCopy replaces the changes in a comparison with the user's folder by those in its stand-in.
func (h *harness) takeChangesFromCopy(ctx context.Context, comparison *snapshot.Comparison) error {
	inCopy, err := h.base.Compare(ctx, h.changed)
	if err != nil {
		return fmt.Errorf("listing the changes: %w", err)
	}
	lent := map[string]bool{}
	for _, skip := range comparison.Skipped {
		lent[skip.Path] = true
	}
	for _, skip := range inCopy.Skipped {
		if !revision.Within(lent, skip.Path) {
			comparison.Skipped = append(comparison.Skipped, skip)
		}
	}
	comparison.Changes = slices.DeleteFunc(inCopy.Changes, func(c snapshot.Change) bool {
		return revision.Within(lent, c.Path) || h.wasRedirected(c.Path)
	})
	return nil
}

// wasRedirected recognises an absolute link into the project, which in a copy leads into the copy.
func (h *harness) wasRedirected(name string) bool {
	was, wasErr := fs.ReadLink(h.base.FS(), name)
	is, isErr := os.Readlink(filepath.Join(h.changed, name))
	inside, err := filepath.Rel(h.dir, was)
	return wasErr == nil && isErr == nil && err == nil && is == filepath.Join(h.changed, inside)
}
