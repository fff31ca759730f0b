package runners

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/lazy"
)

var (
	pytestFile          = lazy.Regexp(`(^|/)(test_[^/]*|[^/]*_test)\.py$`)
	unittestFile        = lazy.Regexp(`(^|/)test\w*\.py$`)
	usesUnittest        = lazy.Regexp(`(?m)^\s*(import|from)\s.*\bunittest\b|^class\s.*TestCase\b`)
	hasTestMethod       = lazy.Regexp(`(?m)^\s*(async\s+)?def\s+(test|load_tests)`)
	needsPytest         = lazy.Regexp(`(?m)^\s*(import|from)\s+pytest\b|^(async\s+)?def\s+test|^class\s+Test\w*(\((object)?\))?:`)
	pytestSettings      = lazy.Regexp(`(?m)^\[(tool[.:])?pytest\b`)
	pytestWidened       = lazy.Regexp(`(?m)^\s*python_files\b|--doctest-modules`)
	hasDoctest          = lazy.Regexp(`(?m)^\s*>>> `)
	setsPythonPath      = lazy.Regexp(`(?m)^\s*pythonpath\s*=`)
	importsSourceFolder = lazy.Regexp(`(?m)^\s*(import|from)\s+(src|lib)\b`)
)

func pythonProjectFiles() []string {
	return []string{"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "setup.py"}
}

func (l layout) pythonSuites(project string) []Suite {
	tests := map[string][]string{} // by the project that they belong to
	widened := map[string]bool{}
	for _, name := range l.files {
		if !strings.HasSuffix(name, ".py") {
			continue
		}
		root := l.pythonRoot(name)
		if _, known := widened[root]; !known {
			widened[root] = l.configures(root, pytestWidened())
		}
		if l.isPythonTest(name, widened[root]) {
			tests[root] = append(tests[root], name)
		}
	}
	roots := slices.Sorted(maps.Keys(tests))
	var suites []Suite
	for _, root := range roots {
		python := l.importPath(root, tests[root]) + Interpreter(project, root)
		if l.wantsPytest(root, tests[root]) {
			suites = append(suites, Suite{Runner: Pytest, Dir: root, Command: python + " -m pytest" + l.pytestIgnores(root, roots)})
			continue
		}
		for _, arguments := range l.unittestRuns(root, tests[root]) {
			suites = append(suites, Suite{Runner: Unittest, Dir: root, Command: python + " -m unittest" + arguments})
		}
	}
	return suites
}

// pythonRoot returns the folder of the project that a file belongs to. Settings deep in a project's test folder
// start no other.
func (l layout) pythonRoot(name string) string {
	root, _ := l.owner(path.Dir(name), pythonProjectFiles()...)
	if l.isExample(root, pythonProjectFiles()) {
		return l.pythonRoot(root)
	}
	return root
}

// isPythonTest takes widened to say that pytest's settings look beyond the usual names.
func (l layout) isPythonTest(name string, widened bool) bool {
	switch {
	case pytestFile().MatchString(name):
		return true
	case widened:
		return l.matches(name, hasTestMethod()) || l.matches(name, hasDoctest())
	}
	return unittestFile().MatchString(name) && l.matches(name, hasTestMethod()) && l.matches(name, usesUnittest())
}

// importPath returns an assignment for the start of a command, if the tests import from folders in
// which Python would look only once the project is installed: src, lib, or a part with tests of its own.
func (l layout) importPath(root string, tests []string) string {
	if l.configures(root, setsPythonPath()) {
		return ""
	}
	homes := map[string]bool{root: true}
	for _, name := range tests {
		rel, _ := below(root, name)
		if home, _, ok := strings.Cut(rel, "/tests/"); ok && !l.has(path.Join(root, home), "__init__.py") {
			homes[path.Join(root, home)] = true
		}
	}
	namedInImports := sync.OnceValue(func() bool {
		return slices.ContainsFunc(tests, func(name string) bool { return l.matches(name, importsSourceFolder()) })
	})
	var assignment strings.Builder
	for _, home := range slices.Sorted(maps.Keys(homes)) {
		for _, folder := range []string{path.Join(home, "src"), path.Join(home, "lib")} {
			if l.holdsPython(folder) && !l.has(folder, append(pythonProjectFiles(), "__init__.py")...) && !namedInImports() {
				home = folder
				break
			}
		}
		if rel, _ := below(root, home); rel != "." {
			assignment.WriteString(`"$PWD"/` + quote(rel) + ":")
		}
	}
	if assignment.Len() == 0 {
		return ""
	}
	return "PYTHONPATH=" + assignment.String() + `"$PYTHONPATH" `
}

func (l layout) holdsPython(dir string) bool {
	folder, err := fs.Sub(l.tree, dir)
	if err != nil {
		return false
	}
	modules, _ := fs.Glob(folder, "*.py")
	packages, _ := fs.Glob(folder, "*/*.py")
	return len(modules)+len(packages) > 0
}

func (l layout) configures(root string, setting *regexp.Regexp) bool {
	return slices.ContainsFunc(pythonProjectFiles(), func(name string) bool { return l.matches(path.Join(root, name), setting) })
}

// wantsPytest is false for a project that unittest can run in full, which then needs nothing installed.
func (l layout) wantsPytest(root string, tests []string) bool {
	if l.has(root, "pytest.ini", "pytest.toml", "conftest.py") || l.configures(root, pytestSettings()) {
		return true
	}
	someUnittest := false
	for _, name := range tests {
		source := readSource(l.tree, name)
		if needsPytest().Match(source) || l.has(path.Dir(name), "conftest.py") {
			return true
		}
		someUnittest = someUnittest || usesUnittest().Match(source)
	}
	return !someUnittest
}

// pytestIgnores keeps pytest out of nested projects, which have suites of their own, and out of fixtures and examples.
func (l layout) pytestIgnores(root string, roots []string) string {
	folders := slices.Concat(roots, l.pythonExamples)
	for _, name := range l.fixtures {
		if pytestFile().MatchString(name) {
			outermost, _ := nearest(name, func(dir string) bool { return !hasFolder(dir, "testdata", "fixtures", "__fixtures__") })
			folders = append(folders, outermost)
		}
	}
	var options []string
	for _, folder := range sortedSet(folders) {
		if rel, ok := below(root, folder); ok && rel != "." {
			options = append(options, "--ignore="+rel)
		}
	}
	return words(options...)
}

// unittestRuns returns the arguments of each run that is needed, since discovery enters only packages.
func (l layout) unittestRuns(root string, tests []string) []string {
	var runs []string
	for _, name := range tests {
		start, _ := nearest(path.Dir(name), func(dir string) bool { return dir == root || !l.has(dir, "__init__.py") })
		var options []string
		if rel, _ := below(root, start); rel != "." {
			options = append(options, "-s", asOperand(rel))
		}
		if !strings.HasPrefix(path.Base(name), "test") {
			options = append(options, "-p", "*_test.py")
		}
		if len(options) > 0 {
			options = slices.Insert(options, 0, "discover")
		}
		runs = append(runs, words(options...))
	}
	return sortedSet(runs)
}

// Interpreter returns the Python of the closest virtualenv, as a word for a shell in dir, a slash path in the project.
func Interpreter(project, dir string) string {
	for up := ""; ; up, dir = up+"../", path.Dir(dir) {
		if name, ok := virtualenv(filepath.Join(project, dir)); ok {
			return quote(asOperand(up + name + "/bin/python"))
		}
		if dir == "." {
			return "python3"
		}
	}
}

func virtualenv(folder string) (name string, ok bool) {
	names := []string{".venv", "venv"}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		if tree := os.DirFS(filepath.Join(folder, name)); isFile(tree, "pyvenv.cfg") && isFile(tree, "bin/python") {
			return name, true
		}
	}
	return "", false
}
