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

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/virtualenv"
)

// What pytest and unittest share.

// pythonPrograms start an interpreter.
const pythonPrograms = "python python3 coverage uv poetry pdm pipenv hatch python3.7 python3.8 python3.9 python3.10 python3.11" +
	" python3.12 python3.13 python3.14 python3.15 python3.16 python3.17 python3.18 python3.19 python3.20"

var (
	hasTestMethod       = lazy.Regexp(`(?m)^\s*(async\s+)?def\s+(test|load_tests)`)
	hasDoctest          = lazy.Regexp(`(?m)^\s*>>> `)
	setsPythonPath      = lazy.Regexp(`(?m)^\s*pythonpath\s*=`)
	importsSourceFolder = lazy.Regexp(`(?m)^\s*(import|from)\s+(src|lib)\b`)
)

func pythonProjectFiles() []string {
	return []string{"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "setup.py"}
}

func (l *layout) pythonSuites() []Suite {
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
		python := l.importPath(root, tests[root]) + Interpreter(l.project, root)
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
func (l *layout) pythonRoot(name string) string {
	root, _ := l.owner(path.Dir(name), pythonProjectFiles()...)
	if l.isExample(root, pythonProjectFiles()) {
		return l.pythonRoot(root)
	}
	return root
}

// isPythonTest takes widened to say that pytest's settings look beyond the usual names.
func (l *layout) isPythonTest(name string, widened bool) bool {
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
func (l *layout) importPath(root string, tests []string) string {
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

func (l *layout) holdsPython(dir string) bool {
	folder, err := fs.Sub(l.tree, dir)
	if err != nil {
		return false
	}
	modules, _ := fs.Glob(folder, "*.py")
	packages, _ := fs.Glob(folder, "*/*.py")
	return len(modules)+len(packages) > 0
}

func (l *layout) configures(root string, setting *regexp.Regexp) bool {
	return slices.ContainsFunc(pythonProjectFiles(), func(name string) bool { return l.matches(path.Join(root, name), setting) })
}

// Interpreter returns the Python of the closest virtualenv, as a word for a shell in dir, a slash path in the project.
func Interpreter(project, dir string) string {
	environment, ok := virtualenv.Closest(project, dir)
	if !ok {
		return "python3"
	}
	relative, _ := filepath.Rel(dir, environment) // both lie in the project
	return quote(asOperand(filepath.ToSlash(relative) + "/bin/python"))
}

// pythonEnviron has the second hook keep all bytecode, since Python would also write it into a shared virtualenv.
func pythonEnviron(r *Recorder, env map[string]string) []string {
	both := r.path("hooks", "python") + string(os.PathListSeparator) + r.path("bytecode")
	return []string{"PYTHONPATH=" + r.searchPath(env["PYTHONPATH"], both), "ASSAY_PYTHON_HOOK=" + both, "PYTHONDONTWRITEBYTECODE=1"}
}

// Redirect returns the KEY=VALUE pair, to put on top of environ, that leads Python's editable installs into the
// copy and records nothing.
func (r *Recorder) Redirect(environ []string) string {
	return "PYTHONPATH=" + r.searchPath(parseEnviron(environ)["PYTHONPATH"], r.path("hooks", "python"))
}

// Python returns the start of a shell command that runs the interpreter of the last Python tests, with their search path for
// modules. If there were none, it is the project's own.
func (r *Recorder) Python() string {
	noted, _ := os.ReadFile(r.path("python"))
	program, folders, ok := strings.Cut(string(noted), "\x00")
	if !ok {
		program, folders = "python3", r.copy
		if name, ok := virtualenv.Closest(r.copy, "."); ok {
			program = filepath.Join(r.copy, name, "bin", "python")
		}
	}
	folders = strings.ReplaceAll(folders, "\x00", string(os.PathListSeparator))
	return `PYTHONPATH="$ASSAY_PYTHON_HOOK":` + quote(folders) + " " + quote(program)
}

// Hooked returns a command in which each setting of PYTHONPATH keeps the Python hook, which [Recorder.Start] names in
// a variable. The shims on PATH cannot put it back for an interpreter that is called by its path.
func Hooked(command string) string {
	const setting = "PYTHONPATH="
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command
	}
	var starts []uint
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.Assign:
			starts = append(starts, node.Pos().Offset())
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Args[0].Lit() == "env" {
				for _, word := range node.Args {
					starts = append(starts, word.Pos().Offset())
				}
			}
		}
	}
	slices.Sort(starts)
	for _, start := range slices.Backward(starts) {
		if value, ok := strings.CutPrefix(command[start:], setting); ok {
			command = command[:start] + setting + `"$ASSAY_PYTHON_HOOK":` + value
		}
	}
	return command
}
