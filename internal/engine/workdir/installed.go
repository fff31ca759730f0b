package workdir

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/engine/ledger"
	"github.com/assay/assay/internal/engine/packages"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

// A candidate gets its own copy of the project's dependency trees up to these sizes in all, and borrows the rest.
const (
	maxCopiedBytes   = 1 << 30
	maxCopiedEntries = 100_000
)

// replacedFolder, in the state folder, keeps what a winner's packages replace of the user's, since no snapshot has that.
const replacedFolder = "replaced"

// trees are dependency trees, by their paths in the project.
type trees map[string]packages.Listing

func (t trees) names() []string { return slices.Sorted(maps.Keys(t)) }

// holding returns those of the paths that lie in one of the trees.
func (t trees) holding(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(t.names(), func(tree string) bool { return strings.HasPrefix(path, tree+"/") })
	})
}

func dependencyTrees(skipped []snapshot.Skipped) (names []string) {
	for _, skip := range skipped {
		if skip.Reason == snapshot.Dependencies {
			names = append(names, skip.Path)
		}
	}
	return names
}

// treesToCopy lists those of the project's trees that a candidate can have a copy of, and warns of the others.
func (o *origin) treesToCopy(ctx context.Context, warn func(string)) trees {
	chosen, bytes, entries := trees{}, int64(0), 0
	for _, name := range dependencyTrees(o.tree.Skipped) {
		tree := filepath.Join(o.tree.Dir, name)
		switch listing, err := packages.List(ctx, tree); {
		case err != nil:
			warn(fmt.Sprintf("the candidates cannot install into %s: %v", name, err))
		case !packages.CanMove(tree):
			warn(fmt.Sprintf("the candidates cannot install into %s, since a conda environment cannot be copied", name))
		case bytes+listing.Bytes() > maxCopiedBytes || entries+len(listing) > maxCopiedEntries:
			warn(fmt.Sprintf("the candidates cannot install into %s, which is past the %d MiB or %d files that each gets a copy of", name, maxCopiedBytes>>20, maxCopiedEntries))
		default:
			chosen[name], bytes, entries = listing, bytes+listing.Bytes(), entries+len(listing)
		}
	}
	return chosen
}

// moveOf returns the move of a tree between two copies of a project.
func moveOf(name, from, to string) packages.Move {
	return packages.Move{From: filepath.Join(from, name), To: filepath.Join(to, name), FromProject: from, ToProject: to}
}

// copyOver makes a move into a scratch copy, in place of whatever is there.
func copyOver(ctx context.Context, move packages.Move, listing packages.Listing) error {
	if err := os.RemoveAll(move.To); err != nil {
		return err
	}
	return move.Copy(ctx, listing)
}

var errNotCopied = errors.New("could not be copied")

// ownTrees is what a copy knows of the dependency trees that it does not just borrow.
type ownTrees struct {
	lent  trees // the project's, as they were when they were copied
	given trees // the copies of those, as they began
}

// receive puts copies of the lent trees of the project at from into the scratch copy at dir.
func (o *ownTrees) receive(ctx context.Context, from, dir string) (err error) {
	o.given = trees{}
	for name, listing := range o.lent {
		move := moveOf(name, from, dir)
		if err = copyOver(ctx, move, listing); err == nil {
			o.given[name], err = packages.List(ctx, move.To)
		}
		if err != nil {
			return fmt.Errorf("%s %w: %w", name, errNotCopied, err)
		}
	}
	return nil
}

