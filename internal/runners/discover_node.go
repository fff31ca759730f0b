package runners

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay/assay/internal/lazy"
)

var (
	nodeTestFile = lazy.Regexp(`((^|/)(tests?|__tests__|spec)/.*|(^|/)test(-[^/]*)?|[._-](test|spec))\.[cm]?[jt]sx?$`)
	usesNodeTest = lazy.Regexp(`["']node:test["']`)
	// selectsByName matches the options of Mocha's that one more --grep would undo or clash with.
	selectsByName = lazy.Regexp(`\s(--f?grep|--invert|-[gfi])\b`)
)

type packageJSON struct {
	Name           string
	Scripts        map[string]string
	PackageManager string
	Workspaces     json.RawMessage
}

// parsePackage returns as much of a package.json as has the expected shape.
func parsePackage(content []byte) packageJSON {
	var manifest packageJSON
	_ = json.Unmarshal(content, &manifest)
	return manifest
}

// workspaces returns the patterns of a list, or of Yarn's object around one.
func (p packageJSON) workspaces() []string {
	var listed struct{ Packages []string }
	if json.Unmarshal(p.Workspaces, &listed) != nil {
		_ = json.Unmarshal(p.Workspaces, &listed.Packages)
	}
	return listed.Packages
}

func (l layout) manifest(dir string) packageJSON {
	return parsePackage(readSource(l.tree, path.Join(dir, "package.json")))
}

func (l layout) testScript(dir string) string {
	if script := l.manifest(dir).Scripts["test"]; !strings.Contains(script, "no test specified") {
		return script
	}
	return ""
}

// nodeSuites gives each test file to the closest package that has a test script.
func (l layout) nodeSuites(project string) []Suite {
	scripted := map[string]bool{}
	for _, name := range l.files {
		if path.Base(name) == "package.json" && l.testScript(path.Dir(name)) != "" {
			scripted[path.Dir(name)] = true
		}
	}
	tests := map[string][]string{}
	for _, name := range l.files {
		if nodeTestFile().MatchString(name) {
			dir, ok := nearest(path.Dir(name), func(dir string) bool { return scripted[dir] })
			if !ok {
				dir, _ = l.owner(path.Dir(name), "package.json")
			}
			tests[dir] = append(tests[dir], name)
		}
	}
	var suites []Suite
	var sweeps []Suite // suites that also run the tests of the packages below them
	for _, dir := range slices.Sorted(maps.Keys(tests)) {
		suite, ok := l.nodeSuite(project, dir, tests[dir])
		if !ok || slices.ContainsFunc(sweeps, func(outer Suite) bool { return outer.covers(suite) }) {
			continue
		}
		suites = append(suites, suite)
		if sweepsUp().MatchString(l.testScript(dir)) || !scripted[dir] {
			sweeps = append(sweeps, suite)
		}
	}
	return suites
}

// sweepsUp matches a script that runs every workspace's, or a runner that is given no place to look.
var sweepsUp = lazy.Regexp(`--workspaces\b|\s-ws\b|pnpm\s+(-r|--recursive)\b|\b(workspaces\s+(run|foreach)|turbo|lerna)\b|^(jest|vitest( run)?|node --test)(\s+--\S+)*$`)

func (s Suite) covers(inner Suite) bool {
	_, ok := below(s.Dir, inner.Dir)
	return ok && (s.Runner == inner.Runner || !s.takesFiles)
}

func (l layout) nodeSuite(project, dir string, tests []string) (Suite, bool) {
	suite := Suite{Dir: dir}
	if slices.ContainsFunc(tests, func(name string) bool { return l.matches(name, usesNodeTest()) }) {
		suite.Runner = Node
	}
	if script := l.testScript(dir); script != "" {
		suite.Command = l.packageManager(dir) + " test"
		if runners := Inspect(l.tree, dir, script).Runners; len(runners) > 0 {
			suite.Runner = runners[0]
			suite.takesFiles = endsInRunner(script) && (suite.Runner != Mocha || !selectsByName().MatchString(script))
		}
		return suite, suite.Runner == "" || slices.Contains([]string{Node, Jest, Vitest, Mocha}, suite.Runner)
	}
	installed := func(program string) bool {
		_, ok := nearest(dir, func(dir string) bool { return isFile(os.DirFS(project), path.Join(dir, "node_modules/.bin", program)) })
		return ok
	}
	switch suite.takesFiles = true; {
	case suite.Runner == Node:
		suite.Command = "node --test"
	case installed("vitest"):
		suite.Runner, suite.Command = Vitest, "npx vitest run"
	case installed("jest"):
		suite.Runner, suite.Command = Jest, "npx jest"
	}
	return suite, suite.Command != ""
}

func (l layout) packageManager(dir string) string {
	manager := "npm"
	nearest(dir, func(dir string) bool {
		declared, _, _ := strings.Cut(l.manifest(dir).PackageManager, "@")
		switch {
		case declared == "pnpm", l.has(dir, "pnpm-lock.yaml"):
			manager = "pnpm"
		case declared == "yarn", l.has(dir, "yarn.lock"):
			manager = "yarn"
		default:
			return l.has(dir, "package-lock.json")
		}
		return true
	})
	return manager
}

// endsInRunner reports whether what is appended to a script becomes the arguments of a runner.
func endsInRunner(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	last := file.Stmts[len(file.Stmts)-1]
	if chain, ok := last.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
		last = chain.Y
	}
	call, ok := last.Cmd.(*syntax.CallExpr)
	return ok && slices.ContainsFunc(call.Args, func(word *syntax.Word) bool {
		return slices.Contains([]string{"jest", "vitest", "mocha", "--test"}, word.Lit())
	})
}
