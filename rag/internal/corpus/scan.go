package corpus

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay/internal/filter/ignore"
	"github.com/assay/assay/internal/git"
	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/rag/internal/filetype"
)

const (
	maxEntries   = 1_000_000
	maxCodeBytes = 2 << 20
	maxDataBytes = 256 << 10
	// Every scan opens the files that have no extension, to see whether they are scripts.
	maxOpened      = 5000
	firstLineBytes = 128
)

// Link is the [File.Skipped] of a symbolic link, none of which is followed.
const Link = "a link"

// A listed file is one of a known language that is not ignored, or something that could not be looked into.
type listed struct {
	path    string
	skipped string
	stamp   uint64
	size    int
	lang    filetype.ID
}

// scanner lists a project. Rules are matched against paths from the repository's root, which may lie above it.
type scanner struct {
	root, hidden string
	repository   fs.FS
	prefix       string // leads from the repository's root to the project's
	watch        func(dir string)

	mu    sync.RWMutex
	rules map[string]ignore.Rules // by folder that was entered
}

// scan lists the files below root, but for the folder hidden. It calls watch for each folder that matters.
func scan(ctx context.Context, root, hidden string, watch func(dir string)) ([]listed, error) {
	s := newScanner(root, hidden, watch)
	started := time.Now()
	listing, err := walk.Tree(ctx, root, walk.Options{Enter: s.enter, MaxFiles: maxEntries})
	if err != nil {
		return nil, err
	}
	if listing.Truncated {
		return nil, fmt.Errorf("%s has more than %d files: name a smaller folder, or list some in .gitignore or .ignore", root, maxEntries)
	}
	files := make([]listed, 0, len(listing.Entries))
	opened := 0
	for i := range listing.Entries {
		entry := &listing.Entries[i]
		if entry.Mode.IsDir() {
			if listing.Unreadable[entry.Path] != nil && !s.ignored(entry.Path, true) {
				files = append(files, listed{path: entry.Path, skipped: "unreadable", stamp: 1})
			}
			continue
		}
		id, known := filetype.Of(entry.Path)
		if !known && opened < maxOpened && entry.Mode.IsRegular() && path.Ext(entry.Path) == "" && !s.ignored(entry.Path, false) {
			opened++
			id, known = filetype.OfScript(s.firstLine(entry.Path))
		}
		if (known || entry.Target != "") && !s.ignored(entry.Path, false) {
			files = append(files, listed{entry.Path, obstacle(entry, id.Language()), stamp(entry, started), int(entry.Size), id})
		}
	}
	return files, nil
}

func newScanner(root, hidden string, watch func(dir string)) *scanner {
	top := git.Top(root)
	s := &scanner{root: root, hidden: hidden, repository: os.DirFS(top), watch: watch}
	start := "."
	if top != root {
		start = strings.TrimPrefix(filepath.ToSlash(root[len(top):]), "/")
		s.prefix = start + "/"
	}
	for dir := root; ; dir = filepath.Dir(dir) {
		if watch(dir); dir == top {
			break
		}
	}
	watch(filepath.Join(top, ".git", "info"))
	s.rules = map[string]ignore.Rules{"": ignore.Above(s.repository, start).With(s.repository, start)}
	return s
}

func (s *scanner) inherited(name string) ignore.Rules {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rules[name[:max(strings.LastIndexByte(name, '/'), 0)]]
}

func (s *scanner) ignored(name string, isDir bool) bool {
	return s.inherited(name).Ignore(s.prefix+name, isDir)
}

func (s *scanner) enter(dir string, names []string) bool {
	has := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	full := filepath.Join(s.root, dir)
	if base := path.Base(dir); base == ".git" || base == ".hg" || base == ".svn" || full == s.hidden ||
		s.ignored(dir, true) || ignore.IsDependencyTree(dir, has) {
		return false
	}
	s.watch(full)
	rules := s.inherited(dir)
	if slices.ContainsFunc(names, ignore.HasRules) {
		rules = rules.With(s.repository, s.prefix+dir)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[dir] = rules
	return true
}

// firstLine returns the start of a file, or nothing if it cannot be read.
func (s *scanner) firstLine(name string) string {
	file, err := walk.Open(filepath.Join(s.root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, firstLineBytes)
	n, _ := file.Read(start)
	return string(start[:n])
}

func obstacle(entry *walk.Entry, language *filetype.Language) string {
	switch {
	case entry.Mode&fs.ModeSymlink != 0:
		return Link
	case !entry.Mode.IsRegular():
		return "not a regular file"
	case entry.Size > maxCodeBytes, entry.Size > maxDataBytes && language.Role == filetype.Data:
		return "too large"
	case language.Role == filetype.Data && secret.IsFile(entry.Path): // an index is there to be quoted to models
		return "a file for secrets"
	case strings.HasSuffix(entry.Path, ".min.js"), strings.HasSuffix(entry.Path, ".min.css"):
		return "minified"
	}
	return ""
}

// stamp digests a file's status. It is zero for a file so new that another write could leave its status as it is.
func stamp(entry *walk.Entry, now time.Time) uint64 {
	changed, tick := entry.ChangeTime, 50*time.Millisecond
	if changed == 0 {
		changed = entry.ModTime
	}
	if changed%int64(time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	if now.UnixNano()-changed < int64(tick) {
		return 0
	}
	var h uint64
	for _, n := range [...]uint64{uint64(entry.Size), uint64(entry.ModTime), uint64(entry.ChangeTime), entry.Inode, uint64(entry.Mode)} {
		h = (h ^ n) * 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	return h | 1
}
