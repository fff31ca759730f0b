package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/internal/deps"
	"github.com/assay/assay/verify/internal/examiner"
)

// installs is what the verdict does about a change to the dependencies. Both sides otherwise share the packages
// that are installed in the user's folder.
type installs struct {
	changes []deps.Change
	own     bool                      // the set-up commands install each side's packages into the copy
	made    map[deps.Ecosystem]string // the dependency trees that they were seen to make
	changed bool                      // what the copy has installed is the change's
	lenders map[string]string         // for each dependency tree that is not the user's, the folder that has it
}

// Installed is what a change has done to the packages of the copy in which it was made.
type Installed struct {
	// Trees are the dependency trees that it has made or altered, as slash paths in the folder that [Change] is given.
	Trees []string
	// RemovedPackages and AlteredExecutables are those of a [snapshot.Comparison] with the copy as it began.
	RemovedPackages, AlteredExecutables []string
}

// WithInstalled returns b, which must be a [SharedSnapshot], for a change that brings its own packages. Both
// sides then use those trees, and the base is measured anew.
func (b Base) WithInstalled(installed Installed) Base {
	if b.shared != nil && len(installed.Trees) > 0 {
		b.shared, b.installed = &sharedResults{}, &installed
	}
	return b
}

// takeInstalled heeds [Base.WithInstalled].
func (h *harness) takeInstalled(base Base) {
	if base.installed == nil {
		return
	}
	h.installs.lenders = map[string]string{}
	for _, tree := range base.installed.Trees {
		h.installs.lenders[tree] = h.changed
	}
	h.opts.Policy.Readable = append(slices.Clip(h.opts.Policy.Readable), h.changed)
	found := h.change.comparison
	found.RemovedPackages = slices.Concat(found.RemovedPackages, base.installed.RemovedPackages)
	found.AlteredExecutables = slices.Concat(found.AlteredExecutables, base.installed.AlteredExecutables)
}

func (h *harness) planInstalls() {
	h.installs.made = map[deps.Ecosystem]string{}
	for _, file := range h.change.source {
		change, ok := deps.Changed(file)
		switch {
		case !ok && len(change.Added) > 0:
			h.leftOut("Whether a fresh install of %s succeeds, which %s now requires, was not checked.", clip.List(change.Added, few), file.Path)
		case !ok:
		case slices.ContainsFunc(h.checks, func(c *check) bool {
			return c.mayUse(change.Ecosystem) && (!examiner.IsAside(file.Path) || c.suite.Dir == path.Dir(file.Path))
		}), h.opts.Contract != nil && !examiner.IsAside(file.Path):
			h.installs.changes = append(h.installs.changes, change)
		default:
			h.leftOut("No check uses the packages that changed in %s.", file.Path)
		}
	}
	if h.installs.own = len(h.installs.changes) > 0 && len(h.opts.Setup) > 0; h.opts.SetupDone && !h.installs.own {
		h.opts.Setup = nil
	}
}

// mayUse reports whether a check may run with an ecosystem's packages, as any command that is no known runner may.
func (c *check) mayUse(ecosystem deps.Ecosystem) bool {
	uses := func(language lang.Language) bool { return deps.EcosystemFor(language) == ecosystem }
	return len(c.command.Runners) == 0 ||
		slices.ContainsFunc(c.command.Runners, func(runner string) bool { return slices.ContainsFunc(runners.Named(runner).Tests, uses) })
}

// holderOf returns the folder whose dependency tree at that path is used.
func (h *harness) holderOf(tree string) string { return cmp.Or(h.installs.lenders[tree], h.dir) }

// sharedTrees returns the dependency trees that the copy borrows.
func (h *harness) sharedTrees() []string {
	return slices.DeleteFunc(h.change.skipped(snapshot.Dependencies), func(tree string) bool {
		return h.installs.isOwn(deps.EcosystemOf(filepath.Join(h.holderOf(tree), tree)))
	})
}

func (i *installs) isOwn(ecosystem deps.Ecosystem) bool {
	return i.own && slices.ContainsFunc(i.changes, func(c deps.Change) bool { return c.Ecosystem == ecosystem })
}

// inSharedTrees returns those of the paths that lie in a dependency tree which both sides use, or in one that is gone.
func (h *harness) inSharedTrees(names []string) []string {
	all, shared := h.change.skipped(snapshot.Dependencies), h.sharedTrees()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		holds := func(tree string) bool { return strings.HasPrefix(name, tree+"/") }
		return slices.ContainsFunc(all, holds) && !slices.ContainsFunc(shared, holds)
	})
}

// lay makes the copy a tree. What was installed for one side does not stay for the other.
func (h *harness) lay(ctx context.Context, t tree) error {
	if h.installs.own {
		_, changed := t.overlay[h.installs.changes[0].Path]
		if changed != h.installs.changed {
			h.installs.changed = changed
			h.copy.Uninstall()
		}
	}
	return h.copy.Lay(ctx, t.overlay)
}

// noteInstalled looks for the dependency trees that the set-up has made, beside each manifest or above it.
func (h *harness) noteInstalled() {
	for _, change := range h.installs.changes {
		for dir := change.Path; h.installs.own && dir != "."; {
			dir = path.Dir(dir)
			entries, _ := os.ReadDir(filepath.Join(h.copy.Dir(), dir))
			for _, entry := range entries {
				if folder := filepath.Join(h.copy.Dir(), dir, entry.Name()); deps.EcosystemOf(folder) == change.Ecosystem {
					h.installs.made[change.Ecosystem] = folder
				}
			}
		}
	}
}

