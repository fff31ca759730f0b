package scratch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/walk"
)

// A File is a regular file, a link with its target as Content, or an empty folder.
type File struct {
	Mode    fs.FileMode
	Content []byte
	ModTime time.Time // orders it among the files of a tree; zero for one that is newer than all
}

// An Overlay is how a tree differs from the base, by slash-separated path. A nil File is a removal.
type Overlay map[string]*File

// With returns a copy of o with more laid over it.
func (o Overlay) With(more Overlay) Overlay {
	both := make(Overlay, len(o)+len(more))
	maps.Copy(both, o)
	maps.Copy(both, more)
	return both
}

// Read returns a regular file of the tree that o makes of base, or nil.
func (o Overlay) Read(base fs.FS, name string) *File {
	file, changed := o[name]
	if !changed {
		info, statErr := fs.Lstat(base, name)
		content, err := fs.ReadFile(base, name)
		if statErr != nil || err != nil {
			return nil
		}
		file = &File{Mode: info.Mode(), Content: content}
	}
	if file == nil || !file.Mode.IsRegular() {
		return nil
	}
	return file
}

// Original is the folder that a Copy stands in for.
type Original struct {
	Dir          string   // absolute, with links resolved
	Base         fs.FS    // its files before the change
	Dependencies []string // its dependency trees, which the copy shares
	Repositories []string // its .git folders and files
	// Lenders has, for some of the Dependencies, another copy of the project whose tree is shared in place of Dir's.
	Lenders map[string]string
}

// A Copy is one folder that is turned into whichever tree a check needs next. Every tree thus has
// the same path, so that results compare and build caches hit.
type Copy struct {
	dir      string
	original Original
	base     map[string]fs.FileInfo // files, links and empty folders
	borrowed map[string]bool        // dependency trees and repositories, which Lay leaves alone
	laid     map[string]*laidFile
	builds   bool // the base has a build file of Maven, Gradle or CMake
	filled   bool // there has been a Lay
	// uninstall has the next Lay clear away the dependencies that commands installed.
	uninstall bool
}

// laidFile is what Lay wrote, and how to tell that no command has touched it since.
type laidFile struct {
	from  *File // nil for the base's
	entry walk.Entry
}

// isFrom reports whether the file was written, and from this source or an equal one.
func (l *laidFile) isFrom(from *File) bool {
	if l == nil || l.from == nil || from == nil {
		return l != nil && l.from == from
	}
	return l.from == from || l.from.Mode == from.Mode && bytes.Equal(l.from.Content, from.Content)
}

// NewCopy prepares a copy in the slot. It has no files until the first Lay.
func (s *Slot) NewCopy(original Original) (*Copy, error) {
	root := s.Path("tree")
	c := &Copy{
		dir:      filepath.Join(root, strings.TrimPrefix(original.Dir, filepath.VolumeName(original.Dir))),
		original: original,
		base:     map[string]fs.FileInfo{},
		borrowed: map[string]bool{},
		laid:     map[string]*laidFile{},
	}
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		return nil, fmt.Errorf("make a scratch copy: %w", err)
	}
	if err := errors.Join(c.borrow(), c.mirrorAncestors(), c.listBase()); err != nil {
		return nil, fmt.Errorf("make a scratch copy: %w", err)
	}
	return c, nil
}

// Dir returns the copy's root.
func (c *Copy) Dir() string { return c.dir }

// CanCoverOriginal reports whether the copy is whole with nothing of the original but the objects of its repository.
func (c *Copy) CanCoverOriginal() bool {
	return len(c.borrowed) == 0 || len(c.borrowed) == 1 && c.borrowed[".git"]
}

func (c *Copy) listBase() error {
	return fs.WalkDir(c.original.Base, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		delete(c.base, path.Dir(name)) // it is not empty
		if c.isBorrowed(name) {
			return nil
		}
		c.builds = c.builds || isBuildFile(name)
		c.base[name], err = entry.Info()
		return err
	})
}

// Lay makes the copy the base with overlay on top, and clears away what commands left in it, but for the compiled
// code that is still good for this tree.
func (c *Copy) Lay(ctx context.Context, overlay Overlay) error {
	wanted := c.wanted(overlay)
	missing, err := c.clear(ctx, wanted)
	if err != nil {
		return fmt.Errorf("clear the scratch copy: %w", err)
	}
	times := c.times(missing)
	c.uninstall, c.filled = false, true
	maps.DeleteFunc(c.laid, func(name string, _ *laidFile) bool { return !wanted.has(name) })
	if err := c.fill(ctx, missing, times); err != nil {
		return fmt.Errorf("fill the scratch copy: %w", err)
	}
	return nil
}

// Uninstall has the next Lay also clear away the dependencies that commands installed in the copy.
func (c *Copy) Uninstall() { c.uninstall = true }

// times dates the files that are about to be written, for the tools that build by age. The first
// tree has the base's times, and what a command altered gets its time back. Any other file must look
// newer than all that was built from another version of it, and keeps only its order among such files.
func (c *Copy) times(missing tree) map[string]time.Time {
	times, now := make(map[string]time.Time, len(missing.files)), time.Now()
	var fresh []string
	for name, from := range missing.files {
		switch laid := c.laid[name]; {
		case laid.isFrom(from):
			times[name] = time.Unix(0, laid.entry.ModTime)
		case from != nil:
			times[name], fresh = cmp.Or(from.ModTime, now), append(fresh, name)
		case !c.filled:
			times[name] = c.base[name].ModTime()
		default:
			times[name], fresh = c.base[name].ModTime(), append(fresh, name)
		}
	}
	slices.SortFunc(fresh, func(a, b string) int { return times[a].Compare(times[b]) })
	for i, name := range fresh {
		times[name] = now.Add(time.Duration(i))
	}
	return times
}

// A tree is files, each with its source in the overlay or nil, and folders.
type tree struct {
	files   map[string]*File
	folders map[string]bool
}

func (t tree) has(file string) bool {
	_, ok := t.files[file]
	return ok
}

func (t tree) addFolder(folder string) {
	for ; !t.folders[folder]; folder = path.Dir(folder) {
		t.folders[folder] = true
	}
}

func (t tree) add(name string, mode fs.FileMode, from *File) {
	if !mode.IsDir() {
		t.files[name], name = from, path.Dir(name)
	}
	t.addFolder(name)
}

func (c *Copy) wanted(overlay Overlay) tree {
	t := tree{make(map[string]*File, len(c.base)+len(overlay)), map[string]bool{".": true}}
	for name, info := range c.base {
		if _, replaced := overlay[name]; !replaced {
			t.add(name, info.Mode(), nil)
		}
	}
	for name, file := range overlay {
		if file != nil && !c.isBorrowed(name) {
			t.add(name, file.Mode, file)
		}
	}
	for name := range c.borrowed {
		t.addFolder(path.Dir(name))
	}
	// Where a tree mixes two sides, one name can be both. The folder wins, so nothing is written through a link.
	for folder := range t.folders {
		delete(t.files, folder)
	}
	return t
}

func (c *Copy) isBorrowed(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if c.borrowed[name] {
			return true
		}
	}
	return false
}

func (c *Copy) path(name string) string { return filepath.Join(c.dir, filepath.FromSlash(name)) }
