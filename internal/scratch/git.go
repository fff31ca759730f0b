package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay/assay/internal/git"
)

// lendRepository makes a .git folder at to that answers as the one at from does. It has its own
// refs and index and only reads the original's objects, so a check cannot alter the user's repository.
func lendRepository(from, to string) error {
	repository, ok := git.At(filepath.Dir(from))
	if !ok {
		return nil
	}
	own, common := repository.Own, repository.Common
	err := errors.Join(os.MkdirAll(filepath.Join(to, "objects", "info"), 0o755), os.MkdirAll(filepath.Join(to, "refs"), 0o755))
	for _, name := range []string{"refs", "reftable", "packed-refs", "shallow", "info"} {
		err = errors.Join(err, copyTree(common, name, to))
	}
	for _, name := range namesIn(own, 0) {
		if name == "HEAD" || name == "index" || strings.HasPrefix(name, "sharedindex.") {
			err = errors.Join(err, copyTree(own, name, to))
		}
	}
	config, _ := os.ReadFile(filepath.Join(common, "config")) // git works without one
	config = append(config, "\n[core]\n\tbare = false\n\tfsmonitor = false\n\tworktree = ..\n"...)
	return errors.Join(err,
		os.WriteFile(filepath.Join(to, "config"), config, 0o600),
		os.WriteFile(filepath.Join(to, "objects", "info", "alternates"), []byte(filepath.Join(common, "objects")+"\n"), 0o600))
}

// copyTree copies a file or folder of from into to. What is not there, or vanishes, is left out.
func copyTree(from, name, to string) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, name, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			err = os.MkdirAll(filepath.Join(to, name), 0o755)
		case entry.Type().IsRegular():
			err = copyFile(filepath.Join(to, name), source, name, 0o600)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
}
