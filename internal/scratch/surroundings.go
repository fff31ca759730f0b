package scratch

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/walk"
)

// maxNeighbours bounds how many entries of each folder above the project can be reached from the copy.
const maxNeighbours = 5000

// mirrorAncestors gives each folder above the copy links to what stands beside the project, so that
// a path such as ../lib resolves.
func (c *Copy) mirrorAncestors() error {
	for original, mirror := c.original.Dir, c.dir; filepath.Dir(original) != original; {
		own := filepath.Base(original)
		original, mirror = filepath.Dir(original), filepath.Dir(mirror)
		for _, name := range namesIn(original, maxNeighbours) {
			var err error
			switch from, to := filepath.Join(original, name), filepath.Join(mirror, name); name {
			case own:
			case ".git":
				err = lendRepository(from, to)
			case "node_modules":
				err = c.shadowModules(from, to)
			default:
				err = os.Symlink(from, to)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// namesIn lists a folder, or all of it if limit is 0. What cannot be listed has nothing to offer.
func namesIn(dir string, limit int) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(limit)
	return names
}

// borrow gives the copy the project's dependency trees and repositories.
func (c *Copy) borrow() error {
	for _, name := range slices.Concat(c.original.Dependencies, c.original.Repositories) {
		c.borrowed[name] = true
	}
	for name := range c.borrowed {
		from, to := filepath.Join(cmp.Or(c.original.Lenders[name], c.original.Dir), filepath.FromSlash(name)), c.path(name)
		err := os.MkdirAll(filepath.Dir(to), 0o755)
		switch {
		case err != nil:
		case path.Base(name) == ".git":
			err = lendRepository(from, to)
		case path.Base(name) == "node_modules":
			err = c.shadowModules(from, to)
		default:
			err = os.Symlink(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shadowModules links each package of a node_modules folder by itself, so that a workspace's links
// lead into the copy, and so that the caches which tools keep there stay out of the user's folder.
func (c *Copy) shadowModules(from, to string) error {
	err := os.Mkdir(to, 0o755)
	for _, name := range namesIn(from, 0) {
		switch from, to := filepath.Join(from, name), filepath.Join(to, name); {
		case name == ".cache" || name == ".tmp" || strings.HasPrefix(name, ".vite"):
		case name == ".bin" || strings.HasPrefix(name, "@"):
			err = errors.Join(err, c.shadowModules(from, to))
		default:
			err = errors.Join(err, os.Symlink(c.counterpart(from), to))
		}
	}
	return err
}

// counterpart returns where a path in a dependency tree leads for the copy.
func (c *Copy) counterpart(name string) string {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	for _, project := range append(slices.Collect(maps.Values(c.original.Lenders)), c.original.Dir) {
		if inside, ok := walk.Below(project, target); ok {
			if c.isBorrowed(inside) {
				break
			}
			return c.path(inside)
		}
	}
	return name
}
