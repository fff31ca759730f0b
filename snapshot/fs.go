package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// FS returns the stored tree, with its modes and modification times. It implements [fs.ReadDirFS],
// [fs.ReadFileFS], [fs.StatFS] and [fs.ReadLinkFS], and accepts names that are not UTF-8. Reading a file
// fails if its content does not match its hash. A link that leaves the tree leads nowhere.
func (s *Snapshot) FS() fs.FS {
	root := &entry{}
	root.Path, root.Mode, root.ModTime = ".", fs.ModeDir|0o755, s.record.Time.UnixNano()
	return &treeFS{snapshot: s, root: root, children: sync.OnceValue(func() map[string][]fs.DirEntry {
		children := map[string][]fs.DirEntry{}
		for i := range s.tree {
			e := &s.tree[i]
			dir := path.Dir(e.Path)
			children[dir] = append(children[dir], fs.FileInfoToDirEntry(fileInfo{path.Base(e.Path), e}))
		}
		return children
	})}
}

type treeFS struct {
	snapshot *Snapshot
	root     *entry
	children func() map[string][]fs.DirEntry
}

func (t *treeFS) Open(name string) (fs.File, error) {
	e, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	info := fileInfo{path.Base(name), e}
	if e.isDir() {
		return &openFolder{info: info, rest: slices.Clone(t.children()[e.Path])}, nil
	}
	content, err := t.snapshot.blobs.Open(e.hash)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &openFile{content, info}, nil
}

func (t *treeFS) ReadFile(name string) ([]byte, error) {
	e, err := t.find("read", name, true)
	if err != nil {
		return nil, err
	}
	if e.isDir() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	}
	content, err := t.snapshot.blobs.Read(e.hash)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return content, nil
}

func (t *treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	e, err := t.find("readdir", name, true)
	if err != nil {
		return nil, err
	}
	if !e.isDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: syscall.ENOTDIR}
	}
	return append([]fs.DirEntry{}, t.children()[e.Path]...), nil
}

func (t *treeFS) Stat(name string) (fs.FileInfo, error)  { return t.stat("stat", name, true) }
func (t *treeFS) Lstat(name string) (fs.FileInfo, error) { return t.stat("lstat", name, false) }

func (t *treeFS) stat(op, name string, follow bool) (fs.FileInfo, error) {
	e, err := t.find(op, name, follow)
	if err != nil {
		return nil, err
	}
	return fileInfo{path.Base(name), e}, nil
}

func (t *treeFS) ReadLink(name string) (string, error) {
	e, err := t.find("readlink", name, false)
	if err != nil {
		return "", err
	}
	if !e.isLink() {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return e.Target, nil
}

// find follows the links on the way to name, and name itself if follow is set.
func (t *treeFS) find(op, name string, follow bool) (*entry, error) {
	if err := t.snapshot.damage; err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	if e := t.snapshot.byPath()[name]; e != nil && (!follow || !e.isLink()) {
		return e, nil
	}
	if !validPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	at, rest := t.root, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := t.step(at, rest[0])
		rest = rest[1:]
		switch {
		case next == nil:
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		case !next.isLink() || len(rest) == 0 && !follow:
			at = next
		case path.IsAbs(next.Target):
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		case links == maxLinks:
			return nil, &fs.PathError{Op: op, Path: name, Err: errors.New("too many links")}
		default:
			links++
			rest = append(strings.Split(next.Target, "/"), rest...)
		}
	}
	return at, nil
}

// step returns what one element of a path leads to from a folder, or nil.
func (t *treeFS) step(from *entry, element string) *entry {
	if !from.isDir() {
		return nil
	}
	next := path.Join(from.Path, element)
	if next == "." {
		return t.root
	}
	return t.snapshot.byPath()[next]
}

type fileInfo struct {
	name  string
	entry *entry
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.entry.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.entry.Mode }
func (i fileInfo) ModTime() time.Time { return time.Unix(0, i.entry.ModTime) }
func (i fileInfo) IsDir() bool        { return i.entry.isDir() }
func (i fileInfo) Sys() any           { return nil }

type openFile struct {
	io.ReadCloser
	info fileInfo
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type openFolder struct {
	info fileInfo
	rest []fs.DirEntry
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFolder) Close() error               { return nil }

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.entry.Path, Err: syscall.EISDIR}
}

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.rest) {
		n = len(f.rest)
	}
	entries := f.rest[:n:n]
	f.rest = f.rest[n:]
	return entries, nil
}
