package examiner

import (
	"path"
	"regexp"
	"slices"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
)

var (
	helperName = lazy.Regexp(`(?i:helper|support|assert|expect|matcher)|(?i:check)s?($|[^a-z])`)
	utilName   = lazy.Regexp(`(?i:util)s?($|[^a-z])`)
	tableName  = lazy.Regexp(`(?i)(vectors|cases|samples|fixtures|answers)$`)
	assertion  = lang.Own(`%s|\bassert\w*\b|\bAssertionError\b|\bexpect\(|\.fail\(`, func(r lang.Row) string { return r.Tests.Assertion })
	checkName  = lazy.Regexp(`(^|/)(run|self|smoke)?[-_]?(tests?|checks?|verify|smoke|accept(ance)?)\.\w+$`)
	input      = lazy.Regexp(`(?i:argv)|argparse|stdin|\binput\(|\$\{?[1@*]|getopts`)
	testCase   = lang.Own(`(?m)^(%s)`, func(r lang.Row) string { return r.Tests.Standalone })
)

// searched returns what is searched of a file: of one that is too large to examine, only the start. A search
// cannot be cancelled, and takes minutes for hundreds of megabytes.
func searched(content []byte) []byte {
	if len(content) > syntax.MaxSize {
		return content[:1<<20]
	}
	return content
}

// isTestCode decides for a file of code. What the file was counts, or a change could hide source by
// importing the framework there.
func (e *Examiner) isTestCode(f syntax.File) bool {
	f.Before, f.After = searched(f.Before), searched(f.After)
	if e.isFrameworkItself(f.Path) {
		return false
	}
	if f.Before == nil {
		isPlugin := pytestHook().Match(f.After) && !holdsTests(f.Path, f.After) // the settings that could load it are put back
		return looksLikeTests(f.Path, f.After) && !isPlugin || isSurelyTest(f.Path) || IsTest(f.Path) && !e.isUnderTest(f.Path, f.After)
	}
	switch name, content := f.Path, f.Before; {
	case isSurelyTest(name) || isVendoredFramework(name):
		return true
	case pytestHook().Match(content) && !IsTest(name) && !holdsTests(name, content):
		return e.isLoadedAsPlugin(name) && !e.isUnderTest(name, content)
	case holdsTests(name, content):
		return IsTest(name) || syntax.ImportsTestFramework(name, content) || !e.usersOf(importMention(name), name).product
	case IsTest(name) || syntax.ImportsTestFramework(name, content):
		return !e.isProductAfterAll(name, content) && !e.isUnderTest(name, content)
	case isCheckScript(name, content) && e.usersOf(importMention(name), name) == users{}:
		return true
	default: // a helper, or a table of cases, can get by without importing the framework
		helps := assertion(name).Match(content) && (helperName().MatchString(module(name)) || e.isMadeToAssert(name, content)) ||
			tableName().MatchString(module(name)) && len(syntax.Parse(name, content).Funcs) == 0
		return helps && e.usersOf(wordMention(module(name)), name).onlyTests() && !e.isUnderTest(name, content)
	}
}

// isCheckScript recognises a program that is named like a check and takes no input, so that all it can do is judge.
func isCheckScript(name string, content []byte) bool {
	if !lang.Of(name).Row().Scripts || !checkName().MatchString(name) || input().Match(content) {
		return false
	}
	source := syntax.Parse(name, content)
	return assertion(name).Match(content) || !slices.ContainsFunc(source.Funcs, func(fn syntax.Func) bool { return len(source.Parameters(fn)) > 0 })
}

// isMadeToAssert tells a helper from code with preconditions, where the file's name does not. All of its functions
// end in an assertion, or one does in a file of utilities, and no test expects it to object.
func (e *Examiner) isMadeToAssert(name string, content []byte) bool {
	source, asserting := syntax.Parse(name, content), 0
	isUtility := utilName().MatchString(module(name))
	for _, fn := range source.Funcs {
		if endsInAssertion(source, fn) && (isUtility || fn.Owner == "" && !source.Language.Row().Tests.Preconditions) {
			asserting++
		}
	}
	objects := mention{module(name), `(?s)\b` + literal(module(name)) + `\b.*(?i:raises|throws)\([^\n]*AssertionError`}
	return asserting > 0 && (isUtility || asserting == len(source.Funcs) && !e.usersOf(objects, name).tests)
}

func endsInAssertion(source *syntax.Source, fn syntax.Func) bool {
	if fn.Body.Len() == 0 {
		return false
	}
	last := fn.Body.End - 1
	for last > fn.Body.Start && source.Is(last, "; }") {
		last--
	}
	first := source.StatementStart(last)
	if source.Is(first-1, ",") { // the message of Python's assert
		first = source.StatementStart(first - 2)
	}
	return assertion(source.Path).MatchString(source.Text[source.At(first).Start:source.At(last).End])
}

func looksLikeTests(name string, content []byte) bool {
	return holdsTests(name, content) || syntax.ImportsTestFramework(name, content)
}

// holdsTests recognises tests that need no import and go by any name.
func holdsTests(name string, content []byte) bool {
	return testCase(name).Match(content) && assertion(name).Match(content) && !syntax.HasInlineTests(name, content)
}

// isProductAfterAll recognises code that judges nothing and only seems to belong to the tests, such
// as a league's fixtures or a module for A/B tests.
func (e *Examiner) isProductAfterAll(name string, content []byte) bool {
	if assertion(name).Match(content) {
		return false
	}
	by := e.usersOf(importMention(name), name)
	return by.product || by.tests && endsInTest().MatchString(name) && !testFolder().MatchString(name) &&
		len(syntax.Parse(name, content).Funcs) > 0
}

// isUnderTest recognises a testing library: tests are named after the file, and no others call it.
func (e *Examiner) isUnderTest(name string, content []byte) bool {
	namesake := regexp.MustCompile(`^(test_` + literal(stem(name)) + `|` + literal(stem(name)) + `([._-](test|spec)|Test))$`)
	isOwn := func(test syntax.File) bool { return namesake.MatchString(stem(test.Path)) }
	functions := syntax.Parse(name, content).Funcs
	if len(functions) == 0 || !slices.ContainsFunc(e.tests, isOwn) {
		return false
	}
	return !slices.ContainsFunc(functions, func(fn syntax.Func) bool {
		return fn.Name != "__init__" && slices.ContainsFunc(e.code().candidates(fn.Name), func(user *document) bool {
			return user.Path != name && !isOwn(user.File) && user.judges()
		})
	})
}

// module is the name under which other code imports a file.
func module(name string) string {
	if folderModule().MatchString(path.Base(name)) {
		return path.Base(path.Dir(name))
	}
	return stem(name)
}
