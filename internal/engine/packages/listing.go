// Package packages carries a dependency tree, such as a virtual environment or a node_modules folder, from one copy of a
// project to another, so that it works there.
package packages

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/walk"
)

const bytecodeFolder = "__pycache__"

// CanMove is false for a conda environment, whose programs have its path compiled in.
func CanMove(tree string) bool {
	_, err := os.Lstat(filepath.Join(tree, "conda-meta"))
	return err != nil
}

// A Listing is the files, links and folders of a tree, by slash path.
type Listing map[string]walk.Entry

// List leaves out the caches that merely using the packages fills.
func List(ctx context.Context, tree string) (Listing, error) {
	found, err := walk.Tree(ctx, tree, walk.Options{Enter: func(dir string, _ []string) bool { return !isCache(dir) }})
	if err != nil {
		return nil, err
	}
	listing := make(Listing, len(found.Entries))
	for _, entry := range found.Entries {
		if entry.Mode.IsDir() && !isCache(entry.Path) || entry.Mode.IsRegular() || isLink(entry) {
			listing[entry.Path] = entry
		}
	}
	return listing, nil
}

func isCache(dir string) bool {
	return path.Base(dir) == bytecodeFolder || dir == ".cache" || dir == ".tmp" || strings.HasPrefix(dir, ".vite")
}

func isLink(entry walk.Entry) bool { return entry.Mode&os.ModeSymlink != 0 }

// Bytes adds up the sizes of the files.
func (l Listing) Bytes() (total int64) {
	for _, entry := range l {
		if entry.Mode.IsRegular() {
			total += entry.Size
		}
	}
	return total
}

// Equal reports whether nothing has happened between two listings of one tree.
func (l Listing) Equal(other Listing) bool { return maps.EqualFunc(l, other, isSame) }

// Beyond returns the entries that another listing of the same tree lacks, or has otherwise.
func (l Listing) Beyond(other Listing) Listing {
	beyond := maps.Clone(l)
	maps.DeleteFunc(beyond, func(name string, entry walk.Entry) bool {
		known, ok := other[name]
		return ok && isSame(entry, known)
	})
	return beyond
}

func isSame(a, b walk.Entry) bool {
	a.ChangeTime, b.ChangeTime = 0, 0 // a hard link from elsewhere moves it
	return a == b || a.Mode.IsDir() && b.Mode.IsDir()
}

// names has each folder before what is in it.
func (l Listing) names() []string { return slices.Sorted(maps.Keys(l)) }
