package runners

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// FailFast is a KEY=VALUE pair that has go test, pytest and Mocha stop at their first failure.
const FailFast = "ASSAY_FAIL_FAST=1"

// SkipInGo returns a KEY=VALUE pair that has go test pass over these top-level tests.
func SkipInGo(names []string) string {
	return "ASSAY_GO_SKIP=^(" + strings.Join(mapped(names, regexp.QuoteMeta), "|") + ")$"
}

func parseEnviron(environ []string) map[string]string {
	env := map[string]string{}
	for _, pair := range environ {
		key, value, _ := strings.Cut(pair, "=")
		env[key] = value
	}
	return env
}

// environment returns the variables that lead runners to the hooks. A hook records only while ASSAY_RECORDER
// names its own folder, and hides that variable from the tests, so that runners which they start are left alone.
func (r *Recorder) environment(env map[string]string) []string {
	preload := `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.path("hooks", "node", "preload.cjs")) + `"`
	pairs := []string{
		"ASSAY_RECORDER=" + r.dir,
		"PATH=" + r.searchPath(env["PATH"], r.path("bin")),
		r.pythonPath(env),
		"ASSAY_PYTHON_HOOK=" + r.path("hooks", "python"),
		"PYTHONDONTWRITEBYTECODE=1",
		"ASSAY_NODE_OPTIONS=" + preload,
		"NODE_OPTIONS=" + strings.TrimSpace(preload+" "+env["NODE_OPTIONS"]),
		"GRADLE_OPTS=" + strings.TrimSpace(env["GRADLE_OPTS"]+" -Dorg.gradle.caching=false -Dorg.gradle.daemon=false"),
	}
	if env["NODE_PATH"] != "" {
		pairs = append(pairs, "NODE_PATH="+r.searchPath(env["NODE_PATH"]))
	}
	if env["CARGO_TARGET_DIR"] != "" { // for a script that reads it; cargo.sh sees to the other ways of setting it
		pairs = append(pairs, "CARGO_TARGET_DIR="+r.path("cache", "cargo"))
	}
	return pairs
}

// Redirect returns the KEY=VALUE pair, to put on top of environ, that leads Python's editable installs into the
// copy and records nothing.
func (r *Recorder) Redirect(environ []string) string { return r.pythonPath(parseEnviron(environ)) }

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

func (r *Recorder) pythonPath(env map[string]string) string {
	return "PYTHONPATH=" + r.searchPath(env["PYTHONPATH"], r.path("hooks", "python"))
}

// searchPath appends a list of folders to first, with those in the project moved to the copy.
func (r *Recorder) searchPath(list string, first ...string) string {
	for _, entry := range filepath.SplitList(list) {
		first = append(first, r.inCopy(entry))
	}
	return strings.Join(first, string(os.PathListSeparator))
}

func (r *Recorder) inCopy(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	target := resolved(path)
	rel, inProject := within(r.project, target)
	if _, alreadyThere := within(r.copy, target); !inProject || alreadyThere {
		return path
	}
	moved := filepath.Join(r.copy, rel)
	if resolved(moved) == target {
		return path // a shared dependency tree
	}
	return moved
}
