package runners

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

// maxCommandBytes is well within what Linux allows one argument, which the command is to "sh -c".
const maxCommandBytes = 32 << 10

// Only returns a command for the suite's folder that runs at least these tests again, under the same
// Group and Name; a Broken entry stands for its group. It is not ok where the suite cannot be narrowed.
func (s Suite) Only(tests []Test) (command string, ok bool) {
	var groups, names []string
	whole := false
	for _, test := range tests {
		group, inside := below(s.Dir, test.Group)
		if !inside || test.Runner != s.Runner {
			return "", false
		}
		groups, names = append(groups, group), append(names, test.Name)
		whole = whole || test.Name == ""
	}
	if len(tests) == 0 {
		return "", false
	}
	if whole {
		names = nil
	}
	command = s.narrowed(sortedSet(groups), names)
	if command == "" || len(command) > maxCommandBytes {
		return "", false
	}
	return command, true
}

// narrowed takes groups relative to the suite, and no names if the groups are to run in full.
func (s Suite) narrowed(groups, names []string) string {
	switch s.Runner {
	case Go:
		return s.goTest(groups, names)
	case Pytest:
		return s.Command + words(mapped(groups, asOperand)...) + pytestKeywords(names)
	case Unittest:
		return s.onlyUnittest(groups, names)
	case Node, Jest, Vitest:
		return s.onlyFiles(groups)
	case Mocha:
		return s.onlyMocha(names)
	case Cargo:
		return s.onlyCargo(names)
	case JUnit:
		return s.onlyMaven(groups)
	}
	return ""
}

// mapped returns the distinct results of f, sorted.
func mapped(items []string, f func(string) string) []string {
	results := make([]string, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return sortedSet(results)
}

// asOperand keeps a path from being read as an option, or by pytest as a file of arguments.
func asOperand(name string) string {
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "@") {
		return "./" + name
	}
	return name
}

// goTest selects whole top-level tests, since the names of subtests can depend on their siblings.
func (s Suite) goTest(folders, names []string) string {
	command, ok := strings.CutSuffix(s.Command, " ./...")
	if !ok {
		return ""
	}
	if len(names) > 0 {
		command += words("-run", "^("+strings.Join(mapped(names, func(name string) string {
			top, _, _ := strings.Cut(name, "/")
			return regexp.QuoteMeta(top)
		}), "|")+")$")
	}
	return command + words(mapped(folders, func(folder string) string { return strings.TrimSuffix("./"+folder, "/.") })...)
}

var dottedName = lazy.Regexp(`^[\w.]+$`)

// pytestKeywords selects with -k, because one node id that does not exist would stop the whole run.
func pytestKeywords(names []string) string {
	functions := mapped(names, func(name string) string {
		name, _, _ = strings.Cut(name, "[")
		return name[strings.LastIndex(name, ":")+1:]
	})
	if len(functions) == 0 || !all(functions, dottedName().MatchString) {
		return ""
	}
	return words("-k", strings.Join(functions, " or "))
}

func all(items []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !holds(item) })
}

// onlyUnittest stays with discovery, so that modules are imported under the same names.
func (s Suite) onlyUnittest(files, names []string) string {
	var options []string
	if bases := mapped(files, path.Base); len(bases) == 1 && unittestFile().MatchString(bases[0]) {
		options = append(options, "-p", bases[0])
	}
	if all(names, dottedName().MatchString) {
		for _, name := range sortedSet(names) {
			options = append(options, "-k", "*."+name)
		}
	}
	switch {
	case len(options) == 0:
		return ""
	case strings.HasSuffix(s.Command, " unittest"):
		return s.Command + " discover" + words(options...)
	}
	return s.Command + words(options...)
}

// onlyFiles selects no names, because these runners would report the other tests as skipped.
func (s Suite) onlyFiles(files []string) string {
	if !s.takesFiles {
		return ""
	}
	command := s.beforeArguments()
	if s.Runner == Jest {
		return command + " --runTestsByPath" + words(mapped(files, asOperand)...)
	}
	if s.Runner == Node && strings.ContainsAny(strings.Join(files, ""), `*?[{(\`) {
		return "" // from Node 21 on, these are globs
	}
	return command + words(mapped(files, asOperand)...)
}

// beforeArguments returns the command, such that what is appended reaches the runner.
func (s Suite) beforeArguments() string {
	if s.Command == "npm test" {
		return s.Command + " --"
	}
	return s.Command
}

// onlyMocha selects by name, because files would only be added to those that the script or the settings name.
func (s Suite) onlyMocha(names []string) string {
	if !s.takesFiles || len(names) == 0 {
		return ""
	}
	titles := mapped(names, func(name string) string {
		// Mocha takes what stands between two slashes for the whole pattern, and joins titles with a space.
		return strings.NewReplacer("/", `\x2f`, "\n", `\n`, " > ", " (> )?", "<anonymous>", "").Replace(regexp.QuoteMeta(name))
	})
	return s.beforeArguments() + words("--grep", "^ *("+strings.Join(titles, "|")+")$")
}

func (s Suite) onlyCargo(names []string) string {
	filters := mapped(names, func(name string) string {
		file, _, _ := strings.Cut(name, " ") // a doctest's name begins with its file
		return file
	})
	if len(filters) == 0 || slices.Contains(filters, customHarness) {
		return ""
	}
	return s.Command + " --" + words(filters...)
}

func (s Suite) onlyMaven(files []string) string {
	if !strings.Contains(s.Command, "mvn") || !all(files, jvmTestSource().MatchString) {
		return ""
	}
	classes := mapped(files, func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) })
	if !all(classes, dottedName().MatchString) {
		return ""
	}
	return s.Command + words("-Dtest="+strings.Join(classes, "*,")+"*", "-Dsurefire.failIfNoSpecifiedTests=false")
}
