package runners

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/lazy"
)

var installedRunner = lazy.Regexp(`node_modules/(?:\.bin/)?(jest|vitest|mocha)\b`)

func (sh *shell) node(args []string, decides bool) {
	options, operands := leadingOptions(args, "-r", "--require", "--import", "--loader", "--run", "--test-reporter", "--env-file")
	if preload, _ := option(options, "-r", "--require", "--import"); strings.HasPrefix(preload, ".") {
		sh.read(preload, decides)
	}
	_, tests := options["--test"]
	_, inline := option(options, "-e", "--eval", "-p", "--print", "-pe")
	switch runner := installedRunner().FindStringSubmatch(first(operands)); {
	case tests:
		sh.runners[Node] = true
	case options["--run"] != "":
		sh.child().packageScript(options["--run"], operands, decides)
	case runner != nil:
		sh.runners[runner[1]] = true
	case !inline && len(operands) > 0:
		candidates := []string{operands[0], operands[0] + ".js", operands[0] + "/index.js"}
		script := candidates[max(0, slices.IndexFunc(candidates, sh.exists))]
		sh.starts(Node, usesNodeTest().MatchString(sh.read(script, decides)))
	}
}

// packageCommand follows npm, yarn and pnpm.
func (sh *shell) packageCommand(manager string, args []string, decides bool) {
	valued := []string{"--prefix", "-C", "--dir", "--cwd", "--workspace", "--filter", "-F", "--loglevel"}
	if manager == "npm" {
		valued = append(valued, "-w")
	}
	options, operands := allOptions(args, valued...)
	child := sh.in(options, "--prefix", "-C", "--dir", "--cwd")
	selector, _ := option(options, "--workspace", "-w", "--filter", "-F")
	_, everywhere := option(options, "--workspaces", "-ws", "-r", "--recursive")
	switch verb := first(operands); {
	case verb == "exec" || verb == "x" || verb == "dlx":
		_, command := leadingOptions(args[slices.Index(args, verb)+1:], "--package")
		sh.nested(func() { child.run(command, decides) })
		return
	case verb == "workspace":
		selector, operands = first(operands[1:]), after(operands[1:])
	case verb == "workspaces":
		everywhere, operands = true, slices.DeleteFunc(operands[1:], func(word string) bool { return word == "foreach" })
	case manager == "npm" && (verb == "t" || verb == "tst"):
		operands[0] = "test"
	case manager == "npm" && !slices.Contains([]string{"test", "start", "run", "run-script"}, verb), verb == "install":
		return
	}
	if first(operands) == "run" || first(operands) == "run-script" {
		operands = operands[1:]
	}
	packages := []*shell{child}
	if everywhere || selector != "" {
		packages = child.workspaces(selector, decides)
	}
	for _, pkg := range packages {
		if len(operands) > 0 && !pkg.packageScript(operands[0], operands[1:], decides) && manager != "npm" {
			sh.nested(func() { pkg.run(operands, decides) }) // an installed program
		}
	}
}

// enterPackage moves to the closest folder with a package.json, and returns that file.
func (sh *shell) enterPackage(decides bool) (packageJSON, string) {
	if dir, ok := nearest(sh.dir, func(dir string) bool { return sh.exists(path.Join(dir, "package.json")) }); ok {
		sh.dir = dir
	}
	dir, _ := sh.locate(".")
	return parsePackage([]byte(sh.read("package.json", decides))), dir
}

// packageScript follows a script and its hooks, and reports whether there is one of that name.
func (sh *shell) packageScript(name string, args []string, decides bool) bool {
	manifest, _ := sh.enterPackage(decides)
	script, ok := manifest.Scripts[name]
	if ok {
		for _, command := range []string{manifest.Scripts["pre"+name], script + words(args...), manifest.Scripts["post"+name]} {
			sh.child().source(command, decides)
		}
	}
	return ok
}

// workspaces returns a shell in each workspace that has this name or folder, or in all if none has.
func (sh *shell) workspaces(selector string, decides bool) []*shell {
	manifest, root := sh.enterPackage(decides)
	var pnpm struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(sh.read("pnpm-workspace.yaml", false)), &pnpm) // what is malformed lists none
	tree, err := fs.Sub(sh.tree, root)
	if err != nil {
		return nil
	}
	var every, selected []*shell
	for _, pattern := range append(manifest.workspaces(), pnpm.Packages...) {
		names, _ := doublestar.Glob(tree, path.Join(pattern, "package.json"), doublestar.WithNoFollow())
		for _, name := range names {
			pkg := sh.child()
			pkg.dir = sh.absolute(path.Dir(name))
			every = append(every, pkg)
			if path.Dir(name) == path.Clean(selector) || selector != "" && parsePackage(readSource(tree, name)).Name == selector {
				selected = append(selected, pkg)
			}
		}
	}
	if len(selected) > 0 {
		return selected
	}
	return every
}
