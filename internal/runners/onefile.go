package runners

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/wordlist"
)

var (
	goTestFile     = lazy.Regexp(`_test\.go$`)
	cargoTestFile  = lazy.Regexp(`^tests/[^/]+\.rs$`)
	jvmTestClass   = lazy.Regexp(`(^|/)src/test/.*(Tests?|Spec)\.(java|kt|groovy|scala)$`)
	helperOfNodeJS = lazy.Regexp(`(^|/)(_[^_]|(helpers?|support|utils?|setup)\b)`)
)

// OneFile returns an example of what a person would type in the suite's folder to run one of its files, or in Go
// one package. It is "" where none is known.
func (s Suite) OneFile(tree fs.FS) string {
	l, err := readLayout(tree)
	if err != nil {
		return ""
	}
	s, places := s.withoutPlaces(tree)
	pattern, command := s.byFile()
	if command == nil {
		return ""
	}
	var files []string
	for _, name := range l.files {
		file, inside := below(s.Dir, name)
		isNamed := slices.ContainsFunc(places, func(place string) bool { _, ok := below(place, file); return ok })
		if inside && pattern.MatchString(file) && (isNamed || len(places) == 0) && s.mayHoldTests(l, name) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return ""
	}
	// Examples and nested projects lie deeper than the project's own tests, or outside its folder for tests.
	distance := func(file string) int {
		if strings.HasPrefix(file, "test") {
			return strings.Count(file, "/") - 1
		}
		return strings.Count(file, "/")
	}
	return command(slices.MinFunc(files, func(a, b string) int { return distance(a) - distance(b) }))
}

// byFile returns what the suite's test files are called, and how one is run. Unlike [Suite.Only], that needs no [Recorder].
func (s Suite) byFile() (*regexp.Regexp, func(file string) string) {
	only := func(file string) string { return Named(s.Runner).only(s, []string{file}, nil) }
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	switch s.Runner {
	case Go:
		return goTestFile(), func(file string) string { return only(path.Dir(file)) }
	case Pytest:
		if python, _, ok := strings.Cut(s.Command, " -m pytest "); ok && s.script == "" {
			s.Command = python + " -m pytest" // without the folders to ignore that the search has added
		}
		return pytestFile(), only
	case Unittest:
		return unittestFile(), only
	case Node, Jest, Vitest, AVA, Mocha:
		return nodeTestFile(), func(file string) string { return s.onlyFiles([]string{file}) }
	case Maven:
		return jvmTestClass(), only
	case Gradle:
		return jvmTestClass(), func(file string) string { return s.Command + words("--tests", stem(file)) }
	case Cargo:
		return cargoTestFile(), func(file string) string { return "cargo test" + words("--test", stem(file)) }
	case Minitest:
		return rubyTestFile(), func(file string) string {
			if strings.HasSuffix(s.Command, "rails test") {
				return s.Command + words(asOperand(file))
			}
			top, _, _ := strings.Cut(file, "/")
			ruby := "ruby -Ilib" + words("-I"+top, asOperand(file))
			if strings.HasPrefix(s.Command, "bundle exec ") {
				return "bundle exec " + ruby
			}
			return ruby
		}
	}
	return nil, nil
}

// mayHoldTests tells a test of Node.js from the helpers that lie beside it, which are named alike.
func (s Suite) mayHoldTests(l *layout, name string) bool {
	return !nodeTestFile().MatchString(name) || !helperOfNodeJS().MatchString(name) && l.matches(name, definesNodeTests())
}

// optionsWithFolder are those of pytest and the runners of Node.js whose value may be a folder or a glob.
const optionsWithFolder = "--rootdir --confcutdir --basetemp --cov --ignore --ignore-glob --deselect --exclude --require -r --import " +
	"--root --rootDir --dir --project --projects --watch-files --coverageDirectory -k -m -g --grep"

// withoutPlaces returns the suite with a command to which a file can be appended. That lacks the folders and globs that
// say where the tests are, since a file would only add to those. It returns the folders too.
func (s Suite) withoutPlaces(tree fs.FS) (_ Suite, places []string) {
	call, start := s.runnersCall()
	if call == nil || s.Runner == Go {
		return s, nil
	}
	var kept []string
	for i, word := range call.Args {
		text := s.script[word.Pos().Offset():word.End().Offset()]
		folder, _, isGlob := strings.Cut(strings.Trim(text, `"'`), "*")
		if isGlob {
			folder = path.Dir(folder + "*")
		}
		info, err := fs.Stat(tree, path.Join(s.Dir, folder))
		if i > start && err == nil && info.IsDir() && !wordlist.Among(call.Args[i-1].Lit(), optionsWithFolder) {
			places = append(places, path.Clean(folder))
		} else {
			kept = append(kept, text)
		}
	}
	if len(places) == 0 && s.takesFiles {
		return s, nil
	}
	before := s.script[:call.Args[0].Pos().Offset()]
	if isPackageScript := s.Command != s.script; isPackageScript { // outside it, its programs are not on PATH
		if before = before[call.Pos().Offset():]; kept[0] != "node" && kept[0] != "npx" {
			before += "npx "
		}
	}
	s.Command, s.takesFiles = before+strings.Join(kept, " "), true
	return s, places
}

// runnersCall returns the last command of the suite's script that starts its runner, or nil, and which of its words names that.
func (s Suite) runnersCall() (last *syntax.CallExpr, start int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(s.script), "")
	startedBy := Named(s.Runner).startedBy
	if err != nil || startedBy == nil {
		return nil, 0
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		args := make([]string, len(call.Args))
		for i, word := range call.Args {
			args[i] = word.Lit()
		}
		for i, program := range args {
			if startedBy(program, args[i+1:]) {
				last, start = call, i
				break
			}
		}
	}
	return last, start
}
