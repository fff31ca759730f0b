package secret

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/ignore"
)

const (
	maxFolders   = 200_000
	maxFileBytes = 1 << 20 // how much is read of a file
	// An ignored file is taken for data, and not for settings, past this size or among more of its like than this.
	maxSettingsBytes = 64 << 10
	maxSettingsFiles = 50
	// tick is how long after a write another may leave a time of modification as it is.
	tick = 2 * time.Second
)

// A stamp changes when a file or a folder's list does. The zero value matches nothing.
type stamp struct {
	modified time.Time
	size     int64
}

// renew reports whether what is at a path may have changed since the last call, and is of the given type.
func (s *stamp) renew(name string, want fs.FileMode) bool {
	info, err := os.Stat(name)
	if err != nil || info.Mode().Type() != want {
		*s = stamp{}
		return false
	}
	now, old := stamp{info.ModTime(), info.Size()}, *s
	if *s = now; time.Since(now.modified) < tick {
		*s = stamp{}
	}
	return now != old
}

// A folder is what the last scan found in one.
type folder struct {
	listing, gitignore stamp
	rules              ignore.Rules
	ignored            bool
	subfolders         []string
	files              map[string]*holder // by name
}

type holder struct {
	kind fileKind
	stamp
}

// A scan works with paths from the top of the repository, which its rules go by.
type scan struct {
	vault         *Vault
	top           string
	project, skip string
}

// Scan learns from the secret-holding files in a project, and in the folders between it and the top of its
// repository. It passes over dependency trees and the folder skip, and reads only what has changed since the last
// scan. An error says that a limit was reached.
func (v *Vault) Scan(dir, skip string) error {
	v.scanning.Lock()
	defer v.scanning.Unlock()
	top := ignore.Top(dir)
	project, _ := filepath.Rel(top, dir) // one lies in the other
	s := scan{vault: v, top: top, project: filepath.ToSlash(project), skip: skip}
	type visit struct {
		name   string
		parent *folder
		stale  bool // the parent's rules may have changed
	}
	queue := []visit{{name: ".", parent: &folder{}}}
	for i := 0; i < len(queue) && i < maxFolders; i++ {
		next := queue[i]
		f, stale := s.enter(next.name, next.parent, next.stale)
		for _, name := range f.subfolders {
			queue = append(queue, visit{name, f, stale})
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.full || len(queue) > maxFolders {
		return fmt.Errorf("some secrets are not masked: the limits are %d folders, and %d values of %d MiB in all", maxFolders, maxValues, maxValueBytes>>20)
	}
	return nil
}

func (s scan) enter(name string, parent *folder, stale bool) (_ *folder, rulesChanged bool) {
	full := filepath.Join(s.top, name)
	f := s.vault.folders[full]
	if f == nil {
		f, stale = &folder{}, true
		s.vault.folders[full] = f
	}
	changed := f.listing.renew(full, fs.ModeDir)
	if changed || len(f.rules) > len(parent.rules) {
		stale = f.gitignore.renew(filepath.Join(full, ".gitignore"), 0) || stale
	}
	if changed || stale {
		s.list(f, name, parent)
	}
	for _, base := range slices.Sorted(maps.Keys(f.files)) {
		if file := f.files[base]; file.renew(filepath.Join(full, base), 0) {
			shown, _ := filepath.Rel(s.project, path.Join(name, base)) // both are from the top
			if content := startOf(os.DirFS(full), base); file.kind != settings || IsFile(base) || len(content) <= maxSettingsBytes {
				s.vault.learnFrom(filepath.ToSlash(shown), content, file.kind)
			}
		}
	}
	return f, stale
}

func (s scan) list(f *folder, name string, parent *folder) {
	full := filepath.Join(s.top, name)
	entries, _ := os.ReadDir(full) // what cannot be read here, no tool can show
	has := func(base string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == base })
	}
	isAbove := name != s.project && (name == "." || strings.HasPrefix(s.project, name+"/"))
	isInside := !isAbove && name != s.project
	old := f.files
	f.rules, f.subfolders, f.files = parent.rules, nil, map[string]*holder{}
	if isInside && (full == s.skip || ignore.IsDependencyTree(name, has)) {
		return
	}
	if f.ignored = isInside && (parent.ignored || parent.rules.Ignore(name, true)); has(".gitignore") || has(".git") {
		f.rules = f.rules.WithGits(os.DirFS(s.top), name)
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		if entry.IsDir() && entry.Name() != ".git" && (!isAbove || strings.HasPrefix(s.project+"/", child+"/")) {
			f.subfolders = append(f.subfolders, child)
		}
	}
	f.findHolders(name, entries, old)
}

// findHolders keeps what old knows of a file that is still of the same kind.
func (f *folder) findHolders(name string, entries []fs.DirEntry, old map[string]*holder) {
	// Of an ignored folder, which is mostly build output, only what is named for secrets is read.
	forSecrets := f.ignored && credentialStem().MatchString(path.Base(name))
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		base, child := entry.Name(), path.Join(name, entry.Name())
		kind := kindOf(child, true)
		if kind != ordinary && !forSecrets && !f.rules.Ignore(child, false) {
			kind = kindOf(child, false)
		}
		if known := old[base]; known != nil && known.kind == kind {
			f.files[base] = known
		} else if kind != ordinary {
			f.files[base] = &holder{kind: kind}
		}
	}
	if len(f.files) > maxSettingsFiles {
		maps.DeleteFunc(f.files, func(base string, file *holder) bool { return file.kind == settings && !IsFile(base) })
	}
}

// startOf returns nothing for what is no file that can be read. It follows a link, since projects share a .env that way.
func startOf(tree fs.FS, name string) []byte {
	if info, err := fs.Stat(tree, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := tree.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return data
}
