package packages

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/internal/walk"
)

const maxWorkers = 4

// A Move takes the content of one tree to another. All of its paths are absolute.
type Move struct {
	From, To string
	// FromProject holds From. Where the tree names another path in it, as an editable install does, that moves to ToProject.
	// If both are empty, everything is taken as it is.
	FromProject, ToProject string
	// Share lets the two trees have files in common. Neither may then be written while both exist.
	Share bool
}

// Copy makes the entries of From in To, with their times. Of those, only folders may exist already.
func (m Move) Copy(ctx context.Context, entries Listing) error {
	if err := os.MkdirAll(m.To, 0o755); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxWorkers)
	for _, name := range entries.names() {
		entry := entries[name]
		if !entry.Mode.IsDir() {
			group.Go(func() error { return m.copyLeaf(ctx, entry) })
		} else if err := os.MkdirAll(filepath.Join(m.To, name), entry.Mode.Perm()|0o700); err != nil {
			return errors.Join(err, group.Wait())
		}
	}
	return group.Wait()
}

func (m Move) copyLeaf(ctx context.Context, entry walk.Entry) error {
	from, to := filepath.Join(m.From, entry.Path), filepath.Join(m.To, entry.Path)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isLink(entry):
		return os.Symlink(m.relocate(entry.Target), to)
	}
	relocates := m.FromProject != "" && mayNamePaths(entry)
	if m.Share && !relocates && os.Link(from, to) == nil {
		return nil
	}
	file, err := walk.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	if !relocates {
		return create(to, entry, file)
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return create(to, entry, strings.NewReader(m.relocateFile(entry.Path, string(content))))
}

func create(name string, like walk.Entry, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(like.Mode.Perm()), file.Close(), os.Chtimes(name, time.Time{}, time.Unix(0, like.ModTime)))
}

// Replace moves the old entries of To into the empty folder aside, and copies the written ones of From. It reports whether
// aside still exists: that keeps only what To no longer has.
func (m Move) Replace(ctx context.Context, old, written Listing, aside string) (kept bool, err error) {
	if err = setAside(ctx, m.To, old, aside); err == nil {
		err = m.Copy(ctx, written)
	}
	if err != nil {
		return true, err
	}
	for _, name := range slices.Backward(old.names()) {
		if entry := old[name]; entry.Mode.IsDir() || isDuplicate(entry, aside, m.To) {
			for name != "." && os.Remove(filepath.Join(aside, name)) == nil {
				name = path.Dir(name) // which may now be empty
			}
		}
	}
	return os.Remove(aside) != nil, nil
}

// isDuplicate reports whether a file or link of one tree is the same in another.
func isDuplicate(entry walk.Entry, tree, other string) bool {
	twin, err := walk.Lstat(other, entry.Path)
	if err != nil || twin.Mode != entry.Mode || twin.Size != entry.Size || twin.Target != entry.Target {
		return false
	}
	if isLink(entry) {
		return true
	}
	sum, err := sumOf(filepath.Join(tree, entry.Path))
	twinSum, twinErr := sumOf(filepath.Join(other, entry.Path))
	return err == nil && twinErr == nil && bytes.Equal(sum, twinSum)
}

func sumOf(name string) ([]byte, error) {
	file, err := walk.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

// setAside removes nothing from tree until all has been copied.
func setAside(ctx context.Context, tree string, entries Listing, aside string) error {
	for name := range entries {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(aside, name)), 0o700); err != nil {
			return err
		}
	}
	if err := (Move{From: tree, To: aside, Share: true}).Copy(ctx, entries); err != nil {
		return err
	}
	for _, name := range slices.Backward(entries.names()) {
		if entries[name].Mode.IsDir() { // with only its bytecode, it could still be imported
			_ = os.RemoveAll(filepath.Join(tree, name, bytecodeFolder)) // the next removal fails if this has
		}
		if err := os.Remove(filepath.Join(tree, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
