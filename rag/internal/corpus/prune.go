package corpus

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/rag/internal/store"
)

// The files of one project. The lock file holds the project's path, and was modified when it was last used.
const (
	storeSuffix = ".db"
	lockSuffix  = ".lock"
)

const (
	day     = 24 * time.Hour
	maxIdle = 30 * day
)

// checkIn notes, once a day, that an index is in use, and then removes those that are not.
// It is housekeeping, so a failure is left for the next time.
func (l *Library) checkIn(own, root string) {
	if info, err := os.Stat(own + lockSuffix); err == nil && info.Size() > 0 && time.Since(info.ModTime()) < day {
		return
	}
	_ = os.WriteFile(own+lockSuffix, []byte(root), 0o600)
	entries, _ := os.ReadDir(l.dir)
	for _, entry := range entries {
		if name := filepath.Join(l.dir, entry.Name()); strings.HasSuffix(name, lockSuffix) && abandoned(name) {
			lock := flock.New(name)
			if locked, _ := lock.TryLock(); locked && store.Remove(strings.TrimSuffix(name, lockSuffix)) == nil {
				_ = os.Remove(name)
			}
			_ = lock.Close()
		}
	}
	versions, _ := os.ReadDir(filepath.Dir(l.dir))
	for _, version := range versions {
		if dir := filepath.Join(filepath.Dir(l.dir), version.Name()); version.IsDir() && dir != l.dir && idle(dir) {
			_ = os.RemoveAll(dir)
		}
	}
}

// idle reports whether nothing in the folder of another version's indexes has been modified for long.
func idle(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err != nil || time.Since(info.ModTime()) <= maxIdle
	})
}

func abandoned(lockFile string) bool {
	root, _ := os.ReadFile(lockFile)
	if _, err := os.Stat(string(root)); len(root) > 0 && walk.Gone(err) {
		return true
	}
	info, err := os.Stat(lockFile)
	return err == nil && time.Since(info.ModTime()) > maxIdle
}
