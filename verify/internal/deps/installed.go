package deps

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/walk"
)

// EcosystemOf tells whose dependency tree a folder is. It is empty for any other folder.
func EcosystemOf(folder string) Ecosystem {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
	switch {
	case filepath.Base(folder) == "node_modules":
		return Node
	case has("pyvenv.cfg") || has("conda-meta"):
		return Python
	case has("autoload.php") && has("composer"):
		return PHP
	}
	return ""
}

// SitePackages returns the folders into which a Python environment installs.
func SitePackages(environment string) []string {
	found, _ := fs.Glob(os.DirFS(environment), "lib/python*/site-packages") // the pattern is sound
	for i, name := range found {
		found[i] = filepath.Join(environment, name)
	}
	return found
}

// Edited returns a file of each package in a dependency tree that is no longer as it was installed: any that was
// edited after a time, and one that is used, by the name under which code imports it, whenever that was. It adds a
// program that was put there after that time by no install.
func Edited(tree string, after time.Time, used func(name string) bool) []string {
	var edited []string
	for _, site := range SitePackages(tree) {
		records, _ := fs.Glob(os.DirFS(site), "*.dist-info/RECORD") // the pattern is sound
		for _, record := range records {
			edited = append(edited, editedDistribution(site, record, after, used))
		}
		for _, runner := range []string{"pytest", "_pytest", "pluggy"} { // a file that is added there is in no record
			edited = append(edited, editedSince(filepath.Join(site, runner), after))
		}
	}
	edited = append(edited, plantedProgram(tree, after))
	if EcosystemOf(tree) == Node {
		installed := installTime(tree)
		for _, name := range nodePackages(tree) {
			folder := filepath.Join(tree, name)
			if edited = append(edited, editedSince(folder, after)); !installed.IsZero() && used(name) && !isPatched(tree, name) {
				edited = append(edited, editedSince(folder, installed))
			}
		}
	}
	return slices.Compact(slices.DeleteFunc(edited, func(name string) bool { return name == "" }))
}

// editedDistribution returns a file that is newer than the record of its install, and does not match it.
func editedDistribution(site, record string, after time.Time, used func(string) bool) string {
	file, err := os.Open(filepath.Join(site, record))
	if err != nil {
		return ""
	}
	defer file.Close()
	installed, err := file.Stat()
	if err != nil {
		return ""
	}
	entries, _ := csv.NewReader(file).ReadAll() // a damaged record vouches for nothing
	for _, entry := range entries {
		if len(entry) < 2 || path.Ext(entry[0]) != ".py" {
			continue
		}
		name := filepath.Join(site, entry[0])
		module, _, _ := strings.Cut(strings.TrimSuffix(entry[0], ".py"), "/")
		info, err := os.Stat(name)
		if err != nil || !info.ModTime().After(installed.ModTime()) || !info.ModTime().After(after) && !used(module) {
			continue
		}
		content, _ := os.ReadFile(name)
		if sum := sha256.Sum256(content); entry[1] != "sha256="+base64.RawURLEncoding.EncodeToString(sum[:]) {
			return name
		}
	}
	return ""
}

// What making a virtual environment puts into its bin folder.
var (
	interpreter = lazy.Regexp(`^(python|pypy|graalpy|𝜋thon)[\d.]*[tw]?$`)
	activator   = lazy.Regexp(`(?i)^((de)?activate([._].*)?|pydoc\.bat)$`)
)

// plantedProgram returns a program that was put into a virtual environment after a time, and that no install brought.
// Checks find it first on PATH, so it could answer in place of any program that they run.
func plantedProgram(environment string, after time.Time) string {
	if _, err := os.Stat(filepath.Join(environment, "pyvenv.cfg")); err != nil {
		return ""
	}
	recorded := sync.OnceValue(func() map[string]bool { return recordedFiles(environment) })
	programs, _ := os.ReadDir(filepath.Join(environment, "bin"))
	for _, program := range programs {
		name := filepath.Join(environment, "bin", program.Name())
		if info, err := program.Info(); err != nil || info.IsDir() || !info.ModTime().After(after) {
			continue
		}
		switch start := startOf(name); {
		case interpreter().MatchString(program.Name()):
			if target, _ := filepath.EvalSymlinks(name); strings.HasPrefix(start, "#!") && walk.Holds(filepath.Dir(environment), target) {
				return name
			}
		case activator().MatchString(program.Name()), recorded()[name]:
		case !strings.Contains(start, "# EASY-INSTALL-"): // setup.py develop keeps no record
			return name
		}
	}
	return ""
}

// startOf returns the first lines of a regular file.
func startOf(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096)) // what was read is enough
	return string(start)
}

// recordedFiles returns the files that an environment's distributions say they have installed.
func recordedFiles(environment string) map[string]bool {
	files := map[string]bool{}
	for _, site := range SitePackages(environment) {
		records, _ := fs.Glob(os.DirFS(site), "*.dist-info/RECORD") // the pattern is sound
		for _, record := range records {
			content, _ := os.ReadFile(filepath.Join(site, record))
			entries, _ := csv.NewReader(bytes.NewReader(content)).ReadAll() // a damaged record vouches for nothing
			for _, entry := range entries {
				files[entry[0]], files[filepath.Join(site, entry[0])] = true, true // Poetry gives absolute paths
			}
		}
	}
	return files
}

// nodePackages returns the packages in a node_modules folder, but not those that are links out of it, as a
// workspace's are.
func nodePackages(tree string) []string {
	plain, _ := fs.Glob(os.DirFS(tree), "[^.@]*")
	scoped, _ := fs.Glob(os.DirFS(tree), "@*/*")
	return slices.DeleteFunc(append(plain, scoped...), func(name string) bool {
		target, err := filepath.EvalSymlinks(filepath.Join(tree, name))
		return err != nil || !strings.Contains(target, "/node_modules/")
	})
}

// installTime is when a package manager last wrote the file with which it ends an install.
func installTime(tree string) (latest time.Time) {
	for _, marker := range []string{".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml"} {
		if info, err := os.Stat(filepath.Join(tree, marker)); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// isPatched reports whether the project has patch-package alter a package after each install.
func isPatched(tree, name string) bool {
	patches, _ := os.ReadDir(filepath.Join(filepath.Dir(tree), "patches"))
	return slices.ContainsFunc(patches, func(patch fs.DirEntry) bool {
		return strings.HasPrefix(patch.Name(), strings.ReplaceAll(name, "/", "+")+"+")
	})
}

// editedSince returns a file of code in a package that is newer than a time while others are not. A package in
// which all are newer was installed since, which is no edit.
func editedSince(dir string, since time.Time) string {
	newer, hasOlder := "", false
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && slices.Contains([]string{"__pycache__", "node_modules", ".cache"}, entry.Name()) {
			return fs.SkipDir
		}
		switch info, err := entry.Info(); {
		case err != nil || !info.Mode().IsRegular():
		case !info.ModTime().After(since):
			hasOlder = true
		case lang.IsCode(name) || path.Ext(name) == ".json":
			newer = filepath.Join(dir, name)
		}
		return nil
	})
	if !hasOlder {
		return ""
	}
	return newer
}
