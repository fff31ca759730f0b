// Package lang is the table of programming languages: how each names its files and manifests, and what a test looks
// like in it. Other packages ask the table, and keep no list of extensions of their own.
//
// To add a language, write its [Row] in a file of this package and list it in [Rows]. A row whose Tests have a
// Definition also needs a reader in package syntax.
package lang

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/lazy"
)

// A Language is a programming language, by its name for people.
type Language string

// Unknown is the language of a file that is not source code.
const Unknown Language = ""

// A Row is what is known of one language. A list is one string, with single spaces between its words.
// A pattern is a regular expression, and an empty one matches nothing.
type Row struct {
	Language Language
	// DialectOf is the language whose tests, tools and syntax this one shares, if it has none of its own.
	DialectOf Language
	// Extensions lists the extensions of its source files, in lower case and with their dots.
	Extensions string
	// Interpreters lists the programs that the first line of a script may name, without their versions.
	Interpreters string
	// Comment starts a line that is only a comment.
	Comment string
	// Separator stands between the name of a module and that of one inside it.
	Separator string
	// Manifests lists the names of the files that make a folder a project.
	Manifests string
	// Tooling is a pattern for the names of the files that only its build tools read, and that alter no behaviour.
	Tooling string
	// Declarations is a pattern for the names of the files that only a type checker reads.
	Declarations string
	// Suppression is a pattern for all of a comment or an attribute that tells a linter or a type checker to look away.
	Suppression string
	// Scripts is set if a file runs by itself, so that one named like check.py may be a test.
	Scripts bool
	// Toolchain lists the programs whose versions bear on the outcome of its tests.
	Toolchain string
	// FolderModules is a pattern for the names of the files that other code imports by their folder's name.
	FolderModules string
	// Libraries lists the dependencies that shape how a project's code is written, as a manifest names them.
	Libraries string
	Tests     Tests
}

// Tests says what the tests of a language look like.
type Tests struct {
	// Files is a pattern for the name of a test file, in whatever folder.
	Files string
	// Reserved is set if the toolchain takes every file that is so named for a test.
	Reserved bool
	// Paths is a pattern for the path of a test file that only its folder gives away. The folders that hold
	// tests in any language, such as tests/, need no mention.
	Paths string
	// Classes is set if a file whose name ends in Test or Tests holds tests.
	Classes bool
	// Benchmarks is a pattern for the path of a program that only measures speed. It is no product, and helps no test.
	Benchmarks string
	// Product is a folder in which neither Classes nor Benchmarks counts.
	Product string
	// Settings is a pattern for the path of a file that holds nothing but the settings of a test runner or a linter.
	Settings string
	// Sections has, by the name of a JSON or TOML file that also holds the product's settings, the dotted keys of the tests'.
	Sections map[string]string
	// Definition is a pattern for the start of a line that defines one test, after its indentation.
	Definition string
	// Standalone is a pattern for the start of a line that shows a file to hold tests, whatever it imports and is called.
	Standalone string
	// Assertion is a pattern for the words that show a file to assert, beside the usual "assert…" and "expect(".
	Assertion string
	// Preconditions is set if product code asserts as readily as a test's helper does.
	Preconditions bool
	// Example is a pattern for an example that a runner may take from a document, after its indentation.
	Example string
	// Frameworks lists the modules that only tests import.
	Frameworks string
}

// Rows returns the table.
func Rows() []Row {
	return slices.Concat([]Row{golang(), python(), javaScript(), typeScript(), rust(), java(), ruby(), c(), cpp()}, others())
}

type index struct {
	byLanguage    map[Language]Row
	byExtension   map[string]Language
	byManifest    map[string]Language
	byInterpreter map[string]Language
}

var indexed = sync.OnceValue(func() index {
	x := index{map[Language]Row{}, map[string]Language{}, map[string]Language{}, map[string]Language{}}
	for _, row := range Rows() {
		x.byLanguage[row.Language] = row
		for name := range strings.FieldsSeq(row.Manifests) {
			x.byManifest[name] = row.Language
		}
		for name := range strings.FieldsSeq(row.Interpreters) {
			x.byInterpreter[name] = row.Language
		}
		for extension := range strings.FieldsSeq(row.Extensions) {
			x.byExtension[extension] = row.Language
		}
	}
	return x
})

// Of tells a file's language from its name.
func Of(name string) Language { return indexed().byExtension[strings.ToLower(path.Ext(name))] }

// OfScript tells a script's language from its first line, such as "#!/usr/bin/env python3".
func OfScript(text string) Language {
	line, _, _ := strings.Cut(text, "\n")
	command, isScript := strings.CutPrefix(line, "#!")
	if !isScript {
		return Unknown
	}
	// The interpreter may follow a launcher and its options, as in "env -S uv run python".
	for word := range strings.FieldsSeq(command) {
		if language, ok := indexed().byInterpreter[strings.TrimRight(path.Base(word), "0123456789.")]; ok {
			return language
		}
	}
	return Unknown
}

// IsCode reports whether a file is source in any programming language.
func IsCode(name string) bool { return Of(name) != Unknown }

// Row returns the language's row, which for [Unknown] is empty.
func (l Language) Row() Row { return indexed().byLanguage[l] }

// Base returns the language that l is a dialect of, or else l.
func (l Language) Base() Language {
	if base := l.Row().DialectOf; base != Unknown {
		return base
	}
	return l
}

// OfManifest returns the language of the project that a manifest describes, or Unknown for any other file.
func OfManifest(name string) Language { return indexed().byManifest[path.Base(name)] }

// Any joins one pattern of all the rows, puts that in place of %s in a frame, and compiles it when first called.
func Any(frame string, pattern func(Row) string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		var all []string
		for _, row := range Rows() {
			if p := pattern(row); p != "" {
				all = append(all, "(?:"+p+")")
			}
		}
		return regexp.MustCompile(fmt.Sprintf(frame, strings.Join(all, "|")))
	})
}

// Own is [Any] for the text of a file. It gives the pattern of the file's language, and that of all the rows only
// if that has none.
func Own(frame string, pattern func(Row) string) func(name string) *regexp.Regexp {
	all := Any(frame, pattern)
	own := sync.OnceValue(func() map[Language]func() *regexp.Regexp {
		compiled := map[Language]func() *regexp.Regexp{}
		for _, row := range Rows() {
			if p := pattern(row); p != "" {
				compiled[row.Language] = lazy.Regexp(fmt.Sprintf(frame, p))
			}
		}
		return compiled
	})
	return func(name string) *regexp.Regexp {
		if compiled, ok := own()[Of(name).Base()]; ok {
			return compiled()
		}
		return all()
	}
}