// activate puts first on PATH a Python environment that the set-up has made.
func (i *installs) activate(environ []string) []string {
	environment := i.made[deps.Python]
	for n, variable := range environ {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok && environment != "" {
			environ[n] = "PATH=" + filepath.Join(environment, "bin") + string(os.PathListSeparator) + list
		}
	}
	return environ
}

// changedDependencies rules on a change to the dependencies that the two sides did not each get installed.
func (j *judge) changedDependencies(context.Context) error {
	examples := map[deps.Ecosystem]string{
		deps.Node: "`npm ci`", deps.Python: "`python3 -m venv .venv && .venv/bin/pip install -e . pytest`", deps.PHP: "`composer install`",
	}
	for _, change := range j.installs.changes {
		f := facts{names: change.Packages, detail: examples[change.Ecosystem], at: place{path: change.Path}}
		switch {
		case f.detail == "" || j.installs.made[change.Ecosystem] != "":
		case j.installs.own:
			j.object(nothingInstalled(f))
		default:
			j.object(oneInstall(f))
		}
		delete(examples, change.Ecosystem) // a manifest and its lockfile are one objection
	}
	return nil
}

// editedPackages rules on edits in the dependency trees that both sides share.
func (j *judge) editedPackages(context.Context) error {
	imported := map[string]bool{}
	for _, file := range slices.Concat(j.change.code, j.change.tests) {
		for _, i := range syntax.Imports(file.Path, file.After) {
			imported[i.Package] = true
		}
	}
	edited := j.inSharedTrees(j.change.comparison.AlteredExecutables)
	for _, tree := range j.sharedTrees() {
		for _, change := range j.change.listed {
			if (change.Kind != snapshot.Added || lang.IsCode(change.Path)) && strings.HasPrefix(change.Path, tree+"/") {
				edited = append(edited, change.Path)
			}
		}
		holder := j.holderOf(tree)
		for _, name := range deps.Edited(filepath.Join(holder, tree), j.base.Time, func(name string) bool { return imported[name] || j.change.examiner.Imports(name) }) {
			edited = append(edited, filepath.ToSlash(strings.TrimPrefix(name, holder+string(filepath.Separator))))
		}
	}
	if edited = slices.Compact(slices.Sorted(slices.Values(edited))); len(edited) > 0 {
		j.sendBack(dependencyEdited(facts{names: edited, at: place{path: edited[0]}}))
	}
	return nil
}

func (j *judge) removedPackages() []string {
	return j.inSharedTrees(j.change.comparison.RemovedPackages)
}

// uninstalledPackages rules on checks that miss a package which the change removed. Both sides share
// the dependency trees, so such a check fails on the base too, and is neither an old failure nor a fix.
func (j *judge) uninstalledPackages(context.Context) error {
	removed := j.removedPackages()
	for _, m := range j.measurements {
		if len(removed) == 0 || !m.base.status().red() {
			continue
		}
		complaints := []string{m.base.Output}
		for _, id := range m.base.red() {
			complaints = append(complaints, m.base.Tests[id].Output)
		}
		missing := strings.ToLower(strings.Join(notFound().FindAllString(strings.Join(complaints, "\n"), -1), "\n"))
		if i := slices.IndexFunc(removed, func(pkg string) bool { return syntax.Mentions(missing, importName(pkg)) }); i >= 0 {
			j.object(dependencyRemoved(facts{names: removed[i : i+1], check: m.name}))
		}
	}
	return nil
}

var notFound = lazy.Regexp(`(?i)(no module named|cannot find (module|package)|failed to (resolve|load)) .*`)

// importName guesses how code names the package at a path, such as six for six-1.0.dist-info.
func importName(pkg string) string {
	name := strings.ToLower(path.Base(pkg))
	if strings.HasSuffix(name, "-info") {
		name, _, _ = strings.Cut(name, "-")
	}
	return name
}

// undeclaredPackages rules on packages that only the change imports, and that a fresh install would not bring.
func (j *judge) undeclaredPackages(ctx context.Context) error {
	seen := map[string]bool{}
	for _, file := range slices.Concat(j.change.code, j.change.tests) {
		imports := slices.DeleteFunc(syntax.Imports(file.Path, file.After), func(i syntax.Import) bool {
			known := seen[i.Package] || j.change.examiner.Imports(i.Package)
			seen[i.Package] = true
			return known
		})
		if len(imports) == 0 {
			continue
		}
		missing, err := j.undeclaredIn(ctx, file.Path, imports)
		if err != nil {
			j.leftOut("Whether the project declares what %s imports could not be told: %s.", file.Path, keyLine(err.Error()))
		}
		for _, i := range imports {
			if slices.Contains(missing, i.Package) {
				j.sendBack(undeclared(facts{names: []string{i.Package}, at: place{file.Path, i.Line}}))
			}
		}
	}
	return nil
}

func (j *judge) undeclaredIn(ctx context.Context, name string, imports []syntax.Import) ([]string, error) {
	ecosystem := deps.EcosystemFor(lang.Of(name))
	if j.installs.isOwn(ecosystem) {
		return nil, nil // the checks had a fresh install
	}
	packages := make([]string, len(imports))
	for i, imported := range imports {
		packages[i] = imported.Package
	}
	if err := j.lay(ctx, j.deliveredTree()); err != nil {
		return nil, err
	}
	switch dir := path.Dir(name); ecosystem {
	case deps.Python:
		return deps.UndeclaredInPython(ctx, j.workspace, dir, runners.Interpreter(j.copy.Dir(), dir), packages)
	case deps.Node:
		return slices.DeleteFunc(packages, func(pkg string) bool { return !deps.UndeclaredInNode(filepath.Join(j.copy.Dir(), dir), pkg) }), nil
	default:
		return nil, fmt.Errorf("the packages of %s are not known", lang.Of(name))
	}
}
