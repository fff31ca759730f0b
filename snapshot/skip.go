package snapshot

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/walk"
)

// Reason says why a path is not in a snapshot.
type Reason string

// The reasons to skip a path.
const (
	Dependencies Reason = "dependencies" // a tree that a package manager owns
	BuildOutput  Reason = "build_output" // a cache, or a tree that a build tool owns
	Repository   Reason = "repository"   // a version control system's own folder or file, at any depth
	State        Reason = "state"        // the state folder, where it is inside the project
	Special      Reason = "special"      // a pipe, socket or device
	Unreadable   Reason = "unreadable"   // a file or folder that could not be read
)

// Skipped is a file or folder that a snapshot leaves out.
type Skipped struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

func sortSkipped(skipped []Skipped) {
	slices.SortFunc(skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
}

// A pathSet holds paths and all below them.
type pathSet map[string]bool

func skippedSet(lists ...[]Skipped) pathSet {
	set := pathSet{}
	for _, s := range slices.Concat(lists...) {
		set[s.Path] = true
	}
	return set
}

func (set pathSet) holds(name string) bool {
	for dir := range ancestors(name) {
		if set[dir] {
			return true
		}
	}
	return set[name]
}

func isRepository(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs":
		return true
	}
	return false
}

// A folder is a candidate for skipping.
type folder struct {
	path  string   // absolute
	names []string // sorted
}

// reason says why the folder is skipped, or "" to keep it.
func (f folder) reason() Reason {
	name := filepath.Base(f.path)
	switch {
	case isRepository(name):
		return Repository
	case name == "node_modules":
		return Dependencies
	case f.hasFile("pyvenv.cfg"), f.hasFolder("conda-meta"):
		// An environment can be made in a folder that holds sources, and some come with a cache tag.
		if f.holdsProject() || slices.ContainsFunc(f.names, isPythonSource) {
			return ""
		}
		return Dependencies
	case f.isComposerVendor() && !f.holdsProject():
		return Dependencies
	case name == "__pycache__" && f.holdsOnlyBytecode(), f.isBuildTree(name) && !f.holdsProject():
		return BuildOutput
	}
	return ""
}

func (f folder) isComposerVendor() bool {
	return f.hasFile("autoload.php") && f.hasAny("composer/installed.json", "composer/ClassLoader.php")
}

func (f folder) isBuildTree(name string) bool {
	if f.hasCacheTag() || f.hasFile("CMakeCache.txt") || f.hasAny("maven-status/maven-compiler-plugin", "maven-archiver/pom.properties") {
		return true
	}
	switch name {
	case ".gradle":
		return f.hasAny("buildOutputCleanup", "vcs-1/gc.properties")
	case "build":
		return f.hasAny("tmp/compileJava", "tmp/compileTestJava", "tmp/jar/MANIFEST.MF", "kotlin/compileKotlin", "intermediates/incremental")
	}
	return false
}

// hasCacheTag looks for the signature of the Cache Directory Tagging Specification.
func (f folder) hasCacheTag() bool {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55"
	if !f.hasFile("CACHEDIR.TAG") {
		return false
	}
	file, err := walk.Open(filepath.Join(f.path, "CACHEDIR.TAG"))
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(signature))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == signature
}

// holdsProject reports whether someone works in the folder, whatever else a tool has put there.
func (f folder) holdsProject() bool {
	return slices.ContainsFunc(f.names, isRepository) || f.hasAny("CMakeLists.txt", "Cargo.toml", "go.mod", "pyproject.toml",
		"setup.py", "requirements.txt", "package.json", "composer.json", "pom.xml", "build.gradle", "build.gradle.kts")
}

func isPythonSource(name string) bool {
	return strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".ipynb")
}

func (f folder) holdsOnlyBytecode() bool {
	return !slices.ContainsFunc(f.names, func(name string) bool {
		extension := filepath.Ext(name)
		return extension != ".pyc" && extension != ".pyo" || !f.hasFile(name)
	})
}

func (f folder) hasFile(path string) bool {
	info := f.stat(path)
	return info != nil && info.Mode().IsRegular()
}

func (f folder) hasFolder(path string) bool {
	info := f.stat(path)
	return info != nil && info.IsDir()
}

func (f folder) hasAny(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return f.stat(path) != nil })
}

// stat returns nil if nothing is at path, which it mostly knows without asking the system.
func (f folder) stat(path string) os.FileInfo {
	first, _, _ := strings.Cut(path, "/")
	if _, found := slices.BinarySearch(f.names, first); !found {
		return nil
	}
	info, err := os.Lstat(filepath.Join(f.path, path))
	if err != nil {
		return nil
	}
	return info
}

// namesIn returns the sorted names in a folder, or none if it cannot be listed.
func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}
