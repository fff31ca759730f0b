package snapshot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot/internal/pack"
)

// An applier carries out a plan. It removes whatever is no folder before it goes below it, and works
// through an [os.Root], so that not even a link made meanwhile leads it out of the project.
type applier struct {
	root  *os.Root
	blobs *pack.Set
	plan  *plan
	modes map[string]fs.FileMode // what folders get at the end; until then they are writable
}

func (s *Snapshot) apply(p *plan) error {
	root, err := os.OpenRoot(s.project.root)
	if err != nil {
		return err
	}
	defer root.Close()
	a := &applier{root: root, blobs: s.blobs, plan: p, modes: map[string]fs.FileMode{}}
	err = a.clear()
	if err == nil {
		err = a.fill()
	}
	return errors.Join(err, a.setFolderModes())
}

// clear removes what cannot be replaced by a rename. It goes entry by entry, so a folder in which
// something unsaved has appeared stays.
func (a *applier) clear() error {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(a.plan.doomed))) {
		if a.plan.doomed[name].isLeaf() && a.plan.puts[name].isLeaf() {
			continue
		}
		if err := a.makeWritable(path.Dir(name)); err != nil {
			return err
		}
		if err := a.checkSaved(name); err != nil {
			return err
		}
		if err := a.root.Remove(name); err != nil && !walk.Gone(err) {
			return err
		}
		delete(a.modes, name)
	}
	return nil
}

func (a *applier) fill() error {
	for _, name := range slices.Sorted(maps.Keys(a.plan.puts)) {
		e, put := a.plan.puts[name], a.putLeaf
		if e.isDir() {
			put = a.putFolder
		}
		if err := put(e); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) putFolder(e *entry) error {
	if !a.plan.probe.seen[e.Path].isDir() {
		if err := a.makeWritable(path.Dir(e.Path)); err != nil {
			return err
		}
		if err := a.root.Mkdir(e.Path, 0o700); err != nil {
			return err
		}
		setOwner(a.root, e.Path, e)
	}
	if err := a.makeWritable(e.Path); err != nil {
		return err
	}
	a.modes[e.Path] = e.Mode
	return nil
}

// putLeaf replaces a file or link atomically. The modification time is the present, so that build tools notice.
func (a *applier) putLeaf(e *entry) error {
	dir := path.Dir(e.Path)
	if err := a.makeWritable(dir); err != nil {
		return err
	}
	temp := path.Join(dir, ".assay-restore-"+rand.Text()[:10])
	err := a.create(temp, e)
	if err == nil {
		err = a.checkSaved(e.Path)
	}
	if err == nil {
		err = a.root.Rename(temp, e.Path)
	}
	if err != nil {
		_ = a.root.Remove(temp)
		return fmt.Errorf("%q: %w", e.Path, err)
	}
	return nil
}

func (a *applier) create(name string, e *entry) error {
	if e.isLink() {
		defer setOwner(a.root, name, e)
		return a.root.Symlink(e.Target, name)
	}
	content, err := a.blobs.Open(e.hash)
	if err != nil {
		return err
	}
	defer content.Close()
	return createFile(a.root, name, e, content)
}

// createFile makes a new file like e, or none.
func createFile(root *os.Root, name string, e *entry, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	setOwner(root, name, e) // before the mode, since a new owner clears the set-ID bits
	if err = errors.Join(err, file.Chmod(e.Mode), file.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}

// setOwner does what the user may: in general only root can give a file away.
func setOwner(root *os.Root, name string, e *entry) {
	_ = root.Lchown(name, int(e.UID), int(e.GID))
}

// checkSaved fails if what is at name now is not what the undo snapshot holds.
func (a *applier) checkSaved(name string) error {
	now, err := walk.Lstat(a.root.Name(), name)
	if walk.Gone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	// Not by change time, which moves when another hard link to the file is replaced.
	saved := a.plan.doomed[name]
	if saved == nil || saved.Mode.Type() != now.Mode.Type() || saved.Target != now.Target ||
		saved.isFile() && (saved.Size != now.Size || saved.ModTime != now.ModTime || saved.Inode != now.Inode) {
		return fmt.Errorf("something else is writing to %q", name)
	}
	return nil
}

func (a *applier) makeWritable(dir string) error {
	if _, done := a.modes[dir]; done {
		return nil
	}
	info, err := a.root.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return fmt.Errorf("%q is no longer a folder", dir)
	}
	if info.Mode()&0o700 == 0o700 {
		return nil
	}
	a.modes[dir] = info.Mode()
	return a.root.Chmod(dir, info.Mode()|0o700)
}

func (a *applier) setFolderModes() error {
	var errs []error
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(a.modes))) {
		errs = append(errs, a.root.Chmod(dir, a.modes[dir]))
	}
	return errors.Join(errs...)
}
