package examiner

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/internal/wordlist"
)

var (
	pytestHook   = lazy.Regexp(`(?m)^def pytest_\w+\(`)
	runnerHook   = lazy.Regexp(`(^|/)((conftest|sitecustomize|usercustomize)\.py|[^/]*\.pth|[^/]*\.(dist|egg)-info/entry_points\.txt)$`)
	runnerModule = lazy.Regexp(`^(.*/)?(pytest|_pytest|pluggy|unittest|doctest)(\.py$|/)`)
)

func isConftest(name string) bool { return path.Base(name) == "conftest.py" }

// isLoadedByRunner covers what Python runs before any test, and new modules that would stand in for the runner.
// A module of that name that the base has is the product.
func (e *Examiner) isLoadedByRunner(name string) bool {
	if module := runnerModule().FindString(name); module != "" {
		if _, err := fs.Lstat(e.base, path.Clean(module)); err != nil {
			return true
		}
	}
	return runnerHook().MatchString(name)
}

// isFrameworkItself recognises the source of a project that is one of Python's test frameworks, where importing that marks no test.
func (e *Examiner) isFrameworkItself(name string) bool {
	top, rest, isInPackage := strings.Cut(strings.TrimPrefix(name, "src/"), "/")
	if !isInPackage || lang.Of(name) != lang.Python || !wordlist.Among(top, lang.Python.Row().Tests.Frameworks) || isSurelyTest(name) || IsTest(name) {
		return false
	}
	_, err := fs.Stat(e.base, strings.TrimSuffix(name, rest)+"__init__.py")
	return err == nil
}

// isLoadedAsPlugin reports whether the tests or their settings have pytest load a file's hooks. Hooks that only an
// entry point or another project loads are the product.
func (e *Examiner) isLoadedAsPlugin(name string) bool {
	word := literal(module(name))
	loads := regexp.MustCompile(`pytest_plugins\s*=\s*[\[(]?[^\])]*\b` + word + `["']|-p["', ]*([\w.]*\.)?` + word + `\b|` +
		`\b` + word + ` import [^\n]*(\*|\(|\bpytest_)`)
	return slices.ContainsFunc(e.tests, func(test syntax.File) bool { return isConftest(test.Path) && loads.Match(test.Before) }) ||
		slices.ContainsFunc(pytestSettings(), func(settings string) bool { return loads.Match(e.read(settings)) })
}

func pytestSettings() []string {
	return []string{"pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini"}
}