// installed returns the trees of a copy's own that its work has made or changed, and what the verdict must know of them.
// On a commit there are none: only the patch is delivered, so its verdict may rest on nothing else.
func (d *Dir) installed(ctx context.Context) (trees, verify.Installed, error) {
	if d.origin.commit != "" {
		return nil, verify.Installed{}, nil
	}
	comparison, err := d.base.Compare(ctx, d.Path())
	if err != nil {
		return nil, verify.Installed{}, err
	}
	changed, projects := trees{}, dependencyTrees(d.origin.tree.Skipped)
	for _, name := range dependencyTrees(comparison.Skipped) {
		tree := filepath.Join(d.Path(), name)
		given, isCopy := d.own.given[name]
		if isBorrowed := !isCopy && slices.Contains(projects, name); isBorrowed || !packages.CanMove(tree) {
			continue
		}
		now, err := packages.List(ctx, tree)
		if err != nil {
			return nil, verify.Installed{}, err
		}
		if !now.Equal(given) {
			changed[name] = now
		}
	}
	return changed, verify.Installed{
		Trees:              changed.names(),
		RemovedPackages:    changed.holding(comparison.RemovedPackages),
		AlteredExecutables: changed.holding(comparison.AlteredExecutables),
	}, nil
}

// deliverTrees gives the bare copy at dir the trees that the work has installed into.
func (d *Dir) deliverTrees(ctx context.Context, dir string) (verify.Installed, error) {
	changed, installed, err := d.installed(ctx)
	for name, listing := range changed {
		move := moveOf(name, d.Path(), dir)
		move.ToProject, move.Share = d.origin.tree.Dir, true // the verdict leads the project's paths into its own copy
		if err := copyOver(ctx, move, listing); err != nil {
			return installed, fmt.Errorf("copying %s: %w", name, err)
		}
	}
	return installed, err
}

// takeOver makes the winner's work in d, and then installs what the winner did.
func (d *Dir) takeOver(ctx context.Context, winner *Dir, work ledger.Work) error {
	changed, _, err := winner.installed(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(changed, func(name string, _ packages.Listing) bool { return !d.mayTake(ctx, winner, name) })
	if err := work.Redo(d.Path(), d.preserve); err != nil || len(changed) == 0 {
		return err
	}
	ctx = context.WithoutCancel(ctx) // half a tree would be of no use
	for _, name := range changed.names() {
		if err := d.Act(ctx, func() error { return d.takeTree(ctx, winner, name, changed[name], work) }); err != nil {
			return fmt.Errorf("installing its packages in %s: %w", name, err)
		}
	}
	return nil
}

// mayTake reports whether the user's tree is as the winner first had it, and otherwise warns.
func (d *Dir) mayTake(ctx context.Context, winner *Dir, name string) bool {
	tree := filepath.Join(d.Path(), name)
	lent, wasLent := winner.own.lent[name]
	if _, err := os.Lstat(tree); err != nil && !wasLent {
		return true
	}
	if now, err := packages.List(ctx, tree); err == nil && wasLent && now.Equal(lent) {
		return true
	}
	d.config.Warn("the winner's packages are not installed in " + name + ", since that has changed meanwhile")
	return false
}

// takeTree brings about in d what a winner did to one tree, but for the files that its work has brought.
func (d *Dir) takeTree(ctx context.Context, winner *Dir, name string, now packages.Listing, work ledger.Work) error {
	move := moveOf(name, winner.Path(), d.Path())
	was := winner.own.given[name]
	written, replaced := now.Beyond(was), packages.Listing{}
	for inner := range was.Beyond(now) {
		replaced[inner] = winner.own.lent[name][inner]
	}
	for changed := range work {
		if inner, ok := strings.CutPrefix(changed, name+"/"); ok {
			delete(written, inner)
			delete(replaced, inner)
		}
	}
	if len(replaced) == 0 {
		return move.Copy(ctx, written)
	}
	aside, err := d.newAside()
	if err != nil {
		return err
	}
	kept, err := move.Replace(ctx, replaced, written, aside)
	if kept {
		d.config.Warn(fmt.Sprintf("what the winner's packages replace or remove in %s is kept in %s", name, aside))
	}
	return err
}

func (d *Dir) newAside() (string, error) {
	all := filepath.Join(d.config.Store.Dir(), replacedFolder)
	if err := os.MkdirAll(all, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(all, d.undo.ID+"-")
}
