// Package filetype says which files are indexed, and how each language finds a name.
package filetype

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/lang"
)

// Imports names a way of finding the file behind an import.
type Imports int

// The ways.
const (
	BySuffix  Imports = iota // a path, relative to the file or to some folder of the project
	ByGoMod                  // a folder of a module
	ByPython                 // a dotted module below a source root
	ByNode                   // a relative path, or one that tsconfig.json maps
	ByCrate                  // a path in a crate's module tree
	ByPackage                // whichever files declare that package
	ByFolder                 // a folder of that name
)

// Role says what a kind of file is for.
type Role int

// The roles.
const (
	Code  Role = iota // parsed, if it has a grammar
	Prose             // documentation
	Data              // settings, markup and fixtures
)

// A Language is a kind of file.
type Language struct {
	Name      string        // starts a symbol's id
	Family    string        // languages of one family can refer to each other; "" if the file is not parsed
	Source    lang.Language // whose files these are, but for those that some kind names under Also
	Also      string        // more extensions, or whole names, separated by spaces
	Role      Role
	Imports   Imports
	Separator string // between a value and its member, beside the usual ones
	// ImplicitSelf lets a bare name mean a member of the enclosing type.
	ImplicitSelf bool
	// Closed says that a bare name is defined in its file, in its package or by an import, or else is built in.
	Closed bool
}

// otherSource is the kind of the code that has no grammar here.
const otherSource = "source"

// Languages lists what is indexed. The store keeps positions in it.
var Languages = [...]Language{
	{Name: "go", Family: "go", Source: lang.Go, Imports: ByGoMod, Closed: true},
	{Name: "python", Family: "python", Source: lang.Python, Also: ".pyi", Imports: ByPython, Closed: true},
	{Name: "javascript", Family: "js", Source: lang.JavaScript, Imports: ByNode},
	{Name: "typescript", Family: "js", Source: lang.TypeScript, Imports: ByNode},
	{Name: "tsx", Family: "js", Also: ".tsx", Imports: ByNode},
	{Name: "java", Family: "jvm", Source: lang.Java, Imports: ByPackage, ImplicitSelf: true},
	{Name: "kotlin", Family: "jvm", Source: lang.Kotlin, Imports: ByPackage, ImplicitSelf: true},
	{Name: "c", Family: "c", Source: lang.C},
	{Name: "cpp", Family: "c", Source: lang.CPP, Also: ".h", ImplicitSelf: true},
	{Name: "rust", Family: "rust", Source: lang.Rust, Imports: ByCrate},
	{Name: "ruby", Family: "ruby", Source: lang.Ruby, Also: "Rakefile", ImplicitSelf: true},
	{Name: "php", Family: "php", Source: lang.PHP, Imports: ByPackage},
	{Name: "csharp", Family: "csharp", Source: lang.CSharp, Imports: ByPackage, ImplicitSelf: true},
	{Name: "swift", Family: "swift", Source: lang.Swift, Imports: ByFolder, ImplicitSelf: true},
	{Name: "bash", Family: "bash", Also: ".sh .bash"},
	{Name: "lua", Family: "lua", Source: lang.Lua, Separator: ":"},
	{Name: otherSource, Also: ".proto .graphql .tf"},
	{Name: "markdown", Also: ".md .mdx .markdown", Role: Prose},
	{Name: "text", Also: ".rst .txt .adoc README", Role: Prose},
	{Name: "data", Role: Data, Also: ".json .yaml .yml .toml .ini .cfg .xml .html .css .scss .tmpl .gradle .cmake .mk " +
		"go.mod Makefile Dockerfile Gemfile"},
}

// IsUnparsedCode reports whether such a file is code that is only searched as a whole.
func (l *Language) IsUnparsedCode() bool { return l.Name == otherSource }

// ID is a position in [Languages].
type ID uint8

// Language returns the language with this ID.
func (id ID) Language() *Language { return &Languages[id] }

var byExtension = sync.OnceValue(func() map[string]ID {
	ids := map[string]ID{}
	claim := func(extensions string, position int) {
		for extension := range strings.FieldsSeq(extensions) {
			ids[extension] = ID(position)
		}
	}
	for _, row := range lang.Rows() {
		position := slices.IndexFunc(Languages[:], func(kind Language) bool { return kind.Source == row.Language })
		if position < 0 {
			position = slices.IndexFunc(Languages[:], func(kind Language) bool { return kind.Name == otherSource })
		}
		claim(row.Extensions, position)
	}
	for position, kind := range Languages {
		claim(kind.Also, position)
	}
	return ids
})

// Of returns the language of a file, or false if such files are not indexed.
func Of(name string) (ID, bool) {
	ids := byExtension()
	id, ok := ids[path.Ext(name)]
	if !ok {
		id, ok = ids[path.Base(name)]
	}
	return id, ok
}

// OfScript returns the language of a file that has no extension, from the start of its text.
func OfScript(start string) (ID, bool) {
	extension, _, _ := strings.Cut(lang.OfScript(start).Row().Extensions, " ")
	id, ok := byExtension()[extension]
	return id, ok
}

// IsTest reports whether a path is that of a test or of its data, by common convention.
func IsTest(name string) bool {
	dir, base := path.Split(name)
	for folder := range strings.SplitSeq(dir, "/") {
		switch folder {
		case "test", "tests", "Tests", "__tests__", "__mocks__", "spec", "testdata", "fixtures", "e2e":
			return true
		}
	}
	stem := strings.TrimSuffix(base, path.Ext(base))
	for _, suffix := range [...]string{"_test", "_tests", "_spec", ".test", ".spec", "Test", "Tests", "conftest"} {
		if strings.HasSuffix(stem, suffix) {
			return true
		}
	}
	return strings.HasPrefix(stem, "test_") || stem == "tests"
}
