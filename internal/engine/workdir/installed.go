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

// receiveTrees puts copies of d.lent into the scratch copy at dir, and notes how all of its trees begin.
func (d *Dir) receiveTrees(ctx context.Context, from *origin, dir string) error {
	d.given = trees{}
	for _, name := range dependencyTrees(from.tree.Skipped) {
		if listing, ok := d.lent[name]; ok {
			if err := copyOver(ctx, moveOf(name, from.tree.Dir, dir), listing); err != nil {
				return fmt.Errorf("%s %w: %w", name, errNotCopied, err)
			}
		}
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.IsDir() {
			if d.given[name], err = packages.List(ctx, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// installed returns the trees that the work in a copy has made or changed. On a commit with a set-up there are none,
// since the verdict runs that again.
func (d *Dir) installed(ctx context.Context) (trees, error) {
	changed := trees{}
	if d.origin.commit != "" && len(d.config.HostScripts) > 0 {
		return changed, nil
	}
	comparison, err := d.base.Compare(ctx, d.Path())
	if err != nil {
		return nil, err
	}
	for _, name := range dependencyTrees(comparison.Skipped) {
		tree := filepath.Join(d.Path(), name)
		now, err := packages.List(ctx, tree)
		if err != nil {
			return nil, err
		}
		if packages.CanMove(tree) && !now.Equal(d.given[name]) {
			changed[name] = now
		}
	}
	return changed, nil
}

// deliverTrees gives the bare copy at dir the trees that the work has installed into, and returns their paths.
func (d *Dir) deliverTrees(ctx context.Context, dir string) ([]string, error) {
	installed, err := d.installed(ctx)
	if err != nil {
		return nil, err
	}
	for name, listing := range installed {
		move := moveOf(name, d.Path(), dir)
		move.ToProject, move.Share = d.origin.tree.Dir, true // the verdict leads the project's paths into its own copy
		if err := copyOver(ctx, move, listing); err != nil {
			return nil, fmt.Errorf("copying %s: %w", name, err)
		}
	}
	return installed.names(), nil
}

// mayTake returns those of a winner's trees that can arrive in d, and warns of the others.
func (d *Dir) mayTake(ctx context.Context, winner *Dir) (trees, error) {
	installed, err := winner.installed(ctx)
	if err != nil || d.origin != nil {
		return installed, err
	}
	for _, name := range installed.names() {
		tree := filepath.Join(d.Path(), name)
		lent, wasLent := winner.lent[name]
		if _, err := os.Lstat(tree); err != nil && !wasLent {
			continue
		}
		if now, err := packages.List(ctx, tree); err != nil || !wasLent || !now.Equal(lent) {
			d.config.Warn("the winner's packages are not installed in " + name + ", since it did not start from what is there now")
			delete(installed, name)
		}
	}
	return installed, nil
}

// takeTree brings about in d what a winner did to one tree, but for the files that its work has brought.
func (d *Dir) takeTree(ctx context.Context, winner *Dir, name string, now packages.Listing, work ledger.Work) error {
	move := moveOf(name, winner.Path(), d.Path())
	if d.origin != nil {
		return copyOver(ctx, move, now)
	}
	var was packages.Listing
	if _, wasLent := winner.lent[name]; wasLent {
		was = winner.given[name]
	}
	written, replaced := now.Beyond(was), packages.Listing{}
	for inner := range was.Beyond(now) {
		replaced[inner] = winner.lent[name][inner]
	}
	for changed := range work {
		if inner, ok := strings.CutPrefix(changed, name+"/"); ok {
			delete(written, inner)
			delete(replaced, inner)
		}
	}
	if len(replaced) > 0 {
		if err := d.setAside(ctx, name, replaced); err != nil {
			return err
		}
	}
	return move.Copy(ctx, written)
}

func (d *Dir) setAside(ctx context.Context, tree string, entries packages.Listing) error {
	all := filepath.Join(d.config.Store.Dir(), replacedFolder)
	if err := os.MkdirAll(all, 0o700); err != nil {
		return err
	}
	aside, err := os.MkdirTemp(all, d.undo.ID+"-")
	if err != nil {
		return err
	}
	d.config.Warn(fmt.Sprintf("what the winner's packages replace or remove in %s is kept in %s", tree, aside))
	return packages.SetAside(ctx, filepath.Join(d.Path(), tree), entries, aside)
}
